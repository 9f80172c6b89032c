"""Where two lists of lines, or of words, differ.

`difflib` would take hours over a long file whose lines repeat.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from rapidfuzz.distance import Levenshtein

# The work grows with this. Lists that differ by more count as having nothing in common.
MAX_EDITS = 2_000


class Difference(NamedTuple):
    """`old[start:end]` became `new[new_start:new_end]`."""

    start: int
    end: int
    new_start: int
    new_end: int


def differences(old: Sequence[str], new: Sequence[str], context: int = 0) -> list[Difference]:
    """Each with up to `context` unchanged items on both sides. Those that then meet are one."""
    edits = Levenshtein.distance(old, new, score_cutoff=MAX_EDITS)
    if edits > MAX_EDITS:
        return [Difference(0, len(old), 0, len(new))]
    found: list[Difference] = []
    for step in Levenshtein.opcodes(old, new, score_hint=edits):
        if step.tag == "equal":
            continue
        start, new_start = max(step.src_start - context, 0), max(step.dest_start - context, 0)
        if found and start <= found[-1].end:
            start, _, new_start, _ = found.pop()
        end, new_end = min(step.src_end + context, len(old)), min(step.dest_end + context, len(new))
        found.append(Difference(start, end, new_start, new_end))
    return found


def hunks(old: Sequence[str], new: Sequence[str]) -> Iterator[str]:
    """The lines of a unified diff, after its header. Each keeps whatever ending it had."""
    for start, end, new_start, new_end in differences(old, new, context=3):
        yield f"@@ -{_span(start, end)} +{_span(new_start, new_end)} @@\n"
        before, after, shown = old[start:end], new[new_start:new_end], 0
        for change in differences(before, after):
            yield from (f" {line}" for line in before[shown : change.start])
            yield from (f"-{line}" for line in before[change.start : change.end])
            yield from (f"+{line}" for line in after[change.new_start : change.new_end])
            shown = change.end
        yield from (f" {line}" for line in before[shown:])


def _span(start: int, end: int) -> str:
    # Lines count from 1, and an empty span is named by the line before it.
    return f"{start + (end > start)},{end - start}"
