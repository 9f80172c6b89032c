"""The views of a job's page, which the debug worker takes for a later stage's model."""

from collections.abc import Sequence
from uuid import UUID

from sqlalchemy import Connection, Engine, delete, insert, select

from shared.db.tables import page_views
from shared.site.views import View


def save_views(connection: Connection, job_id: UUID, views: Sequence[View]) -> None:
    """In place of any earlier ones."""
    connection.execute(delete(page_views).filter_by(job_id=job_id))
    for number, view in enumerate(views):
        row = insert(page_views).values(job_id=job_id, number=number, **view._asdict())
        connection.execute(row)


def views_of(engine: Engine, job_id: UUID) -> list[View]:
    query = select(page_views).filter_by(job_id=job_id).order_by("number")
    with engine.connect() as connection:
        return [View(row.label, row.jpeg, row.text) for row in connection.execute(query)]
