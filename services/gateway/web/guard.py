"""Keep other websites, generated pages and strangers away from the API."""

import secrets
from urllib.parse import urlsplit

from starlette.requests import Request
from starlette.responses import JSONResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Receive, Scope, Send

from shared.settings import is_loopback

COOKIE = "sportello_token"
MAX_BODY_BYTES = 1_000_000


class Guard:
    def __init__(self, app: ASGIApp, token: str | None, public: bool) -> None:
        self._app = app
        self._token = token
        self._public = public

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        refusal = self._intercept(Request(scope)) if scope["type"] == "http" else None
        await (refusal or self._app)(scope, receive, send)

    def _intercept(self, request: Request) -> Response | None:
        host = request.headers.get("host", "")
        # A foreign name that resolves to loopback is how a website reaches a local server.
        # Beyond loopback any name may be ours, and the token does this job.
        if not self._public and not is_loopback(_hostname(host)):
            return _refuse(403, "This server answers only to localhost.")
        origin = request.headers.get("origin")
        if origin is not None and origin.partition("://")[2] != host:
            return _refuse(403, "Requests from other origins are refused.")
        length = request.headers.get("content-length", "")
        if length.isdecimal() and int(length) > MAX_BODY_BYTES:
            return _refuse(413, f"A request may be {MAX_BODY_BYTES:,} bytes at most.")

        path = request.scope["path"]
        if self._token is None or path == "/healthz":
            return None
        if path == "/" and self._matches(request.query_params.get("token")):
            signed_in = RedirectResponse("/", 303)
            signed_in.set_cookie(COOKIE, self._token, httponly=True, samesite="lax")
            return signed_in
        bearer = request.headers.get("authorization", "").partition(" ")[2]
        if self._matches(bearer) or self._matches(request.cookies.get(COOKIE)):
            return None
        return _refuse(401, "Send GUI_TOKEN as a bearer token, or open the login link.")

    def _matches(self, offered: str | None) -> bool:
        return secrets.compare_digest((offered or "").encode(), (self._token or "").encode())


def _hostname(host: str) -> str:
    try:
        return urlsplit(f"//{host}").hostname or ""
    except ValueError:
        return ""


def _refuse(status: int, detail: str) -> Response:
    challenge = {"WWW-Authenticate": "Bearer"} if status == 401 else None
    return JSONResponse({"detail": detail}, status, challenge)
