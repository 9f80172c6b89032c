"""Which entries a finding matches."""

import re
from collections.abc import Iterable

from services.debug_worker.protocol.model import Entry, RunStage, Signature
from services.debug_worker.protocol.patterns import BadPattern, fits_glob, position_of
from shared.site.findings import Finding

CODE, MESSAGE, FILE = 0.5, 0.35, 0.15
THRESHOLD = 0.8
_BUILDING = re.compile(
    r"TS\d+|BUILD_ERROR|UNRESOLVED_IMPORT|MISSING_EXPORT|SCRIPT_\w+|\w+_CONSISTENCY"
)
_THROWN = re.compile(r"(\w*Error): ")


def diagnose(finding: Finding, entries: Iterable[Entry]) -> list[Entry]:
    """The best match first, and of equals the one that has helped most often."""
    scored = [(similarity(finding, entry.signature), entry) for entry in entries]
    scored.sort(key=lambda pair: (-pair[0], -pair[1].occurrences))
    return [entry for score, entry in scored if score >= THRESHOLD]


def similarity(finding: Finding, signature: Signature) -> float:
    same_code = _plain(signature.error_code) in map(_plain, (finding.code, code_of(finding)))
    glob = signature.file_context
    same_file = bool(glob and finding.file and fits_glob(finding.file, glob))
    try:
        # Without the code no entry reaches the threshold, so its pattern need not be run.
        same_words = same_code and (
            position_of(signature.message_pattern, finding.message) is not None
        )
    except BadPattern:
        same_words = False
    return round(CODE * same_code + MESSAGE * same_words + FILE * same_file, 2)


def code_of(finding: Finding) -> str:
    """For something thrown in a browser, its class, which is how other tools name it."""
    thrown = _THROWN.match(finding.message)
    return (
        thrown[1]
        if thrown and finding.code in ("JS_ERROR", "UNHANDLED_REJECTION")
        else finding.code
    )


def stage_of(finding: Finding) -> RunStage:
    if finding.code == "TEST_FAILED":
        return "test"
    return "build" if _BUILDING.fullmatch(finding.code) else "runtime"


def signature_of(finding: Finding) -> Signature:
    """What this very error would look like another time. Numbers may differ."""
    words = _THROWN.sub("", finding.message.partition("\n")[0], 1)[:300]
    literal = re.sub(r"[.*+?^${}()|[\]\\]", r"\\\g<0>", words)
    kind = (finding.file or "").rpartition(".")[2]
    return Signature(
        stage=stage_of(finding),
        error_code=code_of(finding),
        message_pattern=re.sub(r"\b\d+\b", r"\\d+", literal),
        file_context=f"**/*.{kind}" if kind.isalnum() else None,
    )


def _plain(code: str) -> str:
    """TEXTURE_NOT_FOUND is TextureNotFound."""
    return code.replace("_", "").casefold()
