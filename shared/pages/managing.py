"""An owner's or an admin's choices for a page: who may edit it, and whose it is."""

from collections.abc import Collection
from uuid import UUID, uuid4

from sqlalchemy import Connection

from shared import notices
from shared.access import Asker, Level, Mentioned, refusal
from shared.jobs.events import Kind, NewEvent
from shared.jobs.languages import language_of_member
from shared.jobs.store import Conflict, Jobs
from shared.messages import and_list, say, speaking
from shared.pages.model import Editing, Page
from shared.pages.store import lock_page, update_page
from shared.pages.titles import as_code, title_of

MAX_EDITORS = 25


def refusal_to_manage(page: Page, asker: Asker | None) -> str | None:
    """It says who can."""
    if page.is_managed_by(asker):
        return refusal(asker, Level.CHAT)
    if page.taken_down:
        return say("manage.taken_down")
    if page.owner_id is None:
        return say("manage.admins_only")
    return say("manage.owner_only", owner=f"<@{page.owner_id}>")


def set_access(
    connection: Connection,
    page_id: UUID,
    asker: Asker | None,
    *,
    editing: Editing | None = None,
    add: Collection[int] = (),
    remove: Collection[int] = (),
    remove_all: bool = False,
) -> Page:
    """What is not given stays as it is. Raises `Conflict`."""
    page = _managed(connection, page_id, asker)
    wanted = dict.fromkeys((*(() if remove_all else page.editors), *add))
    editors = [user for user in wanted if user not in remove and user != page.owner_id]
    if len(editors) > MAX_EDITORS:
        raise Conflict(say("manage.too_many_editors", most=MAX_EDITORS))
    update_page(connection, page.id, editing=editing or page.editing, editors=editors)
    return lock_page(connection, page.id)


def check_may_give(page: Page, to: Mentioned, asker: Asker | None) -> None:
    if why := refusal_to_manage(page, asker):
        raise Conflict(why)
    if page.deleted_at:
        raise Conflict(say("page_action.is_deleted"))
    if page.owner_id == to.user_id:
        raise Conflict(say("manage.theirs_already", who=f"<@{to.user_id}>"))


def give(connection: Connection, page_id: UUID, to: Mentioned, asker: Asker) -> str:
    """Returns what to tell the asker. Raises `Conflict`."""
    page = lock_page(connection, page_id)
    check_may_give(page, to, asker)
    guild_id = asker.guild_id or page.guild_id
    editors = [user for user in page.editors if user != to.user_id]
    whose = {"owner_id": to.user_id, "owner_name": to.name, "guild_id": guild_id}
    update_page(connection, page.id, editors=editors, **whose)
    title = as_code(title_of(connection.engine, page))
    names = {"who": f"<@{asker.user_id}>", "to": f"<@{to.user_id}>", "page": title}
    for user_id, is_given in ((to.user_id, True), (page.owner_id, False)):
        if user_id not in (None, asker.user_id):
            with speaking(language_of_member(connection, user_id)):
                text = say("manage.given_to_you" if is_given else "manage.given_away", **names)
            notice = notices.Notice(
                key=f"owner:{uuid4()}",
                user_id=user_id,
                guild_id=guild_id,
                sender_id=asker.user_id,
                page_id=page.id,
                text=text,
            )
            notices.post(connection, notice)
    return say("manage.given", **names)


def confirm_gift(store: Jobs, job_id: UUID, asker: Asker) -> None:
    """Carry out the hand-over that a job's reply asks about. Raises `Conflict`."""
    with store.changing(job_id) as change:
        work = change.job.work
        if not (gift := work.agent.gift):
            raise Conflict(say("manage.gift_settled"))
        if lock_page(change.connection, gift.page_id).owner_id != gift.owner_id:
            raise Conflict(say("manage.gift_settled"))
        reply = give(change.connection, gift.page_id, gift.to, asker)
        work.agent.gift = None
        told = NewEvent(Kind.NOTE, "The page was handed over", {})
        change.set(told, reply=reply, work=work.model_dump(mode="json"))


def who_may_edit(page: Page, default: Editing) -> str:
    rule = say(f"page_editing.{page.editing or default}")
    editors = and_list(f"<@{user_id}>" for user_id in page.editors)
    return f"{rule} {say('page_info.editors', editors=editors)}" if editors else rule


def _managed(connection: Connection, page_id: UUID, asker: Asker | None) -> Page:
    page = lock_page(connection, page_id)
    if why := refusal_to_manage(page, asker):
        raise Conflict(why)
    return page
