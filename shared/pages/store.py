"""Read pages' rows, and change who may do what. `recording.py` keeps them in step with git."""

from collections.abc import Collection
from typing import Any
from uuid import UUID

from sqlalchemy import ColumnElement, Connection, Engine, select, update

from shared.access import Asker
from shared.db.tables import page_files, page_versions, pages
from shared.pages.model import Editing, Page, Version

ON_THE_SITE = pages.c.deleted_at.is_(None)
# For other tables' queries to join.
DELETIONS = (
    select(*pages.c["path", "deleted_at"]).where(~ON_THE_SITE, ~pages.c.taken_down).subquery()
)


def find_pages(connection: Connection, *where: ColumnElement[bool]) -> list[Page]:
    rows = connection.execute(select(pages).where(*where).order_by(pages.c.path)).mappings()
    return [Page.model_validate(row) for row in rows]


def pages_with_ids(connection: Connection, ids: Collection[UUID]) -> list[Page]:
    """Deleted ones too."""
    return find_pages(connection, pages.c.id.in_(ids)) if ids else []


def pages_at(connection: Connection, paths: Collection[str]) -> dict[str, Page]:
    found = find_pages(connection, ON_THE_SITE, pages.c.path.in_(paths)) if paths else []
    return {page.path: page for page in found}


def page_at(connection: Connection, path: str) -> Page | None:
    return pages_at(connection, [path]).get(path)


def taken_down_pages(connection: Connection) -> list[Page]:
    return find_pages(connection, pages.c.taken_down.is_(True))


def not_edited_by(
    engine: Engine, paths: Collection[str], asker: Asker | None, default: Editing
) -> set[str]:
    """The pages among `paths`, and the pages' own files, that the person may not change unasked."""
    with engine.connect() as connection:
        found = pages_at(connection, paths) | home_pages(connection, paths)
    return {path for path, page in found.items() if not page.is_edited_by(asker, default)}


def lock_page(connection: Connection, page_id: UUID) -> Page:
    query = select(pages).filter_by(id=page_id).with_for_update(key_share=True)
    return Page.model_validate(connection.execute(query).mappings().one())


def deleted_pages(connection: Connection, *, path: str | None = None) -> list[Page]:
    """The latest to go first."""
    query = select(pages).where(~ON_THE_SITE).order_by(pages.c.deleted_at.desc())
    rows = connection.execute(query.filter_by(path=path) if path else query).mappings()
    return [Page.model_validate(row) for row in rows]


def home_pages(connection: Connection, paths: Collection[str]) -> dict[str, Page]:
    """For scripts, data and assets, the page that each was first published for."""
    query = select(page_files.c.path.label("file"), pages).join(pages)
    rows = connection.execute(query.where(page_files.c.path.in_(paths))).mappings()
    return {row["file"]: Page.model_validate(row) for row in rows}


def own_files(connection: Connection, page_id: UUID) -> list[str]:
    """Those that were first published for the page, whether or not they still exist."""
    query = select(page_files.c.path).filter_by(page_id=page_id).order_by(page_files.c.path)
    return list(connection.scalars(query))


def versions_of(connection: Connection, page_id: UUID) -> list[Version]:
    """Newest first."""
    query = select(page_versions).filter_by(page_id=page_id).order_by(page_versions.c.number.desc())
    return [Version.model_validate(row) for row in connection.execute(query).mappings()]


def pages_changed_by(connection: Connection, job_id: UUID) -> list[Page]:
    changed = select(page_versions.c.page_id).filter_by(job_id=job_id)
    return find_pages(connection, pages.c.id.in_(changed))


def update_page(connection: Connection, page_id: UUID, **values: Any) -> None:
    connection.execute(update(pages).filter_by(id=page_id).values(**values))
