"""The files of `page-lib/`, by their paths on the site.

They are never part of a draft. A draft is shown and tested as if the site had them all, and the
publisher adds those that it uses. So they count towards no limit or diff, and are nobody's.
"""

import os
import re
from collections.abc import Iterable, Iterator, Mapping
from html import unescape
from pathlib import Path

from shared.site.page_lib.look_sheets import look_sheet
from shared.site.page_lib.packages import LICENCE, installed_folder, packages

FOLDER = "page-lib"
# Sportello's own files. A site's copy is never replaced, so a change needs a new number here.
LOOKS = "looks-1"
SPRITE_SCRIPT = "sprites-1/sprites.js"

_IN_A_FOLDER = r"(\w[\w.-]{0,80})/(\w[\w.-]{0,80}\w)"
_PATH = re.compile(f"{FOLDER}/{_IN_A_FOLDER}", re.ASCII)
_DECLARED_SPRITES = re.compile(r"""\sdata-sprites\s*=\s*["']([^"'<>]*)""", re.IGNORECASE)
_SOURCES = (".html", ".htm", ".css", ".js", ".mjs", ".json")


def is_in_page_lib(path: str) -> bool:
    return path.startswith(f"{FOLDER}/")


def library_file(path: str) -> bytes | None:
    """None if there is no such file, or the packages are not installed."""
    if not (named := _PATH.fullmatch(path)) or not (installed := installed_folder()):
        return None
    folder, name = named.groups()
    if folder == LOOKS:
        return look_sheet(name)
    if f"{folder}/{name}" == SPRITE_SCRIPT:
        return Path(__file__).with_name("sprites.js").read_bytes()
    # By the listing, since letter case counts on the site and may not on this disk.
    return (installed / folder / name).read_bytes() if name in _names_in(folder) else None


def paths_named_in(draft: Mapping[str, bytes | None]) -> set[str]:
    """Whether or not they exist."""
    sources = (new for path, new in draft.items() if new and path.lower().endswith(_SOURCES))
    code = b"\n".join(sources).decode(errors="replace")
    sprites = unescape(" ".join(_DECLARED_SPRITES.findall(code))).replace(",", " ").split()
    return {found[0] for found in _PATH.finditer(code)} | set(map(sprite_path, sprites))


def with_dependencies(paths: Iterable[str]) -> dict[str, bytes]:
    """Those of the files that exist, with all that they load and their licences."""
    found: dict[str, bytes] = {}
    waiting = list(paths)
    while waiting:
        if (path := waiting.pop()) not in found and (content := library_file(path)):
            found[path] = content
            waiting += _dependencies(path, content)
    return found


def sprite_path(emoji: str) -> str:
    """As `sprites.js` spells it."""
    name = "-".join(f"{ord(each):04x}" for each in emoji if each != "\ufe0f")
    return f"{FOLDER}/{_sprites_folder()}/{name}.svg"


def _dependencies(path: str, content: bytes) -> Iterator[str]:
    folder = path.split("/")[1]
    if folder == LOOKS:
        fonts = re.findall(rf"\.\./{_IN_A_FOLDER}", content.decode())
        yield from (f"{FOLDER}/{font}/{name}" for font, name in fonts)
    else:
        names = [LICENCE] if folder == _sprites_folder() else _names_in(folder)
        yield from (f"{FOLDER}/{folder}/{name}" for name in names)


def _names_in(folder: str) -> list[str]:
    installed = installed_folder()
    if installed is None or all(package.folder != folder for package in packages()):
        return []
    return os.listdir(installed / folder)  # noqa: PTH208


def _sprites_folder() -> str:
    return next(package.folder for package in packages() if package.is_icon_set)
