"""Open one page in the browser, play it, and report. Whatever the page does, the checker lives."""

import asyncio
import contextlib
import threading
from collections.abc import AsyncIterator, Collection, Coroutine, Sequence
from pathlib import Path
from typing import Any

from playwright.async_api import Dialog, Error, Page

from services.debug_worker.checking.browser import OPEN_SECONDS, WarmBrowser
from services.debug_worker.checking.libraries import Libraries
from services.debug_worker.checking.photographer import Photographer
from services.debug_worker.checking.scenarios import Followed, Verdict
from services.debug_worker.checking.size import too_large_to_play
from services.debug_worker.checking.tab import BACKSTOP_SECONDS, Tab
from services.debug_worker.checking.visit import TOO_SLOW, Visit
from services.debug_worker.files import Files
from shared.background import BackgroundLoop
from shared.problems import HealthProblem
from shared.site.acceptance import Route
from shared.site.findings import Finding, Gap, Severity
from shared.site.page_checks import Report as Report
from shared.site.plan import Pattern, Share
from shared.site.public_apis import PublicApis, shipped_apis
from shared.site.views import View

# A page counts as hung after this much processor time without a message from the probe,
PATIENCE_SECONDS = 12
# or after so many times as long by the clock, as when it waits for something that never comes.
PATIENCE_BY_THE_CLOCK = 6
MAX_SECONDS = BACKSTOP_SECONDS + 30
# A page that hangs with this much in use would have run out of memory next.
FULL_HEAP_BYTES = 250_000_000
PAGES_AT_ONCE = 2
FILM_FRAMES = 30
MAX_FAILED_MOVES = 2


class Checker:
    def __init__(
        self,
        chromium: Path,
        libraries: Libraries,
        patience: float = PATIENCE_SECONDS,
        apis: PublicApis | None = None,
    ) -> None:
        self._loop = BackgroundLoop("browser")
        self._browser = WarmBrowser(chromium)
        self._libraries = libraries
        self._apis = apis or shipped_apis()
        self._patience = patience
        self._turns = asyncio.Semaphore(PAGES_AT_ONCE)
        self._wanting_turns = 0

    @property
    def busy(self) -> bool:
        """Whether any check holds the semaphore, or waits for it."""
        return self._wanting_turns > 0

    @property
    def sandbox_problem(self) -> HealthProblem | None:
        """None while Chromium has its sandbox, and until it has started."""
        return self._browser.sandbox_problem

    def warm_up(self) -> None:
        self._loop.run(self._browser.start())

    def check(
        self,
        files: Files,
        path: str,
        pattern: Pattern | None = None,
        stop: threading.Event | None = None,
        *,
        scenarios: Sequence[str | Route] = (),
        shares: Collection[Share] = (),
        at_root: bool = False,
        takes_turn: bool = True,
    ) -> Report:
        """`shares` is what the page was planned to share.

        `at_root` is for a built project, which need not be meant for a sub-path.
        With `takes_turn` false it bypasses the semaphore, and so delays no other check.
        """
        html = files.read(path) or b""
        if why := too_large_to_play(html):
            refusal = Finding(code="TOO_LARGE", severity=Severity.BROKEN, message=why, file=path)
            return Report([refusal], screenshot=None, touched={path}, untested=True, used=[])
        visit = Visit(files, path, self._libraries, self._apis, at_root=at_root)
        visit.read(html)

        async def check() -> None:
            turn = self._turn() if takes_turn else contextlib.nullcontext()
            async with turn, self._opened(visit):
                await self._guarded(visit, visit.play(pattern, scenarios, shares))

        self._loop.run(check(), stop)
        network = visit.network
        return Report(
            visit.findings(),
            visit.player.screenshot,
            network.touched,
            network.script_undelivered or len(visit.player.failures) > MAX_FAILED_MOVES,
            [control.label for control in visit.player.controls if control.presses],
        )

    def follow(
        self, files: Files, path: str, scenarios: Sequence[str], stop: threading.Event | None = None
    ) -> list[Followed]:
        """What comes of each scenario, with no other play."""
        followed = [Followed(scenario, Verdict.NOT_RUN) for scenario in scenarios]
        visit = Visit(files, path, self._libraries, self._apis, at_root=False)

        async def follow_each() -> None:
            for at, scenario in enumerate(scenarios):
                followed[at] = await visit.follow(scenario)

        async def follow() -> None:
            async with self._turn(), self._opened(visit):
                await self._guarded(visit, follow_each())

        if scenarios and not too_large_to_play(files.read(path) or b""):
            self._loop.run(follow(), stop)
        return followed

    def film(self, files: Files, path: str, stop: threading.Event | None = None) -> list[bytes]:
        """A few seconds of play, as JPEG frames. It bypasses the semaphore."""
        visit, frames = Visit(files, path, self._libraries, self._apis, at_root=False), []

        async def shoot() -> None:
            frames.extend(await visit.player.film(FILM_FRAMES))

        async def film() -> None:
            async with self._opened(visit):
                await self._guarded(visit, shoot())

        self._loop.run(film(), stop)
        return frames

    def look(
        self, files: Files, path: str, stop: threading.Event | None = None, scenario: str = ""
    ) -> list[View]:
        """The page as a model is shown it. One that hangs gives the views taken until then."""
        if too_large_to_play(files.read(path) or b""):
            return []
        visit = Visit(files, path, self._libraries, self._apis, at_root=False)

        async def look() -> list[View]:
            async with self._turn(), self._opened(visit):
                photographer = Photographer(visit.tab, path)
                await self._guarded(visit, photographer.take_views(scenario))
                return photographer.views

        return self._loop.run(look(), stop)

    def close(self) -> None:
        self._loop.run(self._browser.close())
        self._loop.close()

    @contextlib.asynccontextmanager
    async def _turn(self) -> AsyncIterator[None]:
        self._wanting_turns += 1
        try:
            async with self._turns:
                yield
        finally:
            self._wanting_turns -= 1

    @contextlib.asynccontextmanager
    async def _opened(self, visit: Visit) -> AsyncIterator[None]:
        async with self._browser.phone() as page:
            context = page.context
            context.on("dialog", _accept)
            context.on("page", _close)
            async with asyncio.timeout(OPEN_SECONDS):
                await context.route("**/*", visit.network.answer)
                visit.begin(await Tab.open(page, visit.hear))
            yield

    async def _guarded(self, visit: Visit, work: Coroutine[Any, Any, None]) -> None:
        crashed = asyncio.Event()
        visit.tab.page.on("crash", lambda _: crashed.set())
        playing = asyncio.create_task(work)
        tab, hung = visit.tab, False
        try:
            while not playing.done() and not crashed.is_set():
                waiting = self._patience * PATIENCE_BY_THE_CLOCK
                hung = tab.is_silent(working=self._patience, waiting=waiting)
                if hung or visit.network.failure or tab.meter.age > MAX_SECONDS:
                    break
                await asyncio.wait([playing], timeout=0.25)
                if not playing.done():
                    await asyncio.gather(self._browser.kill_oversized_tabs(), tab.keep_time())
            if playing.done() and playing.exception():
                # The crash event can arrive just after the exception that the crash caused.
                with contextlib.suppress(TimeoutError):
                    await asyncio.wait_for(crashed.wait(), 1)
        finally:
            finished = playing.done()
            playing.cancel()
        if visit.network.failure:
            raise visit.network.failure
        where = [] if finished or crashed.is_set() else await visit.tab.stuck_at()
        if crashed.is_set() or (not finished and await visit.tab.heap_bytes() > FULL_HEAP_BYTES):
            message = "The page used memory without end, or crashed the browser"
            visit.note("RUNAWAY_MEMORY", Severity.BROKEN, message, where)
        elif not finished and hung:
            visit.note("HANG", Severity.BROKEN, "The page stopped responding", where)
        elif not finished:
            visit.note_gap(Gap.TOO_SLOW, TOO_SLOW)
        else:
            # Anything else that went wrong is the browser's fault, and the stage is tried again.
            playing.result()


async def _accept(dialog: Dialog) -> None:
    """For dialogs from frames, and "Leave this page?". The probe handles the page's own."""
    with contextlib.suppress(Error):
        await dialog.accept()


async def _close(popup: Page) -> None:
    with contextlib.suppress(Error):
        await popup.close()
