"""Turn what moderation has done into notices, in the transaction that marks it as told."""

from sqlalchemy import Connection

from services.gateway.discord_bot.text import inert, listing
from services.gateway.moderation.wording import ROOM, Press, bulk_message, buttons, case_message
from shared import notices
from shared.jobs.languages import language_of_member
from shared.jobs.store import Jobs
from shared.messages import say, speaking
from shared.moderation.bulk_undo import bulks_by_entry, steps_of
from shared.moderation.cases import Case, notice_key, take_due_cases
from shared.moderation.log import Act, Entry, Status, take_due_entries
from shared.notices import Notice
from shared.pages.model import Page
from shared.pages.store import pages_changed_by, pages_with_ids
from shared.pages.titles import title_of


def write_notices(jobs: Jobs) -> None:
    with jobs.engine.begin() as connection:
        for case in take_due_cases(connection):
            _show_case(jobs, connection, case)
    with jobs.engine.begin() as connection:
        for entry in take_due_entries(connection):
            if entry.action is Act.UNDO_ALL:
                _tell_of_bulk_undo(jobs, connection, entry)
            elif entry.status is Status.DONE and entry.page_id:
                _tell_of_page(connection, entry, *pages_with_ids(connection, [entry.page_id]))


def _show_case(jobs: Jobs, connection: Connection, case: Case) -> None:
    text, presses = case_message(jobs, case)
    first = case.reports[0].entry if case.reports else case.answer
    notice = Notice(
        key=notice_key(case.id),
        user_id=None,
        guild_id=case.guild_id,
        sender_id=first.actor_id if first else None,
        private=True,
    )
    notices.post(connection, notice)
    notices.rewrite(connection, notice.key, text, presses)


def _tell_of_page(connection: Connection, entry: Entry, page: Page) -> None:
    """It names neither who reported the page nor why: a reason can give its author away."""
    is_still_deleted = entry.action is Act.BRING_BACK and page.deleted_at
    news = "released" if is_still_deleted else entry.action
    title = inert(title_of(connection.engine, page))
    with speaking(language_of_member(connection, page.owner_id)):
        _tell_owner(connection, entry, page, say(f"to_owner.{news}", page=title))


def _tell_of_bulk_undo(jobs: Jobs, connection: Connection, entry: Entry) -> None:
    """One message for the admin, and one for each owner, however many changes there were."""
    bulk = bulks_by_entry(connection, [entry.number])[entry.number]
    steps = steps_of(jobs, bulk.id)
    if entry.actor_id:
        with speaking(language_of_member(connection, entry.actor_id)):
            report = Notice(
                key=f"moderation:{entry.number}",
                user_id=entry.actor_id,
                guild_id=entry.guild_id,
                sender_id=entry.actor_id,
                text=bulk_message(bulk, steps)[0],
                buttons=buttons(bulk.id, Press.PROGRESS),
                private=True,
            )
        notices.post(connection, report)

    by_owner: dict[int | None, dict[str, Page]] = {}
    for undo in (step.undo for step in steps if step.undo and step.undo.commit):
        for page in pages_changed_by(connection, undo.id):
            by_owner.setdefault(page.owner_id, {})[page.path] = page
    for owner_id, pages in by_owner.items():
        with speaking(language_of_member(connection, owner_id)):
            heading = say(
                "to_owner.own_undone" if owner_id == bulk.member_id else "to_owner.undone"
            )
            titles = sorted(title_of(jobs.engine, page) for page in pages.values())
            lines = listing([f"• {inert(title)}" for title in titles], ROOM - len(heading))
        _tell_owner(connection, entry, pages[min(pages)], "\n".join([heading, *lines]))


def _tell_owner(connection: Connection, entry: Entry, page: Page, text: str) -> None:
    if page.owner_id not in (None, entry.actor_id):
        notice = Notice(
            key=f"moderation:{entry.number}:{page.owner_id}",
            user_id=page.owner_id,
            guild_id=page.guild_id or entry.guild_id,
            sender_id=entry.actor_id,
            page_id=page.id,
            text=text,
        )
        notices.post(connection, notice)
