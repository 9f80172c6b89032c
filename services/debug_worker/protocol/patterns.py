"""Regular expressions and globs that are data: a model's, or an imported file's."""

import math
import re
from fnmatch import fnmatchcase
from functools import lru_cache

import regex

SECONDS = 0.25
MAX_LENGTH = 2_000
# Counted repeats are unrolled as a pattern is compiled, where no time limit reaches.
MAX_UNROLLED = 20_000


class BadPattern(Exception):
    """Says why it cannot be used."""


@lru_cache(maxsize=4096)
def compiled(pattern: str) -> "regex.Pattern[str]":
    counts = (int(count) for count in re.findall(r"\{\s*(\d{1,9})", pattern))
    if len(pattern) > MAX_LENGTH or math.prod(max(n, 1) for n in counts) > MAX_UNROLLED:
        raise BadPattern("it is too large")
    try:
        return regex.compile(pattern, regex.MULTILINE)
    except (regex.error, ValueError, KeyError, RecursionError, OverflowError) as error:
        raise BadPattern(f"it is not a regular expression: {error}") from None


def position_of(pattern: str, text: str) -> int | None:
    """Where the first match begins. Raises `BadPattern`."""
    try:
        found = compiled(pattern).search(text, timeout=SECONDS, concurrent=True)
    except (TimeoutError, MemoryError):
        raise BadPattern("it takes too long") from None
    return found.start() if found else None


def fits_glob(path: str, glob: str) -> bool:
    """`**/` is any number of folders, none included, and `{a,b}` is either."""
    if choice := re.search(r"\{([^{}]*)\}", glob):
        rest = glob[choice.end() :].replace("{", "[{]")
        return any(fits_glob(path, glob[: choice.start()] + o + rest) for o in choice[1].split(","))
    return fnmatchcase(path, glob.replace("**/", "*")) or fnmatchcase(path.split("/")[-1], glob)
