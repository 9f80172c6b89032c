"""What the Tester reports."""

from collections.abc import Iterable
from enum import StrEnum

from pydantic import BaseModel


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

    def explained(self, path: str, text: str) -> str:
        """For a model that has been shown `text`, the file at `path`."""
        lines, source = [f"- {self.code}: {self.message}"], text.split("\n")
        if self.file == path and self.line and self.line <= len(source):
            lines.append(f"  At line {self.line}: {source[self.line - 1].strip()[:300]}")
        elif self.line:
            lines.append(f"  Raised at line {self.line} of {self.file}.")
        if self.steps:
            lines.append(f"  After: {'; '.join(self.steps[-8:])}")
        return "\n".join(lines)


def blocking(findings: Iterable[Finding]) -> list[Finding]:
    """Those that keep a page from being published, the gravest first."""
    stopping = [finding for finding in findings if finding.severity is not Severity.HINT]
    return sorted(stopping, key=lambda finding: finding.severity is not Severity.BROKEN)
