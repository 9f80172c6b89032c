"""Open one page in the browser, play it, and report."""

import asyncio
import contextlib
import threading
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from playwright.async_api import BrowserContext, Dialog, Error, Page

from services.debug_worker.checking.browser import WarmBrowser
from services.debug_worker.checking.libraries import Libraries
from services.debug_worker.checking.network import SITE, Files, Network, site_path
from services.debug_worker.checking.player import Player
from services.debug_worker.checking.verdict import house_rules, what_a_visitor_would_meet
from shared.background import BackgroundLoop
from shared.site.findings import Finding, Severity
from shared.site.markup import is_whole
from shared.site.paths import link
from shared.site.plan import Pattern

PROBE = Path(__file__).with_name("probe.js")
# A page that lets no step finish for this long has hung.
PATIENCE_SECONDS = 15
MAX_SECONDS = 120
MAX_OF_A_KIND = 30
PAGES_AT_ONCE = 2
# A script that never arrived explains nothing of these.
OWN_FAULTS = frozenset(
    {"CUT_OFF", "SYNTAX_ERROR", "MISSING_FILE", "MISSING_LIBRARY", "HOST_NOT_ALLOWED", "DEAD_LINK"}
)


@dataclass(frozen=True)
class Report:
    findings: list[Finding]
    screenshot: bytes | None
    # Site files that the page loaded or linked to, whether or not they exist.
    touched: set[str]
    # The network kept a script from arriving, so the page was not really played.
    untested: bool


class Checker:
    def __init__(
        self, chromium: Path, libraries: Libraries, patience: float = PATIENCE_SECONDS
    ) -> None:
        self._loop = BackgroundLoop("browser")
        self._browser = WarmBrowser(chromium)
        self._libraries = libraries
        self._patience = patience
        self._turns = asyncio.Semaphore(PAGES_AT_ONCE)

    def warm_up(self) -> None:
        self._loop.run(self._browser.start())

    def check(
        self, files: Files, path: str, pattern: Pattern | None, stop: threading.Event | None = None
    ) -> Report:
        html = (files.read(path) or b"").decode(errors="replace")
        return self._loop.run(self._check(files, path, html, pattern), stop)

    def close(self) -> None:
        self._loop.run(self._browser.close())
        self._loop.close()

    async def _check(self, files: Files, path: str, html: str, pattern: Pattern | None) -> Report:
        async with self._turns, self._browser.phone() as context:
            visit = _Visit(await context.new_page(), files, path, self._libraries)
            if not is_whole(html):
                visit.note("CUT_OFF", Severity.BROKEN, "The document stops before </html>")
            await visit.watch(context)
            if await visit.play(self._patience):
                visit.judge(html, pattern)
            return visit.report()


class _Visit:
    """One page in one context, and the findings that come up while it is played."""

    def __init__(self, page: Page, files: Files, path: str, libraries: Libraries) -> None:
        self._page = page
        self._path = path
        self._player = Player(page)
        self._network = Network(files, path, libraries, self.note)
        self._findings: dict[tuple[str, str], Finding] = {}
        self._crashed = asyncio.Event()

    def note(
        self,
        code: str,
        severity: Severity,
        message: str,
        file: str | None = None,
        line: int | None = None,
    ) -> None:
        steps = tuple(self._player.steps)
        message = " ".join(message.split())[:400]
        self._keep(
            Finding(
                code=code, severity=severity, message=message, file=file, line=line, steps=steps
            )
        )

    async def watch(self, context: BrowserContext) -> None:
        await context.route("**/*", self._network.answer)
        await context.expose_function("__report", self._on_error)
        await context.add_init_script(path=PROBE)
        context.on("dialog", _accept)
        context.on("page", _close)
        self._page.on("crash", lambda _: self._crashed.set())

    async def play(self, patience: float) -> bool:
        """False if the page hung or crashed before it had been played through."""
        playing = asyncio.create_task(self._open_and_play())
        give_up_at = time.monotonic() + MAX_SECONDS
        try:
            while not playing.done() and not self._crashed.is_set():
                if time.monotonic() > min(give_up_at, self._player.last_answer + patience):
                    break
                await asyncio.wait([playing], timeout=0.25)
        finally:
            finished = playing.done()
            playing.cancel()
        if self._crashed.is_set():
            self.note(
                "CRASH", Severity.BROKEN, "The page crashed the browser, or ran out of memory"
            )
        elif not finished:
            self.note("HANG", Severity.BROKEN, "The page stopped responding")
        else:
            # Anything else that went wrong is the browser's fault, and the stage is tried again.
            playing.result()
            return True
        if finished:
            playing.exception()
        return False

    def judge(self, html: str, pattern: Pattern | None) -> None:
        self._player.steps.clear()
        for url in dict.fromkeys(url for look, _ in self._player.looks for url in look.links):
            self._network.check_link(url)
        for finding in (
            *what_a_visitor_would_meet(self._player, html),
            *house_rules(self._player, self._network.touched, pattern),
        ):
            self._keep(finding)

    def report(self) -> Report:
        findings = [f if f.file else f.model_copy(update={"file": self._path}) for f in self._all()]
        findings.sort(key=lambda finding: list(Severity).index(finding.severity))
        return Report(
            findings,
            self._player.screenshot,
            self._network.touched,
            self._network.script_undelivered,
        )

    def _all(self) -> list[Finding]:
        if not self._network.script_undelivered:
            return list(self._findings.values())
        return [
            f if f.code in OWN_FAULTS else f.model_copy(update={"severity": Severity.HINT})
            for f in self._findings.values()
        ]

    def _keep(self, finding: Finding) -> None:
        # An error in a game loop comes sixty times a second, perhaps with a new number in it.
        if sum(code == finding.code for code, _ in self._findings) < MAX_OF_A_KIND:
            self._findings.setdefault((finding.code, finding.message), finding)

    async def _open_and_play(self) -> None:
        await self._page.goto(link(SITE, self._path), timeout=0)
        await self._player.play()

    def _on_error(self, error: dict[str, Any]) -> None:
        text = str(error.get("text"))
        code, severity = "JS_ERROR", Severity.BROKEN
        if error.get("kind") == "device":
            code, severity = "NOT_CHECKED", Severity.HINT
        elif error.get("kind") == "rejection":
            code = "UNHANDLED_REJECTION"
        elif text.startswith("SyntaxError") and "JSON" not in text:
            code = "SYNTAX_ERROR"
        file, line = site_path(str(error.get("url"))), error.get("line")
        if file == "stars.js":
            # An adopted site's own, which every page loads and none can mend.
            severity = Severity.HINT
        self.note(code, severity, text, file, line if file and isinstance(line, int) else None)


async def _accept(dialog: Dialog) -> None:
    with contextlib.suppress(Error):
        await dialog.accept(dialog.default_value or "12")


async def _close(popup: Page) -> None:
    with contextlib.suppress(Error):
        await popup.close()
