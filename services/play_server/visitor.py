"""One open socket: whose it is, what is to be sent on it, and how fast it may write."""

import asyncio
import time
from collections.abc import Iterator
from dataclasses import dataclass, field
from uuid import UUID, uuid4

from shared.play.tickets import Holder

# A phone that has fallen this far behind is dropped, and catches up when it reconnects.
MAX_UNSENT = 16 * 1024 * 1024
# A browser hears nothing of a frame until it has all of it, and gives up on a silent socket.
MAX_FRAME = 64 * 1024
# Starts each frame of a batch that needs several.
MORE, LAST = "+", "."


class RateLimit:
    """A token bucket."""

    def __init__(self, a_second: float, at_once: float) -> None:
        self._rate, self._size = a_second, at_once
        self._tokens, self._at = at_once, time.monotonic()

    def allows(self) -> bool:
        now = time.monotonic()
        self._tokens, self._at = min(self._size, self._tokens + (now - self._at) * self._rate), now
        if self._tokens < 1:
            return False
        self._tokens -= 1
        return True


@dataclass(eq=False)
class Visitor:
    holder: Holder
    # Of the page, as this browser loaded it.
    version: str
    # Shared by all of the person's sockets.
    writes: RateLimit
    id: UUID = field(default_factory=uuid4)
    # False once the page has changed since.
    is_current: bool = True
    # Seconds after each batch in which the next one gathers.
    pause: float = 0
    dropped: asyncio.Event = field(default_factory=asyncio.Event)
    _unsent: list[str] = field(default_factory=list)
    _unsent_size: int = 0
    _woken: asyncio.Event = field(default_factory=asyncio.Event)
    _taken: asyncio.Event = field(default_factory=asyncio.Event)

    def send(self, message: str) -> None:
        if self._unsent_size > MAX_UNSENT:
            self.drop()
        else:
            self._unsent.append(message)
            self._unsent_size += len(message)
            self._woken.set()

    def drop(self) -> None:
        """Close the socket. The browser reconnects, and sends again what was not confirmed."""
        self.dropped.set()

    async def catch_up(self) -> None:
        """Before a whole list or log is sent, so that asking for several drops nobody."""
        while self._unsent_size > MAX_FRAME:
            self._taken.clear()
            await self._taken.wait()

    async def next_batch(self) -> Iterator[str]:
        """All that waits to be sent, as the frames of one JSON array."""
        await self._woken.wait()
        self._woken.clear()
        self._taken.set()
        batch, self._unsent, self._unsent_size = self._unsent, [], 0
        return _frames(f"[{','.join(batch)}]")


def _frames(text: str) -> Iterator[str]:
    *starts, last = range(0, len(text), MAX_FRAME)
    yield from (MORE + text[start : start + MAX_FRAME] for start in starts)
    yield LAST + text[last:] if starts else text
