"""Turn what the player saw into findings. Where the evidence is weak, the finding is a hint."""

import re
from collections.abc import Iterator
from html import unescape
from itertools import islice

from selectolax.lexbor import LexborHTMLParser

from services.debug_worker.checking.browser import PHONE_WIDTH
from services.debug_worker.checking.network import site_path
from services.debug_worker.checking.player import Player
from shared.site.findings import Finding, Severity
from shared.site.paths import THEME
from shared.site.plan import Pattern


def what_a_visitor_would_meet(player: Player, html: str) -> Iterator[Finding]:
    looks = [look for look, _ in player.looks]
    if not any(look.has_content for look in looks):
        yield _broken("BLANK_PAGE", "The page shows nothing")
    elif not looks[-1].has_content:
        steps = next(steps for look, steps in player.looks if not look.has_content)
        yield _broken("BLANK_PAGE", "The page goes blank", steps)
    elif any(look.has_canvas for look in looks) and not any(look.canvas_drawn for look in looks):
        yield _broken("BLANK_CANVAS", "Nothing is ever drawn on the canvas")
    if any(look.has_fence for look in looks):
        yield _broken("MARKDOWN_FENCE", "A Markdown code fence shows on the page")

    computed = (
        _broken("BAD_VALUE", f"The page shows “{text[:80]}”", steps)
        for look, steps in player.looks
        for text in look.bad_values
        if not _is_written(text, html)
    )
    yield from islice(computed, 1)

    controls = player.controls.values()
    if dead := [c.label for c in controls if c.id in player.pressed and not c.wired]:
        yield _broken("DEAD_CONTROL", f"These buttons are wired to nothing: {_listed(dead)}")
    starts = [control for control in controls if control.starts and control.turn == 0]
    for group in (starts, list(controls)):
        if group and not any(control.id in player.pressed for control in group):
            labels = _listed([control.label for control in group])
            yield _broken("COVERED_CONTROL", f"These are covered or off the screen: {labels}")
            break


def house_rules(player: Player, loaded: set[str], pattern: Pattern | None) -> Iterator[Finding]:
    looks = [look for look, _ in player.looks]
    if not any(look.has_viewport for look in looks):
        yield _style("MISSING_VIEWPORT", "There is no viewport tag with width=device-width")
    else:
        too_wide = (
            _style(
                "SIDEWAYS_SCROLL",
                f"The page is {look.width} px wide, so a {PHONE_WIDTH} px phone scrolls sideways",
                steps,
            )
            for look, steps in player.looks
            if look.width > PHONE_WIDTH + 1
        )
        yield from islice(too_wide, 1)
    if THEME not in loaded:
        yield _style("MISSING_THEME", f"The page does not load ../{THEME}")
    if not any(site_path(link) == "index.html" for look in looks for link in look.links):
        yield _style("MISSING_HOME_LINK", "There is no home link to ../index.html")

    directions = {direction for look in looks for direction in look.directions}
    if pattern and pattern.has_dpad and len(directions) < 2:
        yield _style("MISSING_DPAD", f"A {pattern} page needs an on-screen D-pad, and has none")
    elif (
        pattern
        and not pattern.has_dpad
        and len(directions) == 4
        and any(look.has_dpad for look in looks)
    ):
        yield _style("UNWANTED_DPAD", f"A {pattern} page must not have a D-pad")


def _is_written(text: str, html: str) -> bool:
    """A page may well be about NaN. Only a value that its author did not type is a fault."""
    page = LexborHTMLParser(html)
    page.strip_tags(["script", "style"])
    prose = page.text(separator=" ")
    if any(word in text and re.search(rf"\b{word}\b", prose) for word in ("NaN", "undefined")):
        return True
    if text == "undefined":
        # In a script's quotes this is nearly always a `typeof` test.
        return False
    return bool(re.search(rf"""[>"'`]\s*{re.escape(text)}\s*[<"'`]""", unescape(html)))


def _listed(labels: list[str]) -> str:
    return ", ".join(f"“{label}”" for label in list(dict.fromkeys(labels))[:6])


def _broken(code: str, message: str, steps: tuple[str, ...] = ()) -> Finding:
    return Finding(code=code, severity=Severity.BROKEN, message=message, steps=steps)


def _style(code: str, message: str, steps: tuple[str, ...] = ()) -> Finding:
    return Finding(code=code, severity=Severity.STYLE, message=message, steps=steps)
