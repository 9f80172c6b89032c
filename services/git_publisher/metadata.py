"""Read `projectmetadata.json`, and add to it without rewriting a byte of what is there.

Parsing and printing it again would drop duplicate keys, the BOM and the owner's formatting, so
new members are spliced into the text.
"""

import json
import re
from collections.abc import Iterator, Mapping
from typing import Any

from shared.site.paths import METADATA
from shared.site.plan import Collection, Entry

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
_BOM = "\ufeff"
_DECODER = json.JSONDecoder()
_FILLER = re.compile(r"[\s:,\ufeff]*")


class BadMetadata(Exception):
    def __init__(self, line: int, problem: str) -> None:
        super().__init__(f"{METADATA} cannot be read at line {line}: {problem}")


def new_metadata(projects: Mapping[str, object]) -> bytes:
    document = {"collections": COLLECTIONS, "projects": projects}
    return (json.dumps(document, indent=2, ensure_ascii=False) + "\n").encode()


def read_projects(raw: bytes) -> dict[str, Any]:
    document = _parse(raw)[1]
    return dict(document.get("projects", {}) if _is_nested(document) else document)


def read_collections(raw: bytes) -> dict[str, Any]:
    document = _parse(raw)[1]
    own = document.get("collections") if _is_nested(document) else None
    return COLLECTIONS | (own if isinstance(own, dict) else {})


def add_entry(raw: bytes, slug: str, entry: Entry) -> bytes:
    text, document = _parse(raw)
    value = entry.model_dump(mode="json", exclude_none=True)
    if not _is_nested(document):
        # The site's own hub expects the older, flat layout, so it stays flat.
        return _append(text, text.index("{"), slug, value).encode()

    if "projects" in document:
        text = _append(text, _member(text, "projects"), slug, value)
    else:
        text = _append(text, text.index("{"), "projects", {slug: value})
    collections = document.get("collections")
    if isinstance(collections, dict) and entry.collection not in collections:
        added = COLLECTIONS[entry.collection]
        text = _append(text, _member(text, "collections"), entry.collection, added)
    return text.encode()


def _parse(raw: bytes) -> tuple[str, dict[str, Any]]:
    try:
        text = raw.decode()
    except UnicodeDecodeError as error:
        raise BadMetadata(raw.count(b"\n", 0, error.start) + 1, "it is not UTF-8") from None
    if re.fullmatch(r"\ufeff?\s*(\{\s*\})?\s*", text):
        text = new_metadata({}).decode()
    try:
        document = json.loads(text.removeprefix(_BOM))
    except json.JSONDecodeError as error:
        raise BadMetadata(error.lineno, f"{error.msg} (column {error.colno})") from None
    except (ValueError, RecursionError):
        raise BadMetadata(1, "it is nested too deeply, or holds an absurd number") from None
    if not isinstance(document, dict):
        raise BadMetadata(1, "it must be a JSON object")
    if not isinstance(document.get("projects", {}), dict) and _is_nested(document):
        line = text.count("\n", 0, _member(text, "projects")) + 1
        raise BadMetadata(line, '"projects" must be an object keyed by slug')
    return text, document


def _is_nested(document: dict[str, Any]) -> bool:
    """A flat file may have a page called "projects", whose entry has a title of its own."""

    def is_entry(value: object) -> bool:
        if isinstance(value, dict):
            return any(isinstance(value.get(key), str) for key in ("title", "description", "icon"))
        return isinstance(value, str)

    if "projects" in document:
        return not is_entry(document["projects"])
    others = [value for key, value in document.items() if isinstance(value, dict)]
    return "collections" in document and not any(map(is_entry, others))


def _members(text: str, start: int) -> Iterator[tuple[str, int, int, int]]:
    """For the object at `start`: each key, where it starts, and where its value starts and ends."""

    def skip(at: int) -> int:
        filler = _FILLER.match(text, at)
        return filler.end() if filler else at

    key_at = skip(start + 1)
    while text[key_at] != "}":
        key, key_end = _DECODER.raw_decode(text, key_at)
        value_at = skip(key_end)
        end = _DECODER.raw_decode(text, value_at)[1]
        yield key, key_at, value_at, end
        key_at = skip(end)


def _member(text: str, name: str) -> int:
    """Where a top-level value starts. Of duplicate keys, browsers read the last."""
    return [value_at for key, _, value_at, _ in _members(text, text.index("{")) if key == name][-1]


def _append(text: str, start: int, key: str, value: object) -> str:
    def margin(at: int) -> str:
        line = text[text.rfind("\n", 0, at) + 1 : at]
        return line[: len(line) - len(line.lstrip(" \t"))]

    newline = "\r\n" if "\r\n" in text else "\n"
    step = found[1] if (found := re.search(r'\n([ \t]+)"', text)) else "  "
    members = list(_members(text, start))
    indent = margin(members[-1][1]) if members else margin(start) + step
    member = f"{json.dumps(key)}: {json.dumps(value, indent=step, ensure_ascii=False)}"
    block = f"\n{member}".replace("\n", newline + indent)
    if members:
        end = members[-1][3]
        return f"{text[:end]},{block}{text[end:]}"
    return text[: start + 1] + block + newline + margin(start) + text[text.index("}", start) :]
