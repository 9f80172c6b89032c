"""Template filters. Each returns plain text, which the template then escapes."""

from collections.abc import Callable
from typing import Any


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


FILTERS: dict[str, Callable[[Any], str]] = {
    "dollars": dollars,
    "duration": duration,
    "thousands": thousands,
}
