"""Keep what visitors have saved in their browsers with the page that saved it.

Its keys begin with the page's path. A page that has moved, or has come to a path that another page
once had, names the path to use in a `<meta name="saved-as">` tag, which the kit reads.
"""

import posixpath
import re
from urllib.parse import quote, unquote

from sqlalchemy import exists, select

from shared.db.tables import page_versions
from shared.jobs.run import Run
from shared.pages.store import page_at
from shared.site.kit import KIT_SCRIPT
from shared.site.markup import before_any_script
from shared.site.own_storage import MARK, with_current_script

_TAG = re.compile(rb'<meta name="saved-as" content="([^"<>]*)"\s*/?>')


def saved_as(html: bytes, path: str) -> str:
    """The site path, without `.html`, that the keys of the page at `path` begin with."""
    if not (tag := _TAG.search(html)):
        return _name_of(path)
    named = unquote(tag[1].decode(errors="replace"))
    return posixpath.normpath(posixpath.join(posixpath.dirname(path), named))


def saving_as(html: bytes, path: str, name: str) -> bytes:
    """The page at `path`, with the data that `saved_as` gave this name."""
    if saved_as(html, path) == name or not _has_own_keys(html):
        return html
    html = _TAG.sub(b"", html)
    if name == _name_of(path):
        return html
    # Relative, because the site works below any path.
    way = quote(posixpath.relpath(f"/{name}", f"/{posixpath.dirname(path)}"))
    tag = f'<meta name="saved-as" content="{way}">'
    return before_any_script(with_current_script(html), tag.encode())


def with_own_data(run: Run, html: bytes, path: str, before: bytes | None = None) -> bytes:
    """A page as it is written. It keeps the data that it had `before`, and takes no other's."""
    if before and _has_own_keys(before):
        return saving_as(html, path, saved_as(before, path))
    if not _has_own_keys(html):
        return html
    with run.jobs.engine.connect() as connection:
        itself = page_at(connection, path) if before else None
        others = [page_versions.c.page_id != itself.id] if itself else []
        was_used = connection.scalar(select(exists().where(page_versions.c.path == path, *others)))
    return saving_as(html, path, _name_of(path) + (f"~{run.job.id.hex[:8]}" if was_used else ""))


def _has_own_keys(html: bytes) -> bool:
    return KIT_SCRIPT.encode() in html or MARK.encode() in html or bool(_TAG.search(html))


def _name_of(path: str) -> str:
    return path.removesuffix(".html")
