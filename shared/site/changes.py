"""What a draft or a commit does to the site, in words that code can vouch for."""

from collections import Counter
from collections.abc import Iterable
from typing import TYPE_CHECKING

from pydantic import BaseModel

from shared.site.paths import INVENTORY, METADATA
from shared.site.plan import EntryChange

if TYPE_CHECKING:
    from shared.site.mirror import Snapshot

MAX_LINES = 8
# Lining two files up takes time by the product of their lengths, in lines.
MAX_PAIRS = 1_000_000_000


class FileChange(BaseModel):
    path: str
    added: int
    removed: int
    existed: bool
    exists: bool


def changes_in(site: "Snapshot") -> list[FileChange]:
    """Those of the snapshot's draft."""
    before = site.without_draft().read_all(site.draft)
    changes = []
    for path, content in sorted(site.draft.items()):
        old, new = before.get(path, b"").splitlines(True), (content or b"").splitlines(True)
        same = _lines_kept(old, new)
        changes.append(
            FileChange(
                path=path,
                added=len(new) - same,
                removed=len(old) - same,
                existed=path in site.tree,
                exists=content is not None,
            )
        )
    return changes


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


def _lines_kept(old: list[bytes], new: list[bytes]) -> int:
    """In files too long to line up, a line that has only moved counts as kept."""
    if len(old) * len(new) > MAX_PAIRS:
        return (Counter(old) & Counter(new)).total()
    # Imported late, because every service loads this module and few compare files.
    from rapidfuzz.distance import LCSseq

    return LCSseq.similarity(old, new)
