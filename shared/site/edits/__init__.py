"""Replace one passage of a file, or say what to correct.

Similarity never decides where an edit lands: `playerOne` and `playerTwo` are very similar. It
only chooses the passage that a refusal shows.
"""

import re
from itertools import islice

from shared.site.edits.loose import replace_loose
from shared.site.edits.readings import first_number
from shared.site.edits.refusals import MAX_COUNTED, BadEdit, ambiguous, refuse_placeholder
from shared.site.edits.text import line_number, occurrences, splice, to_lf

__all__ = ["BadEdit", "apply_edit"]

_BOM = "\ufeff"


def apply_edit(text: str, old: str, new: str) -> str:
    """Return `text` with the one passage that matches `old` replaced by `new`."""
    if not old:
        raise BadEdit("The old text is empty. To insert, quote a line nearby and repeat it.")
    if old == new:
        raise BadEdit("The old and new text are the same, so nothing would change.")
    refuse_placeholder(new, old)
    if starts := list(islice(occurrences(text, old), MAX_COUNTED)):
        if len(starts) > 1:
            raise ambiguous(text, starts)
        edited = _replace_exact(text, starts[0], old, new)
    else:
        body = text.removeprefix(_BOM)
        old, new = (to_lf(part.removeprefix(_BOM)) for part in (old, new))
        edited = text[: len(text) - len(body)] + replace_loose(body, old, new)
    if edited == text:
        raise BadEdit("The file already reads that way, so nothing would change.")
    return edited


def _replace_exact(text: str, start: int, old: str, new: str) -> str:
    end = start + len(old)
    if _carries_line_numbers(text, start, new):
        raise BadEdit("The new text starts with line numbers. Send it without them.")
    # Never cut a CRLF in two.
    if old[0] == "\n" and text[start - 1 : start] == "\r":
        start -= 1
    if old[-1] == "\r" and text[end : end + 1] == "\n":
        end, new = end - 1, new.removesuffix("\r")
    return splice(text, start, end, new)


def _carries_line_numbers(text: str, start: int, new: str) -> bool:
    return bool(
        re.match(r" *\d+(?: *[|│→]|\t)", new)
        and first_number(to_lf(new)) == line_number(text, start)
        and not text[:start].rpartition("\n")[2].strip()
        # In a table, rows may really begin with their numbers.
        and not re.search(r"(?m)^ *\d+ *[|│→\t]", text)
    )
