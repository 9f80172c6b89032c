"""Keep other websites, generated pages and strangers away from the API."""

import asyncio
from urllib.parse import parse_qsl, quote, urlencode, urlsplit

from starlette.requests import Request, cookie_parser
from starlette.responses import JSONResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from services.gateway.dashboard.sign_in import sign_in_page
from services.gateway.web.logins import LASTS, Logins
from shared.settings import is_loopback

COOKIE = "sportello_token"
SIGN_IN, SIGN_OUT = "/sign-in", "/sign-out"
MAX_FORM_BYTES = 16_000
# Browsers name a request's sender only to localhost and over HTTPS. Elsewhere these keep another
# origin from framing, loading or holding on to an answer, although the cookie went with it.
SHIELDS = [
    (b"x-frame-options", b"DENY"),
    (b"cross-origin-resource-policy", b"same-origin"),
    (b"cross-origin-opener-policy", b"same-origin"),
    (b"x-content-type-options", b"nosniff"),
    (b"referrer-policy", b"same-origin"),
]


class Guard:
    def __init__(
        self, app: ASGIApp, logins: Logins | None, public: bool, has_dashboard: bool
    ) -> None:
        self._app = app
        self._logins = logins
        self._public = public
        self._has_dashboard = has_dashboard

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        refusal = None
        if scope["type"] == "http":
            request = Request(scope, receive)
            refusal = self._check_origin(request)
            if self._logins and not refusal:
                refusal = await self._check_login(request, self._logins)

        async def send_shielded(message: Message) -> None:
            if message["type"] == "http.response.start":
                message = {**message, "headers": [*message.get("headers", ()), *SHIELDS]}
            await send(message)

        await (refusal or self._app)(scope, receive, send_shielded)

    def _check_origin(self, request: Request) -> Response | None:
        host = request.headers.get("host", "")
        # A foreign name that resolves to loopback is how a website reaches a local server.
        # Beyond loopback any name may be ours, and the token does this job.
        if not self._public and not is_loopback(_hostname(host)):
            return _refuse(403, "This server answers only to localhost.")
        origin = request.headers.get("origin")
        if (origin is not None and origin.partition("://")[2] != host) or _is_foreign(request):
            return _refuse(403, "Requests from other origins are refused.")
        return None

    async def _check_login(self, request: Request, logins: Logins) -> Response | None:
        path, cookies = request.scope["path"], _cookies(request)
        is_page = request.method == "GET" and not path.startswith("/api/")
        if path == "/healthz":
            return None
        if (request.method, path) == ("POST", SIGN_IN):
            form = await _form_in(request)
            if logins.is_token(form.get("token", "").strip()):
                return await _signed_in(logins, form.get("to", ""))
            return sign_in_page(form.get("to", ""), wrong=True)
        if (request.method, path) == ("POST", SIGN_OUT):
            await asyncio.to_thread(logins.sign_out, cookies)
            signed_out = RedirectResponse("/", 303)
            signed_out.delete_cookie(COOKIE)
            return signed_out
        if is_page and logins.is_token(request.query_params.get("token", "").strip()):
            return await _signed_in(logins, _without_token(request))
        if logins.is_token(request.headers.get("authorization", "").partition(" ")[2]):
            return None
        if bool(cookies) and await asyncio.to_thread(logins.is_signed_in, cookies):
            request.state.signed_in = True
            return None
        if is_page and self._has_dashboard and "text/html" in request.headers.get("accept", ""):
            return sign_in_page(_without_token(request), wrong="token" in request.query_params)
        return _refuse(401, "Send GUI_TOKEN as a bearer token, or open the login link.")


async def _form_in(request: Request) -> dict[str, str]:
    """Anyone may send it, so only a small one is read."""
    length = request.headers.get("content-length", "")
    if not (length.isdecimal() and int(length) <= MAX_FORM_BYTES):
        return {}
    return dict(parse_qsl((await request.body()).decode(errors="replace")))


async def _signed_in(logins: Logins, address: str) -> Response:
    # With two slashes in front, or a backslash, a path would name another host.
    answer = RedirectResponse("/" + quote(address.lstrip("/"), safe="/?&=%+"), 303)
    cookie, seconds = await asyncio.to_thread(logins.sign_in), int(LASTS.total_seconds())
    answer.set_cookie(COOKIE, cookie, max_age=seconds, httponly=True, samesite="lax")
    return answer


def _is_foreign(request: Request) -> bool:
    """A picture, a script or a frame is fetched with no Origin. Only a link to a page may pass."""
    headers = request.headers
    if headers.get("sec-fetch-site", "none") in ("none", "same-origin"):
        return False
    is_link = request.method == "GET" and headers.get("sec-fetch-dest") == "document"
    return not is_link or request.scope["path"].startswith("/api/")


def _without_token(request: Request) -> str:
    path = quote(request.scope["path"])
    query = urlencode([pair for pair in request.query_params.multi_items() if pair[0] != "token"])
    return f"{path}?{query}" if query else path


def _cookies(request: Request) -> list[str]:
    """All of our name: cookies ignore ports, so a generated page can set a second one."""
    pairs = (cookie_parser(pair) for pair in request.headers.get("cookie", "").split(";"))
    return [pair[COOKIE] for pair in pairs if COOKIE in pair]


def _hostname(host: str) -> str:
    try:
        return urlsplit(f"//{host}").hostname or ""
    except ValueError:
        return ""


def _refuse(status: int, detail: str) -> Response:
    challenge = {"WWW-Authenticate": "Bearer"} if status == 401 else None
    return JSONResponse({"detail": detail}, status, challenge)
