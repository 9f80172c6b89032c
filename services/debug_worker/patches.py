"""Apply a model's repair to a page: search-and-replace blocks, or a whole new document."""

import re

from shared.site.markup import is_whole, page_in

_BLOCK = re.compile(
    r"^<{5,9} ?SEARCH[ \t]*\n(.*?)^={5,9}[ \t]*\n(.*?)^>{5,9} ?REPLACE", re.DOTALL | re.MULTILINE
)
_OPENING = re.compile(r"^<{5,9} ?SEARCH", re.MULTILINE)
_CONTROL = re.compile(r"<(button|canvas|input|select|textarea)\b", re.IGNORECASE)
# Below this size a page can lose most of itself to an honest repair.
SMALL_PAGE = 3_000


class BadPatch(ValueError):
    """The message tells the model what to correct."""


def apply_repair(html: str, reply: str) -> str:
    """All of the repair, or none of it."""
    html, reply = html.replace("\r\n", "\n"), reply.replace("\r\n", "\n")
    blocks = _BLOCK.findall(reply)
    if len(blocks) != len(_OPENING.findall(reply)):
        raise BadPatch("a block was not finished with its ======= and >>>>>>> REPLACE lines")
    repaired = html if blocks else page_in(reply)
    if repaired is None:
        raise BadPatch("it held neither SEARCH/REPLACE blocks nor a whole document")
    for old, new in blocks:
        repaired = _replace_once(repaired, old.removesuffix("\n"), new.removesuffix("\n"))
    if not is_whole(repaired):
        raise BadPatch("the page it made stops before </html>")
    if len(html) > SMALL_PAGE and len(repaired) < len(html) / 3:
        raise BadPatch("it threw away most of the page")
    if _CONTROL.search(html) and not _CONTROL.search(repaired):
        raise BadPatch("it removed every control instead of mending it")
    return repaired


def _replace_once(html: str, old: str, new: str) -> str:
    if not old.strip():
        raise BadPatch("a SEARCH part was empty")
    lines = [re.escape(line.strip()) for line in old.strip().split("\n")]
    # Exactly if possible, and otherwise whatever the indentation.
    for pattern in (re.escape(old), r"[ \t]*\n[ \t]*".join(lines)):
        matches = list(re.finditer(f"(?=({pattern}))", html))
        if len(matches) == 1:
            start, end = matches[0].span(1)
            return html[:start] + new + html[end:]
        if matches:
            raise BadPatch(f"this occurs {len(matches)} times, so quote more lines: {old[:200]}")
    raise BadPatch(f"this is not in the page: {old[:200]}")
