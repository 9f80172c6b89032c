"""What every page of the site must have, and the controls that suit its pattern."""

import re
from collections.abc import Container, Iterator, Sequence

from services.debug_worker.checking.browser import PHONE_WIDTH
from services.debug_worker.checking.network import site_path
from services.debug_worker.checking.seen import Look
from services.debug_worker.checking.source import Source
from shared.site.findings import Finding, Severity
from shared.site.paths import HUB, THEME
from shared.site.plan import Pattern


def house_rules(looks: Sequence[Look], source: Source, loaded: Container[str]) -> Iterator[Finding]:
    phone = [look for look in looks if not look.desktop]
    up = "../" * source.page.count("/")
    if not any(look.has_viewport for look in phone):
        yield _style("MISSING_VIEWPORT", "There is no viewport tag with width=device-width")
    elif wide := next((look for look in phone if look.width > PHONE_WIDTH + 1), None):
        message = f"The page is {wide.width} px wide, so a {PHONE_WIDTH} px phone scrolls sideways"
        severity = Severity.HINT if wide.hurried else Severity.STYLE
        yield Finding(code="SIDEWAYS_SCROLL", severity=severity, message=message, steps=wide.steps)
    elif any(look.canvas_cut_off for look in phone):
        yield _style("OFF_SCREEN", "The canvas is wider than a phone, which cuts part of it off")
    if THEME not in loaded:
        yield _style("MISSING_THEME", f"The page does not load {up}{THEME}")
    if source.page != HUB and all(site_path(to) != HUB for look in looks for to in look.links):
        yield _style("MISSING_HOME_LINK", f"There is no home link to {up}{HUB}")


def controls_for_the_pattern(
    all_looks: Sequence[Look], source: Source, pattern: Pattern | None
) -> Iterator[Finding]:
    looks = [look for look in all_looks if not look.desktop]
    directions = {direction for look in looks for direction in look.directions}
    has_dpad = len(directions) == 4 and any(look.has_dpad for look in looks)
    if pattern is None:
        # Without a plan, only the page can say that it is steered.
        keyed = any(look.hears_keys and look.canvases for look in looks)
        steered = keyed and all(
            re.search(rf"Arrow{side}|\b{code}\b", source.code)
            for side, code in (("Left", 37), ("Right", 39))
        )
        if (
            steered
            and len(directions) < 2
            and not any(v.hears_swipes or v.has_paging for v in looks)
        ):
            yield _style("MISSING_DPAD", "The game is steered with keys, which a phone has not got")
        elif keyed and not any(look.hears_touch for look in looks):
            yield _style("MISSING_TOUCH_HANDLERS", "The game answers keys, and no touch")
    elif pattern.has_dpad:
        if len(directions) < 2:
            yield _style("MISSING_DPAD", f"A {pattern} page needs an on-screen D-pad, and has none")
    elif pattern is Pattern.PASSIVE_SCROLL:
        if has_dpad or any(look.has_game_controls for look in looks):
            yield _style("UNWANTED_GAME_CONTROLS", "A page for reading must have no game controls")
    elif has_dpad:
        yield _style("UNWANTED_DPAD", f"A {pattern} page must not have a D-pad")
    elif pattern is Pattern.DIRECT_TOUCH and not any(look.hears_touch for look in looks):
        yield _style("MISSING_TOUCH_HANDLERS", f"A {pattern} page must answer taps; nothing does")


def _style(code: str, message: str) -> Finding:
    return Finding(code=code, severity=Severity.STYLE, message=message)
