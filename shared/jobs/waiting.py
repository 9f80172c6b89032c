"""The reply of a job whose draft waits for a person."""

from shared.jobs.model import Work
from shared.site.changes import describe


def waiting_reply(work: Work) -> str:
    what = f"“{work.plan.title}” is built" if work.plan else "The change is drafted"
    return "\n".join(
        [
            f"{what} but not published, man: {work.hold}.",
            *([] if work.plan else describe(work.changes, work.entries)),
            *work.caveats,
            "Say “publish it” or “discard it”, or ask for more changes.",
        ]
    )
