"""Run the blocking functions of `shared/play/` off the event loop."""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context
from typing import Concatenate, ParamSpec, TypeVar

from sqlalchemy import Connection, Engine
from sqlalchemy.exc import DBAPIError

from shared.db.engine import POOL_SIZE, autocommit

P = ParamSpec("P")
T = TypeVar("T")


class Database:
    def __init__(self, engine: Engine) -> None:
        self.engine = engine
        # No more than the pool keeps open, or a busy server would connect for every statement.
        self._threads = ThreadPoolExecutor(POOL_SIZE, "database")
        self._move_threads = ThreadPoolExecutor(POOL_SIZE, "moves")
        self._kept: list[Connection] = []

    async def run_for_a_move(
        self, work: Callable[Concatenate[Connection, P], T], *args: P.args, **kwargs: P.kwargs
    ) -> T:
        """As `run`, but never behind a long read, and on a connection that is kept: taking one
        from the pool, with its ping, costs as much as the move."""

        def call() -> T:
            try:
                connection = self._kept.pop()
            except IndexError:
                connection = autocommit(self.engine)
            try:
                return work(connection, *args, **kwargs)
            except DBAPIError:
                connection.close()
                raise
            finally:
                if not connection.closed:
                    self._kept.append(connection)

        return await _in_thread(self._move_threads, call)

    def close(self) -> None:
        while self._kept:
            self._kept.pop().close()

    async def run(
        self, work: Callable[Concatenate[Connection, P], T], *args: P.args, **kwargs: P.kwargs
    ) -> T:
        """Each statement is committed by itself."""

        def call() -> T:
            with autocommit(self.engine) as connection:
                return work(connection, *args, **kwargs)

        return await _in_thread(self._threads, call)

    async def transact(
        self, work: Callable[Concatenate[Connection, P], T], *args: P.args, **kwargs: P.kwargs
    ) -> T:
        def call() -> T:
            with self.engine.begin() as connection:
                return work(connection, *args, **kwargs)

        return await _in_thread(self._threads, call)


async def _in_thread(threads: ThreadPoolExecutor, call: Callable[[], T]) -> T:
    """With the caller's context, so that a refusal is in the visitor's language."""
    return await asyncio.get_running_loop().run_in_executor(threads, copy_context().run, call)
