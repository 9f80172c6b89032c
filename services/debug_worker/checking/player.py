"""Use a page as a visitor with a phone would: start it, fill it in, press everything, scroll."""

import asyncio
import contextlib
import re
import time
from collections import Counter
from dataclasses import dataclass, field
from typing import Any

from playwright.async_api import Error, Page
from pydantic import BaseModel

from services.debug_worker.checking.browser import PHONE_HEIGHT

MAX_PRESSES = 36
# A grid of a hundred cells is one control as far as faults go.
MAX_ALIKE = 4
STARTS = re.compile(
    r"\b(start|play(?! again)|begin|new game|jugar|empezar|spielen|starten|jouer)\b", re.IGNORECASE
)
UNDOES = re.compile(
    r"\b(pause|reset|restart|clear|delete|remove|quit|stop|again|new(?! game))\b", re.IGNORECASE
)
KEYS = ("ArrowUp", "ArrowLeft", "ArrowDown", "ArrowRight", "Space", "a", "Enter")
SAMPLES = {
    "text": "12",
    "search": "a",
    "textarea": "Some words",
    "number": "12",
    "email": "doc@example.com",
    "password": "golden-fang-1970",
    "tel": "5550100",
    "url": "https://example.com/",
    "date": "2030-04-20",
    "time": "16:20",
    "datetime-local": "2030-04-20T16:20",
    "month": "2030-04",
    "week": "2030-W16",
}


class Control(BaseModel):
    id: int
    label: str
    kind: str
    wired: bool
    in_overlay: bool

    @property
    def starts(self) -> bool:
        return bool(STARTS.search(self.label)) and self.kind in ("button", "submit", "div", "span")

    @property
    def turn(self) -> int:
        """Start first, then fields, then buttons, and last whatever would stop the others."""
        if self.in_overlay and self.kind == "button":
            return 0
        if UNDOES.search(self.label):
            return 3
        return 0 if self.starts else 1 if self.kind in SAMPLES else 2


class Look(BaseModel):
    """The page at one moment, as `probe.js` sees it."""

    has_content: bool
    has_canvas: bool
    canvas_drawn: bool
    bad_values: list[str]
    has_fence: bool
    has_viewport: bool
    width: int
    links: list[str]
    directions: list[str]
    has_dpad: bool


@dataclass
class Player:
    page: Page
    steps: list[str] = field(default_factory=list)
    # Each with the steps that led to it.
    looks: list[tuple[Look, tuple[str, ...]]] = field(default_factory=list)
    controls: dict[int, Control] = field(default_factory=dict)
    pressed: set[int] = field(default_factory=set)
    screenshot: bytes | None = None
    # So that a page that is merely slow is not taken for hung.
    last_answer: float = field(default_factory=time.monotonic)
    _alike: Counter[tuple[str, str]] = field(default_factory=Counter)

    async def play(self) -> None:
        await asyncio.sleep(0.15)
        await self._look()
        if await self._press_next(last_turn=0):
            await asyncio.sleep(0.4)
            await self._look()
        await self._ask("scrollTo({top: 0, behavior: 'instant'})")
        self.screenshot = await self.page.screenshot(type="jpeg", quality=85)

        await self._press_all(last_turn=2)
        await self._touch_board()
        await self._press_keys()
        await self._scroll()
        await asyncio.sleep(0.3)
        await self._look()
        pressed = len(self.pressed)
        await self._press_all(last_turn=3)
        if len(self.pressed) > pressed:
            # One of those may have been what really starts the game.
            await self._touch_board()
            await self._press_keys()
        await asyncio.sleep(0.15)
        await self._look()

    async def _press_all(self, last_turn: int) -> None:
        # The last few presses are kept for the controls whose turn comes last.
        limit = MAX_PRESSES if last_turn == 3 else MAX_PRESSES - 6
        while len(self.pressed) < limit and await self._press_next(last_turn):
            await self._look()

    async def _press_next(self, last_turn: int) -> bool:
        """Controls come and go, so they are listed afresh for every press."""
        shown = [Control.model_validate(c) for c in await self._ask("__probe.controls()") or []]
        self.controls.update({control.id: control for control in shown})
        for control in sorted(shown, key=lambda control: control.turn):
            likeness = (control.kind, re.sub(r"\d+", "", control.label))
            if control.turn > last_turn or control.id in self.pressed:
                continue
            if self._alike[likeness] >= MAX_ALIKE:
                continue
            if point := await self._ask(f"__probe.reach({control.id})"):
                self.pressed.add(control.id)
                self._alike[likeness] += 1
                await self._use(control, *point)
                return True
        return False

    async def _use(self, control: Control, x: float, y: float) -> None:
        # A field may refuse the sample, or vanish first; neither is the page's fault.
        with contextlib.suppress(Error):
            if control.kind in SAMPLES or control.kind == "select":
                handle = await self.page.evaluate_handle(f"__probe.element({control.id})")
                if (element := handle.as_element()) and control.kind == "select":
                    self.steps.append(f"choose another option in “{control.label}”")
                    await element.select_option(index=1, timeout=300, force=True)
                elif element:
                    self.steps.append(f"type “{SAMPLES[control.kind]}” into “{control.label}”")
                    await element.fill(SAMPLES[control.kind], timeout=300, force=True)
            else:
                self.steps.append(f"tap “{control.label}”")
                await self.page.touchscreen.tap(x, y)
        await asyncio.sleep(0.03)

    async def _touch_board(self) -> None:
        if not (box := await self._ask("__probe.board()")):
            return
        points = [
            (box["x"] + box["width"] * across, box["y"] + box["height"] * down)
            for across, down in ((0.5, 0.5), (0.25, 0.3), (0.75, 0.7))
        ]
        self.steps.append("tap and drag on the canvas")
        for x, y in points:
            await self.page.touchscreen.tap(x, y)
        await self.page.mouse.move(*points[1])
        await self.page.mouse.down()
        await self.page.mouse.move(*points[2], steps=3)
        await self.page.mouse.up()
        finger = await self.page.context.new_cdp_session(self.page)
        for kind, touching in (("Start", points[1:2]), ("Move", points[:1]), ("End", [])):
            touches = [{"x": x, "y": y} for x, y in touching]
            await finger.send(
                "Input.dispatchTouchEvent", {"type": f"touch{kind}", "touchPoints": touches}
            )
        await finger.detach()

    async def _press_keys(self) -> None:
        await self._ask("document.activeElement?.blur()")
        for key in KEYS:
            self.steps.append(f"press the {key} key")
            await self.page.keyboard.press(key)

    async def _scroll(self) -> None:
        height = await self._ask("document.documentElement?.scrollHeight") or 0
        if height <= PHONE_HEIGHT:
            return
        self.steps.append("scroll to the end")
        stride = max(PHONE_HEIGHT, height // 8)
        for top in range(stride, height + stride, stride):
            await self._ask(f"scrollTo({{top: {top}, behavior: 'instant'}})")
            await asyncio.sleep(0.03)

    async def _look(self) -> None:
        seen = await self._ask("location.protocol === 'https:' && __probe.look()")
        if seen is False:
            # A "Back" button has led to the empty tab that the page was opened in.
            await self.page.go_forward()
        elif seen:
            self.looks.append((Look.model_validate(seen), tuple(self.steps)))

    async def _ask(self, expression: str) -> Any:
        """None if the page was reloading itself, as some do to restart."""
        self.last_answer = time.monotonic()
        try:
            return await self.page.evaluate(expression)
        except Error as error:
            if "context was destroyed" not in error.message:
                raise
        await self.page.wait_for_load_state()
        return None
