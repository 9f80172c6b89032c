"""`page` is a tab on the dashboard: `page.goto("/jobs")`. `web` is a plain HTTP client for it.

Tests here are not async, because sync Playwright holds the thread's event loop.
"""

import httpx
import pytest
from playwright.sync_api import expect, sync_playwright

from services.debug_worker.checking.browser import FEATURES_OFF
from shared.services import Service
from tests.support.dashboard import DESKTOP, Gateway

PATIENCE_MS = 30_000


@pytest.fixture(scope="session")
def gateway_server(store):
    with Gateway(store) as running:
        yield running


@pytest.fixture
def gateway(gateway_server, jobs):
    """With no model, until `gateway.configure(...)` says otherwise."""
    for service in Service:
        jobs.bus.mark_alive(service)
    gateway_server.configure()
    return gateway_server


@pytest.fixture
def web(gateway):
    with httpx.Client(base_url=gateway.url, timeout=30, verify=False) as client:
        yield client


@pytest.fixture(scope="module")
def window(chromium, gateway_server):
    # Module scope: asyncio tests in other modules need the event loop back.
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(
            executable_path=chromium,
            args=[
                f"--disable-features={','.join(FEATURES_OFF)}",
                "--disable-gpu-compositing",
                "--host-resolver-rules=MAP localhost 127.0.0.1, MAP office.test 127.0.0.1, "
                "MAP * ~NOTFOUND",
            ],
        )
        context = browser.new_context(
            base_url=gateway_server.url, viewport=DESKTOP, reduced_motion="reduce"
        )
        context.set_default_timeout(PATIENCE_MS)
        expect.set_options(timeout=PATIENCE_MS)
        # A spare tab keeps the window open; Chromium is slow to build a new one.
        context.new_page()
        yield context
        browser.close()


@pytest.fixture
def page(window, gateway):
    """Fails any test whose page throws or breaks the Content-Security-Policy."""
    faults = []

    def heard(message):
        if "Content Security Policy" in message.text:
            faults.append(message.text)

    window.clear_cookies()
    with window.new_page() as tab:
        window.new_cdp_session(tab).send(
            "Storage.clearDataForOrigin", {"origin": gateway.url, "storageTypes": "local_storage"}
        )
        tab.on("pageerror", lambda error: faults.append(str(error)))
        tab.on("console", heard)
        tab.faults = faults
        yield tab
    assert faults == []
