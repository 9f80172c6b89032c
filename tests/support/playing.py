"""A play server in this process, and visitors: bare sockets, or phones in Chromium."""

import json
import threading
import uuid

import pytest
from playwright.sync_api import sync_playwright
from websockets.sync.client import connect

from services.debug_worker.checking.browser import FEATURES_OFF
from services.play_server.main import create_server
from services.play_server.visitor import MORE
from shared.pages.store import page_at
from shared.play.model import Space
from shared.play.tickets import issue_ticket, play_link
from shared.ports import listen
from shared.settings import Settings
from tests.support.waiting import eventually

GUILD = 10
# Nothing but this machine can be reached.
ARGUMENTS = [
    f"--disable-features={','.join(FEATURES_OFF)}",
    "--disable-gpu-compositing",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE localhost, EXCLUDE 127.0.0.1",
]


class PlayServer:
    """It can be stopped and started again on the same port."""

    def __init__(self, jobs):
        self.jobs, self.port = jobs, 0

    def __enter__(self):
        listener = listen("127.0.0.1", self.port, "a test")
        self.port = listener.getsockname()[1]
        self.url = f"http://127.0.0.1:{self.port}"
        self._server = create_server(self.jobs, Settings())
        self.visitors = self._server.config.app.state.visitors
        self._thread = threading.Thread(target=self._server.run, args=[[listener]], daemon=True)
        self._thread.start()
        eventually(lambda: self._server.started)
        return self

    def __exit__(self, *_):
        self._server.should_exit = True
        self._thread.join(30)

    def ticket(self, path, name, guild_id=GUILD, user_id=None):
        with self.jobs.engine.begin() as connection:
            space = Space(page_at(connection, path).id, guild_id)
            return issue_ticket(connection, space, name, user_id)

    def link(self, path, name, **options):
        return play_link(self.url, self.ticket(path, name, **options))

    def socket(self, path, name, **options):
        return Socket(self.url, self.ticket(path, name, **options))


class Socket:
    """Speaks the protocol, as the shell and the kit would."""

    def __init__(self, url, ticket):
        self.socket = connect(
            f"{url.replace('http', 'ws')}/.play/socket", max_size=None, proxy=None
        ).__enter__()
        self.heard = []
        self.socket.send(json.dumps({"ticket": ticket}))
        self.me = self.wait_for("welcome")["me"]

    def wait_for(self, kind, where=lambda _: True):
        """The first such message that no earlier call has returned."""
        while True:
            for message in self.heard:
                if message["t"] in kind.split() and "taken" not in message and where(message):
                    message["taken"] = True
                    return message
            self.heard += self._next_batch()

    def _next_batch(self):
        parts = ""
        while (frame := self.socket.recv(20)).startswith(MORE):
            parts += frame[1:]
        return json.loads(parts + frame[1:] if parts else frame)

    def ask(self, kind, **values):
        """Why it was refused, or None."""
        message = {"t": kind, "ref": uuid.uuid4().hex, **values}
        self.socket.send(json.dumps(message))
        return self.wait_for("done refused", lambda m: m["ref"] == message["ref"]).get("why")

    def join(self, **rules):
        assert self.ask("join", **{"min": 2, "max": 2} | rules) is None
        return self.room

    def act(self, name, **values):
        return self.ask("act", game=self.room["game"], name=name, **values)

    def latest(self, kind):
        self.ask("ping")
        return next(message for message in reversed(self.heard) if message["t"] == kind)

    @property
    def room(self):
        return self.latest("room")

    @property
    def log(self):
        """Of its present game. Every entry has to have come in order."""
        game, log = self.room["game"], []
        for message in self.heard:
            if message["t"] == "log" and message["game"] == game:
                assert message["first"] <= len(log) + 1
                log[message["first"] - 1 :] = message["entries"]
        return log

    def rows(self, name):
        self.ask("ping")
        rows = {}
        for message in self.heard:
            if message["t"] == "rows" and message["list"] == name:
                rows = {} if message.get("whole") else rows
                rows = {
                    id_: row for id_, row in rows.items() if id_ not in message.get("removed", ())
                }
                rows |= {row["id"]: row for row in message["rows"]}
        return [(row["by"]["name"], row["fields"]) for row in rows.values()]


class Phone:
    def __init__(self, browser, url):
        self.context = browser.new_context(
            viewport={"width": 390, "height": 760}, has_touch=True, is_mobile=True
        )
        self.tab, self.errors = self.context.new_page(), []
        self.tab.on("pageerror", lambda error: self.errors.append(error.message))
        self.tab.goto(url)
        self.page = self.tab.frame_locator("main > iframe") if "#" in url else self.tab

    def tap(self, name):
        self.page.get_by_role("button", name=name, exact=True).tap()

    def run(self, script):
        return self.page.locator("body").evaluate(f"async () => ({script})")

    def sees(self, text):
        self.page.get_by_text(text).first.wait_for()


@pytest.fixture
def play_server(jobs):
    with PlayServer(jobs) as server:
        yield server


@pytest.fixture(scope="module")
def playing_browser(chromium):
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium, args=ARGUMENTS)
        yield browser
        browser.close()


@pytest.fixture
def visit(playing_browser):
    """Opens an address on a phone of its own. Fails the test if a page throws."""
    phones = []

    def open_phone(url):
        phones.append(Phone(playing_browser, url))
        return phones[-1]

    yield open_phone
    for phone in phones:
        phone.context.close()
    assert [error for phone in phones for error in phone.errors] == []
