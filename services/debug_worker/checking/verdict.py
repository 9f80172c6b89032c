"""Turn what the player saw into findings. Where the evidence is weak, the finding is a hint."""

import re
from collections.abc import Iterator, Sequence

from services.debug_worker.checking.seen import Control, Look, Value
from services.debug_worker.checking.source import Source
from shared.site.findings import Finding, Severity

_BAD_WORD = re.compile(r"NaN|undefined|\[object Object\]")


def what_shows(looks: Sequence[Look]) -> Iterator[Finding]:
    phone = [look for look in looks if not look.desktop]
    if not any(look.has_content for look in phone):
        yield _finding("BLANK_PAGE", "The page shows nothing")
    elif not phone[-1].has_content:
        steps = phone[-1].steps
        yield _finding("BLANK_PAGE", "The page goes blank", steps)
    elif (states := {state for look in looks for state in look.canvases}) and "drawn" not in states:
        # One that is painted once, in one colour, may be a swatch or waiting for something.
        sure = "stuck" in states or ("plain" not in states and not looks[0].needs_input)
        what = "Nothing is ever drawn on" if states == {"empty"} else "One flat colour is all of"
        yield _finding("BLANK_CANVAS", f"{what} the canvas", sure=sure)
    if any(look.has_fence for look in looks):
        yield _finding("MARKDOWN_FENCE", "A Markdown code fence shows on the page")
    for anchor in phone[-1].lost_anchors:
        yield _finding("DEAD_LINK", f"{anchor} is linked to, but no element has that id")


def bad_values(values: Sequence[Value], source: Source) -> Iterator[Finding]:
    words = {word for value in values for word in _BAD_WORD.findall(value.text)}
    computed = {word for word in words if not source.has_written(word)}
    shown = [value for value in values if computed & set(_BAD_WORD.findall(value.text))]
    # A page that runs what the visitor types shows whatever comes of it.
    runs_input = bool(re.search(r"\beval\s*\(|\bFunction\s*\(", source.code))
    for value in sorted(shown, key=lambda value: not value.fair)[:1]:
        sure = value.fair and not (runs_input and any("type " in step for step in value.steps))
        yield _finding("BAD_VALUE", f"The page shows “{value.text[:80]}”", value.steps, sure=sure)


def dead_controls(controls: Sequence[Control], source: Source) -> Iterator[Finding]:
    def may_be_read(field: Control) -> bool:
        """A field needs no listener if a script looks it up when it wants the value."""
        # The end of a name may be put together as the page runs.
        stems = [re.sub(r"[\d_-].*|(?<=[a-z])[A-Z].*", "", name) for name in field.names]
        by_tag = re.search(r"""["'`][^"'`\n]*\b(input|select|range)\b""", source.code)
        return not stems or bool(by_tag) or any(stem in source.code for stem in stems)

    dead = [c for c in controls if c.presses and not c.wired]
    if sure := [c for c in dead if c.is_button or (c.role == "field" and not may_be_read(c))]:
        yield _finding("DEAD_CONTROL", f"These controls are wired to nothing: {_listed(sure)}")
    elif idle := [control for control in dead if control.role != "field"]:
        message = f"These look as if they could be tapped, and do nothing: {_listed(idle)}"
        yield _finding("DEAD_CONTROL", message, sure=False)


def covered_controls(controls: Sequence[Control]) -> Iterator[Finding]:
    out_of_reach = [control for control in controls if control.obstacles]
    never = [control for control in out_of_reach if not control.presses]
    covered = [c for c in out_of_reach if c.is_button and c.obstacles[-2:] == ["unseen"] * 2]
    covered += [c for c in never if c.is_button and set(c.obstacles) <= {"unseen", "blocked"}]
    if not any(control.presses for control in controls):
        covered += [c for c in never if c.is_button and c.obstacles[-1] != "away"]
    if not any(control.presses for control in controls if control.role == "start"):
        covered += [c for c in never if c.role == "start" and c.obstacles[-1] == "off-screen"]
    if covered:
        why = f"{covered[0].cover} is in the way" if covered[0].cover else "they are off the screen"
        yield _finding("COVERED_CONTROL", f"These cannot be tapped, as {why}: {_listed(covered)}")
    elif cut := [c for c in never if c.on_desktop and set(c.obstacles) == {"off-screen"}]:
        message = f"On a phone these lie off the screen, which does not scroll: {_listed(cut)}"
        yield Finding(code="OFF_SCREEN", severity=Severity.STYLE, message=message)


def _listed(controls: Sequence[Control]) -> str:
    labels = dict.fromkeys(control.label for control in controls)
    return ", ".join(f"“{label}”" for label in list(labels)[:6])


def _finding(code: str, message: str, steps: tuple[str, ...] = (), *, sure: bool = True) -> Finding:
    severity = Severity.BROKEN if sure else Severity.HINT
    return Finding(code=code, severity=severity, message=message, steps=steps)
