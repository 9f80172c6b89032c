"""Real workers, whose stages never end, share one queue."""

import subprocess
import sys
from collections import Counter

import pytest

from shared.jobs.model import Intent
from tests.support.waiting import eventually

WORKER = """
import contextlib, sys
from shared.background import Interrupted
from shared.db.engine import connect
from shared.jobs.bus import Bus
from shared.jobs.model import Stage
from shared.jobs.runner import Handler
from shared.jobs.slots import Slots
from shared.jobs.store import Jobs
from shared.jobs.worker import work

slots = Slots(2)

def stage(run):
    with slots.lend() if run.job.text == "waits" else contextlib.nullcontext():
        run.stop.wait()
    raise Interrupted

jobs = Jobs(connect(sys.argv[1]), Bus(sys.argv[2]))
work(Stage.AGENT.service, jobs, {Stage.AGENT: Handler(stage, 600)}, 12, slots=slots)
"""


@pytest.fixture
def start_worker(servers, jobs):
    started = []

    def start():
        urls = servers.urls["database_url"], servers.urls["redis_url"]
        started.append(subprocess.Popen([sys.executable, "-c", WORKER, *urls]))
        return started[-1].pid

    yield start
    for worker in started:
        worker.kill()
        worker.wait()


def test_a_worker_leaves_what_it_cannot_start_and_a_waiting_stage_holds_no_slot(jobs, start_worker):
    texts = ["waits"] * 3 + ["plays"] * 4
    queued = [jobs.submit(text, intent=Intent.CHAT) for text in texts]

    def claims():
        begun = [e for job in queued for e in jobs.events(job.id) if "worker" in e.data]
        return Counter(int(event.data["worker"].rpartition(":")[2]) for event in begun)

    first = start_worker()
    eventually(lambda: claims().total() >= 5)
    second = start_worker()
    eventually(lambda: claims().total() == 7)
    assert claims() == {first: 5, second: 2}

    queued.append(jobs.submit("plays", intent=Intent.CHAT))
    jobs.cancel(queued[-2].id)
    eventually(lambda: claims().total() == 8)
    assert claims() == {first: 5, second: 3}
