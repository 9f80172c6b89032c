"""Keep what a new page saves in `localStorage` apart from what other pages have saved."""

from shared.site.kit import on_one_line

MARK = "data-own-storage"


def own_storage_tags(html: str, *scripts: str) -> list[str]:
    """The tag for the head of a new page, if it or its `scripts` need one.

    The kit runs the same code, but not every page loads it, and it must assume that the page is
    an old one with data under shared keys.
    """
    if MARK in html or not any("localStorage" in text for text in (html, *scripts)):
        return []
    code = on_one_line("storage_like", "own_storage")
    return [f"<script {MARK}>(() => {{ {code} ownStorage(false); }})();</script>"]
