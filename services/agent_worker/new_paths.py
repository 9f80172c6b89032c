"""Name a page that code makes from a title."""

import itertools
import re
import unicodedata

from sqlalchemy import delete
from sqlalchemy.dialects.postgresql import insert

from services.agent_worker.workspace import Workspace
from shared.db.tables import slugs

MAX_NAME = 60


def file_name(title: str, otherwise: str) -> str:
    letters = re.sub(r"[\u0300-\u036f'’]", "", unicodedata.normalize("NFKD", title.casefold()))
    return "-".join(re.findall(r"[a-z0-9]+", letters))[:MAX_NAME].rstrip("-") or otherwise


def reserve_path(workspace: Workspace, folder: str, title: str, otherwise: str) -> str:
    """One that no page has, and that no other job is about to use."""
    run, wish = workspace.run, file_name(title, otherwise)
    names = itertools.chain([wish], (f"{wish}-{number}" for number in itertools.count(2)))
    used = {path.lower() for path in workspace.site.paths()}
    with run.changing() as change:
        change.connection.execute(delete(slugs).where(slugs.c.job_id == run.job.id))

        def take(path: str) -> bool:
            slug = path.removeprefix("src/").removesuffix(".html")
            row = insert(slugs).values(slug=slug, job_id=run.job.id).on_conflict_do_nothing()
            return change.connection.scalar(row.returning(slugs.c.slug)) is not None

        paths = (f"{folder}/{name}.html" for name in names)
        return next(path for path in paths if path not in used and take(path))
