"""One warm Chromium, with no network of its own, and a fresh context for every page."""

import asyncio
import contextlib
import os
from collections.abc import AsyncIterator
from pathlib import Path

import structlog
from playwright.async_api import Browser, BrowserContext, Error, Playwright, async_playwright

log = structlog.get_logger()

PHONE_WIDTH, PHONE_HEIGHT = 390, 844
ARGUMENTS = [
    # Every request is answered by `Network`. Whatever slips past it, such as a WebSocket from a
    # worker, finds that no name or address resolves.
    "--host-resolver-rules=MAP * ~NOTFOUND",
    "--no-proxy-server",
    "--webrtc-ip-handling-policy=disable_non_proxied_udp",
    "--force-webrtc-ip-handling-policy=disable_non_proxied_udp",
    "--disable-quic",
    "--js-flags=--max-old-space-size=512",
]
# Nothing else of the worker's environment, which holds keys, reaches site code.
INHERITED = ("PATH", "HOME", "TMPDIR", "LANG", "XDG_RUNTIME_DIR", "FONTCONFIG_PATH")


class WarmBrowser:
    def __init__(self, executable: Path) -> None:
        self._executable = executable
        self._lock = asyncio.Lock()
        self._playwright: Playwright | None = None
        self._browser: Browser | None = None

    async def start(self) -> Browser:
        """The running browser, launched again if it has died."""
        async with self._lock:
            if self._browser is None or not self._browser.is_connected():
                await self.stop()
                self._playwright = await async_playwright().start()
                self._browser = await self._launch(self._playwright)
            return self._browser

    async def close(self) -> None:
        """Waits for a launch that is under way, so that it leaves no browser behind."""
        async with self._lock:
            await self.stop()

    async def stop(self) -> None:
        playwright, self._playwright, self._browser = self._playwright, None, None
        if playwright:
            # Playwright closes its browsers as it stops, unless it is what died.
            with contextlib.suppress(Exception):
                await asyncio.wait_for(playwright.stop(), 5)

    @contextlib.asynccontextmanager
    async def phone(self) -> AsyncIterator[BrowserContext]:
        browser = await self.start()
        try:
            context = await browser.new_context(
                viewport={"width": PHONE_WIDTH, "height": PHONE_HEIGHT},
                device_scale_factor=1.5,
                is_mobile=True,
                has_touch=True,
                service_workers="block",
                accept_downloads=False,
                permissions=["clipboard-read", "clipboard-write"],
            )
        except Exception:
            await self.stop()
            raise
        try:
            yield context
        finally:
            try:
                await asyncio.wait_for(context.close(), 10)
            except (Error, TimeoutError):
                await self.stop()

    async def _launch(self, playwright: Playwright) -> Browser:
        async def launch(*, sandbox: bool) -> Browser:
            return await playwright.chromium.launch(
                executable_path=self._executable,
                args=ARGUMENTS,
                env={name: os.environ[name] for name in INHERITED if name in os.environ},
                chromium_sandbox=sandbox,
            )

        # Chromium's own sandbox refuses root, and needs kernel features that containers may lack.
        if os.geteuid() != 0:
            try:
                return await launch(sandbox=True)
            except Error:
                log.warning("Chromium's own sandbox does not work here, so it runs without it")
        return await launch(sandbox=False)
