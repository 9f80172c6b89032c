"""Chores that repeat for as long as a service runs."""

import threading
from collections.abc import Callable

import structlog

from shared.errors import first_line

log = structlog.get_logger()


def repeat(
    name: str,
    seconds: float,
    chore: Callable[[], object],
    stop: threading.Event,
    *,
    delay: float = 0,
) -> None:
    """Run `chore` after `delay`, then every `seconds`, on its own thread, until `stop` is set."""

    def loop() -> None:
        failing = False
        stop.wait(delay)
        while not stop.is_set():
            try:
                chore()
                failing = False
            except Exception as error:
                # A server that is down is worth one line, not one per turn.
                if not failing:
                    log.warning(f"{name} failed, and will keep trying: {first_line(error)}")
                failing = True
            stop.wait(seconds)

    threading.Thread(target=loop, name=name, daemon=True).start()
