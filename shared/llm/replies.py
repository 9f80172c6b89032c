"""Read structured answers out of a model's text."""

import itertools
import json
import re
from typing import Any

from shared.json_text import check_depth

# Each try can read to the end of the text, so a reply of nothing but openings would take for ever.
MAX_TRIES = 200
_DECODER = json.JSONDecoder(strict=False)


def object_in(text: str, *keys: str) -> dict[str, Any] | None:
    """The first JSON object that has one of `keys`, whatever fences or talk surround it."""
    for opening in itertools.islice(re.finditer(r'\{\s*"', text), MAX_TRIES):
        try:
            found: dict[str, Any] = _DECODER.raw_decode(text, opening.start())[0]
            check_depth(found)
        except (ValueError, RecursionError):
            continue
        if any(key in found for key in keys):
            return found
    return None


def one_line(value: object, limit: int) -> str:
    """A JSON value as a line of text; empty if it is not text."""
    if not isinstance(value, str):
        return ""
    line = " ".join(re.sub(r"[\x00-\x1f\x7f\ud800-\udfff]", " ", value).split())
    return line if len(line) <= limit else line[: limit - 1].rstrip() + "…"
