"""Screenshots that belong to an event."""

from uuid import UUID

from sqlalchemy import Connection, insert, select

from shared.db.tables import event_pictures, jobs


def picture_latest_event(connection: Connection, job_id: UUID, jpeg: bytes) -> None:
    """Call it in the transaction that recorded the event."""
    number = select(jobs.c.last_event).where(jobs.c.id == job_id).scalar_subquery()
    connection.execute(insert(event_pictures).values(job_id=job_id, number=number, jpeg=jpeg))


def picture_of_event(connection: Connection, job_id: UUID, number: int) -> bytes | None:
    pictures = event_pictures.c
    jpeg: bytes | None = connection.scalar(
        select(pictures.jpeg).where(pictures.job_id == job_id, pictures.number == number)
    )
    return jpeg
