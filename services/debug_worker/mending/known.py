"""Carry out the fix of a protocol entry, with no model."""

import re
from collections.abc import Callable, Iterator

from services.debug_worker.files import Files, text_of
from services.debug_worker.mending import page_fixes
from services.debug_worker.mending.patches import apply_patch, word_swap
from services.debug_worker.project.fixes import FIXES
from services.debug_worker.protocol.model import Entry
from shared.site.edits import BadEdit
from shared.site.findings import Finding
from shared.site.mirror import Draft

PAGE_FIXES: dict[str, Callable[[Finding, Files, str], Draft | None]] = {
    "local_path": page_fixes.fix_local_path,
    "element_id": page_fixes.fix_element_id,
    "fences": page_fixes.fix_fences,
    "viewport": page_fixes.fix_viewport,
    "theme": page_fixes.fix_theme,
    "home_link": page_fixes.fix_home_link,
}


def in_code(entry: Entry, finding: Finding, files: Files, page: str) -> Iterator[Draft]:
    """What the entry's actions would change."""
    for action in entry.fix.actions or []:
        if action in PAGE_FIXES:
            draft = PAGE_FIXES[action](finding, files, page)
        else:
            draft = FIXES[action](finding, files) if action in FIXES else None
        if draft:
            yield draft


def learned(entry: Entry, finding: Finding, files: Files, main: str) -> Iterator[Draft]:
    """The entry's patch if it fits, or else the same change of name in this file."""
    if entry.fix.type == "shell":
        return
    try:
        if draft := apply_patch(entry.fix.patch, files, main).draft:
            yield draft
    except BadEdit:
        pass
    swap, text = word_swap(entry.fix.patch), text_of(files, main)
    if swap and text:
        old = re.compile(rf"(?<![\w$]){re.escape(swap[0])}(?![\w$])")
        lines = text.split("\n")
        # Only a name that the error itself blames is wrong wherever it stands.
        everywhere = old.search(finding.message)
        for index in range(len(lines)):
            if everywhere or index + 1 == finding.line:
                lines[index] = old.sub(lambda _: swap[1], lines[index])
        if (changed := "\n".join(lines)) != text:
            yield {main: changed.encode()}
