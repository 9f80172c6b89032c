"""Every check of a page that is written in Python. They run in the order of this file.

To add one, write a function that yields findings, under one of the decorators below. Where the
evidence is weak, its finding is a hint. `codes.py` can say how a new code is to be treated.
"""

import re
from collections.abc import Callable, Iterator
from typing import Generic, TypeVar

from services.debug_worker.checking.browser import PHONE_WIDTH
from services.debug_worker.checking.leftovers import inspected
from services.debug_worker.checking.network import site_path
from services.debug_worker.checking.seen import Control, Played, Step, after_steps
from services.debug_worker.checking.source import PageSource
from services.debug_worker.checking.steering import is_steered
from shared.site.findings import Finding, Severity
from shared.site.looks import names_a_look
from shared.site.markup import ends_early
from shared.site.paths import HUB, THEME
from shared.site.plan import Pattern

Subject = TypeVar("Subject")
Findings = Iterator[Finding]

# Not the NaN in a chemical formula, such as NaNO3.
_BAD_WORD = re.compile(r"NaN(?![A-Z]*[1-9₁-₉])|undefined|\[object Object\]")


class Checks(Generic[Subject]):
    def __init__(self) -> None:
        self._checks: list[Callable[[Subject], Findings]] = []

    def add(self, check: Callable[[Subject], Findings]) -> Callable[[Subject], Findings]:
        self._checks.append(check)
        return check

    def run(self, subject: Subject) -> list[Finding]:
        return [finding for check in self._checks for finding in check(subject)]


# These get the page's own file, and run even if it then hangs.
before_play = Checks[PageSource]()
after_play = Checks[Played]()
# Run again once several visitors have played.
after_together = Checks[Played]()
# Skipped after an error, which leaves names and controls undefined and causes false alarms.
if_nothing_is_broken = Checks[Played]()


@before_play.add
def cut_off(page: PageSource) -> Findings:
    if ends_early(page.html):
        message, line = "The document stops before </html>", page.html.rstrip().count("\n") + 1
        yield Finding(code="CUT_OFF", severity=Severity.BROKEN, message=message, line=line)


@after_play.add
def blank(played: Played) -> Findings:
    canvases = {state for look in played.looks for state in look.canvases}
    if not any(look.has_content for look in played.phone):
        yield _broken("BLANK_PAGE", "The page shows nothing")
    elif not played.phone[-1].has_content:
        yield _broken("BLANK_PAGE", "The page goes blank", played.phone[-1].steps)
    elif canvases and "drawn" not in canvases:
        # One that is painted once, in one colour, may be a swatch or waiting for something.
        sure = "stuck" in canvases or ("plain" not in canvases and not played.looks[0].needs_input)
        sure &= not any(look.is_sketchpad for look in played.looks)
        what = "Nothing is ever drawn on" if canvases == {"empty"} else "One flat colour is all of"
        yield _broken("BLANK_CANVAS", f"{what} the canvas", sure=sure)


@after_play.add
def fence(played: Played) -> Findings:
    if any(look.has_fence for look in played.looks):
        yield _broken("MARKDOWN_FENCE", "A Markdown code fence shows on the page")


after_play.add(inspected)


@after_play.add
def lost_anchors(played: Played) -> Findings:
    for anchor in played.phone[-1].lost_anchors:
        message = f"{anchor} is linked to, but no element has that id"
        yield Finding(code="DEAD_LINK", severity=Severity.BROKEN, message=message, subject=anchor)


@after_together.add
@after_play.add
def bad_values(played: Played) -> Findings:
    words = {word for value in played.values for word in _BAD_WORD.findall(value.text)}
    computed = {word for word in words if not played.source.has_written(word)}
    if shown := [value for value in played.values if computed & set(_BAD_WORD.findall(value.text))]:
        value = next((value for value in shown if value.fair), shown[0])
        # A page that runs what the visitor types shows whatever comes of it.
        runs_input = re.search(r"\beval\s*\(|\bFunction\s*\(", played.source.code)
        sure = value.fair and not (runs_input and any(step.types for step in value.steps))
        yield _broken("BAD_VALUE", f"The page shows “{value.text[:80]}”", value.steps, sure=sure)


@after_play.add
def dead_controls(played: Played) -> Findings:
    def may_be_read(field: Control) -> bool:
        """A field needs no listener if a script looks it up when it wants the value."""
        code = played.source.code
        # The end of a name may be put together as the page runs.
        stems = [re.sub(r"[\d_-].*|(?<=[a-z])[A-Z].*", "", name) for name in field.names]
        by_tag = re.search(r"""["'`][^"'`\n]*\b(input|select|range)\b""", code)
        return not stems or bool(by_tag) or any(stem in code for stem in stems)

    dead = [control for control in played.controls if control.presses and not control.wired]
    dead = [control for control in dead if not control.excused]
    if sure := [c for c in dead if c.is_button or (c.role == "field" and not may_be_read(c))]:
        yield _listing("DEAD_CONTROL", Severity.BROKEN, "These controls are wired to nothing", sure)
    elif idle := [control for control in dead if control.role != "field"]:
        message = "These look as if they could be tapped, and do nothing"
        yield _listing("DEAD_CONTROL", Severity.HINT, message, idle)


@after_play.add
def covered_controls(played: Played) -> Findings:
    pressed = [control for control in played.controls if control.presses]
    out_of_reach = [control for control in played.controls if control.obstacles]
    never = [control for control in out_of_reach if not control.presses]
    covered = [c for c in out_of_reach if c.is_button and c.obstacles[-2:] == ["unseen"] * 2]
    covered += [c for c in never if c.is_button and set(c.obstacles) <= {"unseen", "blocked"}]
    if not pressed:
        covered += [c for c in never if c.is_button and c.obstacles[-1] != "away"]
    if all(control.role != "start" for control in pressed):
        covered += [c for c in never if c.role == "start" and c.obstacles[-1] == "off-screen"]
    if covered:
        why = f"{covered[0].cover} is in the way" if covered[0].cover else "they are off the screen"
        yield _listing(
            "COVERED_CONTROL", Severity.BROKEN, f"These cannot be tapped, as {why}", covered
        )
    elif cut := [c for c in never if c.on_desktop and set(c.obstacles) == {"off-screen"}]:
        message = "On a phone these lie off the screen, which does not scroll"
        yield _style("OFF_SCREEN", f"{message}: {_quoted(_labels(cut))}")


@after_play.add
def fits_a_phone(played: Played) -> Findings:
    if not any(look.has_viewport for look in played.phone):
        yield _style("MISSING_VIEWPORT", "There is no viewport tag with width=device-width")
    elif wide := next((look for look in played.phone if look.width > PHONE_WIDTH + 1), None):
        message = f"The page is {wide.width} px wide, so a {PHONE_WIDTH} px phone scrolls sideways"
        severity = Severity.HINT if wide.hurried else Severity.STYLE
        finding = Finding(code="SIDEWAYS_SCROLL", severity=severity, message=message)
        yield after_steps(finding, wide.steps)
    elif any(look.canvas_cut_off for look in played.phone):
        yield _style("OFF_SCREEN", "The canvas is wider than a phone, which cuts part of it off")


@after_play.add
def belongs_to_the_site(played: Played) -> Findings:
    up = "../" * played.source.path.count("/")
    if THEME not in played.asked_for and not any(map(names_a_look, played.asked_for)):
        yield _style("MISSING_THEME", f"The page does not load {up}{THEME}")
    if played.source.path != HUB and HUB not in map(site_path, played.links):
        yield _style("MISSING_HOME_LINK", f"There is no home link to {up}{HUB}")


@if_nothing_is_broken.add
def controls_suit_the_pattern(played: Played) -> Findings:
    if (pattern := played.pattern) is None:
        return
    has_dpad = len(played.directions) == 4 and any(look.has_dpad for look in played.phone)
    if pattern.has_dpad:
        # A game that was planned with a D-pad may have turned out to need only a button.
        by_button = any(look.has_game_controls and look.hears_touch for look in played.phone)
        if len(played.directions) < 2 and (not by_button or is_steered(played.source)):
            yield _style("MISSING_DPAD", f"A {pattern} page needs an on-screen D-pad, and has none")
    elif pattern is Pattern.PASSIVE_SCROLL:
        if has_dpad or any(look.has_game_controls for look in played.phone):
            yield _style("UNWANTED_GAME_CONTROLS", "A page for reading must have no game controls")
    elif has_dpad:
        yield _style("UNWANTED_DPAD", f"A {pattern} page must not have a D-pad")
    elif pattern is Pattern.DIRECT_TOUCH and not any(look.hears_touch for look in played.phone):
        yield _style("MISSING_TOUCH_HANDLERS", f"A {pattern} page must answer taps; nothing does")


@if_nothing_is_broken.add
def needs_a_keyboard(played: Played) -> Findings:
    """With no plan, infer from the page's code whether it needs directional controls."""
    if played.pattern or not any(look.hears_keys and look.canvases for look in played.phone):
        return
    has_another_way = any(look.hears_swipes or look.has_paging for look in played.phone)
    if len(played.directions) < 2 and not has_another_way and is_steered(played.source):
        yield _style("MISSING_DPAD", "The game is steered with keys, which a phone has not got")
    elif not any(look.hears_touch for look in played.phone):
        yield _style("MISSING_TOUCH_HANDLERS", "The game answers keys, and no touch")


def _broken(code: str, message: str, steps: tuple[Step, ...] = (), *, sure: bool = True) -> Finding:
    severity = Severity.BROKEN if sure else Severity.HINT
    return after_steps(Finding(code=code, severity=severity, message=message), steps)


def _style(code: str, message: str) -> Finding:
    return Finding(code=code, severity=Severity.STYLE, message=message)


def _listing(code: str, severity: Severity, what: str, controls: list[Control]) -> Finding:
    labels = _labels(controls)
    message = f"{what}: {_quoted(labels)}"
    return Finding(code=code, severity=severity, message=message, controls=labels)


def _labels(controls: list[Control]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(control.label for control in controls))[:6]


def _quoted(labels: tuple[str, ...]) -> str:
    return ", ".join(f"“{label}”" for label in labels)
