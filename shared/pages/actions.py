"""Ask for a change to a page that code makes: delete, take down, unlist, list or restore it."""

from shared.access import Asker, Level, refusal
from shared.jobs.model import Intent, Job, Work
from shared.jobs.parts import PageAction, Request, Target
from shared.jobs.store import Conflict, Jobs, Recipient
from shared.messages import say
from shared.pages.model import Page
from shared.pages.store import pages_with_ids
from shared.pages.titles import quoted_title


def submit_action(
    store: Jobs,
    action: PageAction,
    asker: Asker | None,
    *,
    recipient: Recipient | None = None,
    conversation: str | None = None,
    key: str | None = None,
    moderating: bool = False,
) -> Job:
    """A delete does not wait, so confirm it first. No asker is the host. Raises `Conflict`.

    The publisher checks whose page it is, and makes anyone else's action a suggestion.
    A key seen before returns the job that it made then.
    """
    with store.engine.connect() as connection:
        pages = pages_with_ids(connection, [action.page_id])
    if not pages:
        raise Conflict(say("page_action.no_such_page"))
    check_action(pages[0], action, asker)
    request = Request(asker=asker, admin=asker is None or asker.level is Level.ADMIN, pressed=True)
    request.moderating = moderating
    return store.submit(
        say(f"page_action_request.{action.kind}", page=quoted_title(store.engine, pages[0])),
        key=key,
        conversation=conversation,
        intent=Intent.GIT,
        recipient=recipient,
        work=Work(request=request, target=Target(pages=[pages[0].path], page_action=action)),
    )


def check_action(page: Page, action: PageAction, asker: Asker | None) -> None:
    """Raises `Conflict`. An owner who may no longer build can still withdraw their page."""
    withdraws = action.kind in ("delete", "unlist") and page.is_managed_by(asker)
    needs = Level.ADMIN if action.kind == "take_down" else Level.CHAT if withdraws else Level.BUILD
    if why := refusal(asker, needs):
        raise Conflict(why)
