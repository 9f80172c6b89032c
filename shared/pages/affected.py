"""The pages outside a draft that it may break. The Tester plays them, and the publisher works them
out again on the commit that it builds on."""

import posixpath
import re
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field
from urllib.parse import quote, unquote

from shared.jobs.model import Work
from shared.pages.store import home_pages
from shared.site.anchors import Anchor, anchors_linked, ids_in, missing_ids
from shared.site.mirror import Snapshot, state_of
from shared.site.page_checks import pages_ever_seen_loading, pages_seen_loading
from shared.site.paths import METADATA, is_page
from shared.site.references import pages_loading, pages_naming

MAX_GUESSES = 6
_SCRIPTS = (".js", ".mjs")
_LOADS = re.compile(r"\b(?:fetch|import)\s*\(|XMLHttpRequest|\.load\.\w+\(|\.src\s*=|new Audio")
# What comes before the address of a page that is shown in a frame, or read by a script.
_EMBEDS = re.compile(
    r"""(?:<(?:i?frame|embed|object)\b[^<>]*|(?:\bfetch\s*\(|\.src\s*=|"GET",|'GET',)[^;\n]*)\Z""",
    re.IGNORECASE,
)
_WHOLE_ADDRESS = re.compile(r"""\s(?:src|href)=["']?(?!/)([\w./%-]+)\Z""")
_LOOK_BACK = 300


@dataclass(frozen=True)
class Affected:
    # For each file of the draft that is no page, the pages known to load it.
    loading: dict[str, set[str]] = field(default_factory=dict)
    # Each page or script that links to a page or an id that goes, with the pages that it is in.
    linking: dict[str, set[str]] = field(default_factory=dict)
    # Likewise, each that frames or fetches a changed page.
    embedding: dict[str, set[str]] = field(default_factory=dict)
    # Pages that may compute a changed file's name, the likeliest first.
    guesses: list[str] = field(default_factory=list)

    @property
    def pages(self) -> set[str]:
        known = (*self.loading.values(), *self.linking.values(), *self.embedding.values())
        return set(self.guesses).union(*known)


def affected_by(work: Work, site: Snapshot) -> Affected:
    """`site` has the draft laid over it."""
    # Nothing else loads a new page's files, though a remix's have the names of the original's.
    if work.plan:
        return Affected()
    files = [path for path in site.draft if not (is_page(path) or path.startswith("thumbs/"))]
    if work.target.removes_page:
        return Affected(_still_needed(site, files))
    gone = [path for path in site.draft if is_page(path) and path not in site]
    lost, embedders = _lost_anchors(site), _embedders(site)
    if not (files or gone or lost or embedders):
        return Affected()

    sources = _sources(site)
    loading = _loading(site, sources, files)
    # A move mends the links to a page, so any that it has missed is its own fault.
    moved = {entry.path for entry in work.draft.entries if entry.moved_to}
    loading |= {path: _pages_mentioning(sources, path) for path in gone if path in moved}
    holders = [each for path in gone if path not in moved for each in _mentioning(sources, path)]
    if lost:
        url, pages = site_address(site), filter(is_page, sources)
        holders += [page for page in pages if lost & anchors_linked(page, sources[page], url)]
    linking = {holder: _pages_with(sources, holder) for holder in holders}
    replaced = {path: loading[path] for path in files if path in site.tree}
    embedding = {holder: _pages_with(sources, holder) for holder in embedders}
    guesses = _guesses(sources, replaced, work.target.pages)
    return Affected(loading, linking, embedding=embedding, guesses=guesses)


def site_address(site: Snapshot) -> str:
    with site.engine.connect() as connection:
        state = state_of(connection)
    return state.url if state else ""


def _still_needed(site: Snapshot, files: list[str]) -> dict[str, set[str]]:
    """By the evidence that `files_leaving_with` uses, so that a new draft spares these files."""
    users = pages_loading(site, files)
    with site.engine.connect() as connection:
        for file, page in pages_seen_loading(connection, site.tree, files):
            users[file] |= {page} if page in site else set()
    return users


def _lost_anchors(site: Snapshot) -> set[Anchor]:
    before = site.without_draft().read_all(filter(is_page, site.draft))
    scripts = [
        new for path, new in site.draft.items() if new and path.endswith((*_SCRIPTS, ".json"))
    ]
    return {
        Anchor(page, each)
        for page, old in before.items()
        if (new := site.draft[page]) is not None
        for each in missing_ids(ids_in(old), new, scripts)
    }


def _embedders(site: Snapshot) -> list[str]:
    """This runs for every edit of a page, so it reads only the files that have the page's name."""
    if not (pages := [p for p in site.draft if is_page(p) and p in site.tree and p in site]):
        return []
    others = (p for p in site.tree.keys() - site.draft.keys() if is_page(p) or p.endswith(_SCRIPTS))
    found = site.containing(others, [name for page in pages for name in _spellings(page)])
    return [
        source
        for source, content in found.items()
        for page in pages
        if any(map(_EMBEDS.search, _mentions(source, content.decode(errors="replace"), page)))
    ]


def _sources(site: Snapshot) -> dict[str, str]:
    kinds = (*_SCRIPTS, ".css", ".json")
    paths = (p for p in site.paths() if (is_page(p) or p.endswith(kinds)) and p != METADATA)
    return {path: text.decode(errors="replace") for path, text in site.read_all(paths).items()}


def _loading(site: Snapshot, sources: Mapping[str, str], files: list[str]) -> dict[str, set[str]]:
    users = {file: _pages_mentioning(sources, file) | pages_naming(sources, file) for file in files}
    with site.engine.connect() as connection:
        seen = pages_ever_seen_loading(connection, files)
        seen += [(file, page.path) for file, page in home_pages(connection, files).items()]
    for file, page in seen:
        users[file] |= {page} if page in site else set()
    return users


def _mentioning(sources: Mapping[str, str], path: str) -> list[str]:
    return [s for s, text in sources.items() if s != path and _mentions(s, text, path)]


def _spellings(path: str) -> set[str]:
    name = posixpath.basename(path)
    return {name, quote(name)}


def _mentions(source: str, text: str, path: str) -> list[str]:
    """The text up to the end of each. A bare name counts, since its folder may be computed."""
    found = [
        text[max(0, match.start() - _LOOK_BACK) : match.end()]
        for name in _spellings(path)
        for match in re.finditer(rf"{re.escape(name)}(?![\w-])", text)
        if not re.fullmatch(r"[\w.-]", text[match.start() - 1 : match.start()])
    ]
    if not (found and is_page(source)) or "<base " in text:
        return found
    return [before for before in found if not _names_another(source, before, path)]


def _names_another(page: str, mention: str, path: str) -> bool:
    """Many pages may each have a `script.js` of their own."""
    if address := _WHOLE_ADDRESS.search(mention):
        return path != posixpath.normpath(
            posixpath.join(posixpath.dirname(page), unquote(address[1]))
        )
    return False


def _pages_mentioning(sources: Mapping[str, str], path: str) -> set[str]:
    files, pages = [path], set()
    # The list grows as it is walked: a script may be loaded by another script.
    for file in files:
        found = _mentioning(sources, file)
        pages |= set(filter(is_page, found))
        files += [each for each in found if not is_page(each) and each not in files]
    return pages


def _pages_with(sources: Mapping[str, str], source: str) -> set[str]:
    return {source} if is_page(source) else _pages_mentioning(sources, source)


def _guesses(
    sources: Mapping[str, str], loading: Mapping[str, set[str]], asked_about: Collection[str]
) -> list[str]:
    """Pages with code that loads files, and that has parts of a changed file's path as strings."""
    loaders = {
        path: text
        for path, text in (sources.items() if loading else ())
        if path.startswith("src/") and (is_page(path) or path.endswith(_SCRIPTS))
        if _LOADS.search(text)
    }
    scores: dict[str, int] = {}
    for file, users in loading.items():
        parts = list(_parts_of(file))
        for source, text in loaders.items():
            score = sum(bool(part.search(text)) for part in parts)
            # Less evidence will do for a file that would otherwise go unplayed.
            if score >= (2 if users else 1):
                scores[source] = max(score, scores.get(source, 0))
    known = set[str]().union(*loading.values())
    unknown = not all(loading.values())
    guesses = [page for page in asked_about if unknown and is_page(page) and page in sources]
    for source in sorted(scores, key=lambda source: (-scores[source], source)):
        if len({*guesses} - known) >= MAX_GUESSES:
            break
        guesses += sorted(_pages_with(sources, source))
    return [page for page in dict.fromkeys(guesses) if page not in known][:MAX_GUESSES]


def _parts_of(file: str) -> Iterable[re.Pattern[str]]:
    """For `src/maps/level2.json`: "maps", "level" and ".json", each as a string or part of one."""
    folder, name = posixpath.split(file)
    stem, extension = posixpath.splitext(name)
    words = {posixpath.basename(folder), stem, re.sub(r"\d.*", "", stem)} - {"", "src"}
    for word in words:
        yield re.compile(rf"""["'`/]{re.escape(word)}(?:["'`/]|\$\{{)""")
    if extension:
        yield re.compile(rf"""["'`}}]{re.escape(extension)}["'`?]""")
