"""What a draft or a commit does to the site, file by file. A member's card has `summary.py`."""

from collections.abc import Iterable

from pydantic import BaseModel

from shared.messages import say
from shared.site.paths import INVENTORY, METADATA
from shared.site.plan import EntryChange

MAX_LINES = 8
# Below this many bytes, halving a file is an ordinary edit.
SMALL_FILE = 400


class FileChange(BaseModel):
    path: str
    added: int
    removed: int
    existed: bool
    exists: bool
    # It has no lines, so both counts are 0.
    binary: bool = False

    @property
    def how(self) -> str:
        return "edited" if self.existed and self.exists else "new" if self.exists else "deleted"


def is_binary(content: bytes) -> bool:
    return b"\0" in content


def is_generated(path: str) -> bool:
    return path in (METADATA, INVENTORY) or path.startswith("thumbs/")


def is_halved(old: bytes, new: bytes) -> bool:
    return len(old) > SMALL_FILE and len(new) < len(old) / 2


def describe(files: Iterable[FileChange], entries: Iterable[EntryChange]) -> list[str]:
    moves = {entry.path: entry.moved_to for entry in entries if entry.moved_to}
    lines = [say("changes.moved", old=old, new=new) for old, new in moves.items()]
    whole_files = {*moves, *moves.values()}
    for file in files:
        if is_generated(file.path) or file.path in whole_files:
            continue
        lines.append(
            say(f"changed_binary.{file.how}", path=file.path)
            if file.binary
            else say(
                f"changed_file.{file.how}", path=file.path, added=file.added, removed=file.removed
            )
        )
        if file.how != "edited":
            whole_files.add(file.path)
    for entry in entries:
        # Erasing a job empties its entries.
        if entry.path not in whole_files and (entry.fields or entry.removed):
            fields = ", ".join(
                f"{k} “{v}”" if v else say("changes.field_removed", name=k)
                for k, v in entry.fields.items()
            )
            lines.append(
                say(
                    "changes.entry" if fields else "changes.entry_removed",
                    path=entry.path,
                    fields=fields,
                )
            )
    return bullets(lines)


def bullets(lines: list[str]) -> list[str]:
    lines = [f"• {line}" for line in lines]
    if len(lines) > MAX_LINES:
        lines[MAX_LINES - 1 :] = [say("list.more", count=len(lines) - MAX_LINES + 1)]
    return lines
