"""Answer each request and socket in the browser's language."""

from starlette.datastructures import Headers
from starlette.types import ASGIApp, Receive, Scope, Send

from shared.messages import closest_language, speaking


class InBrowsersLanguage:
    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        accepted = Headers(raw=scope.get("headers", [])).get("accept-language", "")
        # Browsers list them best first, so the weights add nothing.
        with speaking(closest_language(*(tag.partition(";")[0] for tag in accepted.split(",")))):
            await self._app(scope, receive, send)
