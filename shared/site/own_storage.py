"""Keep what a new page saves in `localStorage` apart from what other pages have saved."""

import re

from shared.site.kit import on_one_line

MARK = "data-own-storage"
_SCRIPT = re.compile(f"<script {MARK}>.*?</script>".encode())


def own_storage_tags(html: str, *scripts: str) -> list[str]:
    """The tag for the head of a new page, if it or its `scripts` need one.

    The kit runs the same code, but not every page loads it, and it must assume that the page is
    an old one with data under shared keys.
    """
    if MARK in html or not any("localStorage" in text for text in (html, *scripts)):
        return []
    return [_script()]


def with_current_script(html: bytes) -> bytes:
    """A page carries the code as it was when the page was made."""
    return _SCRIPT.sub(lambda _: _script().encode(), html)


def _script() -> str:
    code = on_one_line("storage_like", "own_storage")
    return f"<script {MARK}>(() => {{ {code} ownStorage(false); }})();</script>"
