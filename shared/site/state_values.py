"""The names and values with which a scenario speaks of a page's state. They are data only."""

import json
import math
import operator
import re
from enum import StrEnum
from typing import Any

from shared.json_text import parse_json

# Such as `player.x`, `board[2][0]` or `cards.length`.
PATH = r"[A-Za-z_$][\w$]*(?:\.[\w$@]+|\[\d{1,4}\])*"
_NOT_DATA = {"__proto__", "constructor", "prototype"}
# A string in either quotes, or a key that has none.
_LOOSE = re.compile(r""""(?:[^"\\]|\\.)*"|'([^']*)'|([\w$@]+)(?=\s*:)""")


class Comparison(StrEnum):
    EQUAL = ""
    NOT = "not"
    ABOVE = "above"
    BELOW = "below"
    AT_LEAST = "at least"
    AT_MOST = "at most"


_ORDERS = {
    Comparison.ABOVE: operator.gt,
    Comparison.BELOW: operator.lt,
    Comparison.AT_LEAST: operator.ge,
    Comparison.AT_MOST: operator.le,
}


def read_path(written: str) -> tuple[str, ...]:
    """Raises `ValueError`."""
    keys = tuple(re.findall(r"[\w$@]+", written.removeprefix("state.")))
    if _NOT_DATA.intersection(keys):
        raise ValueError(f"{written} is not data")
    return keys


def read_value(written: str) -> str:
    """As JSON. Single quotes, bare keys and one bare word are forgiven. Raises `ValueError`."""

    def quoted(found: re.Match[str]) -> str:
        inner = found[1] if found[1] is not None else found[2]
        return found[0] if inner is None else json.dumps(inner)

    if written.lower() in ("true", "false", "null"):
        return written.lower()
    if re.fullmatch(r"[^\W\d][\w-]*|@\d+", written):
        return json.dumps(written)
    try:
        value = parse_json(written)
    except ValueError:
        value = parse_json(_LOOSE.sub(quoted, re.sub("[“”]", '"', written)))
    return json.dumps(value, allow_nan=False)


def holds(actual: Any, comparison: Comparison, expected: Any) -> bool:
    if order := _ORDERS.get(comparison):
        return is_number(actual) and is_number(expected) and bool(order(actual, expected))
    return _matches(actual, expected) != (comparison is Comparison.NOT)


def is_number(value: Any) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool) and abs(value) < 1e300


def part_of(value: Any, path: tuple[str, ...]) -> Any:
    """Raises `LookupError` if there is no such part."""
    for key in path:
        if isinstance(value, list | str) and (key == "length" or key.isdecimal()):
            value = len(value) if key == "length" else value[int(key)]
        elif isinstance(value, dict):
            value = value[key]
        else:
            raise KeyError(key)
    return value


def _matches(actual: Any, expected: Any) -> bool:
    if isinstance(expected, bool):
        # A room's `over` is a sentence, or nothing.
        return not isinstance(actual, list | dict) and bool(actual) == expected
    if is_number(expected):
        return is_number(actual) and math.isclose(actual, expected, abs_tol=1e-6)
    if isinstance(expected, str):
        return isinstance(actual, str) and actual.casefold() == expected.casefold()
    if isinstance(expected, list):
        fits = isinstance(actual, list) and len(actual) == len(expected)
        return fits and all(map(_matches, actual, expected))
    if isinstance(expected, dict) and expected:
        # Fields that the scenario does not name may be anything.
        return isinstance(actual, dict) and all(
            key in actual and _matches(actual[key], part) for key, part in expected.items()
        )
    return bool(actual == expected)
