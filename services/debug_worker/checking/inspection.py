"""The reports of `probe/inspect.js`, the screenshots it asks for, and the errors a page catches."""

import asyncio
import contextlib
import json
from collections.abc import Callable, Coroutine, Iterable
from typing import Any

from playwright.async_api import CDPSession, Error, FloatRect, Page

from services.debug_worker.checking.camera import is_unreadable
from services.debug_worker.checking.seen import (
    Caught,
    Inspected,
    ShownText,
    Step,
    Suspect,
    storable,
)
from shared.site.findings import Finding

MAX_SUSPECTS, MAX_TEXTS, MAX_PHOTOS = 200, 3000, 100
# Each exception pauses the page for a round trip, and a game loop may throw sixty a second.
MAX_EXCEPTIONS = 20
EXCEPTION_PAUSES = ("exception", "promiseRejection")


class Inspection:
    _page: Page
    _session: CDPSession

    def __init__(self, steps: Callable[[], tuple[Step, ...]]) -> None:
        self._found = Inspected()
        self._steps = steps
        self._withdrawn: set[str] = set()
        self._tasks: set[asyncio.Task[None]] = set()
        self._is_over = False
        self._photos = self._exceptions = 0

    async def attach(self, page: Page, session: CDPSession, url_of: Callable[[str], str]) -> None:
        """Only the debugger sees an exception that the page catches. `url_of` names a script."""

        async def on_pause(event: dict[str, Any]) -> None:
            if event["reason"] not in EXCEPTION_PAUSES:
                return
            places = [frame["location"] for frame in event["callFrames"]]
            frames = [(url_of(at["scriptId"]), at["lineNumber"] + 1) for at in places]
            thrown = event.get("data", {})
            # The probe has no address, and its own exceptions do not count.
            if self._is_over:
                self._exceptions = MAX_EXCEPTIONS
            elif not frames or any(url for url, _ in frames):
                self._exceptions += 1
                if not thrown.get("uncaught") and (described := thrown.get("description")):
                    text = storable(described.partition("\n")[0])
                    self._found.caught.append(Caught(text=text, frames=frames, steps=self._steps()))
            with contextlib.suppress(Error):
                if self._exceptions >= MAX_EXCEPTIONS:
                    await self._session.send("Debugger.setPauseOnExceptions", {"state": "none"})
                await self._session.send("Debugger.resume")

        self._page, self._session = page, session
        self._session.on("Debugger.paused", on_pause)
        await self._session.send("Debugger.setPauseOnExceptions", {"state": "caught"})

    def finish(self) -> None:
        self._is_over = True

    def result(self, reported: Iterable[Finding]) -> Inspected:
        found, known = self._found, "\n".join(finding.message for finding in reported)
        # To the debugger, what the probe catches in order to report it counts as caught.
        caught = [each for each in found.caught if each.text.partition(": ")[2][:200] not in known]
        return Inspected(found.suspects, found.texts, caught)

    def hear(self, said: dict[str, Any]) -> None:
        suspects, texts = self._found.suspects, self._found.texts
        match said["kind"]:
            case "suspect" if len(suspects) < MAX_SUSPECTS and said["key"] not in self._withdrawn:
                told = said | {"text": storable(said["text"]), "steps": self._steps()}
                suspects.setdefault(said["key"], Suspect.model_validate(told))
            case "withdrawn" if suspects.pop(said["key"], None):
                self._withdrawn.add(said["key"])
            case "texts" if len(texts) < MAX_TEXTS:
                steps = () if said["untouched"] else self._steps()
                for each in said["texts"]:
                    told = each | {name: storable(each[name]) for name in ("text", "where")}
                    texts.append(ShownText.model_validate(told | {"steps": steps}))
            case "photo":
                x, y, width, height = (float(said[side]) for side in ("x", "y", "width", "height"))
                clip = FloatRect(x=x, y=y, width=width, height=height)
                self._start(self._photograph(clip))

    def _start(self, work: Coroutine[Any, Any, None]) -> None:
        task = asyncio.create_task(work)
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)

    async def _photograph(self, clip: FloatRect) -> None:
        self._photos += 1
        unreadable = False
        if self._photos <= MAX_PHOTOS:
            with contextlib.suppress(Error, OSError):
                # Through our own session, a clip would undo Playwright's emulation of a phone.
                shot = await self._page.screenshot(clip=clip, scale="css", caret="initial")
                unreadable = is_unreadable(shot)
        with contextlib.suppress(Error):
            answer = f"__probe.photographed({json.dumps(unreadable)})"
            await self._session.send("Runtime.evaluate", {"expression": answer})
