"""What the Tester reports."""

from collections.abc import Iterable
from enum import StrEnum

from pydantic import BaseModel

# The page runs, but not as an acceptance step says.
UNMET = "ACCEPTANCE_FAILED"


class Severity(StrEnum):
    BROKEN = "broken"
    STYLE = "style"
    HINT = "hint"


class Finding(BaseModel, frozen=True):
    code: str
    severity: Severity
    message: str
    file: str | None = None
    line: int | None = None
    steps: tuple[str, ...] = ()

    def __str__(self) -> str:
        where = f" ({self.file}, line {self.line})" if self.file and self.line else ""
        after = f" after: {self.steps[-1]}" if self.steps else ""
        return f"{self.message}{where}{after}"

    def as_hint(self) -> "Finding":
        return self.model_copy(update={"severity": Severity.HINT})

    def explained(self, path: str, text: str) -> str:
        """For a model that has been shown `text`, the file at `path`."""
        lines, source = [f"- {self.code}: {self.message}"], text.split("\n")
        if text and self.file == path and self.line and self.line <= len(source):
            lines.append(f"  At line {self.line} of {path}, marked here:")
            for number in range(max(self.line - 2, 1), min(self.line + 2, len(source)) + 1):
                lines.append(f"  {'>' if number == self.line else ' '} {source[number - 1][:300]}")
        elif self.line:
            lines.append(f"  Raised at line {self.line} of {self.file}.")
        if self.steps:
            lines.append(f"  After: {'; '.join(self.steps)}")
        return "\n".join(lines)


_PENALTY = {Severity.BROKEN: 40, Severity.STYLE: 10, Severity.HINT: 2}


def score(findings: Iterable[Finding]) -> int:
    """Out of 100. Each kind of finding costs once, and a broken page stays below 50."""
    kinds = {(finding.code, finding.severity) for finding in findings}
    broken = any(severity is Severity.BROKEN for _, severity in kinds)
    points = 100 - sum(_PENALTY[severity] for _, severity in kinds)
    return max(0, min(points, 49 if broken else 100))


def blocking(findings: Iterable[Finding]) -> list[Finding]:
    """Those that keep a page from being published, the gravest first."""
    stopping = [finding for finding in findings if finding.severity is not Severity.HINT]
    return sorted(stopping, key=lambda finding: finding.severity is not Severity.BROKEN)


def any_broken(findings: Iterable[Finding]) -> bool:
    return any(finding.severity is Severity.BROKEN for finding in findings)
