"""A ping can wait behind megabytes on a slow connection, so any word counts as its answer."""

from asyncio import TimerHandle

from uvicorn.protocols.websockets.websockets_sansio_impl import WebSocketsSansIOProtocol


class PatientProtocol(WebSocketsSansIOProtocol):
    # Older releases of uvicorn send no pings.
    pong_timer: TimerHandle | None = None

    def data_received(self, data: bytes) -> None:
        if self.pong_timer and self.ping_timeout:
            self.pong_timer.cancel()
            self.pong_timer = self.loop.call_later(self.ping_timeout, self.keepalive_timeout)
        super().data_received(data)
