"""How many lines a draft adds to each file, and removes."""

from collections import Counter

from rapidfuzz.distance import LCSseq

from shared.site.changes import FileChange, is_binary
from shared.site.mirror import Snapshot

# A diff takes time proportional to the product of the files' line counts.
MAX_PAIRS = 1_000_000_000


def changes_in(site: Snapshot) -> list[FileChange]:
    """Those of the snapshot's draft."""
    before = site.without_draft().read_all(site.draft)
    changes = []
    for path, content in sorted(site.draft.items()):
        versions = before.get(path, b""), content or b""
        binary = any(map(is_binary, versions))
        old, new = ([] if binary else version.splitlines(True) for version in versions)
        same = _lines_kept(old, new)
        changes.append(
            FileChange(
                path=path,
                added=len(new) - same,
                removed=len(old) - same,
                existed=path in site.tree,
                exists=content is not None,
                binary=binary,
            )
        )
    return changes


def _lines_kept(old: list[bytes], new: list[bytes]) -> int:
    """Files that are too long to diff are compared as multisets of lines."""
    if len(old) * len(new) > MAX_PAIRS:
        return (Counter(old) & Counter(new)).total()
    return LCSseq.similarity(old, new)
