"""The event log. Events are numbered per job without gaps, so a stream can resume."""

from datetime import datetime
from enum import StrEnum
from typing import Any
from uuid import UUID

from pydantic import BaseModel
from sqlalchemy import ColumnElement, Connection, Engine, Insert, bindparam, insert, select, update

from shared.db.engine import autocommit
from shared.db.tables import events, jobs, outbox
from shared.jobs.model import Job, State

# The fence round a worker's writes: the job is still running, and under that worker's attempt.
HELD = (jobs.c.state == State.RUNNING) & (jobs.c.attempt == bindparam("held_at"))


class Kind(StrEnum):
    STATE = "state"
    STAGE = "stage"
    NOTE = "note"
    MODEL_CALL = "model_call"
    TOOL_CALL = "tool_call"
    HALLUCINATION = "hallucination"
    FILE = "file"
    FINDING = "finding"
    ERROR = "error"
    DEPLOYMENT = "deployment"


class Event(BaseModel):
    number: int
    at: datetime
    kind: Kind
    message: str
    data: dict[str, Any]


def _recording(*conditions: ColumnElement[bool]) -> Insert:
    """The update locks the job's row, so its events commit in the order of their numbers."""
    counted = (
        update(jobs)
        .where(jobs.c.id == bindparam("job"), *conditions)
        .values(last_event=jobs.c.last_event + 1)
        .returning(jobs.c.id, jobs.c.last_event)
        .cte("counted")
    )
    due = update(outbox).where(outbox.c.job_id == counted.c.id).values(due=True).cte("due")
    told = (bindparam(f"its_{c.name}", type_=c.type) for c in events.c["kind", "message", "data"])
    return (
        insert(events)
        .from_select(["job_id", "number", "kind", "message", "data"], select(counted, *told))
        .add_cte(due)
        .returning(events.c.number)
    )


# Built once, because building a statement costs more than running it.
_RECORD, _RECORD_IF_HELD = _recording(), _recording(HELD)
_LATER = (events.c.job_id == bindparam("job")) & (events.c.number > bindparam("after"))
_AFTER = select(events).where(_LATER).order_by(events.c.number)
_SINCE = (
    select(jobs.c.state, events)
    .outerjoin_from(jobs, events, _LATER)
    .where(jobs.c.id == bindparam("job"))
    .order_by(events.c.number)
)


def record(connection: Connection, job_id: UUID, kind: Kind, message: str, **data: Any) -> None:
    connection.execute(_RECORD, _values(job_id, kind, message, data))


def record_if_held(
    connection: Connection, job: Job, kind: Kind, message: str, data: dict[str, Any]
) -> bool:
    """False if the job has been cancelled, or given to another worker."""
    values = _values(job.id, kind, message, data) | {"held_at": job.attempt}
    return connection.scalar(_RECORD_IF_HELD, values) is not None


def events_after(connection: Connection, job_id: UUID, number: int) -> list[Event]:
    rows = connection.execute(_AFTER, {"job": job_id, "after": number}).mappings()
    return [Event.model_validate(row) for row in rows]


def since(engine: Engine, job_id: UUID, number: int) -> tuple[State, list[Event]]:
    """A job's state, and the events after `number` that led to it."""
    with autocommit(engine) as connection:
        rows = connection.execute(_SINCE, {"job": job_id, "after": number}).mappings().all()
    return State(rows[0]["state"]), [Event.model_validate(row) for row in rows if row["number"]]


def _values(job_id: UUID, kind: Kind, message: str, data: dict[str, Any]) -> dict[str, Any]:
    return {"job": job_id, "its_kind": kind, "its_message": message, "its_data": data}
