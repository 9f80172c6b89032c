"""Which pages load a script, a style sheet, a data file or an asset, by their source."""

import posixpath
import re
from collections.abc import Iterable, Mapping
from urllib.parse import quote, unquote

from shared.site.mirror import Snapshot
from shared.site.paths import is_page

_SOURCES = (".js", ".mjs", ".css", ".json")
# Every page's files may be here, so naming one of these folders says nothing about a file.
_COMMON_FOLDERS = ("", "src", "src/assets")
_FOLDERS_BEFORE = re.compile(r"[\w./~%-]*")
_LOOK_BACK = 300
_IMPORTS = re.compile(r"""\b(?:from|import|importScripts)\s*\(?\s*["'`]\Z""")
_FROM_THE_MODULE = re.compile(r"[^;\n()]*,\s*import\.meta\.url")


def pages_loading(site: Snapshot, paths: Iterable[str]) -> dict[str, set[str]]:
    """For each path, which need not exist, the pages that name it or name a file that does."""
    if not (paths := list(paths)):
        return {}
    names = (
        p for p in site.paths() if p.startswith("src/") and (is_page(p) or p.endswith(_SOURCES))
    )
    sources = {path: text.decode(errors="replace") for path, text in site.read_all(names).items()}
    return {path: pages_naming(sources, path) for path in paths}


def is_relative_to_its_file(source: str, before: str, after: str) -> bool:
    """Of the path between two pieces of text. A script's other paths are relative to its page."""
    if source.endswith((".js", ".mjs")):
        return bool(_IMPORTS.search(before[-30:]) or _FROM_THE_MODULE.match(after))
    return not source.endswith(".json")


def pages_naming(sources: Mapping[str, str], path: str) -> set[str]:
    """As `pages_loading`, among texts that have been read."""
    files, pages = [path], set()
    # The list grows as it is walked: a script may be loaded by another script.
    for file in files:
        for source, text in sources.items():
            if source not in files and _names(source, text, file):
                pages.add(source) if is_page(source) else files.append(source)
    return pages


def _names(source: str, text: str, path: str) -> bool:
    folder, name = posixpath.split(path)
    for spelling in {name, quote(name)}:
        for found in re.finditer(rf"{re.escape(spelling)}(?![\w-])", text):
            if _leads_to(source, text, found, path):
                return True
    if folder in _COMMON_FOLDERS:
        return False
    # A computed name, such as `maps/level${n}.json` or "maps/" + name.
    computed = rf"{re.escape(posixpath.basename(folder))}(?=/([\w-]*)(?:\$\{{|[\"'`]))"
    return any(
        name.startswith(found[1]) and _leads_to(source, text, found, folder)
        for found in re.finditer(computed, text)
    )


def _leads_to(source: str, text: str, found: re.Match[str], path: str) -> bool:
    before = _FOLDERS_BEFORE.match(text[max(0, found.start() - _LOOK_BACK) : found.start()][::-1])
    start = found.start() - (len(before[0]) if before else 0)
    written, bases = unquote(text[start : found.end()]), [posixpath.dirname(source)]
    around = text[max(0, start - _LOOK_BACK) : start], text[found.end() : found.end() + _LOOK_BACK]
    # A script fetches relative to its page, which is nearly always in src/.
    bases += [] if is_relative_to_its_file(source, *around) else ["src"]
    resolved = (posixpath.normpath(posixpath.join(base, written)) for base in bases)
    return written.endswith(f"/{path}") or path in resolved
