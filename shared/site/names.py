"""Which slugs a site has already used."""

import contextlib
from collections.abc import Iterable
from pathlib import PurePosixPath

from shared.site.metadata import BadMetadata, read_projects

# In the older flat metadata, a page with one of these names would read as the newer layout.
RESERVED = frozenset({"index", "projects", "collections"})


def used_slugs(paths: Iterable[str], metadata: bytes | None) -> set[str]:
    """In lower case: those of pages, of thumbnails, and of entries that have neither."""
    used = set(RESERVED)
    for path in map(PurePosixPath, paths):
        if len(path.parts) > 1 and path.parts[0].lower() in ("src", "thumbs"):
            used.add(PurePosixPath(path.parts[1]).stem.lower())
    # Unreadable metadata is the publisher's to report.
    with contextlib.suppress(BadMetadata):
        used.update(name.lower().removesuffix(".html") for name in read_projects(metadata or b""))
    return used
