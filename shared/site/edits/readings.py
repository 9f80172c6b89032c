"""The ways to read an edit that was copied with line numbers or escaped once too often."""

import re
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from shared.site.edits.text import to_lf

_NUMBERED = re.compile(r" *(\d{1,7})( *[|│]|[:→\t])(.*)")
_ESCAPE = re.compile(r"""\\(u[0-9a-fA-F]{4}|[nrt"'`/\\])""")
_CONTROLS = {"n": "\n", "r": "\r", "t": "\t"}


class Reading(NamedTuple):
    old: str
    # None when the old text can be read this way but it is unclear how to read the new.
    new: str | None
    numbered: bool = False


def readings(old: str, new: str) -> Iterator[Reading]:
    for reading in (Reading(old, new), _unescaped(old, new)):
        if reading:
            yield reading
            if bare := _unnumbered(reading):
                yield bare


def first_number(text: str) -> int | None:
    """Return the number on the first line, if every line carries one."""
    rows = [_NUMBERED.fullmatch(line) for line in text.removesuffix("\n").split("\n")]
    return int(rows[0][1]) if rows[0] and all(rows) else None


def _unescape(text: str) -> str:
    def character(match: re.Match[str]) -> str:
        code = match[1]
        return chr(int(code[1:], 16)) if len(code) == 5 else _CONTROLS.get(code, code)

    # The round trip joins the two escapes that spell one emoji.
    joined = _ESCAPE.sub(character, text).encode("utf-16", "surrogatepass")
    return to_lf(joined.decode("utf-16", "surrogatepass"))


def _unescaped(old: str, new: str) -> Reading | None:
    in_old, in_new = set(_ESCAPE.findall(old)), set(_ESCAPE.findall(new))
    if not in_old:
        return None
    plain = _unescape(new)
    bare_old, bare_new = _ESCAPE.sub("", old), _ESCAPE.sub("", new)
    # A character that appears both bare and escaped shows that the escaping was not uniform.
    uneven = any(
        code in in_new and (bare in bare_new or (bare in bare_old and code not in in_old))
        for code, bare in (("n", "\n"), ('"', '"'), ("'", "'"), ("`", "`"), ("/", "/"))
    )
    doubtful = bool(in_new) and (
        uneven
        or "\\" in bare_new
        or ("\n" in new and "\n" not in old)
        or re.search(r"""['"`/]\\[nrt]\\?['"`/]|(?<!\\)\\n\\?['"`][);,]|[\ud800-\udfff]""", new)
        or re.search(r"[\ud800-\udfff]", plain)
    )
    return Reading(_unescape(old), None if doubtful else plain)


def _unnumbered(reading: Reading) -> Reading | None:
    lines = reading.old.removesuffix("\n").split("\n")
    rows = [row for line in lines if (row := _NUMBERED.fullmatch(line))]
    if len(rows) < len(lines) or any(int(b[1]) != int(a[1]) + 1 for a, b in pairwise(rows)):
        return None
    mark = rows[0][2]
    margins = [len(row[3]) - len(row[3].lstrip(" ")) for row in rows if row[3].strip()]
    # Indents are nearly always even, so an odd space belongs to the prefix.
    padded = mark != "\t" and (mark.startswith(" ") or min(margins, default=0) % 2 == 1)

    def strip(text: str) -> str | None:
        kept: list[str] = []
        kinds: set[bool] = set()
        for line in text.split("\n"):
            row = _NUMBERED.fullmatch(line)
            if row and row[2].lstrip(" ") == mark.lstrip(" "):
                kept.append(row[3].removeprefix(" " if padded else ""))
                kinds.add(True)
            else:
                kept.append(line)
                kinds.update([False] if line.strip() else [])
        return "\n".join(kept) if len(kinds) < 2 else None

    old = strip(reading.old)
    new = None if reading.new is None else strip(reading.new)
    return Reading(old, new, numbered=True) if old else None
