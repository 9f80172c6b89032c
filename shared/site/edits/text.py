"""Find and replace in text that may have any of the three line endings."""

import re
from collections.abc import Iterator

ENDING = re.compile(r"\r\n|\r|\n")


def to_lf(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n")


def line_number(text: str, at: int) -> int:
    return len(ENDING.findall(text, 0, at)) + 1


def occurrences(text: str, part: str) -> Iterator[int]:
    at = text.find(part)
    while at >= 0:
        yield at
        at = text.find(part, at + 1)


def splice(text: str, start: int, end: int, new: str) -> str:
    """Insert `new` with the line endings that the file uses at that place."""
    if endings := ENDING.findall(text, start, end) or _nearest_ending(text, start):
        lines = ENDING.split(new)
        if len(endings) != len(lines) - 1:
            endings = endings[:1] * (len(lines) - 1)
        new = "".join(line + ending for line, ending in zip(lines, [*endings, ""], strict=True))
    return text[:start] + new + text[end:]


def _nearest_ending(text: str, at: int) -> list[str]:
    following = ENDING.search(text, at)
    return [following[0]] if following else ENDING.findall(text)[-1:]
