"""Blocked members. Servers that share a site share its blocks, as they share its pages."""

from typing import NamedTuple

from sqlalchemy import Connection, Engine, delete, exists, select, update
from sqlalchemy.dialects.postgresql import insert

from shared.access import Asker
from shared.db.engine import autocommit
from shared.db.tables import blocks, moderation_log
from shared.jobs.by_member import call_off, drop_summaries_of, name_of, open_jobs_of
from shared.jobs.model import Cancellation
from shared.jobs.store import Conflict, Jobs
from shared.messages import say
from shared.moderation.log import Act, Entry, find_entries, record
from shared.play.tickets import revoke_tickets


class Stopped(NamedTuple):
    cancelled: int
    # Their push may have begun.
    too_late: int


def block(store: Jobs, user_id: int, by: Asker | None, name: str = "", reason: str = "") -> Stopped:
    """Raises `Conflict` if they are blocked already."""
    with store.engine.begin() as connection:
        entry = record(
            connection,
            Act.BLOCK,
            by,
            member_id=user_id,
            member_name=name or name_of(connection, user_id),
            reason=store.secrets.hide(reason.strip()),
        )
        row = insert(blocks).values(user_id=user_id, entry=entry.number).on_conflict_do_nothing()
        if not connection.scalar(row.returning(blocks.c.user_id)):
            raise Conflict(say("block.already"))
        revoke_tickets(connection, user_id)
        drop_summaries_of(connection, user_id)
    return _stop_jobs_of(store, {user_id})


def unblock(store: Jobs, user_id: int, by: Asker | None, reason: str = "") -> None:
    """Raises `Conflict` if they are not blocked."""
    with store.engine.begin() as connection:
        lifted = delete(blocks).filter_by(user_id=user_id).returning(blocks.c.entry)
        if (number := connection.scalar(lifted)) is None:
            raise Conflict(say("block.not_blocked"))
        record(
            connection,
            Act.UNBLOCK,
            by,
            member_id=user_id,
            member_name=connection.scalar(
                select(moderation_log.c.member_name).filter_by(number=number)
            ),
            reason=store.secrets.hide(reason.strip()),
        )


def is_blocked(engine: Engine, user_id: int) -> bool:
    with autocommit(engine) as connection:
        return bool(connection.scalar(select(exists().where(blocks.c.user_id == user_id))))


def blocked_ids(engine: Engine) -> set[int]:
    with autocommit(engine) as connection:
        return set(connection.scalars(select(blocks.c.user_id)))


def blocks_in_force(connection: Connection) -> list[Entry]:
    return find_entries(connection, moderation_log.c.number.in_(select(blocks.c.entry)))


def mark_told(engine: Engine, user_id: int) -> bool:
    """True only for the first call after a member is blocked."""
    untold = update(blocks).filter_by(user_id=user_id, told=False)
    with autocommit(engine) as connection:
        return bool(connection.execute(untold.values(told=True)).rowcount)


def stop_blocked_jobs(store: Jobs) -> None:
    """For those that raced with the block, outlived a crash, or were retried by someone else.

    A ticket can race with the block too.
    """
    if blocked := blocked_ids(store.engine):
        _stop_jobs_of(store, blocked)
        with store.engine.begin() as connection:
            revoke_tickets(connection, *blocked)


def _stop_jobs_of(store: Jobs, user_ids: set[int]) -> Stopped:
    cancelled = too_late = 0
    for job in open_jobs_of(store, user_ids):
        if call_off(store, job.id, Cancellation.BLOCKED):
            cancelled += not job.overheard
        else:
            now = store.get(job.id)
            too_late += bool(now.commit or now.may_be_pushed)
    return Stopped(cancelled, too_late)
