"""The order in which a page is used. The moves themselves are in `probe/moves.js`."""

import json
from typing import Any, NamedTuple

from pydantic import BaseModel

from services.debug_worker.checking.seen import Control, Step
from services.debug_worker.checking.tab import ProbeFailed, Tab
from shared.json_text import parse_json
from shared.site.acceptance import Route

MAX_RELOADS = 6
# Play is budgeted in callbacks and strokes, so only a very heavy page reaches these limits.
# They are seconds of processor time.
PLAY_SECONDS, MOVE_SECONDS = 40, 12
STEPS_KEPT = 12
# A first screen with more controls is a game board, whose cells are only sampled.
MAX_ON_A_FIRST_SCREEN = 16


class _Reply(BaseModel):
    # The probe's record of each control, which is handed back to it with the next move.
    memory: dict[str, dict[str, Any]]
    # The address at which the page wants to be loaded again.
    again: str | None = None
    answer: str | None = None
    stopped: bool = False
    late: bool = False


class Unmet(NamedTuple):
    step: str
    message: str


class Player:
    def __init__(self, tab: Tab, url: str) -> None:
        self._tab = tab
        self._url = url
        self._steps: list[Step] = []
        self._state: dict[str, Any] = {"memory": {}, "mouse": False, "skip": False, "fair": True}
        self._reloads = 0
        self._stopped = False
        self._until = tab.meter.used + PLAY_SECONDS
        self.screenshot: bytes | None = None
        self.cut_short = False
        # Inspect the rendered page after each move. That waits for an `Inspection` to answer.
        self.inspects = False
        # Why moves could not be made.
        self.failures: list[str] = []
        # Times that the page reloaded itself as soon as it had loaded.
        self.bounces = 0

    @property
    def stopped(self) -> bool:
        """The page piled something up, or kept reloading, and cannot be played further."""
        return self._stopped

    @property
    def controls(self) -> list[Control]:
        return list(self.by_key.values())

    @property
    def by_key(self) -> dict[str, Control]:
        return {key: Control.model_validate(each) for key, each in self._state["memory"].items()}

    @property
    def steps(self) -> tuple[Step, ...]:
        """The first and the latest steps so far."""
        if len(self._steps) <= STEPS_KEPT:
            return tuple(self._steps)
        skipped = len(self._steps) - STEPS_KEPT + 1
        gap = Step(text=f"… {skipped} more steps …")
        return (*self._steps[:3], gap, *self._steps[4 - STEPS_KEPT :])

    def step(self, step: Step) -> None:
        if step.waits and self._steps and self._steps[-1].waits:
            self._steps.pop()
        self._steps.append(step)

    def forget_steps(self) -> None:
        self._steps.clear()

    async def begin_scenario(self) -> None:
        """A fresh page with nothing stored, and time of its own. See `scenarios.py`."""
        self._until = self._tab.meter.used + PLAY_SECONDS
        await self._visit_afresh()

    async def take_step(self, **step: Any) -> str | None:
        """What the probe answers to one step of a scenario. Steps use up no time for play."""
        self._until = self._tab.meter.used + PLAY_SECONDS
        return await self._move("takeStep", **step)

    async def reach(self, route: Route) -> Unmet | None:
        """Follow a route through branching fiction. Returns why its ending was missed, if so."""
        await self._visit_afresh()
        self._until, instead = self._tab.meter.used + PLAY_SECONDS, None
        for number in route.choices:
            tap = {"verb": "tap", "name": f"choice-{number}", "text": "", "amount": 1}
            if instead := await self._move("follow", **tap):
                break
        reached = await self._tab.ask("document.body.dataset.ending")
        self._until = self._tab.meter.used + PLAY_SECONDS
        if reached == route.ending:
            return None
        instead = instead or "the game went elsewhere"
        return Unmet(route.ending, f"The ending “{route.ending}” was not reached: {instead}")

    async def play(self) -> None:
        await self._visit_afresh()
        first = set(self._state["memory"])
        await self._move("start")
        await self._move("pose")
        self.screenshot = await self._tab.page.screenshot(type="jpeg", quality=85, caret="initial")
        self._state["skip"] = True

        await self._move("calculate")
        await self._move("explore", roles=["field", "start", "play"])
        await self._move("play", work=7000, rounds=260)
        await self._move("start")
        await self._move("idle", work=9000)
        await self._move("explore", roles=["restart", "start"], again=True, limit=4)
        await self._move("play", work=1200, rounds=20)
        await self._move("type")
        await self._move("scroll")
        await self._move("explore", roles=["field", "play", "stop", "restart", "start"], limit=30)
        await self._move("play", work=400, rounds=8)
        await self._move("leave")
        await self._try_the_first_screen(first)
        await self._look_on_a_desktop()

    async def try_again(self, circumstance: str) -> None:
        """A short visit with nothing stored, after something around the page has changed."""
        memory = self._state["memory"]
        await self._visit_afresh()
        self.step(Step(text=circumstance))
        await self._move("start")
        await self._move("explore", roles=["field", "start", "play", "restart"], limit=12)
        await self._move("leave")
        self._state["memory"] = memory

    async def rehearse(self, **options: Any) -> str | None:
        """One run of `probe/rehearsal.js`, on a phone with nothing stored."""
        await self._tab.ask("window.__probe?.forget()")
        if self._state["mouse"]:
            await self._tab.become_phone()
            self._state["mouse"] = False
        self._steps.clear()
        await self._tab.load(self._url)
        return await self._move("rehearse", **options)

    async def film(self, frames: int) -> list[bytes]:
        await self._visit_afresh()
        await self._move("start")
        shots = []
        for _ in range(frames):
            await self._move("act")
            shots.append(await self._tab.page.screenshot(type="jpeg", scale="css", caret="initial"))
        return shots

    async def _try_the_first_screen(self, keys: set[str]) -> None:
        """Reload, to try controls that Start removed, such as "How to play"."""
        controls = (Control.model_validate(self._state["memory"][key]) for key in keys)
        missed = any(c.is_button and not c.presses and not c.obstacles for c in controls)
        if missed and len(keys) <= MAX_ON_A_FIRST_SCREEN and not self._stopped:
            self._steps.clear()
            self.step(Step(text="come back to the page"))
            await self._tab.load(self._url)
            await self._move("arrive")
            await self._move("explore", roles=["field", "play", "stop", "restart"], limit=12)

    async def _look_on_a_desktop(self) -> None:
        """It also tests a return visit, with the stored data and with the fields left empty."""
        if self._stopped:
            return
        self._steps.clear()
        self.step(Step(text="come back to the page, on a desktop"))
        await self._tab.become_desktop()
        await self._tab.load(self._url)
        self._state["mouse"] = True
        await self._move("arrive")
        self._state["fair"] = False
        await self._move("explore", roles=["play", "start"], again=True, backwards=True, limit=12)
        await self._move("play", work=400, rounds=8)
        await self._move("leave")

    async def _visit_afresh(self) -> None:
        if self._tab.page.url.startswith("https:"):
            await self._tab.ask("window.__probe?.forget()")
        self._steps.clear()
        self._state["memory"] = {}
        await self._tab.load(self._url)
        await self._move("arrive")

    async def _move(self, name: str, /, **options: Any) -> str | None:
        if self._stopped:
            return None
        meter = self._tab.meter
        state = self._state | {
            "seconds": self._tab.allow(min(MOVE_SECONDS, self._until - meter.used)),
            "slowdown": meter.slowdown,
            "inspects": self.inspects,
            "reloads": self._reloads < MAX_RELOADS,
        }
        try:
            said = await self._tab.ask(f"__probe.move(...{json.dumps([name, options, state])})")
            # With no reply, the page went away in the middle of the move.
            reply = _read(said) if said else _Reply(again=self._url, memory=state["memory"])
        except ProbeFailed as failure:
            self.failures.append(str(failure).partition("\n")[0])
            return None
        self._state["memory"] = reply.memory
        self.cut_short |= reply.late
        if not reply.again:
            self._stopped = reply.stopped
            return reply.answer
        self._reloads += 1
        self.bounces += name == "arrive"
        self._stopped = self._reloads > MAX_RELOADS + 2
        await self._tab.load(reply.again)
        await self._move("arrive")
        # Go on with the controls after the one that reloaded the page.
        return await self._move(name, **options) if name == "explore" else None


def _read(said: Any) -> _Reply:
    """A page can garble a reply, as one does that gives every object a `toJSON`."""
    try:
        reply = _Reply.model_validate(parse_json(said))
        for record in reply.memory.values():
            Control.model_validate(record)
    except (ValueError, TypeError):
        raise ProbeFailed("The page has changed how JSON is written") from None
    return reply
