"""Jobs as lists show them: with their cost, and with what became of them."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from typing import Any
from uuid import UUID

from sqlalchemy import ColumnElement, Engine, Row, RowMapping, bindparam, func, select, true

from services.gateway.reports.endings import Ending, ending_column
from services.gateway.reports.job_search import ASKER_NAME
from shared.access import Asker
from shared.db.engine import autocommit
from shared.db.tables import attachments, deployments, events, jobs, model_calls
from shared.jobs.events import Event, Kind
from shared.jobs.lookups import near
from shared.jobs.model import OPEN

MOST_MOVES = 200

_calls = model_calls.c
_USAGE = select(
    func.count().label("calls"),
    func.coalesce(func.sum(_calls.prompt_tokens), 0).label("prompt_tokens"),
    func.coalesce(func.sum(_calls.completion_tokens), 0).label("completion_tokens"),
    func.sum(_calls.cost).label("cost"),
).where(_calls.job_id == bindparam("job"))
# Read together, so that the reply never lags behind the deployment.
_USAGE_AND_DEPLOYMENT = (
    select(_usage := _USAGE.subquery(), deployments.c.status, jobs.c.reply)
    .select_from(jobs.outerjoin(deployments).join(_usage, true()))
    .where(jobs.c.id == bindparam("job"))
)


_SUMMARY = select(
    *jobs.c["id", "number", "text", "state", "stage", "intent", "url", "user_id", "created_at"],
    ASKER_NAME.label("name"),
    select(func.sum(_calls.cost)).where(_calls.job_id == jobs.c.id).scalar_subquery().label("cost"),
).order_by(jobs.c.number.desc())
_PROGRESS = select(
    *jobs.c["id", "number", "state", "stage", "intent", "last_event", "streamed"]
).order_by(jobs.c.number.desc())


def newest_jobs(
    engine: Engine,
    limit: int,
    *,
    search: ColumnElement[bool] | None = None,
    state: str | None = None,
    intent: str | None = None,
    conversation: str | None = None,
    id_prefix: str | None = None,
    before: int | None = None,
    visible_to: Asker | None = None,
) -> Sequence[Row[*tuple[Any, ...]]]:
    """An empty filter lets every request through. `state` may also be an `Ending`."""
    ending = ending_column(engine)
    query = _SUMMARY.add_columns(ending).where(
        near(visible_to) if visible_to else ~jobs.c.overheard
    )
    if search is not None:
        query = query.where(search)
    if state:
        query = query.where((ending if isinstance(state, Ending) else jobs.c.state) == state)
    if intent:
        query = query.where(jobs.c.intent == intent)
    if conversation:
        query = query.where(jobs.c.conversation == conversation)
    if id_prefix:
        lowest, highest = (UUID(id_prefix.ljust(32, digit)) for digit in "0f")
        query = query.where(jobs.c.id.between(lowest, highest))
    if before:
        query = query.where(jobs.c.number < before)
    with engine.connect() as connection:
        return connection.execute(query.limit(limit)).all()


def summaries_of(engine: Engine, ids: Collection[UUID]) -> dict[UUID, Row[*tuple[Any, ...]]]:
    query = _SUMMARY.add_columns(ending_column(engine)).where(jobs.c.id.in_(ids))
    with engine.connect() as connection:
        return {row.id: row for row in connection.execute(query)}


def attached_to(engine: Engine, ids: Collection[UUID]) -> dict[UUID, list[Row[str, str, UUID]]]:
    """The name and kind of each job's files."""
    query = select(attachments.c.name, attachments.c.kind, attachments.c.job_id)
    files = defaultdict(list)
    with engine.connect() as connection:
        for row in connection.execute(query.where(attachments.c.job_id.in_(ids)).order_by("name")):
            files[row.job_id].append(row)
    return files


def moves_of(engine: Engine, ids: Collection[UUID]) -> dict[UUID, list[Event]]:
    """Each job's latest changes of stage or state, oldest first."""
    moved = select(events).where(
        events.c.job_id.in_(ids), events.c.kind.in_((Kind.STAGE, Kind.STATE))
    )
    newest = moved.order_by(events.c.number.desc()).limit(MOST_MOVES * len(ids))
    moves = defaultdict(list)
    with engine.connect() as connection:
        for row in reversed(connection.execute(newest).mappings().all()):
            moves[row["job_id"]].append(Event.model_validate(row))
    return moves


def progress_in(engine: Engine, conversation: str, limit: int) -> Sequence[Row[*tuple[Any, ...]]]:
    """Of its newest jobs, just enough to tell whether each has changed."""
    with engine.connect() as connection:
        return connection.execute(_PROGRESS.filter_by(conversation=conversation).limit(limit)).all()


def pages_before(
    engine: Engine, conversation: str, number: int, limit: int
) -> Sequence[Row[*tuple[Any, ...]]]:
    """Likewise, of the earlier jobs that have a page to play, or may get one."""
    has_a_page = jobs.c.commit.is_not(None) | jobs.c.state.in_(OPEN)
    query = _PROGRESS.filter_by(conversation=conversation).where(jobs.c.number < number, has_a_page)
    with engine.connect() as connection:
        return connection.execute(query.limit(limit)).all()


def usage_and_deployment(engine: Engine, job_id: UUID) -> RowMapping:
    with autocommit(engine) as connection:
        return connection.execute(_USAGE_AND_DEPLOYMENT, {"job": job_id}).mappings().one()
