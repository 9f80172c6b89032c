"""Run a service's stages as a Celery worker."""

import contextlib
import signal
import threading
import warnings
from collections.abc import Callable, Iterable, Mapping
from typing import Any
from uuid import UUID

import redis
from celery import signals
from celery.concurrency.thread import TaskPool
from celery.exceptions import SecurityWarning
from celery.worker import state

from shared.jobs.bus import ALIVE_SECONDS, queue_name, task_name
from shared.jobs.model import Stage
from shared.jobs.runner import HEARTBEAT_SECONDS, Handler, Runner
from shared.jobs.slots import Slots
from shared.jobs.store import Jobs
from shared.periodic import repeat
from shared.problems import HealthProblem
from shared.services import Service

WARM_UP_PATIENCE_SECONDS = 10


def _pool(slots: Slots) -> type:
    class Threads(TaskPool):  # type: ignore[misc]
        """Celery's threads pool, with a limit that changes."""

        @property
        def num_processes(self) -> int:
            """With prefetching off, Celery reads this before it takes each message."""
            return min(int(self.limit), slots.limit)

        def register_with_event_loop(self, loop: Any) -> None:
            # A full worker would otherwise notice a free slot only at its next timer.
            # Not kombu's global loop, which is None once Redis has been restarted.
            slots.on_free = lambda: loop.call_soon(lambda: None)

        def on_apply(self, *arguments: Any, **options: Any) -> Any:
            result = super().on_apply(*arguments, **options)
            result.f.add_done_callback(lambda _: slots.on_free())
            return result

    return Threads


def work(
    service: Service,
    jobs: Jobs,
    handlers: Mapping[Stage, Handler],
    threads: int,
    warm_up: Callable[[], object] | None = None,
    problems: Callable[[], Iterable[HealthProblem]] | None = None,
    slots: Slots | None = None,
) -> None:
    """Take stages from the service's queue until SIGINT or SIGTERM.

    `warm_up` does what would otherwise slow the first request. `problems` is asked every few
    seconds, for `/healthz` and the Health view. Without `slots`, every thread is one.
    """
    runner = Runner(jobs, handlers)
    app = jobs.bus.celery

    def run_stage(job_id: str) -> None:
        runner.run(UUID(job_id))

    def on_ready(**_: object) -> None:
        # To the very end, because a push that has begun outlasts the signal to stop.
        repeat("The heartbeat", HEARTBEAT_SECONDS, runner.heartbeat, threading.Event())
        repeat(
            "Reporting in", ALIVE_SECONDS / 3, lambda: jobs.bus.mark_alive(service), runner.stopping
        )
        if problems:
            repeat(
                "Reporting problems",
                ALIVE_SECONDS / 3,
                lambda: jobs.bus.report_problems(service, problems()),
                runner.stopping,
            )

        if warm_up:
            threading.Thread(target=once_the_others_are_up, args=[warm_up], daemon=True).start()

    def once_the_others_are_up(chore: Callable[[], object]) -> None:
        """Any sooner, it would compete with their start."""
        for _ in range(WARM_UP_PATIENCE_SECONDS * 2):
            if runner.stopping.wait(0.5):
                return
            with contextlib.suppress(redis.RedisError):
                if jobs.bus.alive() >= {stage.service for stage in Stage}:
                    break
        if not runner.stopping.wait(0.5):
            chore()

    def on_signal(*_: object) -> None:
        runner.hand_back()
        state.should_stop = 0

    def handle_signals(_worker: object) -> None:
        # Celery's own handlers print a banner, and wait for running stages however long they take.
        signal.signal(signal.SIGINT, on_signal)
        signal.signal(signal.SIGTERM, on_signal)

    app.task(run_stage, name=task_name(service), shared=False)
    signals.worker_ready.connect(on_ready, weak=False)
    # Connecting to this signal keeps Celery from configuring logging itself.
    signals.setup_logging.connect(lambda **_: None, weak=False)
    # Its warning about root is for pickled messages; ours are JSON.
    warnings.filterwarnings("ignore", category=SecurityWarning)
    worker = app.Worker(
        hostname=service,
        queues=[queue_name(service)],
        pool=_pool(slots or Slots(threads)),
        concurrency=threads,
        quiet=True,
        without_gossip=True,
        without_mingle=True,
        without_heartbeat=True,
    )
    worker.install_platform_tweaks = handle_signals
    worker.start()
    if worker.exitcode:
        raise SystemExit(worker.exitcode)
