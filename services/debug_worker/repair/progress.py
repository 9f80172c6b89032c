"""Whether a repair helped: what it cleared, and whether it brought anything worse."""

import re
from dataclasses import dataclass
from pathlib import PurePosixPath

from services.debug_worker.codes import Gravity, traits
from services.debug_worker.files import Files, text_of
from services.debug_worker.protocol.diagnoser import stage_of
from shared.differences import differences
from shared.site.acceptance import key_in
from shared.site.findings import UNMET, Finding, Severity, blocking
from shared.site.mirror import Draft


def gravity(finding: Finding) -> Gravity:
    if finding.severity is not Severity.BROKEN:
        return Gravity.NOT_BROKEN
    return Gravity.PARSING if stage_of(finding) == "build" else traits(finding.code).gravity


def gravest_first(findings: list[Finding]) -> list[Finding]:
    return sorted(blocking(findings), key=gravity)


@dataclass(frozen=True)
class Progress:
    cleared: list[Finding]
    # Findings that first appeared after the repair. `caused` is one that is a regression.
    new: list[Finding]
    caused: Finding | None


def compare(before: list[Finding], after: list[Finding], files: Files, draft: Draft) -> Progress:
    """`files` are as they were before `draft`."""
    kept = {path: _lines_kept(text_of(files, path), new) for path, new in draft.items()}

    def line_before(finding: Finding) -> int | None:
        """None for a line that the repair wrote."""
        return kept[finding.file].get(finding.line or 0) if finding.file in kept else finding.line

    def lasts(old: Finding, new: Finding) -> bool:
        if old.code != new.code:
            return False
        if old.controls:
            return set(old.controls) <= set(new.controls)
        if _gist(old) != _gist(new):
            return False
        elsewhere = (
            old.line and line_before(new) and (old.file, old.line) != (new.file, line_before(new))
        )
        return old.code == "CUT_OFF" or not elsewhere

    def was_there(new: Finding) -> bool:
        return any(
            lasts(new, old) if new.controls and not new.line else lasts(old, new) for old in olds
        )

    olds, news = gravest_first(before), gravest_first(after)
    cleared = [old for old in olds if not any(lasts(old, new) for new in news)]
    brought = [new for new in news if not was_there(new)]

    def is_caused(new: Finding) -> bool:
        # Code that no longer crashes goes on to ask for files, such as a font for its text.
        ran_on = any(old.code in ("JS_ERROR", "UNHANDLED_REJECTION") for old in cleared)
        if ran_on and new.code == "MISSING_FILE" and not _names_the_file(new, files, draft):
            return False
        return _is_caused(new, cleared, on_a_new_line=bool(new.line) and line_before(new) is None)

    return Progress(cleared, brought, next(filter(is_caused, brought), None))


def _is_caused(new: Finding, cleared: list[Finding], *, on_a_new_line: bool) -> bool:
    """Whether the fault is a regression, rather than one that a cleared fault had masked."""
    if new.severity is not Severity.BROKEN:
        return bool(cleared) and gravity(cleared[0]) is Gravity.NOT_BROKEN
    # A scenario stops at its first failure, so getting further in it is progress.
    if any(old.code == new.code == UNMET and _gets_further(old, new) for old in cleared):
        return False
    masking = next((old for old in cleared if not traits(old.code).hides_nothing), None)
    if masking is None:
        return True
    if masking.code == "MISSING_FILE" and new.code != "MISSING_FILE":
        # The file that now loads may have faults of any kind.
        return on_a_new_line and gravity(new) is Gravity.PARSING
    if gravity(new) > gravity(masking):
        return False
    if gravity(new) < gravity(masking):
        # Once a control works, whatever is behind it runs for the first time.
        newly_reached = gravity(masking) is Gravity.SYMPTOM and gravity(new) >= Gravity.LOADING
        return on_a_new_line or not newly_reached
    swapped = not new.line and new.code == masking.code
    comes_sooner = len(new.steps) < len(masking.steps)
    return masking.code != "CUT_OFF" and (on_a_new_line or swapped or comes_sooner)


def _gets_further(old: Finding, new: Finding) -> bool:
    return key_in(old) == key_in(new) and len(new.steps) > len(old.steps)


def _names_the_file(missing: Finding, files: Files, draft: Draft) -> bool:
    """Whether the repair deleted the file, or wrote its name."""
    stem = PurePosixPath(missing.subject or "").stem
    return any(
        stem in path
        if new is None
        else new.count(stem.encode()) > (files.read(path) or b"").count(stem.encode())
        for path, new in draft.items()
    )


def _lines_kept(old: str | None, new: bytes | None) -> dict[int, int]:
    """For each line that is unchanged, the number that it had."""
    before, after = (old or "").split("\n"), (new or b"").decode(errors="replace").split("\n")
    changes = differences(before, after)
    gone = {index for each in changes for index in range(each.start, each.end)}
    written = {index for each in changes for index in range(each.new_start, each.new_end)}
    old_numbers = (index + 1 for index in range(len(before)) if index not in gone)
    new_numbers = (index + 1 for index in range(len(after)) if index not in written)
    return dict(zip(new_numbers, old_numbers, strict=True))


def _gist(finding: Finding) -> str:
    if finding.code == UNMET and finding.subject:
        return finding.subject
    return re.sub(r"\b\d+\b", "#", finding.message)
