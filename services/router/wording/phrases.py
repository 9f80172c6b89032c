"""A set of phrases, and the ways to look for it in words that `normalise` has spelled."""

import re
from functools import cached_property


class Phrases:
    """Alternatives, parted by bars or line ends, that match whole words.

    Each is a regular expression, and one `Phrases` can be written into another. Repeats must be
    bounded: most are searched for at every word of a message.
    """

    def __init__(self, alternatives: str) -> None:
        lines = (line.strip() for line in alternatives.strip().splitlines())
        self._source = f"(?:{'|'.join(lines)})"

    def __str__(self) -> str:
        return self._source

    @cached_property
    def _pattern(self) -> re.Pattern[str]:
        return re.compile(rf"(?<!\w){self._source}(?!\w)")

    def within(self, words: str) -> bool:
        return self._pattern.search(words) is not None

    def opens(self, words: str) -> bool:
        return self._pattern.match(words) is not None

    def covers(self, words: str) -> bool:
        return self._pattern.fullmatch(words) is not None

    def cut_from(self, words: str) -> str:
        return " ".join(self._pattern.sub(" ", words).split())

    def peel(self, words: str) -> str:
        """Return what follows a run of these phrases at the start."""
        at = 0
        while found := self._pattern.match(words, at):
            at = found.end() + 1
        return words[at:]
