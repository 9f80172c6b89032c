"""The reply of a job whose draft waits for a person."""

from shared.jobs.model import Work
from shared.jobs.parts import Hold, HoldReason
from shared.messages import say
from shared.pages.model import Page
from shared.site.changes import describe


def why_held(hold: Hold) -> str:
    return say(f"hold.{hold.reason}", subject=hold.subject)


def waiting_reply(work: Work, *, needs_an_owner: bool = False) -> str | None:
    if not (hold := work.confirmation.hold):
        return None
    new = work.plan or work.new_page.entry
    unsafe = work.review.unsafe
    why = why_held(Hold(reason=HoldReason.UNSAFE, subject=unsafe) if unsafe else hold)
    return "\n".join(
        [
            say("waiting.page", title=new.title, why=why)
            if new
            else say("waiting.change", why=why),
            *work.remarks,
            *([] if work.plan else describe(work.draft.changes, work.draft.entries)),
            *([work.draft.said] if work.story.rendered and work.draft.said else []),
            *([say("suggestion.will_ask")] if needs_an_owner else []),
            say("review.waits_for_admin" if unsafe else "waiting.what_next"),
        ]
    )


def suggestion_reply(work: Work, pages: list[Page], *, is_partly_own: bool) -> str:
    owners = (
        say("suggestion.owner_of", path=page.path)
        if page.owner_id
        else say("suggestion.the_admins")
        for page in {page.owner_id: page for page in reversed(pages)}.values()
    )
    return "\n".join(
        [
            say(
                "suggestion.waiting_too" if is_partly_own else "suggestion.waiting",
                owners=", ".join(owners),
            ),
            *(caveat.text for caveat in work.draft.caveats),
            *describe(work.draft.changes, work.draft.entries),
            say("suggestion.what_next"),
        ]
    )
