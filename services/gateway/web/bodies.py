"""Refuse a request's body if it is too large or too deep, before any route reads it."""

from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from services.gateway.uploads.accepting import MAX_FILE, MAX_FILES
from shared.json_text import MAX_DEPTH, TooDeep, parse_json

MAX_BODY_BYTES = 1_000_000
# A request from the Ask view has its attachments in it, in base64.
MAX_ASK_BYTES = MAX_BODY_BYTES + MAX_FILES * MAX_FILE * 4 // 3


class TooLarge(Exception):
    pass


class BodyLimits:
    """Starlette's own limit answers in plain text, and does not say what the limit is."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        answer = self._app
        most = MAX_ASK_BYTES if scope.get("path", "").startswith("/ask/") else MAX_BODY_BYTES
        try:
            if scope["type"] == "http":
                receive = await _checked(Request(scope, receive), most)
        except TooLarge:
            detail = f"A request may be {most:,} bytes at most."
            answer = JSONResponse({"detail": detail}, 413)
        except TooDeep:
            detail = f"A request's JSON may be nested {MAX_DEPTH} levels deep at most."
            answer = JSONResponse({"detail": detail}, 400)
        except ClientDisconnect:
            return
        await answer(scope, receive, send)


async def _checked(request: Request, most: int) -> Receive:
    """Reads the body, and returns a `receive` that gives it once more."""
    declared = request.headers.get("content-length", "")
    if declared.isdecimal() and int(declared) > most:
        raise TooLarge
    # No route reads the body of any other.
    if request.method != "POST":
        return request.receive
    # One that comes in chunks declares no length.
    body = bytearray()
    async for chunk in request.stream():
        body += chunk
        if len(body) > most:
            raise TooLarge
    _check_depth(whole := bytes(body))
    unread: list[Message] = [{"type": "http.request", "body": whole}]

    async def receive() -> Message:
        return unread.pop() if unread else await request.receive()

    return receive


def _check_depth(body: bytes) -> None:
    # Nearly every body has too few brackets to be worth parsing twice.
    if body.count(b"[") + body.count(b"{") <= MAX_DEPTH:
        return
    try:
        parse_json(body)
    except TooDeep:
        raise
    except ValueError:
        # The route says what is wrong with it.
        return
