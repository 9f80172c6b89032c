"""Faults that throw nothing and that players report, proved by playing the same moments twice.

While a page is played, the probe names suspects. Only those cost a trial: a few fresh loads that
differ in one thing, such as the refresh rate. The page's clock and random numbers are the
Tester's, so any other difference is the page's doing. See `probe/trials.js`.
"""

import contextlib
import json
import posixpath
import re
from collections.abc import Callable
from itertools import combinations
from typing import Any, Literal

from pydantic import BaseModel

from services.debug_worker.checking.pace import MIN_COUNT, Faster, Motion, what_runs_faster
from services.debug_worker.checking.tab import Frame, ProbeFailed, Tab
from shared.json_text import parse_json
from shared.site.findings import Severity

MAX_OF_A_KIND = 3
# Of processor time, after which no further trial is begun.
TRIAL_SECONDS = 8
PACE_MS = 5000
_EVENTS = {"touch": "touchstart/touchend", "mouse": "mousedown/mouseup", "pointer": "pointer"}


class Suspect(BaseModel):
    trial: Literal["wipes", "saves", "tap", "label", "focus", "listeners", "pace"]
    frames: list[Frame]
    label: str = ""
    # The probe's name for the element.
    place: str = ""
    starts: bool = False
    spot: tuple[float, float] = (0.5, 0.5)
    key: str = ""
    types: list[str] = []


class Trials:
    def __init__(self, url: str, note: Callable[..., None], *, shares_origin: bool) -> None:
        self._url = url
        self._note = note
        self._shares_origin = shares_origin
        self._suspects: dict[tuple[str, str], Suspect] = {}

    def hear(self, said: dict[str, Any]) -> None:
        suspect = Suspect.model_validate(said)
        if suspect.trial in ("wipes", "saves"):
            self._judge_storage(suspect)
        elif sum(trial == suspect.trial for trial, _ in self._suspects) < MAX_OF_A_KIND:
            self._suspects.setdefault((suspect.trial, suspect.place), suspect)

    async def run(self, tab: Tab) -> None:
        if not self._suspects:
            return
        self._tab, until = tab, tab.meter.used + TRIAL_SECONDS
        await tab.become_phone()
        trials = {
            "tap": self._tap,
            "label": self._label,
            "focus": self._focus,
            "listeners": self._listeners,
            "pace": self._pace,
        }
        proved = set()
        for suspect in sorted(self._suspects.values(), key=lambda it: it.trial != "pace"):
            # A page that defeats a trial has been played all the same.
            with contextlib.suppress(ProbeFailed, ValueError, TypeError):
                is_due = suspect.trial not in proved and tab.meter.used < until
                if is_due and await trials[suspect.trial](suspect):
                    proved.add(suspect.trial)

    def _judge_storage(self, suspect: Suspect) -> None:
        if not self._shares_origin:
            return
        name = posixpath.splitext(self._url.removesuffix("/index.html").rpartition("/")[2])[0]
        if suspect.trial == "wipes":
            message = (
                "The page wipes the localStorage that all pages of the site share. "
                "Call removeItem for each of its own keys instead."
            )
            self._note("SHARED_STORAGE", Severity.BROKEN, message, suspect.frames)
        elif not any(
            word in suspect.key.lower() for word in re.findall(r"[a-z]{3,}", name.lower())
        ):
            message = (
                f"All pages of the site share one localStorage, and another may also use the key "
                f"“{suspect.key[:60]}”. Begin new keys with the page's name."
            )
            self._note("SHARED_STORAGE", Severity.HINT, message, suspect.frames)

    async def _tap(self, suspect: Suspect) -> bool:
        """Two kinds of event each do the same thing, and together they do something else."""
        if not (whole := await self._play(suspect, suspect.types)):
            return False
        alone = {}
        for family in suspect.types:
            alone[family] = await self._play(suspect, [family])
            if alone[family] in (whole, None):
                return False
        for pair in combinations(suspect.types, 2):
            first, second = (alone[family] for family in pair)
            agreed = [part for part, shown in enumerate(first) if shown == second[part]]
            if not agreed:
                continue
            both = whole if len(alone) == 2 else await self._play(suspect, pair)
            neither = await self._play(suspect, [])
            if any(first[part] not in (both[part], neither[part]) for part in agreed):
                events = " and the ".join(_EVENTS.get(family, family) for family in pair)
                return self._prove(
                    "TAP_ACTS_TWICE",
                    suspect,
                    f"One tap on “{suspect.label}” acts twice, as a phone sends both the {events} "
                    "events. Listen to only one kind: click, or pointerdown.",
                )
        return False

    async def _label(self, suspect: Suspect) -> bool:
        return bool(await self._play(suspect, None)) and self._prove(
            "TAP_ACTS_TWICE",
            suspect,
            f"A tap on the words “{suspect.label}” undoes itself, as a label passes a second click "
            "to its checkbox. Listen to the checkbox's change event instead.",
        )

    async def _focus(self, suspect: Suspect) -> bool:
        """The page has a use for the key, and the press of the button changes what comes of it."""
        for name in suspect.types:
            if not (pressing := await self._play(suspect, {"name": name, "presses": True})):
                continue
            only_key = await self._play(suspect, {"name": name, "presses": False})
            unused = {"name": "F9", "presses": False}
            if only_key[0] in (pressing[0], (await self._play(suspect, unused))[0]):
                continue
            if await self._repeats(suspect, {"name": name, "presses": False}, only_key):
                return self._prove(
                    "KEY_PRESSES_BUTTON",
                    suspect,
                    f"“{suspect.label}” keeps the focus after a click, so playing with the "
                    f"{name.strip() or 'Space'} key presses it again. Call blur() on the button "
                    "when it is clicked, and preventDefault() on the game's keys.",
                )
        return False

    async def _listeners(self, suspect: Suspect) -> bool:
        """Play goes differently if each listener that is added again replaces the earlier one."""
        if not (piled := await self._play(suspect, variant=False)):
            return False
        if piled == await self._play(suspect, variant=True):
            return False
        return await self._repeats(suspect, variant=False, shown=piled) and self._prove(
            "RESTART_DOUBLES",
            suspect,
            f"After {suspect.label}, another {suspect.types[0]} listener runs beside the earlier "
            "one, so each input acts more than once. Add the listener once, outside the restart.",
        )

    async def _pace(self, suspect: Suspect) -> bool:
        # What takes the whole time at 120 Hz may take twice as long at 60.
        at_60 = {"hertz": 60, "follow": PACE_MS, "listen": 2 * PACE_MS}
        slow = Motion.model_validate(await self._play(suspect, at_60))
        if not slow.tracks and len(slow.words) < MIN_COUNT:
            return False
        at_120 = {"hertz": 120, "follow": slow.followed, "listen": PACE_MS}
        faster = what_runs_faster(slow, Motion.model_validate(await self._play(suspect, at_120)))
        cure = (
            "because it advances once in each animation frame. Run its update in fixed steps of "
            "1/60 s of elapsed time, as Kit.loop does, or scale all movement and counting by it."
        )
        if faster is Faster.SCENERY:
            message = f"Something moves twice as fast on a 120 Hz screen, {cure}"
            self._note("SPEED_DEPENDS_ON_SCREEN", Severity.HINT, message, suspect.frames)
        message = f"The game runs twice as fast on a 120 Hz screen, {cure}"
        return faster is Faster.GAME and self._prove("SPEED_DEPENDS_ON_SCREEN", suspect, message)

    def _prove(self, code: str, suspect: Suspect, message: str) -> bool:
        self._note(code, Severity.BROKEN, message, suspect.frames)
        return True

    async def _repeats(self, suspect: Suspect, variant: object, shown: object) -> bool:
        """A page that never plays the same way twice proves nothing by a difference."""
        return bool(shown == await self._play(suspect, variant))

    async def _play(self, suspect: Suspect, variant: object) -> Any:
        await self._tab.ask("__probe.forget()")
        await self._tab.load(self._url)
        arguments = json.dumps([suspect.trial, suspect.model_dump(), variant])
        return parse_json(await self._tab.ask(f"__probe.trial(...{arguments})") or "null")
