"""Refuse a request's body if it is too large or too deep, before any route reads it."""

from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from shared.json_text import MAX_DEPTH, TooDeep, parse_json

MAX_BODY_BYTES = 1_000_000


class TooLarge(Exception):
    pass


class BodyLimits:
    """Starlette's own limit answers in plain text, and does not say what the limit is."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        answer = self._app
        try:
            if scope["type"] == "http":
                receive = await _checked(Request(scope, receive))
        except TooLarge:
            detail = f"A request may be {MAX_BODY_BYTES:,} bytes at most."
            answer = JSONResponse({"detail": detail}, 413)
        except TooDeep:
            detail = f"A request's JSON may be nested {MAX_DEPTH} levels deep at most."
            answer = JSONResponse({"detail": detail}, 400)
        except ClientDisconnect:
            return
        await answer(scope, receive, send)


async def _checked(request: Request) -> Receive:
    """Reads the body, and returns a `receive` that gives it once more."""
    declared = request.headers.get("content-length", "")
    if declared.isdecimal() and int(declared) > MAX_BODY_BYTES:
        raise TooLarge
    # No route reads the body of any other.
    if request.method != "POST":
        return request.receive
    # One that comes in chunks declares no length.
    body = bytearray()
    async for chunk in request.stream():
        body += chunk
        if len(body) > MAX_BODY_BYTES:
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
