"""Tell the model why its edit was refused, and show it the passage that it may have meant."""

from rapidfuzz import fuzz, process

from shared.site.edits.text import ENDING, line_number
from shared.site.placeholders import find_placeholder

MAX_COUNTED = 100
MAX_LISTED = 10
HINT_LINES = 12
HINT_WIDTH = 200
# The nearest passage is sought among this many of a file's first lines.
HINT_REACH = 50_000


class BadEdit(ValueError):
    """The edit cannot be applied safely. The message is written for the model."""


def refuse_placeholder(new: str, old: str) -> None:
    if remark := find_placeholder(new, old):
        raise BadEdit(
            f'The new text has a placeholder ("{remark[:80]}"), which would be written in place '
            "of the real content. Write the passage in full, or replace a smaller one."
        )


def ambiguous(text: str, starts: list[int]) -> BadEdit:
    count = f"at least {MAX_COUNTED}" if len(starts) >= MAX_COUNTED else str(len(starts))
    numbers = list(dict.fromkeys(str(line_number(text, at)) for at in starts[:MAX_LISTED]))
    where = f"line{'s' * (len(numbers) > 1)} {', '.join(numbers)}"
    return BadEdit(
        f"The old text matches {count} places, on {where}"
        f"{' and later' * (len(starts) > MAX_LISTED)}. "
        "Include enough of the text round the one you mean to make it unique."
    )


def inexact(text: str, at: int, old: str, reason: str) -> BadEdit:
    first = line_number(text, at)
    passage = _excerpt(ENDING.split(text), first - 1, old)
    return BadEdit(
        f"The old text nearly matches at line {first}, but {reason}. Copy it exactly, without "
        f"line numbers or extra escapes, or replace a smaller part. The file reads:\n{passage}"
    )


def hint(text: str, old: str, new: str) -> str:
    lines = ENDING.split(text)
    wanted = old.strip().split("\n")[:HINT_LINES]
    cores = [_focus(line.strip(), wanted[0]) for line in lines[:HINT_REACH]]
    advice = "Read the file again and copy the passage exactly."
    if new.strip() and text.count(new) == 1:
        number = line_number(text, text.index(new))
        advice = f"The new text is already on line {number}. {advice}"
    query = "\n".join(line.strip()[:HINT_WIDTH] for line in wanted)
    windows = ("\n".join(cores[row : row + len(wanted)]) for row in range(len(cores)))
    best = process.extractOne(query, windows, scorer=fuzz.ratio, score_cutoff=1)
    if not query or not best:
        return advice
    passage = _excerpt(lines, best[2], old.strip())
    return f"{advice} The nearest passage starts at line {best[2] + 1}:\n{passage}"


def _excerpt(lines: list[str], first: int, old: str) -> str:
    wanted = old.split("\n")[:HINT_LINES]
    return "\n".join(map(_focus, lines[first:], wanted))


def _focus(line: str, wanted: str) -> str:
    """Cut a long line, such as a minified script, down to the part most like `wanted`."""
    if len(line) <= HINT_WIDTH:
        return line
    # Sixty-four characters keep the search on rapidfuzz's fast path.
    place = fuzz.partial_ratio_alignment(wanted.strip()[:64], line)
    start = max(0, place.dest_start - 20) if place else 0
    return line[start : start + HINT_WIDTH]
