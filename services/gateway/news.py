"""Wake-ups from Redis. They only save waiting: whoever listens also looks for itself."""

import asyncio
import contextlib
from collections import defaultdict
from collections.abc import Iterator

import redis.asyncio as redis

from shared.jobs.bus import NEWS_CHANNEL, TIMEOUT_SECONDS

LOOK_ANYWAY_SECONDS = 1


class News:
    def __init__(self, redis_url: str) -> None:
        self._url = redis_url
        self._listeners: defaultdict[str | None, set[asyncio.Event]] = defaultdict(set)
        # Set when the gateway is stopping, so that open streams end.
        self.closed = False

    async def run(self) -> None:
        # Until closed rather than cancelled: redis-py can swallow a cancellation as it connects.
        while not self.closed:
            with contextlib.suppress(redis.RedisError, OSError):
                client = redis.Redis.from_url(
                    self._url, socket_connect_timeout=TIMEOUT_SECONDS, health_check_interval=30
                )
                async with client, client.pubsub() as channel:
                    await channel.subscribe(NEWS_CHANNEL)
                    while not self.closed:
                        message = await channel.get_message(True, timeout=LOOK_ANYWAY_SECONDS)
                        if message:
                            self._wake(message["data"].decode().split())
            await asyncio.sleep(LOOK_ANYWAY_SECONDS)

    @contextlib.contextmanager
    def listening(self, job_id: str | None = None) -> Iterator[asyncio.Event]:
        """An event that is set by news of one job, or of any."""
        event = asyncio.Event()
        self._listeners[job_id].add(event)
        try:
            yield event
        finally:
            self._listeners[job_id].discard(event)
            if not self._listeners[job_id]:
                del self._listeners[job_id]

    def _wake(self, job_ids: list[str]) -> None:
        for key in (*job_ids, None):
            for event in self._listeners.get(key, ()):
                event.set()


async def next_news(event: asyncio.Event) -> None:
    with contextlib.suppress(TimeoutError):
        async with asyncio.timeout(LOOK_ANYWAY_SECONDS):
            await event.wait()
    event.clear()
