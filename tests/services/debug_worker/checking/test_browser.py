"""A page is untrusted: it reaches nothing outside the site, and cannot stop the checker."""

import asyncio
import select
import socket
from concurrent.futures import ThreadPoolExecutor

import pytest
from playwright.async_api import BrowserContext

from services.debug_worker.checking import browser
from services.debug_worker.checking.browser import WarmBrowser
from services.debug_worker.checking.checker import Checker
from services.debug_worker.checking.libraries import Libraries
from services.debug_worker.files import Folder
from shared.site.findings import blocking
from tests.support.checking import PAGE, Site, button, check, faults
from tests.support.pages import COUNTER, page


def test_a_hang_is_reported_with_its_line_and_the_next_page_is_checked(chromium):
    impatient = Checker(chromium, Libraries(offline=True), patience=3)
    try:
        for html in (page("<h1>Hi</h1>", "for (;;);"), page(button("Go", "for (;;);"))):
            [finding] = blocking(check(impatient, html).findings)
            assert finding.code == "HANG" and "for (;;)" in html.split("\n")[finding.line - 1]
        assert faults(impatient, COUNTER) == set()
    finally:
        impatient.close()


@pytest.mark.parametrize(
    "script",
    [
        "for (const all = []; ; ) all.push(new Array(1e6).fill(0.5));",
        "for (const all = []; ; ) all.push(new Uint8Array(2e7).fill(1));",
        "const all = []; setInterval(() => all.push(new Uint8Array(5e7)), 50);",
        "(function twice() { requestAnimationFrame(twice); requestAnimationFrame(twice); })();",
    ],
)
def test_runaway_memory_is_reported_and_the_next_page_is_checked(checker, script):
    assert faults(checker, page(button("Go", "void 0"), script)) == {"RUNAWAY_MEMORY"}
    assert faults(checker, COUNTER) == set()


def test_a_page_reaches_no_local_port(checker):
    with (
        socket.create_server(("127.0.0.1", 0)) as tcp,
        socket.socket(type=socket.SOCK_DGRAM) as udp,
    ):
        udp.bind(("127.0.0.1", 0))
        script = """
            for (const at of ["127.0.0.1:PORT", "localhost:PORT"]) {
              fetch(`http://${at}/`).catch(() => {});
              new Image().src = `http://${at}/a.png`;
              navigator.sendBeacon(`http://${at}/`);
              new EventSource(`http://${at}/`);
              for (const s of ["ws", "wss"]) try { new WebSocket(`${s}://${at}/`); } catch {}
              new Worker(URL.createObjectURL(new Blob([`new WebSocket("wss://${at}/")`])));
              document.body.insertAdjacentHTML("beforeend", `<iframe src="https://${at}/">`);
            }
            const call = new RTCPeerConnection({ iceServers: [{ urls: "stun:127.0.0.1:UDP" }] });
            call.createDataChannel("");
            call.setLocalDescription();
        """.replace("UDP", str(udp.getsockname()[1]))
        body = button("Pop", "window.open('http://127.0.0.1:PORT/')")
        body += button("Go", "location.href = 'http://127.0.0.1:PORT/'")
        body += '<form action="http://127.0.0.1:PORT/" method="post"><button>Send</button></form>'
        head = '<meta http-equiv="refresh" content="0; url=http://127.0.0.1:PORT/">'
        report = check(checker, page(body, script, head).replace("PORT", str(tcp.getsockname()[1])))
        assert {"Pop", "Go", "Send"} <= set(report.used)
        assert select.select([tcp, udp], [], [], 0)[0] == []


def test_a_page_reads_no_file_outside_the_site(checker, tmp_path):
    secret = tmp_path / "secret.js"
    secret.write_text("document.title = 'LEAKED'")
    places = [secret.as_uri(), "../../secret.js", "..%2F..%2Fsecret.js", "link.js", "../.env.js"]
    script = f"""
        for (const src of {[*places, "fine.js"]}) {{
          fetch(src).then((r) => r.text()).then((t) => {{ if (t) throw Error(t); }}, () => {{}});
          document.body.append(Object.assign(document.createElement("script"), {{ src }}));
        }}
        setTimeout(() => {{ throw Error("Title: " + document.title); }}, 900);
    """
    site = Site({PAGE: page("<h1>Hi</h1>", script), "src/fine.js": "// FINE"})
    folder = site.written_to(tmp_path / "site")
    (folder / "src/link.js").symlink_to(secret)
    (folder / ".env.js").write_text(secret.read_text())
    said = " ".join(finding.message for finding in checker.check(Folder(folder), PAGE).findings)
    assert "FINE" in said and "Title: Wave Counter" in said and "LEAKED" not in said


def test_a_browser_that_never_opens_its_next_tab_is_replaced(chromium, monkeypatch):
    async def run():
        warm = WarmBrowser(chromium)
        first, reached = await warm.start(), asyncio.Event()

        async def never(_context):
            reached.set()
            await asyncio.Event().wait()

        try:
            # The next tab is begun as soon as this block first waits.
            async with warm.phone():
                with monkeypatch.context() as patch:
                    patch.setattr(BrowserContext, "new_page", never)
                    patch.setattr(browser, "OPEN_SECONDS", 5)
                    await reached.wait()
            async with warm.phone() as page:
                assert await page.evaluate("1 + 1") == 2 and page.context.browser is not first
        finally:
            await warm.close()

    # On a thread of its own, since another test's Playwright may have a loop running on this one.
    with ThreadPoolExecutor() as threads:
        threads.submit(asyncio.run, run()).result()
