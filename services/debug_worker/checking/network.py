"""Answer every request of a page under test: from the site, from an allowed host, or not at all."""

import asyncio
import contextlib
from collections import defaultdict
from collections.abc import Callable
from functools import cached_property
from urllib.parse import unquote, urlsplit

from playwright.async_api import Error, Request, Route
from selectolax.lexbor import LexborHTMLParser

from services.debug_worker.checking.libraries import Libraries, NotThere, Undelivered, is_allowed
from services.debug_worker.checking.live_data import DATA_REQUESTS, LiveData
from services.debug_worker.files import Files
from shared.site.findings import Gap, Severity
from shared.site.libraries import ALLOWED_HOSTS
from shared.site.paths import content_type, file_at, has_jekyll_front_page, is_private
from shared.site.public_apis import PublicApis

HOST = "pages.sportello.invalid"
# Below a sub-path, as on GitHub Pages, so that root-absolute links fail here as they would there.
SITE = f"https://{HOST}/site/"
# The most faults to report for one finding code.
MAX_FAULTS = 100


def site_path(url: str) -> str | None:
    """The file that a URL names, or None if it lies outside the site."""
    # A link may be no URL at all, which `urlsplit` would refuse.
    bare = url.partition("#")[0].partition("?")[0]
    return file_at(unquote(bare.removeprefix(SITE))) if bare.startswith(SITE) else None


class Network:
    def __init__(
        self,
        files: Files,
        page: str,
        libraries: Libraries,
        apis: PublicApis,
        report: Callable[..., None],
        *,
        at_root: bool,
    ) -> None:
        self._at_root = at_root
        self._files = files
        self._page = page
        self._libraries = libraries
        self._report = report
        # Site files that the verdict depends on, whether or not they exist.
        self.touched: set[str] = set()
        self.script_undelivered = False
        # Why a site file could not be read, which is no fault of the page.
        self.failure: Exception | None = None
        self._undelivered: set[str] = set()
        self.live_data = LiveData(apis, report)
        self.served: dict[str, bytes] = {}
        self._faults: dict[str, set[str]] = defaultdict(set)

    async def answer(self, route: Route) -> None:
        # The page may be closed at any moment, with requests still open.
        with contextlib.suppress(Error):
            request = route.request
            if _leaves(request) and site_path(request.url) != self._page:
                self.check_link(request.url)
                # "No content" leaves the browser where it is, so that play can go on.
                await route.fulfill(status=204)
            elif urlsplit(request.url).hostname == HOST:
                await self._serve(route)
            elif is_allowed(request.url):
                await self._fetch(route)
            elif request.resource_type in DATA_REQUESTS:
                await self.live_data.answer(route)
            else:
                self._refused(request.url, request.resource_type)
                await route.abort()

    def check_link(self, url: str, code: str = "DEAD_LINK") -> None:
        if url.startswith(f"https://{HOST}/"):
            self._locate(url, code)

    def _locate(self, url: str, code: str) -> str | None:
        path = site_path(url)
        if path is None and self._at_root:
            path = file_at(unquote(urlsplit(url).path[1:]))
        if path is None:
            why = "lies outside the site, which is served below a sub-path; use a relative path"
            self._fault(url, code, Severity.BROKEN, why, unquote(urlsplit(url).path))
            return None
        # Pages also finds a page without its extension, and a folder without its slash.
        for candidate in (path, f"{path}.html", f"{path}/index.html"):
            if candidate in self._files and not is_private(candidate):
                self.touched.add(candidate)
                return candidate
        self.touched.add(path)
        if not (path == "index.html" and has_jekyll_front_page(self._files)):
            self._fault(url, code, Severity.BROKEN, "does not exist on the site", path)
        return None

    async def _serve(self, route: Route) -> None:
        url = route.request.url
        # The browser asks for this by itself.
        path = None if url == f"https://{HOST}/favicon.ico" else self._locate(url, "MISSING_FILE")
        try:
            body = await asyncio.to_thread(self._files.read, path) if path else None
        except Exception as error:
            # Playwright would raise it from its next call, which may be another check's.
            self.failure = error
            await route.abort()
            return
        if path is None or body is None:
            await route.fulfill(status=404)
        else:
            self.served[path] = body
            await route.fulfill(body=body, content_type=content_type(path))

    async def _fetch(self, route: Route) -> None:
        url = route.request.url
        try:
            # A page is loaded many times over, and each try may wait for a timeout.
            if url in self._undelivered:
                raise Undelivered
            fetched = await self._libraries.fetch(url)
        except NotThere:
            self._report("MISSING_LIBRARY", Severity.BROKEN, f"{url} does not exist")
            await route.fulfill(status=404)
        except Undelivered:
            self._undelivered.add(url)
            # Without a font the page can still be judged; without its code or data it cannot.
            self.script_undelivered |= route.request.resource_type in ("script", "fetch", "xhr")
            self._report("LIBRARY_UNDELIVERED", Severity.HINT, f"{url} could not be fetched")
            await route.abort()
        else:
            await route.fulfill(
                body=fetched.body,
                content_type=fetched.content_type,
                headers={"access-control-allow-origin": "*"},
            )

    def _fault(self, url: str, code: str, severity: Severity, why: str, path: str = "") -> None:
        # Each takes a search of the whole page, which may have fifty thousand dead links.
        if len(self._faults[code]) >= MAX_FAULTS:
            return
        parts, subject = urlsplit(url), path or url
        name = (parts.path.rpartition("/")[2] or parts.netloc).encode(errors="replace")
        html = self.served.get(self._page, b"")
        # A reference in a shared file, such as the theme, is not the page's fault.
        inherited = name not in html and any(
            name in body
            for path, body in self.served.items()
            if self._page.startswith("src/") and not path.startswith("src/")
        )
        if inherited or (code == "MISSING_FILE" and name in self._dispensable):
            severity = Severity.HINT
        else:
            self._faults[code].add(subject)
        self._report(code, severity, f"{subject} {why}", subject=subject)

    @cached_property
    def _dispensable(self) -> bytes:
        """The tags of icons and of images with a fallback, whose absence is not visible."""
        page = LexborHTMLParser(self.served.get(self._page, b""))
        tags = page.css("img[onerror], link[rel*=icon], link[rel=manifest]")
        return "\n".join(tag.html or "" for tag in tags).encode()

    def _refused(self, url: str, kind: str) -> None:
        if kind in ("script", "stylesheet"):
            hosts = ", ".join(ALLOWED_HOSTS)
            why = f"is not on an allowed host ({hosts})"
            self._fault(url, "HOST_NOT_ALLOWED", Severity.BROKEN, why)
        elif kind in ("image", "media"):
            self._fault(
                url, "OUTSIDE_MEDIA", Severity.STYLE, "is outside the site and may not exist"
            )
        else:
            # A page can be played to the end without a font, but not without a frame.
            gap = Gap.OUTSIDE_DATA if kind == "document" else None
            message = f"{url} is outside the site; not checked"
            self._report("NOT_CHECKED", Severity.HINT, message, gap=gap)


def _leaves(request: Request) -> bool:
    """Whether this is a top-level navigation, as opposed to an iframe's."""
    try:
        return request.is_navigation_request() and request.frame.parent_frame is None
    except Error:
        # A popup's first request comes before its frame.
        return True
