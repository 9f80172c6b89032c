"""`make bench ARGS=play`: the play server, beside a bare relay under the same load."""

import asyncio
import contextlib
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from uuid import UUID

import aiohttp
import psutil
from playwright.sync_api import sync_playwright

from benchmarks.crowd import Crowd
from services.debug_worker.checking.chromium import find_chromium
from shared.db.engine import autocommit, connect
from shared.play import game_log
from shared.settings import Settings
from sportello.running import with_running_servers
from tests.services.play_server.test_in_chromium import kit_page
from tests.support.git import SiteRemote
from tests.support.playing import ARGUMENTS, Phone, Socket
from tests.support.stack import Stack
from tests.support.waiting import free_ports

# Whole tables of four: those left over would wait in a lobby, and their actions be refused.
PLAYERS, MORE_PLAYERS = 100, (120, 160, 200, 240, 300, 400)
TARGET_MS, ROUNDS, ENTRIES = 50, 6, 10_000
SETTLE_SECONDS = 5
PATH = "src/tally.html"
PAGE = kit_page(
    """
Kit.room({
  min: 1, max: 1,
  setup: () => ({ moves: 0, cells: Array(64).fill(0) }),
  actions: { go: (state, player, cell) => (state.moves++, (state.cells[cell] += Math.random())) },
  render: (state) => Kit.text("out", `${state.moves} moves`),
});""",
    '<main class="kit-page"><p id="out"></p></main>',
)


async def play(seconds=15):
    with tempfile.TemporaryDirectory() as folder:
        remote = SiteRemote(Path(folder))
        remote.push({PATH: PAGE})
        with Stack(Path(folder), SITE_REMOTE=remote.path) as stack:
            await asyncio.sleep(SETTLE_SECONDS)
            async for line in _under_load(stack, seconds):
                yield line
            joining = await asyncio.to_thread(_join_a_long_game, stack)
            yield f"Joining a game of {ENTRIES:,} entries, median of 3", joining, "s", "≤", 2
            assert "Traceback" not in stack.output, stack.output


async def _under_load(stack, seconds):
    server, tickets = stack.child("play_server"), []

    async def on_the_play_server(players, seconds):
        tickets.extend(
            _link(stack, f"P{n}").partition("#")[2] for n in range(len(tickets), players)
        )
        async with _crowd() as crowd:
            await crowd.join_play_server(stack.site, tickets[:players])
            return await _timed(crowd, seconds, server)

    with _relay() as (url, process):
        async with _crowd() as crowd:
            await crowd.join_relay(url, PLAYERS)
            bare, _, bare_busy = await _timed(crowd, seconds, process)
    slow, shared, busy = await on_the_play_server(PLAYERS, seconds)
    yield "An action to all four, bare relay, 95th percentile", bare, "ms", None, None
    yield "The same through the play server", slow, "ms", "≤", TARGET_MS
    yield "Against the relay", slow / bare, "times", "≤", 3
    yield "Shared values that arrived", shared * 100, "%", "≥", 95
    yield "The relay's use of one core", bare_busy * 100, "%", None, None
    yield "The play server's", busy * 100, "%", None, None

    sizes = []
    for _ in range(ROUNDS):
        await on_the_play_server(PLAYERS, seconds / 3)
        sizes.append(server.memory_info().rss / 1e6)
    yield f"Its resident memory, after {ROUNDS} more crowds", sizes[-1], "MB", None, None
    yield "Growth since the first of them", (sizes[-1] / sizes[0] - 1) * 100, "%", "≤", 5

    held = PLAYERS if slow <= TARGET_MS else 0
    for players in MORE_PLAYERS if held else ():
        slow, _, _ = await on_the_play_server(players, seconds / 2)
        yield f"With {players} players, 95th percentile", slow, "ms", None, None
        if slow > TARGET_MS:
            break
        held = players
    yield f"One process holds, within {TARGET_MS} ms", held, "players", None, None


async def _timed(crowd, seconds, process):
    """What `Crowd.play` gives, and the share of a core that the process used."""
    before = sum(process.cpu_times()[:2])
    slow, shared = await crowd.play(seconds)
    return slow, shared, (sum(process.cpu_times()[:2]) - before) / seconds


@contextlib.asynccontextmanager
async def _crowd():
    async with aiohttp.ClientSession(connector=aiohttp.TCPConnector(limit=0)) as session:
        yield (crowd := Crowd(session))
        await crowd.leave()


@contextlib.contextmanager
def _relay():
    [port] = free_ports(1)
    command = [sys.executable, "-m", "benchmarks.relay", str(port)]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        try:
            process.stdout.readline()
            yield f"http://127.0.0.1:{port}", psutil.Process(process.pid)
        finally:
            process.kill()


def _link(stack, name):
    return stack.http.post("/api/play", json={"page": PATH, "name": name}).json()["url"]


def _join_a_long_game(stack):
    """From a new browser profile with nothing cached, until the page shows the last move."""
    link = _link(stack, "Ada")
    socket = Socket(stack.site, link.partition("#")[2])
    game = UUID(socket.join(min=1, max=1, another=True)["game"])
    socket.socket.close()
    engine = connect(with_running_servers(Settings(sportello_home=stack.home)).database_url)
    with autocommit(engine) as connection:
        connection.exec_driver_sql("SET synchronous_commit = off")
        for number in range(ENTRIES):
            entry = f'{{"seat":0,"name":"go","argument":{number % 64}}}'
            game_log.append(connection, game, f"r{number}", entry)
    engine.dispose()

    times = []
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=find_chromium(None), args=ARGUMENTS)
        for _ in range(3):
            phone = Phone(browser, "about:blank")
            began = time.monotonic()
            phone.tab.goto(link)
            phone.tab.frame_locator("main > iframe").get_by_text(f"{ENTRIES} moves").wait_for()
            times.append(time.monotonic() - began)
            phone.context.close()
        browser.close()
    return statistics.median(times)
