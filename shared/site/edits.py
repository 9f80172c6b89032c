"""Replace one passage of a file, or say what to correct.

Similarity never decides where an edit lands: `playerOne` and `playerTwo` are very similar. It
only chooses the passage that a refusal shows.
"""

import re
from bisect import bisect_right
from collections.abc import Iterator
from itertools import accumulate, islice
from typing import NamedTuple

from rapidfuzz import fuzz, process

from shared.site.edit_readings import Reading, first_number, readings, to_lf
from shared.site.indentation import indent_of, is_regular, translate
from shared.site.placeholders import find_placeholder, has_placeholder

__all__ = ["BadEdit", "apply_edit", "has_placeholder"]

MAX_COUNTED = 100
MAX_LISTED = 10
HINT_LINES = 12
HINT_WIDTH = 200

_BOM = "\ufeff"
_ENDING = re.compile(r"\r\n|\r|\n")
# One character for one, so that positions in folded text hold in the original.
_LOOK_ALIKES = str.maketrans(
    dict.fromkeys("\xa0\u202f\u205f\u3000" + "".join(map(chr, range(0x2000, 0x200B))), " ")
    | dict.fromkeys("‘’‚‛ʼ", "'")
    | dict.fromkeys("“”„‟", '"')
)


class BadEdit(ValueError):
    """The edit cannot be applied safely. The message is written for the model."""


class _Match(NamedTuple):
    """A passage from its first visible character to its last, or to a line break."""

    start: int
    end: int
    reading: Reading


def apply_edit(text: str, old: str, new: str) -> str:
    """Return `text` with the one passage that matches `old` replaced by `new`."""
    if not old:
        raise BadEdit("The old text is empty. To insert, quote a line nearby and repeat it.")
    if old == new:
        raise BadEdit("The old and new text are the same, so nothing would change.")
    _refuse_placeholder(new, old)
    if starts := list(islice(_occurrences(text, old), MAX_COUNTED)):
        if len(starts) > 1:
            raise _ambiguous(text, starts)
        edited = _replace_exact(text, starts[0], old, new)
    else:
        body = text.removeprefix(_BOM)
        old, new = (to_lf(part.removeprefix(_BOM)) for part in (old, new))
        edited = text[: len(text) - len(body)] + _replace_loose(body, old, new)
    if edited == text:
        raise BadEdit("The file already reads that way, so nothing would change.")
    return edited


def _refuse_placeholder(new: str, old: str) -> None:
    if remark := find_placeholder(new, old):
        raise BadEdit(
            f'The new text has a placeholder ("{remark[:80]}"), which would be written in place '
            "of the real content. Write the passage in full, or replace a smaller one."
        )


def _occurrences(text: str, part: str) -> Iterator[int]:
    at = text.find(part)
    while at >= 0:
        yield at
        at = text.find(part, at + 1)


def _replace_exact(text: str, start: int, old: str, new: str) -> str:
    end = start + len(old)
    if _carries_line_numbers(text, start, new):
        raise BadEdit("The new text starts with line numbers. Send it without them.")
    # Never cut a CRLF in two.
    if old[0] == "\n" and text[start - 1 : start] == "\r":
        start -= 1
    if old[-1] == "\r" and text[end : end + 1] == "\n":
        end, new = end - 1, new.removesuffix("\r")
    return _splice(text, start, end, new)


def _carries_line_numbers(text: str, start: int, new: str) -> bool:
    return bool(
        re.match(r" *\d+(?: *[|│→]|\t)", new)
        and first_number(to_lf(new)) == _line_number(text, start)
        and not text[:start].rpartition("\n")[2].strip()
        # In a table, rows may really begin with their numbers.
        and not re.search(r"(?m)^ *\d+ *[|│→\t]", text)
    )


def _splice(text: str, start: int, end: int, new: str) -> str:
    """Insert `new` with the line endings that the file uses at that place."""
    if endings := _ENDING.findall(text, start, end) or _nearest_ending(text, start):
        lines = _ENDING.split(new)
        if len(endings) != len(lines) - 1:
            endings = endings[:1] * (len(lines) - 1)
        new = "".join(line + ending for line, ending in zip(lines, [*endings, ""], strict=True))
    return text[:start] + new + text[end:]


def _nearest_ending(text: str, at: int) -> list[str]:
    following = _ENDING.search(text, at)
    return [following[0]] if following else _ENDING.findall(text)[-1:]


def _replace_loose(text: str, old: str, new: str) -> str:
    matches: dict[tuple[int, int], _Match] = {}
    for reading in readings(old, new):
        for match in islice(_loose_matches(text, reading), MAX_COUNTED):
            matches.setdefault((match.start, match.end), match)
    if len(matches) > 1:
        raise _ambiguous(text, sorted(start for start, _ in matches))
    if not matches:
        raise BadEdit(f"The old text is not in the file. {_hint(text, old, new)}")
    (match,) = matches.values()
    if _cuts_a_word(text, match.start) or _cuts_a_word(text, match.end):
        raise _inexact(text, match, "it begins or ends in the middle of a word")
    if match.reading.new is None:
        raise _inexact(text, match, "the new text's escapes or line numbers are unclear")
    _refuse_placeholder(match.reading.new, match.reading.old)
    _check_look_alikes(text, match, match.reading.new)
    return _splice(text, *_fit(text, match, match.reading.new))


def _loose_matches(text: str, reading: Reading) -> Iterator[_Match]:
    """Compare with look-alikes folded and the blanks at both ends of every line left out."""
    if not reading.old.strip():
        return
    lines = _ENDING.split(text.translate(_LOOK_ALIKES))
    cores = [line.strip() for line in lines]
    line_starts = [0, *(ending.end() for ending in _ENDING.finditer(text))]
    core_starts = list(accumulate((len(core) + 1 for core in cores), initial=0))
    wanted = reading.old.translate(_LOOK_ALIKES).split("\n")
    needle = "\n".join(line.strip() for line in wanted)

    for at in _occurrences("\n".join(cores), needle):
        first = bisect_right(core_starts, at) - 1
        last = first + len(wanted) - 1
        left, right = at - core_starts[first], at + len(needle) - core_starts[last]
        before, after = cores[first][max(0, left - 80) : left], cores[last][right : right + 1]
        start, end = line_starts[first] + len(lines[first]), line_starts[last]
        if wanted[0].strip():
            if before and (reading.numbered or not before.endswith(indent_of(wanted[0]))):
                continue
            start = line_starts[first] + len(indent_of(lines[first])) + left
        if wanted[-1].strip():
            if after and (reading.numbered or (wanted[-1][-1].isspace() and after != " ")):
                continue
            end += len(indent_of(lines[last])) + right
        yield _Match(start, end, reading)


def _cuts_a_word(text: str, at: int) -> bool:
    left, right = text[max(0, at - 2) : at], text[at : at + 2]
    return bool(re.search(r"[\w$]\0(?:[\w$]|[.-]\w)|\w-\0\w|\d\.\0\d", f"{left}\0{right}"))


def _check_look_alikes(text: str, match: _Match, new: str) -> None:
    """Refuse where the new text would carry a miscopied quote or space into the file."""
    new_lines = {line.strip() for line in new.split("\n")}
    found = to_lf(text[match.start : match.end]).split("\n")
    lead = text[: match.start].rpartition("\n")[2]
    for real, written in zip(found, match.reading.old.split("\n"), strict=True):
        real, written = real.strip(), written.strip()
        quotes = {quote: lead.count(quote) for quote in "'\""}
        for ours, theirs in zip(real, written, strict=True):
            if ours in quotes:
                quotes[ours] += 1
            # A curly quote breaks code, and so does a straight one inside a string.
            harmful = not theirs.isascii() or quotes.get(theirs, 0) % 2
            if ours != theirs and (written in new_lines or (harmful and theirs in new)):
                raise _inexact(text, match, f"the file has U+{ord(ours):04X} ({ours}) there")
        lead = ""


def _fit(text: str, match: _Match, new: str) -> tuple[int, int, str]:
    """Return the span to replace, and the new text indented as the file is."""
    start, end = match.start, match.end
    old_lines, lines = match.reading.old.split("\n"), new.split("\n")
    line_start = max(text.rfind("\n", 0, start), text.rfind("\r", 0, start)) + 1
    rest_of_line = _ENDING.split(text[end:], maxsplit=1)[0]
    found = _ENDING.split(text[line_start:end] + rest_of_line)
    at_margin = bool(old_lines[0].strip()) and not text[line_start:start].strip()
    if at_margin:
        start = line_start
    elif old_lines[0].strip() and indent_of(old_lines[0]):
        start -= len(indent_of(old_lines[0]))
    if old_lines[-1][-1:].isspace():
        end += len(indent_of(rest_of_line))
    text_follows = bool(rest_of_line.strip() and old_lines[-1])

    rows = [row for row, line in enumerate(old_lines) if line.strip() and (row or at_margin)]
    if text_follows and not old_lines[-1].strip():
        rows.append(len(old_lines) - 1)
    samples = [(indent_of(old_lines[row]), indent_of(found[row])) for row in rows]
    movable = [
        row
        for row, line in enumerate(lines)
        if (row or at_margin) and (line.strip() or (text_follows and row == len(lines) - 1))
    ]
    if at_margin and _begins_at_the_text(samples, [lines[row] for row in movable if row]):
        margin = samples.pop(0)[1]
        if movable[:1] == [0]:
            lines[0] = margin + lines[movable.pop(0)]
    if all(written == real for written, real in samples):
        return start, end, "\n".join(lines)

    if [line.strip() for line in lines] == [line.strip() for line in old_lines]:
        raise _inexact(text, match, "only blanks would change")
    indents = translate(samples, {indent_of(lines[row]) for row in movable}, text)
    same_shape = len(lines) == len(old_lines) and all(
        row in rows and indent_of(lines[row]) == indent_of(old_lines[row]) for row in movable
    )
    if indents is None and not same_shape:
        raise _inexact(text, match, "it is unclear how to indent the new text")
    for row in movable:
        indent = indents[indent_of(lines[row])] if indents else indent_of(found[row])
        lines[row] = indent + lines[row].lstrip()
    return start, end, "\n".join(lines)


def _begins_at_the_text(samples: list[tuple[str, str]], later_lines: list[str]) -> bool:
    """Tell whether the model left out the first line's indent only, as a selection would."""
    (written, real), rest = samples[0], samples[1:]
    if written or not real:
        return False
    if not rest:
        return all(line.startswith(real) for line in later_lines)
    return all(a == b for a, b in rest) or (is_regular(rest) and not is_regular(samples))


def _line_number(text: str, at: int) -> int:
    return len(_ENDING.findall(text, 0, at)) + 1


def _ambiguous(text: str, starts: list[int]) -> BadEdit:
    count = f"at least {MAX_COUNTED}" if len(starts) >= MAX_COUNTED else str(len(starts))
    numbers = list(dict.fromkeys(str(_line_number(text, at)) for at in starts[:MAX_LISTED]))
    where = f"line{'s' * (len(numbers) > 1)} {', '.join(numbers)}"
    return BadEdit(
        f"The old text matches {count} places, on {where}"
        f"{' and later' * (len(starts) > MAX_LISTED)}. "
        "Include enough of the text round the one you mean to make it unique."
    )


def _inexact(text: str, match: _Match, reason: str) -> BadEdit:
    first = _line_number(text, match.start)
    passage = _excerpt(_ENDING.split(text), first - 1, match.reading.old)
    return BadEdit(
        f"The old text nearly matches at line {first}, but {reason}. Copy it exactly, without "
        f"line numbers or extra escapes, or replace a smaller part. The file reads:\n{passage}"
    )


def _hint(text: str, old: str, new: str) -> str:
    lines = _ENDING.split(text)
    wanted = old.strip().split("\n")[:HINT_LINES]
    cores = [line.strip() for line in lines]
    advice = "Read the file again and copy the passage exactly."
    if new.strip() and text.count(new) == 1:
        number = _line_number(text, text.index(new))
        advice = f"The new text is already on line {number}. {advice}"
    query = "\n".join(line.strip()[:HINT_WIDTH] for line in wanted)
    windows = (
        "\n".join(_focus(core, wanted[0]) for core in cores[row : row + len(wanted)])
        for row in range(len(cores))
    )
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
