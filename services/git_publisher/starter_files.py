"""What a site lacks, or has in an earlier version. A file that anyone has changed stays."""

import contextlib
import tomllib
from collections.abc import Callable, Mapping
from pathlib import Path, PurePosixPath

from services.git_publisher.inventory import inventory, pages_in
from services.git_publisher.repository import Repository
from shared.site.kit import KIT_SCRIPT, is_replaceable, kit_script
from shared.site.markup import title_of
from shared.site.metadata import BadMetadata, new_metadata
from shared.site.mirror import blob_hash
from shared.site.paths import INVENTORY, METADATA, has_jekyll_front_page, page_path
from shared.site.plan import Collection

STARTER = Path(__file__).with_name("starter")
SHIPPED = Path(__file__).with_name("shipped.toml")


def starter_files() -> dict[str, bytes]:
    paths = (path for path in STARTER.rglob("*") if path.is_file())
    files = {path.relative_to(STARTER).as_posix(): path.read_bytes() for path in paths}
    return files | {KIT_SCRIPT: kit_script()}


def with_starter_files(repository: Repository, head: str | None) -> str:
    """`head`, or a commit on it that has current starter files."""
    base, files = head, repository.files(head)
    if upgraded := repository.writable(head, upgraded_files(files, repository.read)):
        base = repository.commit(base, upgraded, f"Upgrade {', '.join(upgraded)}")
    missing = repository.writable(head, missing_files(files, repository.read))
    if missing or base is None:
        base = repository.commit(base, missing, "Add the files that the site lacks")
    return base


def missing_files(files: Mapping[str, str], read: Callable[[str], bytes]) -> dict[str, bytes]:
    """`files` maps the site's paths to blobs, which `read` opens."""
    added = {name: content for name, content in starter_files().items() if name not in files}
    # On a site built by Jekyll, these two would switch it off and hide its front page.
    if has_jekyll_front_page(files):
        added.pop("index.html", None)
    elif ".nojekyll" not in files and "_config.yml" not in files:
        added[".nojekyll"] = b""

    if METADATA not in files:
        entries = (_entry(path, read(files[path])) for path in pages_in(files))
        added[METADATA] = new_metadata(dict(entries))
    if INVENTORY not in files:
        with contextlib.suppress(BadMetadata):
            added[INVENTORY] = inventory(files, added.get(METADATA) or read(files[METADATA]))
    return added


def shipped_versions() -> dict[str, list[str]]:
    return tomllib.loads(SHIPPED.read_text("utf-8"))


def upgraded_files(files: Mapping[str, str], read: Callable[[str], bytes]) -> dict[str, bytes]:
    """The current version of each file that is, byte for byte, one that Sportello shipped."""
    shipped = shipped_versions()
    return {
        name: content
        for name, content in starter_files().items()
        if (blob := files.get(name))
        and blob != blob_hash(content)
        and (blob in shipped.get(name, ()) or (name == KIT_SCRIPT and is_replaceable(read(blob))))
    }


def _entry(path: str, html: bytes) -> tuple[str, dict[str, str]]:
    slug = path.removeprefix("src/").removesuffix(".html")
    entry = {
        "title": title_of(html.decode(errors="replace")) or PurePosixPath(path).stem,
        "description": "",
        "icon": "📄",
        "collection": Collection.UNSORTED.value,
    }
    return slug, entry if page_path(slug) == path else {**entry, "path": path}
