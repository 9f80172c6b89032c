"""How the Tester and the debug loop treat each code of a finding.

A code needs a row here only where it differs from the defaults of `Traits`.
"""

from dataclasses import dataclass
from enum import IntEnum

from shared.jobs.understanding import HouseRule


class Gravity(IntEnum):
    """Lower is more serious: such a fault masks those with a higher number."""

    PARSING = 0
    TESTING = 1
    LOADING = 2
    RUNNING = 3
    # Often only the consequence of an error.
    SYMPTOM = 4
    NOT_BROKEN = 5


@dataclass(frozen=True)
class Traits:
    # Applies only to findings of severity `broken`.
    gravity: Gravity = Gravity.RUNNING
    # The baseline matches it by message. Otherwise any earlier finding of its code excuses it.
    told_apart: bool = False
    # A line has one such finding, whatever its message. Otherwise a message has one.
    one_a_line: bool = False
    # It keeps its severity if a library failed to load. Other codes then become hints.
    needs_no_library: bool = False
    # It becomes a hint if the page's request for data from another host was blocked.
    needs_data: bool = False
    # It masks no other fault, so any that appears after its repair is a regression.
    hides_nothing: bool = False
    # Removing code is a legitimate repair.
    cured_by_less: bool = False
    # Its repair deletes text, markup or data, whatever the amount.
    cured_by_deleting: bool = False
    # The page can be used with it, and any other fault may have kept it from being looked for.
    # So it is not held against a remix, or against an edit of a page that was broken.
    latent: bool = False
    # A request that overrides this rule turns it into a hint.
    house_rule: HouseRule | None = None


_NOT_LOADED = Traits(Gravity.LOADING, told_apart=True, needs_no_library=True, cured_by_less=True)
_NOT_ENDING = Traits(Gravity.LOADING, cured_by_less=True)
_BLANK = Traits(Gravity.SYMPTOM, needs_data=True, cured_by_less=True)
_PHASERS = ("TEXTURE", "FRAME", "ANIMATION", "AUDIO", "SCENE")
_UNUSED_OR_TWICE = ("TS6133", "TS6192", "TS6196", "TS2300", "TS2393", "TS2451", "TS2554")

_TRAITS = {
    "TOO_LARGE": Traits(Gravity.PARSING),
    "CUT_OFF": Traits(Gravity.PARSING, needs_no_library=True, cured_by_less=True),
    "SYNTAX_ERROR": Traits(
        Gravity.PARSING, told_apart=True, needs_no_library=True, cured_by_less=True
    ),
    "MISSING_FILE": _NOT_LOADED,
    "MISSING_LIBRARY": _NOT_LOADED,
    "HOST_NOT_ALLOWED": _NOT_LOADED,
    "HANG": _NOT_ENDING,
    "RUNAWAY_MEMORY": _NOT_ENDING,
    "JS_ERROR": Traits(told_apart=True),
    "UNHANDLED_REJECTION": Traits(told_apart=True),
    **{f"{kind}_NOT_FOUND": Traits(told_apart=True) for kind in _PHASERS},
    "DEAD_LINK": Traits(
        told_apart=True, needs_no_library=True, hides_nothing=True, cured_by_less=True
    ),
    "MARKDOWN_FENCE": Traits(needs_no_library=True, hides_nothing=True, cured_by_less=True),
    # What shows on the screen
    "BAD_DATA": Traits(Gravity.LOADING, needs_no_library=True, cured_by_less=True),
    "CAUGHT_ERROR": Traits(needs_data=True),
    "LEAKED_SOURCE": Traits(needs_no_library=True, cured_by_less=True, cured_by_deleting=True),
    "BROKEN_PICTURE": Traits(Gravity.SYMPTOM, cured_by_less=True, cured_by_deleting=True),
    **dict.fromkeys(("UNSEEN_CONTENT", "NOT_HIDDEN", "OVERLAP"), _BLANK),
    **dict.fromkeys(("STUCK_LOADING", "EMPTY_PART", "PLACEHOLDER"), _BLANK),
    "BLANK_PAGE": _BLANK,
    "BLANK_CANVAS": _BLANK,
    "BAD_VALUE": Traits(Gravity.SYMPTOM, needs_data=True),
    "DEAD_CONTROL": Traits(Gravity.SYMPTOM, needs_data=True),
    "INERT_CONTROL": Traits(Gravity.SYMPTOM, needs_data=True, latent=True),
    "NOT_STEERED": Traits(Gravity.SYMPTOM, needs_data=True, latent=True),
    "FROZEN_GAME": Traits(Gravity.SYMPTOM, needs_data=True, latent=True),
    "IGNORED_STYLE": Traits(Gravity.SYMPTOM, latent=True),
    "COVERED_CONTROL": Traits(Gravity.SYMPTOM, cured_by_less=True),
    "ACCEPTANCE_FAILED": Traits(Gravity.SYMPTOM),
    # What players report
    "SPEED_DEPENDS_ON_SCREEN": Traits(Gravity.SYMPTOM, latent=True),
    "TAP_ACTS_TWICE": Traits(Gravity.SYMPTOM, cured_by_less=True, latent=True),
    "KEY_PRESSES_BUTTON": Traits(Gravity.SYMPTOM, latent=True),
    "RESTART_DOUBLES": Traits(Gravity.SYMPTOM, one_a_line=True, cured_by_less=True, latent=True),
    "SHARED_STORAGE": Traits(Gravity.SYMPTOM, needs_no_library=True, cured_by_less=True),
    # Several visitors
    "PLAYERS_DISAGREE": Traits(Gravity.SYMPTOM),
    "RELOAD_LOSES_GAME": Traits(Gravity.SYMPTOM, cured_by_less=True),
    "STATE_NOT_JSON": Traits(Gravity.SYMPTOM, one_a_line=True),
    "CANNOT_START": Traits(Gravity.SYMPTOM, needs_data=True),
    "BOTS_STUCK": Traits(Gravity.SYMPTOM, needs_data=True),
    "TEXT_AS_HTML": Traits(Gravity.SYMPTOM, one_a_line=True, needs_no_library=True),
    "OVER_THE_LIMIT": Traits(Gravity.SYMPTOM, cured_by_less=True),
    "NOT_SHARED": Traits(Gravity.SYMPTOM),
    # House rules
    "API_NOT_ALLOWED": Traits(told_apart=True, needs_no_library=True, cured_by_less=True),
    "OUTSIDE_MEDIA": Traits(told_apart=True),
    "MISSING_VIEWPORT": Traits(needs_no_library=True),
    "MISSING_THEME": Traits(needs_no_library=True, house_rule="theme"),
    "MISSING_HOME_LINK": Traits(house_rule="home_link"),
    "MISSING_DPAD": Traits(house_rule="controls"),
    "UNWANTED_DPAD": Traits(house_rule="controls"),
    "UNWANTED_GAME_CONTROLS": Traits(house_rule="controls"),
    "SIDEWAYS_SCROLL": Traits(house_rule="sideways_scroll"),
    # Projects
    "TEST_FAILED": Traits(Gravity.TESTING),
    "DEV_SERVER_FAILED": Traits(Gravity.TESTING),
    "BUILD_ERROR": Traits(cured_by_less=True),
    **dict.fromkeys(_UNUSED_OR_TWICE, Traits(cured_by_less=True)),
}


def traits(code: str) -> Traits:
    return _TRAITS.get(code, Traits())
