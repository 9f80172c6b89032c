"""How many stages a worker takes from its queue."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager


class Slots:
    """For a worker with something scarcer than threads, such as a browser.

    It takes a stage only while a slot is free. The rest stay queued, for any worker to take.
    """

    def __init__(self, count: int) -> None:
        self.on_free: Callable[[], object] = lambda: None
        self._count = count
        self._lent = 0
        self._lock = threading.Lock()

    @property
    def limit(self) -> int:
        """How many stages the worker may hold now."""
        return self._count + self._lent

    @contextmanager
    def lend(self) -> Iterator[None]:
        """Let another stage start while this one waits for something else.

        Afterwards it goes on at once, and the worker takes nothing until it is under its limit.
        """
        with self._lock:
            self._lent += 1
        try:
            self.on_free()
            yield
        finally:
            with self._lock:
                self._lent -= 1
