"""Changes that a model writes as plain text: search-and-replace blocks, or a whole document."""

import re
from typing import NamedTuple

from shared.site.edits import BadEdit, apply_edit, has_placeholder
from shared.site.markup import is_whole, page_in

_BLOCK = re.compile(
    r"^<{5,9} ?SEARCH[ \t]*\n(.*?)^={5,9}[ \t]*\n(.*?)^>{5,9} ?REPLACE[^\n]*",
    re.DOTALL | re.MULTILINE,
)
_OPENING = re.compile(r"^<{5,9} ?SEARCH", re.MULTILINE)
# Below this size a page can lose most of itself to an honest repair.
SMALL_PAGE = 3_000


class Block(NamedTuple):
    # Whatever stands between the last block and this one, which may name its file.
    heading: str
    old: str
    new: str


def blocks_in(reply: str) -> list[Block]:
    reply = reply.replace("\r\n", "\n")
    blocks, end = [], 0
    for match in _BLOCK.finditer(reply):
        old, new = match[1].removesuffix("\n"), match[2].removesuffix("\n")
        blocks.append(Block(reply[end : match.start()], old, new))
        end = match.end()
    if len(blocks) != len(_OPENING.findall(reply)):
        raise BadEdit("A block was not finished with its ======= and >>>>>>> REPLACE lines.")
    return blocks


def outside_blocks(reply: str) -> str:
    return _BLOCK.sub("", reply.replace("\r\n", "\n"))


def apply_reply(text: str, reply: str) -> str:
    """All of the reply's changes to one file, or none. Raises `BadEdit`."""
    changed = text
    if blocks := blocks_in(reply):
        for block in blocks:
            changed = apply_edit(changed, block.old, block.new)
    elif page := page_in(reply):
        if has_placeholder(page, text):
            raise BadEdit("The page has a placeholder where part of it should be.")
        changed = page
    else:
        raise BadEdit("The reply held neither SEARCH/REPLACE blocks nor a whole document.")
    check_result(text, changed, is_document=not blocks)
    return changed


def check_result(text: str, changed: str, *, is_document: bool = False) -> None:
    if (is_whole(text) or is_document) and not is_whole(changed):
        raise BadEdit("The page that it made stops before </html>.")
    if len(text) > SMALL_PAGE and len(changed) < len(text) / 3:
        raise BadEdit("It threw away most of the page.")
