"""A forgiving reader for one object. It never backtracks, so its time is linear."""

import json
import re
from collections.abc import Iterable
from typing import Any

from services.agent_worker.healing.strings import (
    BARE_KEY,
    COMMENT,
    CUT_OFF,
    LOOSE_QUOTES,
    QUOTES,
    TOKEN,
    BadArguments,
    read_string,
)
from shared.json_text import MAX_DEPTH

TOO_DEEP = "The arguments are nested too deeply. Send a flat JSON object."

_SPACE = re.compile(r"[\s\ufeff\u200b]*")
_COMMENT = re.compile(COMMENT)
_ELISION = re.compile(r"(?://|#|/\*)\s*(?:\.\.\.|…)|\b(?:omitted|truncated)\b")
_BARE_KEY = re.compile(BARE_KEY)
_NUMBER = re.compile(r"-?(?:0|[1-9][0-9]{0,300})(?:\.[0-9]+)?(?:[eE][+-]?[0-9]+)?(?![\w.+-])")
_LITERAL = re.compile(r"(?:true|false|null|True|False|None)\b")
_LITERALS = {"true": True, "false": False, "null": None, "none": None}
_CALL_ENDS = re.compile(rf"\Z|```|{TOKEN}")
# A string that ends like this may have been cut just after a quote that belonged inside it.
_AWAITS_QUOTE = re.compile(r"[=(\[{,+ ]\Z")


def same(first: object, second: object) -> bool:
    """Compare as JSON, where 1 and true differ."""
    return json.dumps(first, sort_keys=True) == json.dumps(second, sort_keys=True)


def merge(pairs: Iterable[tuple[str, Any]], repairs: list[str]) -> dict[str, Any]:
    members: dict[str, Any] = {}
    for key, value in pairs:
        if key in members:
            if not same(members[key], value):
                raise BadArguments(
                    "One key appears twice with different values. "
                    "Give each key once, and make a separate call for each action."
                )
            repairs.append("duplicate_key")
        members[key] = value
    return members


class Parser:
    def __init__(self, source: str, at: int, repairs: list[str]) -> None:
        self.source = source
        self.at = at
        self.repairs = repairs
        self.may_be_cut = False

    def members(self, depth: int = 0, *, keywords: bool = False) -> dict[str, Any]:
        """Read from just after an opening brace, or after the bracket of `name(key=value)`."""
        pairs: list[tuple[str, Any]] = []
        while True:
            commas = self._commas()
            char = self._peek()
            if char == (")" if keywords else "}"):
                self.at += 1
                self._note("trailing_comma", commas > 0)
                break
            if char in ("]", ")") and pairs and not self.may_be_cut:
                # In a nested object the bracket belongs to the list round it.
                self._note("closer")
                break
            if self._call_ends():
                if commas or not pairs or self.may_be_cut:
                    raise BadArguments(CUT_OFF)
                self._note("closer")
                break
            self._note("missing_comma", bool(pairs) and not commas)
            self._note("extra_comma", commas > bool(pairs))
            key = self._key("=" if keywords else ":")
            python = keywords or char == "'"
            pairs.append((key, self._value(depth, member=True, keywords=keywords, python=python)))
        self.may_be_cut = False
        return merge(pairs, self.repairs)

    def _items(self, depth: int, closer: str, python: bool) -> list[Any]:
        items: list[Any] = []
        while True:
            previous_end = self.at
            commas = self._commas()
            char = self._peek()
            if commas > bool(items):
                raise self._expected("a list item")
            if char == closer:
                if closer == ")" and len(items) == 1 and not commas:
                    raise self._expected("a list in square brackets")
                self.at += 1
                self._note("trailing_comma", commas > 0)
                break
            if char == "}" or self._call_ends():
                # A list that is open where the text simply stops has probably lost items.
                if not char or commas or not items or self.may_be_cut:
                    raise BadArguments(CUT_OFF)
                self._note("closer")
                break
            if items and not commas:
                if char not in "{[" and (self.at == previous_end or python or char.isdigit()):
                    raise self._expected("a comma")
                self._note("missing_comma")
            items.append(self._value(depth, python=python))
        self.may_be_cut = False
        return items

    def _key(self, separator: str) -> str:
        if self._peek() in QUOTES:
            key = self._string()
        elif bare := _BARE_KEY.match(self.source, self.at):
            key, self.at = bare[0], bare.end()
            self._note("unquoted_key")
        else:
            raise self._expected("a key in double quotes")
        if self._peek() != separator:
            raise self._expected("a colon after the key")
        self.at += 1
        return key

    def _value(
        self, depth: int, *, member: bool = False, keywords: bool = False, python: bool = False
    ) -> Any:
        if depth >= MAX_DEPTH:
            raise BadArguments(TOO_DEEP)
        char = self._peek()
        self.may_be_cut = False
        if self._call_ends():
            raise BadArguments(CUT_OFF)
        if char in QUOTES:
            return self._string(member=member, keywords=keywords, python=python)
        if char in "{[(":
            self.at += 1
            if char == "{":
                return self.members(depth + 1)
            self._note("python_literal", char == "(")
            return self._items(depth + 1, "]" if char == "[" else ")", python)
        if number := _NUMBER.match(self.source, self.at):
            self.at = number.end()
            # The 3 at the very end of a text may be the start of 30.
            self.may_be_cut = self.at == len(self.source)
            return json.loads(number[0])
        if literal := _LITERAL.match(self.source, self.at):
            self.at = literal.end()
            self._note("python_literal", char.isupper())
            return _LITERALS[literal[0].lower()]
        raise self._expected("a JSON value (strings need double quotes)")

    def _string(self, *, member: bool = False, keywords: bool = False, python: bool = False) -> str:
        text = read_string(self.source, self.at, member=member, keywords=keywords, python=python)
        self.at = text.end
        self.repairs.extend(text.repairs)
        loose = "unescaped_quotes" in text.repairs
        self.may_be_cut = loose or bool(_AWAITS_QUOTE.search(text.value[-1:]))
        if self.may_be_cut and keywords and self._peek() == "}":
            raise BadArguments(LOOSE_QUOTES)
        return text.value

    def _peek(self) -> str:
        """Skip blanks and comments, and return the next character, or "" at the end."""
        while True:
            if space := _SPACE.match(self.source, self.at):
                self.at = space.end()
            comment = _COMMENT.match(self.source, self.at)
            if not comment:
                return self.source[self.at : self.at + 1]
            if _ELISION.search(comment[0]):
                raise BadArguments("A comment stands in for arguments. Write them all out.")
            self.at = comment.end()
            self._note("comment")
            # On a single line, a comment can swallow the remaining members and the closer.
            self.may_be_cut = self.may_be_cut or "}" in comment[0]

    def _commas(self) -> int:
        count = 0
        while self._peek() == ",":
            self.at += 1
            count += 1
        return count

    def _call_ends(self) -> bool:
        return bool(_CALL_ENDS.match(self.source, self.at))

    def _note(self, repair: str, made: bool = True) -> None:
        if made:
            self.repairs.append(repair)

    def _expected(self, what: str) -> BadArguments:
        if self.at >= len(self.source):
            return BadArguments(CUT_OFF)
        return BadArguments(
            f"The arguments are not valid JSON: expected {what} near character {self.at + 1}. "
            "Send the call again as one JSON object."
        )
