"""Read `projectmetadata.json`, in its present layout or the older, flat one."""

import json
from collections.abc import Mapping
from functools import lru_cache
from typing import Any, NamedTuple

from sqlalchemy import Engine

from shared.json_text import TooDeep, parse_json
from shared.site.markup import title_of
from shared.site.mirror import Snapshot
from shared.site.paths import METADATA, is_member_page, page_path
from shared.site.plan import Collection

MAX_TITLE = 200
COLLECTIONS = {
    collection.value: {"title": title, "description": description, "order": order}
    for order, (collection, title, description) in enumerate(
        (
            (Collection.FEATURED, "Featured", "The pick of the case files."),
            (Collection.META, "About This Place", "Pages about the site itself."),
            (Collection.ARCADE_GAMES, "Arcade Games", "No quarters needed."),
            (Collection.UTILITIES_APPS, "Tools and Apps", "Small things that come in handy."),
            (Collection.STORIES_CONTENT, "Stories and Reading", "For a slow afternoon."),
            (Collection.UNSORTED, "Unsorted", "Still on the desk."),
        ),
        start=1,
    )
}


class BadMetadata(Exception):
    def __init__(self, line: int, problem: str) -> None:
        super().__init__(f"{METADATA} cannot be read at line {line}: {problem}")


def new_metadata(projects: Mapping[str, object]) -> bytes:
    document = {"collections": COLLECTIONS, "projects": projects}
    return (json.dumps(document, indent=2, ensure_ascii=False) + "\n").encode()


def read_projects(raw: bytes) -> dict[str, Any]:
    document = parse(raw)[1]
    return dict(document.get("projects", {}) if is_nested(document) else document)


def read_collections(raw: bytes) -> dict[str, Any]:
    document = parse(raw)[1]
    own = document.get("collections") if is_nested(document) else None
    return COLLECTIONS | (own if isinstance(own, dict) else {})


def entry_fields(value: object) -> dict[str, Any]:
    """An entry may be a bare caption, or null."""
    return dict(value) if isinstance(value, dict) else {"description": value} if value else {}


def entry_path(slug: str, value: object) -> str:
    path = entry_fields(value).get("path") or page_path(slug.removesuffix(".html"))
    return str(path).lstrip("./")


def entries_by_path(raw: bytes) -> dict[str, dict[str, Any]]:
    return {entry_path(slug, v): entry_fields(v) for slug, v in read_projects(raw).items()}


class Listed(NamedTuple):
    path: str
    title: str
    entry: dict[str, Any]


def list_pages(site: Snapshot) -> list[Listed]:
    """Every page, with an entry or without. Unreadable metadata is the publisher's to report."""
    try:
        entries = entries_by_path(site.read(METADATA) or b"")
    except BadMetadata:
        entries = {}
    pages = {path: entries.get(path, {}) for path in site.paths() if is_member_page(path)}
    return [
        Listed(path, str(entry.get("title") or _own_title(site, path)), entry)
        for path, entry in pages.items()
    ]


def _own_title(site: Snapshot, path: str) -> str:
    """Of a published page that the metadata lacks."""
    return _title_in(site.engine, site.tree[path]) if path in site.tree else ""


@lru_cache(maxsize=20_000)
def _title_in(engine: Engine, blob: str) -> str:
    html = Snapshot(engine, {blob: blob}).read(blob) or b""
    return title_of(html.decode(errors="replace"))[:MAX_TITLE]


def is_listed(site: Snapshot, path: str) -> bool:
    """Whether the hub shows it."""
    entry = next((page.entry for page in list_pages(site) if page.path == path), {})
    return bool(entry) and not entry.get("hidden")


def parse(raw: bytes) -> tuple[str, dict[str, Any]]:
    try:
        text = raw.decode()
    except UnicodeDecodeError as error:
        raise BadMetadata(
            raw.count(b"\n", 0, error.start) + 1, "it must be saved as UTF-8"
        ) from None
    if "".join(text.removeprefix("\ufeff").split()) in ("", "{}"):
        text = new_metadata({}).decode()
    try:
        document = parse_json(text.removeprefix("\ufeff"))
    except json.JSONDecodeError as error:
        raise BadMetadata(error.lineno, f"{error.msg} (column {error.colno})") from None
    except TooDeep as error:
        raise BadMetadata(1, str(error)) from None
    except ValueError:
        raise BadMetadata(1, "it holds a number of thousands of digits") from None
    if not isinstance(document, dict):
        raise BadMetadata(1, "it must be a JSON object")
    if not isinstance(document.get("projects", {}), dict) and is_nested(document):
        line = text.count("\n", 0, max(text.find('"projects"'), 0)) + 1
        raise BadMetadata(line, '"projects" must be an object keyed by slug')
    return text, document


def is_nested(document: dict[str, Any]) -> bool:
    """A flat file may have a page called "projects", whose entry has a title of its own."""

    def is_entry(value: object) -> bool:
        if isinstance(value, dict):
            return any(isinstance(value.get(key), str) for key in ("title", "description", "icon"))
        return isinstance(value, str)

    if "projects" in document:
        return not is_entry(document["projects"])
    others = [value for key, value in document.items() if isinstance(value, dict)]
    return "collections" in document and not any(map(is_entry, others))
