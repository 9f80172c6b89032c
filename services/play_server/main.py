import contextlib
import gc
import resource
import signal
import threading
from typing import cast

import uvicorn
from fastapi import FastAPI

from services.play_server.app import create_app
from services.play_server.keepalive import PatientProtocol
from services.play_server.messages import MAX_MESSAGE
from shared.jobs.bus import ALIVE_SECONDS
from shared.jobs.store import Jobs, open_jobs
from shared.periodic import repeat
from shared.ports import listen
from shared.services import Service
from shared.settings import Settings


def create_server(jobs: Jobs, settings: Settings) -> uvicorn.Server:
    config = uvicorn.Config(
        create_app(jobs, settings),
        log_config=None,
        access_log=False,
        ws=PatientProtocol,
        ws_max_size=MAX_MESSAGE,
        # Most messages are tiny, and compression costs each socket a buffer of its own.
        ws_per_message_deflate=False,
        timeout_graceful_shutdown=3,
    )
    return uvicorn.Server(config)


def serve(settings: Settings) -> None:
    socket = listen(settings.gui_host, settings.site_port, "SITE_PORT")
    jobs = open_jobs(settings)
    # After stopping, uvicorn raises the signal again for the handler that it found.
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, signal.SIG_IGN)
    server = create_server(jobs, settings)
    visitors = cast(FastAPI, server.config.app).state.visitors

    def report_in() -> None:
        jobs.bus.report_sockets(len(visitors))
        jobs.bus.mark_alive(Service.PLAY)

    repeat("Reporting in", ALIVE_SECONDS / 3, report_in, threading.Event())
    _allow_many_sockets()
    # Or each full collection would walk every imported module, and pause every game meanwhile.
    gc.freeze()
    server.run([socket])


def _allow_many_sockets() -> None:
    """The usual soft limit is 1,024 open files."""
    _, most = resource.getrlimit(resource.RLIMIT_NOFILE)
    with contextlib.suppress(ValueError, OSError):
        resource.setrlimit(resource.RLIMIT_NOFILE, (most, most))
