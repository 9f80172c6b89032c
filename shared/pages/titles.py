"""What members call a page. They know it by its title, and not by its path."""

import itertools
from collections.abc import Iterable
from functools import lru_cache
from pathlib import PurePosixPath

from sqlalchemy import Engine

from shared.jobs.lookups import title_in_job
from shared.pages.model import Page
from shared.pages.store import versions_of
from shared.site.metadata import list_pages
from shared.site.mirror import Mirror, Snapshot
from shared.site.summary import names_of


def title_of(engine: Engine, page: Page) -> str:
    title = _last_title(engine, page) if page.deleted_at else titles_now(engine).get(page.path, "")
    return " ".join(title.split()) or PurePosixPath(page.path).stem


def quoted_title(engine: Engine, page: Page) -> str:
    return f"“{title_of(engine, page)}”"


def as_code(title: str) -> str:
    """For a text that is shown as Markdown, where a title could make a link or a mention."""
    return f"`{' '.join(title.replace('`', '').split())}`"


def names_in(site: Snapshot, paths: Iterable[str]) -> str:
    return names_of(paths, {page.path: page.title for page in list_pages(site)})


def free_title(engine: Engine, wish: str) -> str:
    """`wish`, or the first of "wish 2", "wish 3"… that no page on the site has."""
    taken = {title.casefold() for title in titles_now(engine).values()}
    titles = itertools.chain([wish], (f"{wish} {number}" for number in itertools.count(2)))
    return next(title for title in titles if title.casefold() not in taken)


def _last_title(engine: Engine, page: Page) -> str:
    """The site no longer has it, but the jobs that changed the page do."""
    with engine.connect() as connection:
        versions = versions_of(connection, page.id)
        titles = (title_in_job(connection, v.job_id, v.path) for v in versions if v.job_id)
        return next(filter(None, titles), "")


def titles_now(engine: Engine) -> dict[str, str]:
    state = Mirror(engine).state()
    return _titles_at(engine, state.head) if state else {}


@lru_cache(maxsize=1)
def _titles_at(engine: Engine, commit: str) -> dict[str, str]:
    return {page.path: page.title for page in list_pages(Mirror(engine).at(commit))}
