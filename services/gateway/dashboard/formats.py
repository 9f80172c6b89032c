"""Template filters. Each returns plain text, which the template then escapes."""

import re
from collections.abc import Callable
from typing import Any

_LINK = r"https?://[^\s<>()\[\]`*\"']*[^\s<>()\[\]`*\"'.,!?:;]"
_CODE = r"(?<!`)`[^`\n]+`(?!`)"
_PIECE = re.compile(rf"(?P<link>{_LINK})|(?P<code>{_CODE})|.[^h`]*", re.DOTALL)


def dollars(cost: float | None) -> str:
    if cost is None:
        return "–"
    return f"${cost:,.2f}" if cost >= 1 or cost == 0 else f"${cost:.4f}"


def duration(seconds: float) -> str:
    if seconds < 59.95:
        return f"{seconds:.1f} s"
    minutes, rest = divmod(round(seconds), 60)
    return f"{minutes} min {rest} s" if minutes < 60 else f"{minutes // 60} h {minutes % 60} min"


def thousands(number: int) -> str:
    return f"{number:,}"


def pieces(text: str) -> list[tuple[str, str]]:
    """A reply cut into "link", "code" and "text". A link shows its whole address."""
    return [(match.lastgroup or "text", match[0]) for match in _PIECE.finditer(text)]


FILTERS: dict[str, Callable[[Any], object]] = {
    "pieces": pieces,
    "dollars": dollars,
    "duration": duration,
    "thousands": thousands,
}
