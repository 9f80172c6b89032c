"""The processor time that a page has used, so that no limit depends on the machine's load."""

import time

# A page that waits for its files also uses less than the clock shows, so the estimate is capped.
MAX_SLOWDOWN = 8


class Meter:
    def __init__(self) -> None:
        # Seconds on the tab's main thread, as of the latest reading.
        self.used = 0.0
        self._reading = 0.0
        self._began = self._read_at = time.monotonic()

    @property
    def age(self) -> float:
        """Seconds on the clock since the tab was opened."""
        return time.monotonic() - self._began

    @property
    def slowdown(self) -> float:
        """Seconds on the clock for each second of processor time so far."""
        return min(max((self._read_at - self._began) / (self.used or 1), 1), MAX_SLOWDOWN)

    def record(self, reading: float) -> None:
        # Chromium counts from zero again in each new document.
        self.used += reading - self._reading if reading >= self._reading else reading
        self._reading, self._read_at = reading, time.monotonic()
