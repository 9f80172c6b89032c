"""The reply of a job whose draft waits for a person."""

from collections.abc import Mapping

from shared.jobs.model import Work
from shared.jobs.parts import Hold, HoldReason
from shared.messages import and_list, say
from shared.pages.model import Page
from shared.site.summary import name_of

_ABOUT_A_FILE = (
    HoldReason.DELETES,
    HoldReason.REMOVES_MOST,
    HoldReason.TOO_LARGE,
    HoldReason.FAULT_UNCHECKED,
)


def why_held(hold: Hold, titles: Mapping[str, str] | None = None) -> str:
    """With `titles`, a file is named as a member knows it, and not by its path."""
    subject = hold.subject
    if titles is not None and hold.reason in _ABOUT_A_FILE:
        subject = name_of(subject, titles)
    return say(f"hold.{hold.reason}", subject=subject)


def waiting_reply(work: Work, *, needs_an_owner: bool = False) -> str | None:
    if not (hold := work.confirmation.hold):
        return None
    new = work.plan or work.new_page.entry
    unsafe = work.review.unsafe
    hold = Hold(reason=HoldReason.UNSAFE, subject=unsafe) if unsafe else hold
    why = why_held(hold, work.draft.titles)
    # The card of the draft that this one builds on has said it.
    what_next = [] if work.target.amends else [say("waiting.what_next")]
    return "\n".join(
        [
            say("waiting.page", title=new.title, why=why)
            if new
            else say("waiting.change", why=why),
            *work.remarks,
            *([] if work.plan else work.draft.summary(published=False)),
            *([work.draft.said] if work.story.rendered and work.draft.said else []),
            *([say("suggestion.will_ask")] if needs_an_owner else []),
            *([say("review.waits_for_admin")] if unsafe else what_next),
        ]
    )


def suggestion_reply(work: Work, pages: list[Page], *, is_partly_own: bool) -> str:
    owners = (
        say("suggestion.owner_of", page=name_of(page.path, work.draft.titles))
        if page.owner_id
        else say("suggestion.the_admins")
        for page in {page.owner_id: page for page in reversed(pages)}.values()
    )
    return "\n".join(
        [
            say(
                "suggestion.waiting_too" if is_partly_own else "suggestion.waiting",
                owners=and_list(owners),
            ),
            *(caveat.text for caveat in work.draft.caveats),
            *work.draft.summary(published=False),
            # A page that is to go has nothing to remix.
            *([say("suggestion.what_next")] if work.draft.page else []),
        ]
    )
