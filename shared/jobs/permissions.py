"""The role that each kind of request needs, and how a stage refuses one."""

from shared.access import Asker, Level, refusal, refusal_to_steer
from shared.jobs.events import Kind
from shared.jobs.flow import Result
from shared.jobs.model import Intent, Job
from shared.jobs.run import Outcome, Run
from shared.messages import say
from shared.pages.model import Page
from shared.pages.titles import quoted_title


def refusal_of_intent(asker: Asker | None, intent: Intent) -> str | None:
    return refusal(asker, Level.BUILD if intent.mode.takes_building_role else Level.CHAT)


def refusal_to_settle(asker: Asker | None, draft: Job) -> str | None:
    """Whoever may discard a draft may publish it, unless the Reviewer found it unsafe."""
    return refusal_to_discard(asker, draft) or refusal_if_unsafe(asker, draft)


def refusal_if_unsafe(asker: Asker | None, draft: Job) -> str | None:
    is_kept_from_them = draft.work.review.unsafe and refusal(asker, Level.ADMIN)
    return say("review.admins_only") if is_kept_from_them and not draft.commit else None


def refusal_to_discard(asker: Asker | None, draft: Job) -> str | None:
    """Any of a story's or a game's writers may publish or discard its draft."""
    if draft.work.story.rendered and not (asker and asker.is_same(draft.work.request.asker)):
        return refusal(asker, Level.BUILD)
    return refusal_to_steer(asker, draft.work.request.asker)


def refuse(run: Run, why: str, intent: Intent | None = None) -> Outcome:
    """An answer, not a failure: a retry could not help, and the cool-down does not count it."""
    run.record(Kind.NOTE, why, refused=True)
    return Outcome(Result.ANSWERED, say("permission.refused", why=why), intent=intent)


def refuse_closed_page(run: Run, page: Page) -> Outcome:
    title = quoted_title(run.jobs.engine, page)
    why = say("suggestion.taken_down" if page.taken_down else "suggestion.locked", page=title)
    run.work.target.locked = None if page.taken_down else page.id
    return refuse(run, why)
