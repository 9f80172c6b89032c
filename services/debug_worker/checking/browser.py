"""One warm Chromium, with no network of its own, and a fresh context for every page."""

import asyncio
import contextlib
import os
from collections.abc import AsyncIterator
from pathlib import Path

import psutil
import structlog
from playwright.async_api import (
    Browser,
    CDPSession,
    Error,
    Page,
    Playwright,
    async_playwright,
)

from shared.problems import HealthProblem, ProblemLevel

log = structlog.get_logger()

PHONE_WIDTH, PHONE_HEIGHT = 390, 844
FEATURES_OFF = (
    # Every new context would load these parts of the window, at twice the cost of a small page.
    *("WebUIOmniboxPopup", "WebUIOmniboxAimPopup", "PreloadTopChromeWebUI", "InitialWebUI"),
    # Our list replaces Playwright's own, which has these.
    *("AvoidUnnecessaryBeforeUnloadCheckSync", "DestroyProfileOnBrowserClose", "HttpsUpgrades"),
    *("LensOverlay", "MediaRouter", "PaintHolding", "OptimizationHints", "AimEnabled"),
    *("ThirdPartyStoragePartitioning", "AvoidCorsURLLoaderRestartOnRedirect"),
)
ARGUMENTS = [
    f"--disable-features={','.join(FEATURES_OFF)}",
    "--disable-gpu-compositing",
    # Every request is answered by `Network`. Whatever slips past it, such as a WebSocket from a
    # worker, finds that no name or address resolves.
    "--host-resolver-rules=MAP * ~NOTFOUND",
    "--no-proxy-server",
    "--webrtc-ip-handling-policy=disable_non_proxied_udp",
    "--force-webrtc-ip-handling-policy=disable_non_proxied_udp",
    "--disable-quic",
    "--js-flags=--max-old-space-size=512 --expose-gc-as=__collect",
    "--enable-precise-memory-info",
    "--autoplay-policy=no-user-gesture-required",
    "--disable-audio-output",
]
# Buffers and elements lie outside the heap that the flag above limits.
MAX_TAB_BYTES = 1_200_000_000
# Playwright sets no limit, and a browser that was suspended may never answer again.
OPEN_SECONDS = 20
# Nothing else of the worker's environment, which holds keys, reaches site code.
INHERITED = ("PATH", "HOME", "TMPDIR", "LANG", "XDG_RUNTIME_DIR", "FONTCONFIG_PATH")


def _sandbox_off(because: str, next_step: str) -> HealthProblem:
    message = f"Chromium plays generated pages without its sandbox, because {because}."
    return HealthProblem(
        code="sandbox_off", level=ProblemLevel.WARNING, message=message, next_step=next_step
    )


class WarmBrowser:
    def __init__(self, executable: Path) -> None:
        self._executable = executable
        self._lock = asyncio.Lock()
        self._playwright: Playwright | None = None
        self._browser: Browser | None = None
        self._session: CDPSession | None = None
        self._spare: asyncio.Task[Page] | None = None
        # Why the latest launch went without Chromium's sandbox, if it did.
        self.sandbox_problem: HealthProblem | None = None

    async def start(self) -> Browser:
        """The running browser, launched again if it has died."""
        async with self._lock:
            if self._browser is None or not self._browser.is_connected():
                await self.stop()
                self._playwright = await async_playwright().start()
                self._browser = await self._launch(self._playwright)
                self._session = await self._browser.new_browser_cdp_session()
            return self._browser

    async def close(self) -> None:
        """Waits for a launch that is under way, so that it leaves no browser behind."""
        if self._spare:
            await asyncio.gather(self._spare, return_exceptions=True)
        async with self._lock:
            await self.stop()

    async def stop(self) -> None:
        playwright, self._playwright, self._browser = self._playwright, None, None
        if playwright:
            # Stopping Playwright closes its browsers. It fails if the driver has crashed.
            with contextlib.suppress(Exception):
                await asyncio.wait_for(playwright.stop(), 5)

    async def kill_oversized_tabs(self) -> None:
        """Kill any renderer process that uses more than `MAX_TAB_BYTES`."""
        if not self._session:
            return
        with contextlib.suppress(Error, psutil.Error, TimeoutError):
            listed = await asyncio.wait_for(self._session.send("SystemInfo.getProcessInfo"), 2)
            for each in (each for each in listed["processInfo"] if each["type"] == "renderer"):
                with contextlib.suppress(psutil.Error):
                    tab = psutil.Process(each["id"])
                    if tab.memory_info().rss > MAX_TAB_BYTES and psutil.Process() in tab.parents():
                        tab.kill()

    @contextlib.asynccontextmanager
    async def phone(self) -> AsyncIterator[Page]:
        """A tab in a fresh context. The next one is prepared in the background."""
        spare, self._spare = self._spare, None
        page = None
        if spare:
            with contextlib.suppress(Exception):
                page = await asyncio.shield(spare)
        if page is None or page.is_closed() or page.context.browser is not await self.start():
            page = await self._new_phone()
        self._spare = self._spare or asyncio.create_task(self._new_phone())
        try:
            yield page
        finally:
            try:
                await asyncio.wait_for(page.context.close(), 10)
            except (Error, TimeoutError):
                await self.stop()

    async def _new_phone(self) -> Page:
        browser = await self.start()
        try:
            async with asyncio.timeout(OPEN_SECONDS):
                context = await browser.new_context(
                    viewport={"width": PHONE_WIDTH, "height": PHONE_HEIGHT},
                    device_scale_factor=1.5,
                    is_mobile=True,
                    has_touch=True,
                    locale="en-US",
                    timezone_id="UTC",
                    service_workers="block",
                    accept_downloads=False,
                    permissions=["clipboard-read", "clipboard-write", "geolocation"],
                    geolocation={"latitude": 33.88, "longitude": -118.41},
                )
                return await context.new_page()
        except Exception:
            await self.stop()
            raise

    async def _launch(self, playwright: Playwright) -> Browser:
        async def launch(*, sandbox: bool) -> Browser:
            return await playwright.chromium.launch(
                executable_path=self._executable,
                args=ARGUMENTS,
                env={name: os.environ[name] for name in INHERITED if name in os.environ},
                chromium_sandbox=sandbox,
            )

        # Chromium's own sandbox refuses root, and needs kernel features that containers may lack.
        if os.geteuid() == 0:
            problem = _sandbox_off("it runs as root", "Run Sportello as an ordinary user.")
        else:
            with contextlib.suppress(Error):
                browser, self.sandbox_problem = await launch(sandbox=True), None
                return browser
            problem = _sandbox_off(
                "the system refuses it one",
                "Allow it user namespaces; the manual's Security page says how.",
            )
            log.warning(f"{problem.message} {problem.next_step}")
        browser, self.sandbox_problem = await launch(sandbox=False), problem
        return browser
