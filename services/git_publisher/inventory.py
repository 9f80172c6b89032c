"""Write `SITE_INVENTORY.md`: every page and every entry, whether or not they match up."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable
from urllib.parse import quote

from shared.site.metadata import entry_fields, entry_path, read_collections, read_projects
from shared.site.paths import METADATA, is_page


def pages_in(paths: Iterable[str]) -> list[str]:
    return sorted(p for p in paths if p.startswith("src/") and is_page(p))


def inventory(paths: Collection[str], metadata: bytes) -> bytes:
    collections = read_collections(metadata)
    sections: dict[str, list[str]] = defaultdict(list)
    orphans, listed = [], set()
    for slug, value in read_projects(metadata).items():
        entry = entry_fields(value)
        path = entry_path(slug, value)
        title = _plain(entry.get("title") or slug)
        if path not in paths:
            orphans.append(f"- {title}: no file at {_plain(path)}")
            continue
        listed.add(path)
        about = f": {_plain(entry['description'])}" if entry.get("description") else ""
        hidden = " (hidden)" if entry.get("hidden") else ""
        name = str(entry.get("collection"))
        line = f"- [{title}]({quote(path)}){hidden}{about}"
        sections[name if name in collections else "unsorted"].append(line)

    unlisted = [f"- [{_plain(p)}]({quote(p)})" for p in pages_in(paths) if p not in listed]
    parts = [
        "# Site inventory",
        f"Pages: {len(listed) + len(unlisted)}. Sportello writes this file from `{METADATA}` "
        "with every page it publishes, so make changes there.",
    ]
    headed = [(_heading(name, collections[name]), sections[name]) for name in collections]
    headed += [("Pages without an entry", unlisted), ("Entries without a page", orphans)]
    for heading, lines in headed:
        if lines:
            parts += [f"## {heading}", "\n".join(lines)]
    return ("\n\n".join(parts) + "\n").encode(errors="replace")


def _heading(name: str, collection: object) -> str:
    return _plain(collection.get("title") or name if isinstance(collection, dict) else name)


def _plain(value: object) -> str:
    return re.sub(r"([\\`*_\[\]<>|&~])", r"\\\1", " ".join(str(value).split()))
