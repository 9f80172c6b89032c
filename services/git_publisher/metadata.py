"""Change `projectmetadata.json` without rewriting a byte that the change is not about.

Parsing and printing it again would drop duplicate keys, the BOM and the owner's formatting, so
changes are spliced into the text.
"""

import json
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from shared.site.metadata import (
    COLLECTIONS,
    entry_fields,
    entry_path,
    is_nested,
    parse,
    read_projects,
)
from shared.site.paths import page_path
from shared.site.plan import EntryChange

_DECODER = json.JSONDecoder()
_FILLER = re.compile(r"[\s:,\ufeff]*")


class _Member(NamedTuple):
    key: str
    start: int
    value_at: int
    end: int


def apply_change(raw: bytes, change: EntryChange) -> bytes:
    projects = read_projects(raw)
    slug = next((s for s, value in projects.items() if entry_path(s, value) == change.path), None)
    if slug is None and not change.fields:
        return raw
    text = parse(raw)[0]

    stays = not (change.removed or change.moved_to)
    if slug is not None and stays and isinstance(projects[slug], dict):
        for field, value in change.fields.items():
            entry = _find(text, _projects_at(text), slug).value_at
            text = _remove(text, entry, field) if value is None else _set(text, entry, field, value)
    else:
        if slug is not None:
            text = _remove(text, _projects_at(text), slug)
        if not change.removed:
            fields = entry_fields(None if slug is None else projects[slug]) | change.fields
            text = _add(text, change.moved_to or change.path, fields)
    return _with_collection(text, change.fields.get("collection")).encode(errors="replace")


def _add(text: str, path: str, fields: dict[str, Any]) -> str:
    taken = read_projects(text.encode(errors="replace"))
    slug = path.removeprefix("src/").removesuffix(".html")
    while slug in taken or slug in ("projects", "collections"):
        slug += "-2"
    fields = fields | {"path": None if page_path(slug) == path else path}
    entry = {field: value for field, value in fields.items() if value is not None}
    document = parse(text.encode(errors="replace"))[1]
    if is_nested(document) and "projects" not in document:
        return _append(text, text.index("{"), "projects", {slug: entry})
    return _append(text, _projects_at(text), slug, entry)


def _with_collection(text: str, name: object) -> str:
    document = parse(text.encode(errors="replace"))[1]
    own = document.get("collections") if is_nested(document) else None
    if isinstance(name, str) and isinstance(own, dict) and name in COLLECTIONS.keys() - own.keys():
        collections = _find(text, text.index("{"), "collections").value_at
        return _append(text, collections, name, COLLECTIONS[name])
    return text


def _projects_at(text: str) -> int:
    """A flat file stays flat, because the site's own hub expects that."""
    root = text.index("{")
    nested = is_nested(json.loads(text[root:]))
    return _find(text, root, "projects").value_at if nested else root


def _members(text: str, start: int) -> Iterator[_Member]:
    def skip(at: int) -> int:
        filler = _FILLER.match(text, at)
        return filler.end() if filler else at

    key_at = skip(start + 1)
    while text[key_at] != "}":
        key, key_end = _DECODER.raw_decode(text, key_at)
        value_at = skip(key_end)
        end = _DECODER.raw_decode(text, value_at)[1]
        yield _Member(key, key_at, value_at, end)
        key_at = skip(end)


def _find(text: str, start: int, key: str) -> _Member:
    """Of duplicate keys, browsers read the last."""
    return [member for member in _members(text, start) if member.key == key][-1]


def _set(text: str, start: int, key: str, value: object) -> str:
    if all(member.key != key for member in _members(text, start)):
        return _append(text, start, key, value)
    member = _find(text, start, key)
    return text[: member.value_at] + json.dumps(value, ensure_ascii=False) + text[member.end :]


def _remove(text: str, start: int, key: str) -> str:
    """Every duplicate too, or an earlier one would come back to life."""
    while True:
        members = list(_members(text, start))
        number = next((n for n, member in enumerate(members) if member.key == key), None)
        if number is None:
            return text
        # With the comma before it, or else the one after it.
        if number:
            begin, end = members[number - 1].end, members[number].end
        elif len(members) > 1:
            begin, end = members[0].start, members[1].start
        else:
            begin, end = start + 1, text.index("}", members[0].end)
        text = text[:begin] + text[end:]


def _append(text: str, start: int, key: str, value: object) -> str:
    def margin(at: int) -> str:
        line = text[text.rfind("\n", 0, at) + 1 : at]
        return line[: len(line) - len(line.lstrip(" \t"))]

    newline = "\r\n" if "\r\n" in text else "\n"
    step = found[1] if (found := re.search(r'\n([ \t]+)"', text)) else "  "
    members = list(_members(text, start))
    indent = margin(members[-1].start) if members else margin(start) + step
    member = f"{json.dumps(key)}: {json.dumps(value, indent=step, ensure_ascii=False)}"
    block = f"\n{member}".replace("\n", newline + indent)
    if members:
        end = members[-1].end
        return f"{text[:end]},{block}{text[end:]}"
    return text[: start + 1] + block + newline + margin(start) + text[text.index("}", start) :]
