"""The event log. Events are numbered per job without gaps, so a stream can resume."""

from datetime import datetime
from enum import StrEnum
from typing import Any
from uuid import UUID

from pydantic import BaseModel
from sqlalchemy import Connection, insert, select, update

from shared.db.tables import events, jobs, outbox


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


def record(connection: Connection, job_id: UUID, kind: Kind, message: str, **data: Any) -> None:
    # The update locks the job's row until commit, so events commit in the order of their numbers.
    number = connection.scalar(
        update(jobs)
        .where(jobs.c.id == job_id)
        .values(last_event=jobs.c.last_event + 1)
        .returning(jobs.c.last_event)
    )
    connection.execute(
        insert(events).values(job_id=job_id, number=number, kind=kind, message=message, data=data)
    )
    connection.execute(update(outbox).where(outbox.c.job_id == job_id).values(due=True))


def events_after(connection: Connection, job_id: UUID, number: int) -> list[Event]:
    query = select(events).where(events.c.job_id == job_id, events.c.number > number)
    rows = connection.execute(query.order_by(events.c.number)).mappings()
    return [Event.model_validate(row) for row in rows]
