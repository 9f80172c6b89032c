"""The small vocabulary in which a scenario says what a page must do."""

import hashlib
import json
import re
from typing import Literal

from pydantic import BaseModel

from shared.site.findings import Finding
from shared.site.state_values import (
    PATH,
    Comparison,
    holds,
    is_number,
    part_of,
    read_path,
    read_value,
)

MAX_SCENARIOS = 6
MAX_STEPS = 20
MAX_STEP_LENGTH, MAX_LENGTH_WITH_A_VALUE = 100, 1_000
MAX_WAIT_SECONDS = 120
MAX_TAPS = 20
_KEYS = {
    **{name: f"Arrow{name.title()}" for name in ("up", "down", "left", "right")},
    **{name.lower(): name for name in ("Enter", "Escape", "Backspace")},
    "space": " ",
}
_QUOTES = "\"'“”‘’`"
# Wording that is too vague for a step to be matched literally.
_VAGUE = re.compile(
    r"(an?|the|some|any|more|less|fewer|at|no|not|its|their)\s|.*\s(or|than)\s", re.I
)
_COMPARISONS = {
    **{comparison.value: comparison for comparison in Comparison},
    **dict.fromkeys(("more than", "greater than"), Comparison.ABOVE),
    **dict.fromkeys(("less than", "fewer than"), Comparison.BELOW),
}
_HOW = "|".join(filter(None, _COMPARISONS))
# A semicolon ends a step, unless it is in a quoted value.
_ONE_STEP = re.compile(r'(?:(?<![^\s\[{,:])"[^"]*"(?![^\s\]},:;.])|[^;])+')


class Step(BaseModel, frozen=True):
    words: str
    verb: Literal["tap", "type", "press", "wait", "shows", "touch", "cell", "set", "act", "is"]
    # The control or the part of the page. Empty for the page as a whole.
    name: str = ""
    # JSON for "set", "act" and "is".
    text: str = ""
    # Times, seconds, the number of a cell, or that of a player.
    amount: float = 1
    # A part of the state.
    path: tuple[str, ...] = ()
    comparison: Comparison = Comparison.EQUAL
    # Across and down, each in a canvas's own units or with "%".
    place: tuple[str, ...] = ()

    @property
    def is_check(self) -> bool:
        return self.verb in ("shows", "is")

    @property
    def uses_state(self) -> bool:
        return self.verb in ("set", "act", "is")


class Route(BaseModel):
    """The choices that lead to one ending of branching fiction."""

    ending: str
    # Each by its number in its scene, from 1.
    choices: list[int]


class ScenarioChange(BaseModel, frozen=True):
    """A scenario that a draft adds to a page, or drops."""

    path: str
    steps: str
    dropped: bool = False
    # The member from whose request it was written.
    by: int | None = None
    # It was written for a complaint, so it is also run on the page as it was.
    is_proof: bool = False


def read_scenarios(written: object) -> list[str]:
    """The scenarios that can be run, each as steps with semicolons between them.

    A malformed step is dropped, and with it the steps that were to follow from it.
    """
    items = [written] if isinstance(written, str) else written if isinstance(written, list) else []
    scenarios: list[list[str]] = [[]]
    for item in items[: MAX_SCENARIOS * MAX_STEPS]:
        steps = split_steps(item)[:MAX_STEPS] if isinstance(item, str) else ["?"]
        # A list of single steps is one scenario, not several.
        if len(steps) > 1 and any(map(_is_check, scenarios[-1])):
            scenarios.append([])
        scenarios[-1] += steps
    runnable = (steps_in(";".join(scenario)) for scenario in scenarios)
    return ["; ".join(step.words for step in steps) for steps in runnable if steps][:MAX_SCENARIOS]


def split_steps(scenario: str) -> list[str]:
    steps = _ONE_STEP.findall(scenario[: MAX_STEPS * MAX_LENGTH_WITH_A_VALUE])
    return [step.strip() for step in steps if step.strip()]


def steps_in(scenario: str) -> list[Step]:
    """The steps up to the last check that no malformed action precedes.

    None at all if the scenario expects only what it has set.
    """
    steps: list[Step] = []
    for words in split_steps(scenario)[:MAX_STEPS]:
        if (step := _state_step(words) or _step(words)) is not None:
            steps.append(step)
        elif not _is_check(words):
            break
    while steps and not steps[-1].is_check:
        steps.pop()
    checks = (_is_an_echo(step, steps[:at]) for at, step in enumerate(steps) if step.is_check)
    return [] if all(checks) else steps


def key_of(scenario: str) -> str:
    """What the subject of its finding begins with. The scenario itself can be too long."""
    return hashlib.sha256(scenario.encode(errors="replace")).hexdigest()[:12]


def key_in(finding: Finding) -> str:
    return (finding.subject or "").partition(" ")[0]


def _is_an_echo(check: Step, earlier: list[Step]) -> bool:
    """Whether the check would pass on a value that was set, with no rule having run."""
    expected = json.loads(check.text) if check.verb == "is" else None
    if isinstance(expected, dict) and expected and check.comparison is Comparison.EQUAL:
        fields = ({"path": (*check.path, k), "text": json.dumps(v)} for k, v in expected.items())
        return all(_is_an_echo(check.model_copy(update=field), earlier) for field in fields)
    for step in (step for step in reversed(earlier) if step.verb == "set"):
        value = json.loads(step.text)
        if check.verb == "shows":
            is_about_it = check.name.lower() in ("", *map(str.lower, step.path))
            if is_about_it and check.text.lower() == str(value).lower():
                return True
        elif check.path[: len(step.path)] == step.path:
            try:
                part = part_of(value, check.path[len(step.path) :])
            except LookupError:
                return False
            return holds(part, check.comparison, expected)
    return False


def _is_check(words: str) -> bool:
    is_action = re.match(r"\s*(set|tap|click|press|type|player) ", words, re.IGNORECASE)
    return " shows " in words.lower() or (" is " in words.lower() and not is_action)


def _state_step(written: str) -> Step | None:
    # Spaces inside a value count, as in a row of a board.
    words = re.sub(r"[^\S ]+", " ", written).strip().removesuffix(".")

    def match(pattern: str) -> re.Match[str] | None:
        fits = len(words) <= MAX_LENGTH_WITH_A_VALUE
        return re.fullmatch(pattern, words, re.IGNORECASE | re.ASCII) if fits else None

    try:
        if found := match(rf"set +(?:the )?({PATH})(?: +to +| *= *)(.+)"):
            path, value = read_path(found[1]), read_value(found[2])
            return Step(words=words, verb="set", path=path, text=value)
        if found := match(r"player ([1-9]\d?) (?:does|acts|plays) (\w+)(?: +(?:with )?(.+))?"):
            seat, value = int(found[1]), read_value(found[3]) if found[3] else ""
            return Step(words=words, verb="act", amount=seat, name=found[2], text=value)
        if found := match(rf"(?:expect )?(the )?({PATH}) +is +(?:({_HOW}) )?(.+)"):
            how, value = _COMPARISONS[(found[3] or "").lower()], read_value(found[4])
            is_order = how not in (Comparison.EQUAL, Comparison.NOT)
            # "the game is over" is a remark, and names no field.
            is_prose = found[1] and value == json.dumps(found[4]) != found[4]
            if not is_prose and (is_number(json.loads(value)) or not is_order):
                path = read_path(found[2])
                return Step(words=words, verb="is", path=path, comparison=how, text=value)
    except ValueError:
        pass
    return None


def _step(written: str) -> Step | None:
    words = " ".join(written.split()).removesuffix(".")

    def match(pattern: str) -> re.Match[str] | None:
        fits = len(words) <= MAX_STEP_LENGTH
        return re.fullmatch(pattern, words, re.IGNORECASE) if fits else None

    if found := match(r"wait (\d+(?:\.\d+)?) ?(?:s|secs?|seconds?)?"):
        seconds = float(found[1])
        return (
            Step(words=words, verb="wait", amount=seconds) if seconds <= MAX_WAIT_SECONDS else None
        )
    if found := match(r"type (.+) into (.+)"):
        return Step(words=words, verb="type", text=found[1].strip(_QUOTES), name=_name(found[2]))
    if found := match(r"press (?:the )?(?:arrow ?)?(\w+)(?: arrow)?(?: key)?"):
        key = _KEYS.get(found[1].lower(), found[1].lower() if len(found[1]) == 1 else None)
        if key:
            return Step(words=words, verb="press", text=key)
    if found := match(r"(?:tap|click) (?:(.+?) )?at \(?([0-9.]+%?)(?:, ?| )([0-9.]+%?)\)?"):
        return Step(words=words, verb="touch", name=_name(found[1] or ""), place=found.groups()[1:])
    if found := match(r"(?:tap|click) cell ([1-9]\d{0,3}) (?:of|in|on) (.+)"):
        return Step(words=words, verb="cell", name=_name(found[2]), amount=int(found[1]))
    if found := match(r"(?:tap|click|press) (.+?)(?: (\d+) times)?"):
        name, times = _name(found[1]), int(found[2] or 1)
        if name and not _VAGUE.match(name) and 0 < times <= MAX_TAPS:
            return Step(words=words, verb="tap", name=name, amount=times)
    elif (found := match(r"(.+?) shows (.+)")) and not _VAGUE.match(found[2]):
        name, text = _name(found[1]), found[2].strip(_QUOTES)
        if text:
            return Step(words=words, verb="shows", name="" if name == "page" else name, text=text)
    return None


def _name(words: str) -> str:
    return re.sub(r"^the | (button|field|box)$", "", words, flags=re.IGNORECASE).strip(_QUOTES)
