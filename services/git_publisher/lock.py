"""The lock that lets one publisher at a time touch the site."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from sqlalchemy import Engine, func, select
from sqlalchemy.exc import DBAPIError

from shared.db import engine as database
from shared.db.engine import Lock


@contextmanager
def advisory_lock(engine: Engine, lock: Lock) -> Iterator[Callable[[], None]]:
    """Held across all processes, and released by PostgreSQL if its holder dies or freezes.

    Gives a function that raises `DBAPIError` if that has happened.
    """
    one_at_a_time, released = threading.Lock(), threading.Event()
    with engine.connect() as connection:
        connection.execute(select(func.pg_advisory_xact_lock(lock.value)))
        losses: list[DBAPIError] = []

        def confirm() -> None:
            with one_at_a_time:
                if not (losses or released.is_set()):
                    try:
                        connection.execute(select(1))
                    except DBAPIError as error:
                        losses.append(error)
            if losses:
                raise losses[0]

        def keep() -> None:
            with suppress(DBAPIError):
                while not released.wait(database.SILENCE_SECONDS / 5):
                    confirm()

        threading.Thread(target=keep, name="lock", daemon=True).start()
        try:
            yield confirm
        finally:
            with one_at_a_time:
                released.set()
            # What was done under the lock stands, even if the lock has gone since.
            with suppress(DBAPIError):
                connection.rollback()
