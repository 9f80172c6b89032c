"""What the Tester reports."""

from collections.abc import Collection, Iterable
from enum import StrEnum, auto

from pydantic import BaseModel

from shared.messages import and_list, say

# The page runs, but not as an acceptance step says.
UNMET = "ACCEPTANCE_FAILED"
_CONTROLS_NAMED = 3

# Codes by the `symptom` that a member is told. A finding's own message is technical, and English.
_SYMPTOMS = {
    "error": ("JS_ERROR", "UNHANDLED_REJECTION", "CAUGHT_ERROR"),
    "syntax": ("SYNTAX_ERROR",),
    "unfinished": ("CUT_OFF",),
    "missing_file": ("MISSING_FILE", "MISSING_LIBRARY"),
    "other_site": ("HOST_NOT_ALLOWED", "API_NOT_ALLOWED", "OUTSIDE_MEDIA"),
    "dead_link": ("DEAD_LINK",),
    "blank": ("BLANK_CANVAS",),
    "blank_page": ("BLANK_PAGE",),
    "hangs": ("HANG", "RUNAWAY_MEMORY"),
    "bad_value": ("BAD_VALUE",),
    "covered": ("COVERED_CONTROL",),
    "stray_marks": ("MARKDOWN_FENCE", "LEAKED_SOURCE"),
    "unseen": ("UNSEEN_CONTENT",),
    "too_soon": ("NOT_HIDDEN",),
    "overlap": ("OVERLAP",),
    "never_loads": ("STUCK_LOADING", "EMPTY_PART"),
    "unfilled": ("PLACEHOLDER",),
    "broken_picture": ("BROKEN_PICTURE",),
    "bad_data": ("BAD_DATA",),
    "inert": ("INERT_CONTROL", "DEAD_CONTROL"),
    "not_steered": ("NOT_STEERED",),
    "frozen": ("FROZEN_GAME", "IGNORED_STYLE"),
    "too_wide": ("MISSING_VIEWPORT", "SIDEWAYS_SCROLL", "OFF_SCREEN"),
    "no_theme": ("MISSING_THEME",),
    "no_home_link": ("MISSING_HOME_LINK",),
    "no_touch": ("MISSING_DPAD", "MISSING_TOUCH_HANDLERS"),
    "unwanted_dpad": ("UNWANTED_DPAD", "UNWANTED_GAME_CONTROLS"),
    "unmet_plan": (UNMET,),
    "too_fast": ("SPEED_DEPENDS_ON_SCREEN",),
    "tap_twice": ("TAP_ACTS_TWICE",),
    "key_presses_button": ("KEY_PRESSES_BUTTON",),
    "restart_doubles": ("RESTART_DOUBLES",),
    "shared_storage": ("SHARED_STORAGE",),
    "players_disagree": ("PLAYERS_DISAGREE",),
    "reload_loses_game": ("RELOAD_LOSES_GAME",),
    "cannot_be_shared": ("STATE_NOT_JSON",),
    "cannot_start": ("CANNOT_START",),
    "bots_stuck": ("BOTS_STUCK",),
    "text_as_html": ("TEXT_AS_HTML",),
    "over_the_limit": ("OVER_THE_LIMIT",),
    "not_shared": ("NOT_SHARED",),
}


class Severity(StrEnum):
    BROKEN = "broken"
    STYLE = "style"
    HINT = "hint"


class Gap(StrEnum):
    """Why part of a page went unplayed."""

    TOO_SLOW = auto()
    # The page changed something that the Tester relies on.
    UNPLAYABLE = auto()
    OUTSIDE_DATA = auto()
    DEVICE = auto()

    def for_a_member(self) -> str:
        return say(f"gap.{self}")


class Finding(BaseModel, frozen=True):
    code: str
    severity: Severity
    message: str
    file: str | None = None
    line: int | None = None
    steps: tuple[str, ...] = ()
    # The address that failed, or the step of a scenario that did.
    subject: str | None = None
    # The labels of the controls that are dead or covered.
    controls: tuple[str, ...] = ()
    # The label of the control that the last step used.
    last_used: str | None = None
    # Set if the finding says that part of the page went unplayed.
    gap: Gap | None = None

    def __str__(self) -> str:
        where = f" ({self.file}, line {self.line})" if self.file and self.line else ""
        after = f" after: {self.steps[-1]}" if self.steps else ""
        return f"{self.message}{where}{after}"

    def for_a_member(self) -> str:
        """What a visitor would notice, with the page's own labels and nothing of its code."""
        what = self._symptom() or self.message
        if self.controls:
            labels = and_list(f"“{label}”" for label in self.controls[:_CONTROLS_NAMED])
            return say("finding.controls", what=what, labels=labels)
        if self.last_used:
            return say("finding.after_using", what=what, label=self.last_used)
        return what

    def for_the_host(self) -> str:
        """The symptom in plain words, followed by the technical detail in brackets."""
        symptom = self._symptom()
        what, detail = symptom or self.message, self.message
        if self.steps:
            what = say("finding.after", what=what, step=self.steps[-1])
        if self.file and self.line:
            detail = say("finding.at_line", message=detail, line=self.line, file=self.file)
        return f"{what} ({detail})" if symptom else what

    def _symptom(self) -> str | None:
        if self.code.endswith("_NOT_FOUND"):
            return say("symptom.missing_part")
        name = next((name for name, codes in _SYMPTOMS.items() if self.code in codes), None)
        return name and say(f"symptom.{name}")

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
_MAX_IF_BROKEN, _MAX_IF_PARTLY_PLAYED = 49, 70


def gaps(findings: Iterable[Finding]) -> list[Gap]:
    """Empty if the whole page was played."""
    found = {finding.gap for finding in findings}
    return [gap for gap in Gap if gap in found]


def score(findings: Collection[Finding]) -> int:
    """Out of 100. Each kind of finding costs once, and a broken page stays below 50."""
    kinds = {(finding.code, finding.severity) for finding in findings}
    broken = any(severity is Severity.BROKEN for _, severity in kinds)
    points = 100 - sum(_PENALTY[severity] for _, severity in kinds)
    most = _MAX_IF_BROKEN if broken else _MAX_IF_PARTLY_PLAYED if gaps(findings) else 100
    return max(0, min(points, most))


def blocking(findings: Iterable[Finding]) -> list[Finding]:
    """Those that keep a page from being published, the gravest first."""
    stopping = [finding for finding in findings if finding.severity is not Severity.HINT]
    return sorted(stopping, key=lambda finding: finding.severity is not Severity.BROKEN)


def any_broken(findings: Iterable[Finding]) -> bool:
    return any(finding.severity is Severity.BROKEN for finding in findings)
