"""What a change does, for a member: pages by their titles, and other files by their kind."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from pathlib import PurePosixPath

from shared.messages import and_list, say
from shared.site.changes import FileChange, bullets, is_generated
from shared.site.paths import HUB, THEME, content_type, is_page
from shared.site.plan import EntryChange

_CODE = (".js", ".mjs", ".css")
_QUOTED_FIELDS = ("title", "description", "icon", "collection")


def summarise(
    files: Iterable[FileChange],
    entries: list[EntryChange],
    titles: Mapping[str, str],
    *,
    published: bool,
) -> list[str]:
    state = "published" if published else "drafted"

    def line(news: str, path: str, value: object = "") -> str:
        return say(f"summary_{state}.{news}", what=name_of(path, titles), value=value)

    moves = {entry.path: entry.moved_to for entry in entries if entry.moved_to}
    lines = [line("moved", new) for new in moves.values()]
    whole_files = {*moves, *moves.values()}
    others: Counter[str] = Counter()
    for file in files:
        if is_generated(file.path) or file.path in whole_files:
            continue
        if is_page(file.path):
            lines.append(line(file.how, file.path))
        else:
            others[line(file.how, file.path)] += 1
        if file.how != "edited":
            whole_files.add(file.path)
    lines += [
        each if count == 1 else say("summary.several", line=each, count=count)
        for each, count in others.items()
    ]
    for entry in entries:
        if entry.path not in whole_files:
            lines += dict.fromkeys(line(news, entry.path, value) for news, value in _news(entry))
    return bullets(lines)


def name_of(path: str, titles: Mapping[str, str]) -> str:
    if path in (HUB, THEME):
        return say("file_kind.hub" if path == HUB else "file_kind.theme")
    if is_page(path):
        return f"“{titles.get(path) or PurePosixPath(path).stem}”"
    kind = content_type(path).partition("/")[0]
    if kind in ("image", "audio") or path.endswith((".ogg", ".flac")):
        return say("file_kind.picture" if kind == "image" else "file_kind.sound")
    return say("file_kind.code" if path.endswith(_CODE) else "file_kind.other")


def names_of(paths: Iterable[str], titles: Mapping[str, str]) -> str:
    """Pages by their titles, and other files by their kind, each name once."""
    return and_list(dict.fromkeys(name_of(path, titles) for path in paths))


def _news(entry: EntryChange) -> Iterator[tuple[str, object]]:
    """The names of the messages about its card on the hub, each with the value that it quotes."""
    if entry.removed:
        yield "unlisted", ""
    for name, value in entry.fields.items():
        if name == "hidden":
            yield "unlisted" if value else "listed", ""
        elif name in _QUOTED_FIELDS and value:
            yield name, value
        elif name != "thumbnail" or len(entry.fields) == 1:
            yield "card", ""
