"""Stand in for the public APIs that a page calls: with recorded answers, and then as if down."""

from collections.abc import Callable

from playwright.async_api import Route

from shared.site.findings import Gap, Severity
from shared.site.public_apis import PublicApis, api_for

# What Playwright calls a request that a script makes for data.
DATA_REQUESTS = ("fetch", "xhr", "eventsource", "ping")


class LiveData:
    def __init__(self, apis: PublicApis, report: Callable[..., None]) -> None:
        self._apis = apis
        self._report = report
        self.answered = False
        # The page asked for data that is not allowed, and that a visitor may well get.
        self.refused = False
        self.is_down = False

    async def answer(self, route: Route) -> None:
        url = route.request.url
        api = api_for(url, self._apis) if route.request.method == "GET" else None
        if api is None:
            allowed = ", ".join(api.address for api in self._apis.values())
            await self._refuse(route, f"Pages may only GET {allowed}")
        elif self.is_down:
            await route.abort()
        else:
            try:
                answer = api.recorded_answer(url)
            except KeyError as name:
                await self._refuse(route, f"{name} is not among the names that may be asked for")
            else:
                self.answered = True
                await route.fulfill(json=answer, headers={"access-control-allow-origin": "*"})

    async def _refuse(self, route: Route, why: str) -> None:
        self.refused, address = True, route.request.url.partition("?")[0]
        message = f"{address} is not an allowed call. {why}"
        gap = None if route.request.resource_type == "ping" else Gap.OUTSIDE_DATA
        self._report("API_NOT_ALLOWED", Severity.STYLE, message, subject=address, gap=gap)
        await route.abort()
