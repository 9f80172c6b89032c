"""Which slugs a site has already used."""

import contextlib
import json
from collections.abc import Iterable
from pathlib import PurePosixPath

# In the older flat metadata, a page with one of these names would read as the newer layout.
RESERVED = frozenset({"index", "projects", "collections"})


def used_slugs(paths: Iterable[str], metadata: bytes | None) -> set[str]:
    """In lower case: those of pages, of thumbnails, and of entries that have neither."""
    used = set(RESERVED)
    for path in map(PurePosixPath, paths):
        if len(path.parts) > 1 and path.parts[0].lower() in ("src", "thumbs"):
            used.add(PurePosixPath(path.parts[1]).stem.lower())
    # Unreadable metadata is the publisher's to report.
    with contextlib.suppress(ValueError, RecursionError):
        document = json.loads(metadata or b"{}")
        if isinstance(document, dict):
            projects = document.get("projects")
            names = [*document, *(projects if isinstance(projects, dict) else ())]
            used.update(name.lower().removesuffix(".html") for name in names)
    return used
