"""The files under test: a folder on disk, or the site's mirror, with changes laid over them."""

import os
import posixpath
import re
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol
from urllib.parse import unquote

from shared.errors import SetupError
from shared.site.limits import MAX_PAGE_BYTES
from shared.site.mirror import Draft
from shared.site.page_lib.files import is_in_page_lib
from shared.site.paths import is_private

MAX_FILE_BYTES = 50_000_000
MAX_OWN_FILES = 40
_TEXT = re.compile(r"\.(m?js|css|json)$")
_NAMED = re.compile(r"""(?<=["'`(=])[^"'`()=<>\n?#]{1,200}\.(?:m?js|css|json)\b""")


class Files(Protocol):
    """Paths are relative, with forward slashes, and letter case counts, as it does on Pages."""

    def __contains__(self, path: object) -> bool: ...
    def read(self, path: str) -> bytes | None: ...
    def paths(self) -> list[str]: ...


def text_of(files: Files, path: str) -> str | None:
    """None if the file is missing or is not UTF-8, and so must not be edited as text."""
    try:
        return None if (content := files.read(path)) is None else content.decode()
    except UnicodeDecodeError:
        return None


@dataclass(frozen=True)
class Overlay:
    under: Files
    draft: Draft

    def __contains__(self, path: object) -> bool:
        if isinstance(path, str) and path in self.draft:
            return self.draft[path] is not None
        return path in self.under

    def read(self, path: str) -> bytes | None:
        return self.draft[path] if path in self.draft else self.under.read(path)

    def paths(self) -> list[str]:
        return sorted(path for path in {*self.under.paths(), *self.draft} if path in self)


class Folder:
    """Dotfiles, and whatever a link leads to outside the folder, are not among its files."""

    def __init__(self, root: Path) -> None:
        self.root = root.resolve()

    def __contains__(self, path: object) -> bool:
        if not isinstance(path, str) or not self.admits(path):
            return False
        # Asking the file system would ignore letter case on some machines.
        place = self.root
        try:
            for part in path.split("/"):
                if part not in os.listdir(place):  # noqa: PTH208
                    return False
                place /= part
            return place.is_file()
        except OSError:
            return False

    def admits(self, path: str) -> bool:
        """Whether a file at `path`, which need not exist, would be inside the folder."""
        if is_private(path) or "" in path.split("/") or "\0" in path or "\\" in path:
            return False
        try:
            real = (self.root / path).resolve().relative_to(self.root)
        except (ValueError, OSError, RuntimeError):
            return False
        return not is_private(real.as_posix())

    def read(self, path: str) -> bytes | None:
        file = self.root / path
        try:
            fits = path in self and file.stat().st_size <= MAX_FILE_BYTES
            return file.read_bytes() if fits else None
        except OSError:
            return None

    def paths(self) -> list[str]:
        """`node_modules` is readable, but is not listed."""
        found: list[str] = []
        for place, folders, names in os.walk(self.root):
            folders[:] = [name for name in folders if name[0] != "." and name != "node_modules"]
            found += [Path(place, name).relative_to(self.root).as_posix() for name in names]
        return sorted(path for path in found if self.admits(path) and (self.root / path).is_file())

    def write(self, draft: Draft) -> None:
        for path, content in draft.items():
            if not self.admits(path):
                raise ValueError(f"{path} lies outside {self.root}")
            file = self.root / path
            try:
                if content is None:
                    file.unlink(missing_ok=True)
                else:
                    file.parent.mkdir(parents=True, exist_ok=True)
                    file.write_bytes(content)
            except OSError as error:
                raise SetupError(f"Cannot write {file}: {error.strerror}.") from None


def own_texts(files: Files, page: str, also: Collection[str] = ()) -> dict[str, str]:
    """The page, then the scripts, styles and data that it names, or that those name.

    Without any that is too large to be changed. `also` is what it may load by a computed name.
    """
    others = [p for p in files.paths() if _TEXT.search(p) and not p.endswith(".min.js")]
    others = [path for path in others if not is_in_page_lib(path)]
    texts: dict[str, str] = {}
    waiting = [page, *(path for path in others if path in also)]
    while waiting and len(texts) < MAX_OWN_FILES:
        text = text_of(files, path := waiting.pop(0))
        if text is None or len(text) > MAX_PAGE_BYTES:
            continue
        texts[path] = text
        # Styles and imports resolve relative to their own file, and all else to the page.
        folders = {posixpath.dirname(path), posixpath.dirname(page)}
        named = {
            posixpath.normpath(posixpath.join(folder, unquote(name))).lstrip("/")
            for name in _NAMED.findall(text)
            for folder in folders
        }
        waiting += [p for p in others if p in named and p not in texts and p not in waiting]
    return texts
