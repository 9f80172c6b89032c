"""What a draft or a commit does to the site, in words that code can vouch for."""

from collections.abc import Iterable

from pydantic import BaseModel

from shared.site.paths import INVENTORY, METADATA
from shared.site.plan import EntryChange

MAX_LINES = 8


class FileChange(BaseModel):
    path: str
    added: int
    removed: int
    existed: bool
    exists: bool


def describe(files: Iterable[FileChange], entries: Iterable[EntryChange]) -> list[str]:
    moves = {entry.path: entry.moved_to for entry in entries if entry.moved_to}
    lines = [f"{old} is now {new}" for old, new in moves.items()]
    whole_files = {*moves, *moves.values()}
    for file in files:
        if file.path in (METADATA, INVENTORY, *whole_files) or file.path.startswith("thumbs/"):
            continue
        what = "" if file.existed and file.exists else "new, " if file.exists else "deleted, "
        lines.append(f"{file.path}: {what}+{file.added} −{file.removed} lines")
        if what:
            whole_files.add(file.path)
    for entry in entries:
        if entry.path not in whole_files:
            fields = (f"{k} “{v}”" if v else f"no {k}" for k, v in entry.fields.items())
            lines.append(f"{entry.path} on the hub: {', '.join(fields) or 'taken off'}")
    if len(lines) > MAX_LINES:
        lines[MAX_LINES - 1 :] = [f"and {len(lines) - MAX_LINES + 1} more"]
    return [f"• {line}" for line in lines]
