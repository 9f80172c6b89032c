"""Run rules over files. A rule reads text and runs nothing, so what it finds is a hint."""

import time
from collections.abc import Iterable, Mapping

from services.debug_worker.protocol.model import Check, Rule
from services.debug_worker.protocol.patterns import BadPattern, fits_glob, position_of
from shared.site.findings import Finding, Severity

SECONDS_FOR_ALL = 3
CODE = "LEARNED_RULE"


def fires_at(check: Check, path: str, text: str) -> int | None:
    """The line at which the check fires, or 0 for the file as a whole. Raises `BadPattern`."""
    if check.file_pattern and not fits_glob(path, check.file_pattern):
        return None
    at = position_of(check.query, text)
    if check.absent:
        return 0 if at is None else None
    return None if at is None else text.count("\n", 0, at) + 1


def apply_rules(rules: Iterable[Rule], texts: Mapping[str, str]) -> dict[str, Finding]:
    """The first thing that each rule finds, by the rule's id."""
    found: dict[str, Finding] = {}
    deadline = time.monotonic() + SECONDS_FOR_ALL
    for rule, check in ((each, check) for each in rules for check in each.checks):
        for path, text in texts.items():
            if rule.id in found or time.monotonic() > deadline:
                break
            try:
                line = fires_at(check, path, text)
            except BadPattern:
                break
            if line is not None:
                found[rule.id] = Finding(
                    code=CODE,
                    severity=Severity.HINT,
                    message=" ".join((check.violation_message or rule.name or rule.id).split())[
                        :400
                    ],
                    file=path,
                    line=line or None,
                )
    return found
