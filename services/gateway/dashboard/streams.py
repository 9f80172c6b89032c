"""Server-sent events for the views, whose scripts only put rendered parts in place."""

import asyncio
import contextlib
import hashlib
import json
import re
from collections.abc import AsyncIterator, Callable, Sequence
from typing import Any, NamedTuple

from fastapi.responses import StreamingResponse
from markupsafe import Markup
from sqlalchemy.exc import OperationalError

from services.gateway.news import News, next_news

QUIET_LOOKS = 15


class Update(NamedTuple):
    data: dict[str, Any]
    # What a client sends back to resume. A stream of present state needs none.
    cursor: str | None = None
    # There is more to send at once.
    more: bool = False


def stream(
    news: News, look: Callable[[], Update | None], *, pause: float, job_id: str | None = None
) -> StreamingResponse:
    """`look` is called in a thread whenever there is news, at most once every `pause` seconds."""

    async def frames() -> AsyncIterator[str]:
        quiet = 0
        # If PostgreSQL goes away the stream ends, and the client comes back.
        with news.listening(job_id) as woken, contextlib.suppress(OperationalError):
            yield ": on the case\n\n"
            while not news.closed:
                if update := await asyncio.to_thread(look):
                    cursor = f"id: {update.cursor}\n" if update.cursor else ""
                    yield f"{cursor}data: {json.dumps(update.data)}\n\n"
                    if update.more:
                        continue
                elif (quiet := quiet + 1) % QUIET_LOOKS == 0:
                    yield ": still on the case\n\n"
                await asyncio.sleep(pause)
                await next_news(woken)

    return StreamingResponse(
        frames(),
        media_type="text/event-stream",
        headers={"Cache-Control": "no-store", "X-Accel-Buffering": "no"},
    )


class Part(NamedTuple):
    """One element of a list that `place` in `parts.js` keeps up to date."""

    key: str
    html: Markup


def part(key: str, rendered: str) -> Part:
    """Its version lets the browser leave an unchanged element alone, open and in focus."""
    version = hashlib.sha256(rendered.encode()).hexdigest()[:12]
    marks = Markup(' id="{}" data-version="{}"').format(key, version)
    return Part(key, Markup(re.sub(r"\s*<\w+", lambda tag: tag[0] + str(marks), rendered, count=1)))


class Sent:
    """The parts that one client has, so that only changes are sent."""

    def __init__(self) -> None:
        self._parts: dict[str, Markup] | None = None

    def changes(self, parts: Sequence[Part]) -> dict[str, Any] | None:
        before, self._parts = self._parts, dict(parts)
        if before is not None and list(before.items()) == list(parts):
            return None
        changed = {key: html for key, html in parts if (before or {}).get(key) != html}
        return {"order": list(self._parts), "changed": changed}
