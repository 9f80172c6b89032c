"""One tab with the probe in it: the calls that go in, and the messages that come out."""

import asyncio
import contextlib
import json
import math
import time
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

from playwright.async_api import CDPSession, Error, Page

from services.debug_worker.checking.browser import PHONE_HEIGHT, PHONE_WIDTH
from services.debug_worker.checking.inspection import EXCEPTION_PAUSES, Inspection
from services.debug_worker.checking.meter import Meter
from shared.json_text import parse_json
from shared.site.kit import kit_limits

PROBE = (
    *("base", "clock", "errors", "device", "canvas", "wiring"),
    *("controls", "hands", "sight", "advice", "using", "sharing", "moves", "acceptance"),
    "state",
    *("layout", "unseen", "switches", "overlaps", "leftovers", "painted", "inspect"),
    *("origins", "loops", "neighbour", "trials", "motion"),
    *("noticing", "watching", "rehearsal"),
)
PHONE = {"width": PHONE_WIDTH, "height": PHONE_HEIGHT, "deviceScaleFactor": 1.5, "mobile": True}
DESKTOP = {"width": 1280, "height": 800, "deviceScaleFactor": 1, "mobile": False}
# By the clock. Play stops here, however little of the processor the page was given.
BACKSTOP_SECONDS = 180
# A place in a script: its address, and a line counted from 1.
Frame = tuple[str, int]


@cache
def _probe(where: str = "window === top", names: tuple[str, ...] = PROBE) -> str:
    parts = (Path(__file__).with_name("probe").joinpath(f"{name}.js") for name in names)
    limits = f"const LIMITS = {json.dumps(kit_limits())};"
    source = "\n".join([limits, *(part.read_text(encoding="utf-8") for part in parts)])
    return f'if ({where} && location.protocol === "https:") (() => {{\n{source}\n}})();'


class Tab:
    def __init__(self, page: Page, session: CDPSession) -> None:
        self.page = page
        self._session = session
        # The probe saw only "Script error.", so the next error's details are taken from DevTools.
        self._error_is_muted = False
        self._scripts: dict[str, str] = {}
        session.on(
            "Debugger.scriptParsed", lambda it: self._scripts.update({it["scriptId"]: it["url"]})
        )
        # With the debugger on, Chromium pauses a page just before it would run out of memory.
        self._is_paused = False
        session.on("Debugger.paused", self._on_pause)
        self.meter = Meter()
        # The reading of the meter at which the play under way is told to stop.
        self._allowance = math.inf
        self.heard()

    def _on_pause(self, event: dict[str, Any]) -> None:
        self._is_paused |= event["reason"] not in EXCEPTION_PAUSES

    @classmethod
    async def open(cls, page: Page, hear: Callable[[dict[str, Any]], None]) -> "Tab":
        tab = cls(page, await page.context.new_cdp_session(page))

        def on_message(call: dict[str, Any]) -> None:
            tab.heard()
            # The page can tamper with the probe, so a message may be anything.
            with contextlib.suppress(ValueError, TypeError, KeyError):
                said = parse_json(call["payload"])
                tab._error_is_muted |= said["kind"] == "muted"
                hear(said)

        def on_exception(event: dict[str, Any]) -> None:
            if tab._error_is_muted:
                tab._error_is_muted = False
                hear(_fault_in(event["exceptionDetails"]))

        tab._session.on("Runtime.exceptionThrown", on_exception)
        tab._session.on("Runtime.bindingCalled", on_message)
        await asyncio.gather(
            *(tab._send(f"{domain}.enable") for domain in ("Runtime", "Page", "Debugger")),
            tab._send("Performance.enable"),
            # Only ever paused to see where a page hangs, never by its own `debugger` statements.
            tab._send("Debugger.setBreakpointsActive", active=False),
            tab._send("Runtime.addBinding", name="__tell"),
            tab._send("Page.addScriptToEvaluateOnNewDocument", source=_probe()),
            tab._send("Animation.setPlaybackRate", playbackRate=0),
        )
        return tab

    def heard(self) -> None:
        """A sign of life, so that a page that is merely slow is not taken for hung."""
        self._heard_at, self._used_when_heard = time.monotonic(), self.meter.used

    def is_silent(self, *, working: float, waiting: float) -> bool:
        """For so many seconds of processor time, or so many by the clock."""
        worked = self.meter.used - self._used_when_heard
        waited = time.monotonic() - self._heard_at
        return self._is_paused or worked > working or waited > waiting

    def allow(self, seconds: float) -> float:
        """Give the next play that much processor time. Returns its limit by the clock."""
        self._allowance = self.meter.used + seconds
        return BACKSTOP_SECONDS - self.meter.age if seconds > 0 else 0

    async def keep_time(self) -> None:
        """Read the meter, which works while a script runs, and stop a play that is over time."""
        with contextlib.suppress(Error, TimeoutError):
            async with asyncio.timeout(2):
                for metric in (await self._send("Performance.getMetrics"))["metrics"]:
                    if metric["name"] == "ThreadTime":
                        self.meter.record(metric["value"])
                if self.meter.used > self._allowance:
                    self._allowance = math.inf
                    await self._send("Runtime.evaluate", expression="__probe.stop()")

    async def load(self, url: str) -> None:
        self.heard()
        # With a fragment, navigating to the current address would not reload the page.
        bare = url.partition("#")[0]
        await self.page.goto(bare, timeout=0, wait_until="commit")
        # A page that tries to leave while it loads never fires "load".
        await self.ask(
            "new Promise((done) => {"
            " const look = () => document.readyState === 'complete' && done();"
            " document.addEventListener('readystatechange', look); look(); })"
        )

    async def ask(self, expression: str) -> Any:
        """Evaluate JavaScript. None if the page navigated meanwhile. Raises `ProbeFailed`."""
        self.heard()
        try:
            reply = await self._send(
                "Runtime.evaluate",
                expression=expression,
                awaitPromise=True,
                returnByValue=True,
                userGesture=True,
            )
        except Error as error:
            if not any(word in error.message for word in ("context", "navigated", "collected")):
                raise
            return None
        if "exceptionDetails" in reply:
            raise ProbeFailed(reply["result"].get("description", "The probe failed"))
        return reply["result"].get("value")

    async def inspect_with(self, inspection: Inspection) -> None:
        await inspection.attach(
            self.page, self._session, lambda script: self._scripts.get(script, "")
        )

    async def become_phone(self) -> None:
        await self._send("Emulation.setDeviceMetricsOverride", **PHONE)
        await self._send("Emulation.setTouchEmulationEnabled", enabled=True)

    async def become_desktop(self) -> None:
        await self._send("Emulation.setDeviceMetricsOverride", **DESKTOP)
        await self._send("Emulation.setTouchEmulationEnabled", enabled=False)

    async def admit_guests(self) -> None:
        """From now on, a frame that stands for a visitor has a probe too, and a touch screen."""
        source = _probe("window.frameElement?.guest", (*PROBE, "guest"))
        await self._send("Page.addScriptToEvaluateOnNewDocument", source=source)
        await self._send("Emulation.setTouchEmulationEnabled", enabled=True)

    async def stuck_at(self) -> list[Frame]:
        """Where a script that does not return is, innermost call first."""
        paused: asyncio.Queue[dict[str, Any]] = asyncio.Queue()
        self._session.once("Debugger.paused", lambda event: paused.put_nowait(event))
        try:
            async with asyncio.timeout(2):
                await self._send("Debugger.setBreakpointsActive", active=True)
                await self._send("Debugger.pause")
                places = [frame["location"] for frame in (await paused.get())["callFrames"]]
        except (Error, TimeoutError):
            return []
        return [(self._scripts.get(at["scriptId"], ""), at["lineNumber"] + 1) for at in places]

    async def heap_bytes(self) -> float:
        try:
            usage = await asyncio.wait_for(self._send("Runtime.getHeapUsage"), 2)
        except (Error, TimeoutError):
            return 0
        return float(usage["usedSize"] + usage.get("backingStorageSize", 0))

    async def _send(self, method: str, **parameters: Any) -> dict[str, Any]:
        reply: dict[str, Any] = await self._session.send(method, parameters)
        return reply


def _fault_in(details: dict[str, Any]) -> dict[str, Any]:
    described = details.get("exception", {}).get("description", details["text"])
    calls = details.get("stackTrace", {}).get("callFrames", [])
    return {
        "kind": "fault",
        "code": "JS_ERROR",
        "text": described.partition("\n")[0].removeprefix("Uncaught "),
        "frames": [(call["url"], call["lineNumber"] + 1) for call in calls],
    }


class ProbeFailed(Exception):
    """The page changed something that the probe relies on, so it cannot be played further."""
