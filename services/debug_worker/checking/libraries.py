"""Fetch scripts, styles and fonts from the allowed hosts, on a page's behalf."""

from typing import NamedTuple
from urllib.parse import urlsplit

import httpx

from shared.site.libraries import ALLOWED_HOSTS

CACHE_BYTES = 64_000_000
FILE_BYTES = 16_000_000
MAX_REDIRECTS = 4


class Fetched(NamedTuple):
    content_type: str
    body: bytes


class NotThere(Exception):
    """The host answered that it has no such file, so visitors would not get it either."""


class Undelivered(Exception):
    """The network failed, which says nothing about the page."""


def is_allowed(url: str) -> bool:
    parts = urlsplit(url)
    return parts.scheme == "https" and parts.netloc in ALLOWED_HOSTS


class Libraries:
    def __init__(self, *, offline: bool, transport: httpx.AsyncBaseTransport | None = None) -> None:
        self._offline = offline
        self._transport = transport
        self._cache: dict[str, Fetched] = {}

    async def fetch(self, url: str) -> Fetched:
        if url not in self._cache:
            if self._offline:
                raise Undelivered
            fetched = await self._download(url)
            if sum(len(kept.body) for kept in self._cache.values()) > CACHE_BYTES:
                self._cache.clear()
            self._cache[url] = fetched
        return self._cache[url]

    async def _download(self, url: str) -> Fetched:
        try:
            async with httpx.AsyncClient(transport=self._transport, timeout=6) as client:
                for _ in range(MAX_REDIRECTS):
                    async with client.stream("GET", url) as response:
                        if response.next_request is None:
                            return await _read(response)
                        url = str(response.next_request.url)
                    if not is_allowed(url):
                        break
        except (httpx.HTTPError, httpx.InvalidURL) as error:
            raise Undelivered from error
        raise Undelivered


async def _read(response: httpx.Response) -> Fetched:
    if response.status_code in (400, 404, 410):
        raise NotThere
    response.raise_for_status()
    body = bytearray()
    async for chunk in response.aiter_bytes():
        body += chunk
        if len(body) > FILE_BYTES:
            raise Undelivered
    return Fetched(response.headers.get("content-type", "text/plain"), bytes(body))
