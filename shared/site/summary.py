"""What a change does, for a member: pages by their titles, and other files by their kind."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from pathlib import PurePosixPath

from shared.messages import say
from shared.site.changes import FileChange, bullets, is_generated
from shared.site.paths import HUB, THEME, content_type, is_page
from shared.site.plan import EntryChange

_CODE = (".js", ".mjs", ".css")
_QUOTED_FIELDS = ("title", "description", "icon", "collection")


def summarise(
    files: Iterable[FileChange], entries: list[EntryChange], titles: Mapping[str, str]
) -> list[str]:
    moves = {entry.path: entry.moved_to for entry in entries if entry.moved_to}
    lines = [say("summary.moved", page=name_of(new, titles)) for new in moves.values()]
    whole_files = {*moves, *moves.values()}
    others: Counter[str] = Counter()
    for file in files:
        if is_generated(file.path) or file.path in whole_files:
            continue
        line = say(f"changed.{file.how}", what=name_of(file.path, titles))
        if is_page(file.path):
            lines.append(line)
        else:
            others[line] += 1
        if file.how != "edited":
            whole_files.add(file.path)
    lines += [
        line if count == 1 else say("summary.several", line=line, count=count)
        for line, count in others.items()
    ]
    for entry in entries:
        if entry.path not in whole_files:
            lines += dict.fromkeys(_card_lines(entry, name_of(entry.path, titles)))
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


def _card_lines(entry: EntryChange, page: str) -> Iterator[str]:
    if not entry.fields:
        yield say("summary.unlisted", page=page)
    for name, value in entry.fields.items():
        if name == "hidden":
            yield say("summary.unlisted" if value else "summary.listed", page=page)
        elif name in _QUOTED_FIELDS and value:
            yield say(f"card_field.{name}", page=page, value=value)
        elif name != "thumbnail" or len(entry.fields) == 1:
            yield say("summary.card", page=page)
