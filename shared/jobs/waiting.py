"""The reply of a job whose draft waits for a person."""

from shared.jobs.model import Work
from shared.site.changes import describe


def waiting_reply(work: Work) -> str:
    new = work.plan or work.entry
    what = f"“{new.title}” is built" if new else "The change is drafted"
    return "\n".join(
        [
            f"{what} but not published, man: {work.hold}.",
            *work.caveats,
            *([] if work.plan else describe(work.changes, work.entries)),
            *([work.said] if work.rendered and work.said else []),
            "Say “publish it” or “discard it”, or ask for more changes.",
        ]
    )
