"""Findings and verified fixes, for the debug protocol to learn from."""

from services.debug_worker.protocol.diagnoser import signature_of
from services.debug_worker.protocol.model import Case, Entry, Fix, Lesson
from shared.site.findings import Finding


def found(code, message, file="src/a.ts"):
    return Finding(code=code, severity="broken", message=message, file=file)


def lesson(number, broken="a.createGainNode();", repaired="a.createGain();", error=None):
    finding = found("JS_ERROR", error or "TypeError: a.createGainNode is not a function")
    entry = Entry(
        id=f"learned-{finding.message}",
        kind="reactive",
        signature=signature_of(finding),
        root_cause="There is no createGainNode.",
        fix=Fix(type="edit"),
    )
    case = Case(path="src/a.js", broken=f"// 1\n{broken}", repaired=f"// 1\n{repaired}")
    return Lesson(
        id=str(number), task_id="t", project=f"p{number}", finding=finding, entry=entry, case=case
    )
