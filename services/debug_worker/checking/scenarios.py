"""Follow scenarios, each on a fresh page. The steps are in `probe/acceptance.js` and `state.js`."""

import json
from enum import Enum, auto
from itertools import groupby
from typing import Any, NamedTuple

from pydantic import BaseModel, ValidationError

from services.debug_worker.checking.player import Player
from shared.json_text import parse_json
from shared.site.acceptance import Step, key_of, steps_in
from shared.site.findings import UNMET, Finding, Severity
from shared.site.state_values import holds

# The pauses between looks at the state, which come to three seconds.
PAUSES_MS = (0, *[50] * 8, *[200] * 13)


class Verdict(Enum):
    PASSED = auto()
    # The page did something other than what was expected.
    WRONG = auto()
    # A field or a control that the scenario names is not there, so no rule was tried.
    OUT_OF_REACH = auto()
    # The page hung or disabled the probe, or the site's kit is too old.
    NOT_RUN = auto()


class Followed(NamedTuple):
    scenario: str
    verdict: Verdict
    # The step that failed, from 0, and what happened instead.
    at: int = 0
    instead: str = ""

    @property
    def has_failed(self) -> bool:
        return self.verdict in (Verdict.WRONG, Verdict.OUT_OF_REACH)

    def finding(self, number: int) -> Finding | None:
        if self.verdict is Verdict.PASSED:
            return None
        if not self.has_failed:
            message, key = f"Scenario {number} could not be run", key_of(self.scenario)
            return Finding(code="NOT_CHECKED", severity=Severity.HINT, message=message, subject=key)
        steps = [_short(step.words, 120) for step in steps_in(self.scenario)]
        return Finding(
            code=UNMET,
            severity=Severity.BROKEN,
            message=f"Scenario {number} failed at “{steps[self.at]}”: {self.instead}",
            steps=tuple(steps[: self.at]),
            subject=f"{key_of(self.scenario)} step {self.at + 1}",
        )


class _Answer(BaseModel):
    instead: str | None = None
    out_of_reach: bool = False
    skipped: bool = False
    # As JSON: the part of the state that was asked for, and the start of all of it.
    value: str = "null"
    state: str = ""


class Follower:
    """Follows one scenario."""

    def __init__(self, player: Player) -> None:
        self._player = player
        self._has_set_state = False
        self._error: str | None = None

    def takes(self, said: dict[str, Any]) -> bool:
        """Whether the probe's message is the scenario's own business.

        A state that was set may be one that play never reaches. So what goes wrong in it fails
        the scenario, on which a person has the last word, and is no fault of the page as such.
        """
        if not self._has_set_state or said["kind"] == "step":
            return False
        if said["kind"] == "fault" and said["code"] != "NOT_CHECKED" and not said.get("weak"):
            line = next((f" at line {line}" for _, line in said.get("frames", [])), "")
            self._error = self._error or f"the page raised {str(said.get('text'))[:200]}{line}"
        return True

    async def follow(self, scenario: str) -> Followed:
        await self._player.begin_scenario()
        try:
            verdict, at, instead = await self._take_steps(steps_in(scenario))
        finally:
            self._has_set_state = False
        storable = instead[:700].encode(errors="replace").decode().replace("\0", "")
        return Followed(scenario, verdict, at, storable)

    async def _take_steps(self, steps: list[Step]) -> tuple[Verdict, int, str]:
        staged, failures = any(step.uses_state for step in steps), len(self._player.failures)
        for at, step, together in _grouped(steps):
            self._has_set_state |= step.verb in ("set", "act")
            changes = [each.model_dump(include={"path", "text"}) for each in together]
            first = all(each.is_check or each.verb == "wait" for each in steps[:at])
            given = step.model_dump() | {"first": first, "staged": staged, "changes": changes}
            answer = await (self._compare(step, given) if step.verb == "is" else self._ask(given))
            # An action that reloads the page gets no answer.
            if answer is None and not step.is_check and len(self._player.failures) == failures:
                continue
            if answer is None or answer.skipped:
                return Verdict.NOT_RUN, at, ""
            if answer.instead and (answer.out_of_reach or not step.is_check):
                return Verdict.OUT_OF_REACH, at, self._error or answer.instead
            if instead := self._error or answer.instead:
                return Verdict.WRONG, at, instead
        return Verdict.PASSED if steps else Verdict.NOT_RUN, 0, ""

    async def _compare(self, step: Step, given: dict[str, Any]) -> _Answer | None:
        for pause in PAUSES_MS:
            answer = await self._ask(
                given | {"after": pause, "first": given["first"] and not pause}
            )
            if answer is None or answer.skipped:
                return answer
            try:
                actual = parse_json(answer.value)
            except ValueError:
                return None
            if not answer.instead and holds(actual, step.comparison, json.loads(step.text)):
                return answer
        assert answer
        found = f"it is {_short(answer.value, 200)}, in the state {_short(answer.state, 250)}"
        return answer if answer.instead else _Answer(instead=found)

    async def _ask(self, given: dict[str, Any]) -> _Answer | None:
        try:
            return _Answer.model_validate_json(await self._player.take_step(**given) or "")
        except ValidationError:
            return None


def _grouped(steps: list[Step]) -> list[tuple[int, Step, list[Step]]]:
    """Each step with its place. Of "set" steps in a row only the first, which brings them all."""
    runs = groupby(enumerate(steps), lambda pair: None if pair[1].verb == "set" else pair[0])
    return [(*run[0], [step for _, step in run]) for run in (list(run) for _, run in runs)]


def _short(text: str, limit: int) -> str:
    return text if len(text) <= limit else f"{text[: limit - 1]}…"
