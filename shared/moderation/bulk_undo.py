"""Undo all that a member changed: a stored list, a confirmation, and then one undo at a time.

Every step is idempotent and reads its state from the database, so a restart only delays it.
"""

from datetime import UTC, datetime, timedelta
from enum import StrEnum, auto
from typing import NamedTuple
from uuid import UUID, uuid4

from pydantic import BaseModel
from sqlalchemy import ColumnElement, Connection, delete, func, insert, select, update

from shared.access import Asker
from shared.db.tables import bulk_undo_steps, bulk_undos
from shared.jobs.by_member import name_of
from shared.jobs.lookups import job_with_key, jobs_with_ids
from shared.jobs.model import Intent, Job, State, Work
from shared.jobs.parts import Target
from shared.jobs.store import Conflict, Jobs
from shared.jobs.undone import undone_since
from shared.messages import say
from shared.moderation.following import has_ended
from shared.moderation.log import Act, Entry, Status, pending, record, update_entry
from shared.moderation.member_changes import changes_to_undo
from shared.moderation.since import read_since
from shared.pages.store import pages_changed_by
from shared.site.paths import is_page

LIST_EXPIRES_AFTER = timedelta(days=1)


class Phase(StrEnum):
    LISTED = auto()
    CANCELLED = auto()
    RUNNING = auto()
    FINISHED = auto()


class StepResult(StrEnum):
    UNDONE = auto()
    # Someone else undid it meanwhile, or its page has left the site.
    GONE = auto()
    # The undo's own reply says why.
    FAILED = auto()
    # It deleted a page that an admin has since taken down.
    KEPT_DOWN = auto()

    @property
    def is_left_standing(self) -> bool:
        return self in (StepResult.FAILED, StepResult.KEPT_DOWN)


class BulkUndo(BaseModel, frozen=True):
    id: UUID
    member_id: int
    since: datetime
    listed_at: datetime
    state: Phase
    entry: int | None


class Step(NamedTuple):
    change: Job
    undo: Job | None
    result: StepResult | None


def list_changes(store: Jobs, user_id: int, since_text: str) -> UUID:
    """Nothing is undone until `confirm`. Raises `Conflict` for a bad time or an empty list."""
    since, bulk_id = read_since(since_text, datetime.now(UTC)), uuid4()
    if not (changes := changes_to_undo(store, user_id, since)):
        raise Conflict(say("undo_all.nothing", since=since))
    steps = [{"position": position, "job_id": job.id} for position, job in enumerate(changes)]
    with store.engine.begin() as connection:
        connection.execute(delete(bulk_undos).where(_has_expired()))
        row = {"id": bulk_id, "member_id": user_id, "since": since, "state": Phase.LISTED}
        connection.execute(insert(bulk_undos).values(row))
        connection.execute(insert(bulk_undo_steps).values(bulk_id=bulk_id), steps)
    return bulk_id


def confirm(store: Jobs, bulk_id: UUID, by: Asker | None) -> None:
    with store.engine.begin() as connection:
        member_id = _answer(connection, bulk_id, Phase.RUNNING)
        entry = record(
            connection,
            Act.UNDO_ALL,
            by,
            member_id=member_id,
            member_name=name_of(connection, member_id),
            status=Status.PENDING,
            due=True,
        )
        connection.execute(update(bulk_undos).filter_by(id=bulk_id).values(entry=entry.number))


def cancel(store: Jobs, bulk_id: UUID) -> None:
    with store.engine.begin() as connection:
        _answer(connection, bulk_id, Phase.CANCELLED)


def bulk_with_id(connection: Connection, bulk_id: UUID) -> BulkUndo:
    """Raises `Conflict` if it was never confirmed and has expired."""
    if not (found := _find(connection, bulk_undos.c.id == bulk_id, ~_has_expired())):
        raise Conflict(say("undo_all.expired"))
    return found[0]


def bulks_by_entry(connection: Connection, numbers: list[int]) -> dict[int | None, BulkUndo]:
    return {bulk.entry: bulk for bulk in _find(connection, bulk_undos.c.entry.in_(numbers))}


def steps_of(store: Jobs, bulk_id: UUID) -> list[Step]:
    """In the order in which they are carried out."""
    query = select(bulk_undo_steps).filter_by(bulk_id=bulk_id).order_by("position")
    with store.engine.connect() as connection:
        rows = connection.execute(query).all()
    ids = [job_id for row in rows for job_id in (row.job_id, row.undo_id) if job_id]
    found = {job.id: job for job in jobs_with_ids(store, ids)}
    return [
        Step(found[row.job_id], found.get(row.undo_id), row.result and StepResult(row.result))
        for row in rows
    ]


def advance_bulk_undos(store: Jobs) -> None:
    """Only the oldest runs, because two lists that share a change must not race."""
    with store.engine.connect() as connection:
        if not (running := pending(connection, Act.UNDO_ALL)):
            return
        entry = running[0]
        bulk = bulks_by_entry(connection, [entry.number])[entry.number]
        left = select(bulk_undo_steps).filter_by(bulk_id=bulk.id, result=None)
        rows = connection.execute(left.order_by("position")).all()
    for row in rows:
        this = update(bulk_undo_steps).filter_by(bulk_id=bulk.id, position=row.position)
        change, key = store.get(row.job_id), f"bulk-undo:{bulk.id}:{row.position}"
        undo = job_with_key(store, key) or _submit(store, entry, key, change)
        if undo and not has_ended(store, undo.id):
            return
        result = _result_of(store, change, undo and store.get(undo.id))
        with store.engine.begin() as connection:
            connection.execute(this.values(undo_id=undo and undo.id, result=result))
    _finish(store, entry, bulk)


def _submit(store: Jobs, entry: Entry, key: str, change: Job) -> Job | None:
    """None if it has been undone since, or if undoing it could bring back a taken-down page."""
    with store.engine.connect() as connection:
        is_down = any(page.taken_down for page in pages_changed_by(connection, change.id))
    if (is_down and _deletes(change)) or change.id in undone_since(store.engine, change.number):
        return None
    return store.submit(
        f"Undo commit {change.commit:.7}",
        key=key,
        intent=Intent.GIT,
        work=Work(request=entry.as_request(), target=Target(undoes=change.id)),
    )


def _result_of(store: Jobs, change: Job, undo: Job | None) -> StepResult:
    if undo is None:
        is_undone = change.id in undone_since(store.engine, change.number)
        return StepResult.GONE if is_undone else StepResult.KEPT_DOWN
    if undo.commit:
        return StepResult.UNDONE
    with store.engine.connect() as connection:
        pages = pages_changed_by(connection, change.id)
    is_off_the_site = pages and all(page.deleted_at for page in pages) and not _deletes(change)
    return StepResult.GONE if undo.state is State.DONE or is_off_the_site else StepResult.FAILED


def _deletes(change: Job) -> bool:
    return any(is_page(file.path) and not file.exists for file in change.work.draft.changes)


def _finish(store: Jobs, entry: Entry, bulk: BulkUndo) -> None:
    with store.engine.begin() as connection:
        query = select(bulk_undo_steps.c.result).filter_by(bulk_id=bulk.id)
        results = set(map(StepResult, connection.scalars(query)))
        status = Status.DONE
        if any(result.is_left_standing for result in results):
            status = Status.PARTLY if StepResult.UNDONE in results else Status.FAILED
        update_entry(connection, entry.number, status=status)
        connection.execute(update(bulk_undos).filter_by(id=bulk.id).values(state=Phase.FINISHED))


def _answer(connection: Connection, bulk_id: UUID, phase: Phase) -> int:
    """A list is answered once. Returns whose changes it lists."""
    bulk = bulk_with_id(connection, bulk_id)
    unanswered = update(bulk_undos).filter_by(id=bulk_id, state=Phase.LISTED)
    if not connection.execute(unanswered.values(state=phase)).rowcount:
        raise Conflict(say("undo_all.answered"))
    return bulk.member_id


def _has_expired() -> ColumnElement[bool]:
    return bulk_undos.c.entry.is_(None) & (bulk_undos.c.listed_at < func.now() - LIST_EXPIRES_AFTER)


def _find(connection: Connection, *where: ColumnElement[bool]) -> list[BulkUndo]:
    rows = connection.execute(select(bulk_undos).where(*where)).mappings()
    return [BulkUndo.model_validate(row) for row in rows]
