"""The database for a command: the configured one, a running embedded one, or one started for it."""

import contextlib
import fcntl
import time
from collections.abc import Callable, Iterator
from pathlib import Path

from sqlalchemy import Engine

from shared.db.engine import connect, open_database
from shared.errors import SetupError
from shared.settings import Settings
from sportello.embedded import START_SECONDS, Servers
from sportello.running import AlreadyRunning, only_launcher, with_running_servers
from sportello.terminal import say


@contextlib.contextmanager
def database_for(
    settings: Settings, *, as_it_is: bool = False, alone: bool = False
) -> Iterator[Engine]:
    """`as_it_is` applies no migration. `alone` keeps `sportello up` out, or raises if it runs."""
    home, opener = settings.sportello_home, connect if as_it_is else open_database
    with contextlib.ExitStack() as stack:
        if alone:
            stack.enter_context(only_launcher(home, patience=1))
        if settings.database_url:
            engine = opener(settings.database_url)
        elif alone:
            engine = opener(_start(home, stack))
        else:
            engine = _embedded(settings, stack, opener)
        stack.callback(engine.dispose)
        yield engine


def _embedded(
    settings: Settings, stack: contextlib.ExitStack, opener: Callable[[str], Engine]
) -> Engine:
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
                engine = opener(url)
                stack.push(loan.pop_all())
                return engine
        time.sleep(0.2)
    return opener(_start(home, stack))


def _start(home: Path, stack: contextlib.ExitStack) -> str:
    borrowers = stack.enter_context((home / "borrowers.lock").open("a"))
    servers = stack.enter_context(Servers(home, valkey=False))

    def wait_for_borrowers() -> None:
        try:
            fcntl.flock(borrowers, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            say("Waiting for another command that is using the database…")
            fcntl.flock(borrowers, fcntl.LOCK_EX)

    stack.callback(wait_for_borrowers)
    return servers.urls["database_url"]
