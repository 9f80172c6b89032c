"""The database for a command: the configured one, a running embedded one, or one started for it."""

import contextlib
import fcntl
import time
from collections.abc import Iterator

from sqlalchemy import Engine

from shared.db.engine import open_database
from shared.errors import SetupError
from shared.settings import Settings
from sportello.embedded import START_SECONDS, Servers
from sportello.installing import say
from sportello.running import AlreadyRunning, only_launcher, with_running_servers


@contextlib.contextmanager
def database_for(settings: Settings) -> Iterator[Engine]:
    with contextlib.ExitStack() as stack:
        if settings.database_url:
            engine = open_database(settings.database_url)
        else:
            engine = _embedded(settings, stack)
        stack.callback(engine.dispose)
        yield engine


def _embedded(settings: Settings, stack: contextlib.ExitStack) -> Engine:
    home, deadline = settings.sportello_home, time.monotonic() + START_SECONDS
    while True:
        try:
            stack.enter_context(only_launcher(home, patience=0))
            break
        except AlreadyRunning:
            if time.monotonic() > deadline:
                raise
        # It may still be starting, or be about to stop.
        with contextlib.ExitStack() as loan, contextlib.suppress(SetupError):
            fcntl.flock(loan.enter_context((home / "borrowers.lock").open("a")), fcntl.LOCK_SH)
            if url := with_running_servers(settings).database_url:
                engine = open_database(url)
                stack.push(loan.pop_all())
                return engine
        time.sleep(0.2)

    borrowers = stack.enter_context((home / "borrowers.lock").open("a"))
    servers = stack.enter_context(Servers(home, valkey=False))

    def wait_for_borrowers() -> None:
        try:
            fcntl.flock(borrowers, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            say("Waiting for another command that is using the database…")
            fcntl.flock(borrowers, fcntl.LOCK_EX)

    stack.callback(wait_for_borrowers)
    return open_database(servers.urls["database_url"])
