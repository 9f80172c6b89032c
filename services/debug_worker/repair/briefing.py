"""What the model is told of a fault."""

from collections.abc import Mapping, Sequence

from services.debug_worker.protocol.model import Entry
from shared.embedded_data import folded_length
from shared.prompts import section
from shared.site.findings import Finding

MAX_FINDINGS = 12
# Characters, for all the files together. The first is shown whole if it is at all possible.
ROOM, FIRST_FILE_ROOM = 60_000, 150_000
LINES_AROUND = 80


def brief(findings: Sequence[Finding], sources: Mapping[str, str], causes: Sequence[Entry]) -> str:
    told = [
        f.explained(f.file or "", sources.get(f.file or "", "")) for f in findings[:MAX_FINDINGS]
    ]
    task = section("findings", "\n".join(told))
    known = dict.fromkeys(f"- {e.root_cause} {e.fix.description} {_prose(e)}"[:600] for e in causes)
    if known:
        task += section("known_causes", "\n".join(list(known)[:6]))
    room, left_out = ROOM, []
    for number, (path, text) in enumerate(sources.items()):
        if folded_length(text) <= (room if number else FIRST_FILE_ROOM):
            shown = text
        elif line := next((f.line for f in findings if f.file == path and f.line), None):
            lines = text.split("\n")[max(line - LINES_AROUND, 0) : line + LINES_AROUND]
            shown = "(only the part around the fault)\n" + "\n".join(lines)[: ROOM // 2]
        else:
            left_out.append(path)
            continue
        room -= folded_length(shown)
        task += section("file", f"{path}\n{shown}")
    return task + (section("files_not_shown", "\n".join(left_out[:100])) if left_out else "")


def _prose(entry: Entry) -> str:
    """An imported entry's patch is often advice. Code from another page would only mislead."""
    return "" if "<<<<<" in entry.fix.patch else " ".join(entry.fix.patch.split())
