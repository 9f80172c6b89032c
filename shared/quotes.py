"""Find where someone's words have been repeated, and blank them out."""

import re
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

BLANK = "[…]"
# Fewer words in a row than this are shared by chance, unless they are all that was said.
RUN = 5
SHORTEST_MESSAGE = 12
SHORTEST_NAME = len(BLANK)
SHORTEST_RARE_WORD = 6
# In scripts that put no spaces between words, each character counts as one.
_UNSPACED = r"\u0e00-\u0eff\u3040-\u9fff"
_WORD = re.compile(rf"[{_UNSPACED}]|[^\W_{_UNSPACED}]+")


@dataclass(frozen=True)
class Quotes:
    # Sequences of words, which match whatever their case and punctuation.
    runs: frozenset[tuple[str, ...]] = frozenset()
    # Names and whole lines, which match only letter for letter.
    exact: frozenset[str] = frozenset()

    @classmethod
    def of(cls, messages: Iterable[str], exact: Iterable[str] = ()) -> Self:
        runs: set[tuple[str, ...]] = set()
        for message in messages:
            words = words_in(message)
            if len(words) >= RUN:
                runs.update(zip(*(words[start:] for start in range(RUN)), strict=False))
            elif words and len(message.strip()) >= SHORTEST_MESSAGE:
                runs.add(tuple(words))
        return cls(frozenset(runs), frozenset(e for e in exact if len(e) >= SHORTEST_NAME))

    def __or__(self, other: Self) -> Self:
        return replace(self, runs=self.runs | other.runs, exact=self.exact | other.exact)

    def with_words(self, words: Iterable[str]) -> Self:
        """Single words too, which finds a paraphrase. They should be ones that nobody else uses."""
        rare = {(word,) for word in words if len(word) >= SHORTEST_RARE_WORD}
        return replace(self, runs=self.runs | rare)

    def sparing(self, *own: str) -> Self:
        """Without what another person has said themselves."""
        text = "\n".join(own)
        said = {run for _, _, run in self._runs_in(text)}
        named = {each for each in self.exact if each.casefold() in text.casefold()}
        if not (said or named):
            return self
        return replace(self, runs=self.runs - said, exact=self.exact - named)

    def is_in(self, text: str) -> bool:
        """Whether `text` has any of the runs."""
        return any(self._runs_in(text))

    def blank(self, text: str) -> str:
        spans = [(start, end) for start, end, _ in self._runs_in(text)]
        if self.exact:
            spans += [found.span() for found in self._pattern.finditer(text)]
        pieces: list[str] = []
        done = 0
        for start, end in sorted(spans):
            if not pieces or text[done:start].strip():
                pieces += [text[done:start], BLANK]
            done = max(done, end)
        return "".join(pieces) + text[done:]

    def blank_in(self, value: Any, keep: Collection[str] = ()) -> Any:
        """In each string of a JSON value, but for those under the keys in `keep`."""
        match value:
            case str():
                return self.blank(value)
            case list():
                return [self.blank_in(item, keep) for item in value]
            case dict():
                return {k: v if k in keep else self.blank_in(v, keep) for k, v in value.items()}
        return value

    def _runs_in(self, text: str) -> Iterator[tuple[int, int, tuple[str, ...]]]:
        found = list(_WORD.finditer(text)) if self.runs else []
        words = [word[0].casefold() for word in found]
        for first in range(len(words)):
            for last in range(first, min(first + RUN, len(words))):
                if (run := tuple(words[first : last + 1])) in self.runs:
                    yield found[first].start(), found[last].end(), run

    @cached_property
    def _pattern(self) -> re.Pattern[str]:
        choices = "|".join(map(re.escape, sorted(self.exact, key=len, reverse=True)))
        return re.compile(rf"(?<![^\W_{_UNSPACED}])(?:{choices})(?![^\W_{_UNSPACED}])")


def words_in(text: str) -> list[str]:
    return [word.casefold() for word in _WORD.findall(text)]
