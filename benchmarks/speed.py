"""`make bench`: the speed and memory targets, with a scripted model and the shipped settings.

Name measures to run only those: `make bench ARGS="greeting burst"`. Exits with 1 if one misses.
"""

import asyncio
import contextlib
import itertools
import json
import os
import platform
import re
import statistics
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

import aiohttp
import psutil

from benchmarks.play import play
from services.debug_worker.checking.chromium import find_chromium
from shared.settings import ENV_FILE_VARIABLE, Settings
from tests.fakes.discord import FakeDiscord
from tests.fakes.model import FakeModel, Say
from tests.support import understudy
from tests.support.cluster import Cluster
from tests.support.git import SiteRemote
from tests.support.stack import Stack

SLOW_SECONDS = 2
# A service warms up once all the others have started.
SETTLE_SECONDS = 5
TAGS = (f"q{number}" for number in itertools.count())


class Bench:
    """One Sportello, asked through its API as `sportello ask` does it."""

    def __init__(self, sportello, model, session):
        self.sportello, self.model, self._session = sportello, model, session
        self.model_takes(0)

    def model_takes(self, seconds):
        def reply(_request, said):
            time.sleep(seconds)
            # At the price of a real greeting, so that thousands stay under the day's cap.
            said = said if isinstance(said, Say) else Say(said)
            said.cost = 0.0002
            return said

        understudy.cast(self.model, reply)

    async def ask(self, text, conversation=None):
        """Seconds from sending the request to having its last event, and its events."""
        began = time.monotonic()
        request = {"text": text, "conversation": conversation or next(TAGS)}
        async with self._session.post("/api/jobs", json=request) as response:
            job = await response.json()
        async with self._session.get(f"/api/jobs/{job['id']}/events") as response:
            lines = (await response.text()).splitlines()
        took = time.monotonic() - began
        events = [json.loads(line[6:]) for line in lines if line.startswith("data: ")]
        assert events[-1]["data"].get("state") == "done", events[-1]
        return took, events

    async def greetings(self, count, until=None):
        """Five to a conversation, so that most have something to remember."""
        times, name = [], next(TAGS)
        while len(times) < count or (until and not until.done()):
            took, events = await self.ask("hey", f"{name}-{len(times) // 5}")
            assert "Slow day" in events[-1]["message"], events[-1]
            times.append(took)
            await asyncio.sleep(0.1)
        return times

    async def publish(self, text):
        """Seconds in all, seconds outside the browser, and the prompts' length."""
        self.model.requests.clear()
        took, events = await self.ask(text)
        assert any(event["message"].startswith("Pushing") for event in events), events[-1]
        in_browser = sum(event["data"].get("played_seconds", 0) for event in events)
        assert in_browser, "the Tester says how long it played"
        sent = json.dumps([request.body["messages"] for request in self.model.requests])
        # A number counts as one character: a larger site's pages have longer ones in their names.
        return took, took - in_browser, len(re.sub(r"\d+", "0", sent))

    async def medians(self, texts):
        results = []
        for text in texts:
            results.append(await self.publish(text))
            await asyncio.sleep(0.5)
        return [statistics.median(column) for column in zip(*results, strict=True)]


@contextlib.asynccontextmanager
async def running(pages=160, discord=False, cluster=False, **settings):
    with contextlib.ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        model, remote = stack.enter_context(FakeModel()), SiteRemote(folder)
        remote.push(understudy.site_of(pages))
        settings |= {"SITE_REMOTE": remote.path, "LLM_BASE_URL": model.url, "LLM_MODEL": "fake"}
        if discord:
            settings |= stack.enter_context(FakeDiscord()).env
        sportello = stack.enter_context(
            Cluster(folder, find_chromium(None), **settings)
            if cluster
            else Stack(folder, **settings)
        )
        await asyncio.sleep(SETTLE_SECONDS)
        async with aiohttp.ClientSession(
            str(sportello.http.base_url),
            headers={"Authorization": sportello.http.headers.get("Authorization", "")},
            connector=aiohttp.TCPConnector(limit=0, keepalive_timeout=1),
        ) as session:
            bench = Bench(sportello, model, session)
            await bench.greetings(3)
            yield bench


def p95(values):
    return statistics.quantiles(values, n=20, method="inclusive")[-1]


def edits(count):
    return [understudy.change(next(TAGS), page) for page in range(100, 100 + count)]


async def greeting():
    async with running() as bench:
        times = await bench.greetings(100)
    yield "Greeting, p95", p95(times) * 1000, "ms", "≤", 150


async def page():
    async with running() as bench:
        for name, texts in (
            ("New page", [understudy.new_page(next(TAGS)) for _ in range(11)]),
            ("Edit", edits(11)),
        ):
            took, outside, _ = await bench.medians(texts)
            yield f"{name}, median", took, "s", "≤", 4
            yield f"{name}, median outside the browser", outside, "s", "≤", 1


async def burst():
    async with running() as bench:
        bench.model_takes(SLOW_SECONDS)
        times = []
        for _ in range(3):
            began = time.monotonic()
            await asyncio.gather(*(bench.ask("hey") for _ in range(200)))
            times.append(time.monotonic() - began)
            await asyncio.sleep(2)
    yield "200 chats at once, worst of 3", max(times), "s", "≤", 5


async def busy():
    async with running() as bench:
        idle = await bench.greetings(50)
        builds = asyncio.gather(*(bench.ask(understudy.new_page(next(TAGS))) for _ in range(20)))
        loaded = await bench.greetings(5, until=builds)
        await builds
    for name, figure in (("median", statistics.median), ("p95", p95)):
        limit = 2 * figure(idle) * 1000 + 100
        yield f"Chat while 20 builds run, {name}", figure(loaded) * 1000, "ms", "≤", limit


async def scale():
    rates = {}
    async with running(cluster=True, AGENT_CONCURRENCY=8) as bench:
        for workers in (1, 2, 4):
            bench.sportello.scale("agent_worker", workers)
            await asyncio.sleep(SETTLE_SECONDS)
            bench.model_takes(SLOW_SECONDS)
            began = time.monotonic()
            await asyncio.gather(*(bench.ask("hey") for _ in range(192)))
            rates[workers] = 192 / (time.monotonic() - began)
    yield "Chats a second with 1 agent worker", rates[1], "of 4 possible", "≥", 3.6
    yield "Throughput with 2", rates[2] / rates[1], "×", None, None
    yield "Throughput with 4", rates[4] / rates[1], "×", "≥", 3.5


async def size():
    figures = {}
    for pages in (160, 1600):
        async with running(pages) as bench:
            figures[pages] = await bench.medians(edits(11))
    yield "Edit on 1,600 pages against 160", figures[1600][0] / figures[160][0], "×", "≤", 1.5
    yield "Its prompts", figures[1600][2], "characters", "≤", figures[160][2]


async def memory():
    turns = asyncio.Semaphore(10)

    async def job(bench, number):
        async with turns:
            if number % 20 == 0:
                await bench.ask(understudy.new_page(next(TAGS)))
            elif number % 20 == 10:
                await bench.ask(understudy.change(next(TAGS), number // 20))
            else:
                await bench.ask("hey" if number % 4 else "what's the link to board-7.html")
            bench.model.requests.clear()

    async def idle(bench):
        await asyncio.sleep(45)
        sizes = megabytes(bench.sportello)
        print(", ".join(f"{name} {size:.0f}" for name, size in sizes.most_common()), flush=True)
        return sizes.total()

    async with running(discord=True) as bench:
        yield "Idle after the start", await idle(bench), "MB", "≤", 800
        await asyncio.gather(*(job(bench, number) for number in range(500)))
        early = await idle(bench)
        await asyncio.gather(*(job(bench, number) for number in range(500, 2000)))
        late = await idle(bench)
    yield "Idle after 2,000 jobs", late, "MB", "≤", 800
    yield "Growth from job 500", (late / early - 1) * 100, "%", "≤", 10


def megabytes(stack):
    """Proportional set size by program, which counts a shared page once. The browser and its
    driver are the debug worker's children, and are left out."""
    browser = stack.child("debug_worker").children(recursive=True)
    ours = [psutil.Process(stack.process.pid), *(p for p in stack.processes() if p not in browser)]
    sizes = Counter()
    for process in ours:
        with contextlib.suppress(psutil.NoSuchProcess):
            command = process.cmdline()
            name = command[-1] if "serve" in command else process.name()
            sizes[name] += process.memory_full_info().pss / 1e6
    return sizes


MEASURES = {f.__name__: f for f in (greeting, page, burst, busy, scale, size, memory, play)}


async def main(names):
    if unknown := set(names) - set(MEASURES):
        sys.exit(f"There is no measure {min(unknown)}. There are: {', '.join(MEASURES)}.")
    print(f"{os.cpu_count()} cores, {platform.machine()}, Python {platform.python_version()}")
    missed = False
    for name in names or MEASURES:
        async for what, value, unit, sign, target in MEASURES[name]():
            line = f"{what}: {_number(value)} {unit}"
            if sign:
                holds = value <= target if sign == "≤" else value >= target
                missed |= not holds
                line += f" ({sign} {_number(target)}: {'holds' if holds else 'MISSED'})"
            print(line, flush=True)
    return int(missed)


def _number(value):
    return f"{value:,.0f}" if value >= 20 else f"{value:.2f}"


if __name__ == "__main__":
    for setting in list(os.environ):
        if setting.lower() in Settings.model_fields.keys() - {"chromium_path"}:
            del os.environ[setting]
    os.environ[ENV_FILE_VARIABLE] = os.devnull
    sys.exit(asyncio.run(main(sys.argv[1:])))
