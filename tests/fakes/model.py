"""A scripted model server on loopback that talks like OpenRouter.

    with FakeModel() as model:
        model.always("router", {"intent": "create"})
        model.will("builder", HttpError(502), Say("<html>", finish_reason="length"))

A reply is a string, a dict (said as JSON), one of the classes below, or a function that takes the
`Request` and returns any of those. Only the router has an answer without a script.
"""

import json
import select
import socket
import threading
from collections import defaultdict, deque
from contextlib import suppress
from dataclasses import KW_ONLY, dataclass, field
from http.client import HTTPMessage
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from tests.support.routing import by_opening

KEEP_ALIVE = b": OPENROUTER PROCESSING\n\n"
DONE = b"data: [DONE]\n\n"


def event(payload):
    return b"data: " + json.dumps(payload, ensure_ascii=False).encode() + b"\n\n"


def delta(finish_reason=None, **fields):
    """One chunk of a stream, for use in `Raw`."""
    return {"choices": [{"index": 0, "delta": fields, "finish_reason": finish_reason}]}


@dataclass
class Request:
    stage: str
    body: dict
    headers: HTTPMessage  # looked up without regard to case

    @property
    def text(self):
        contents = (message.get("content") or "" for message in self.body["messages"])
        return "\n".join(
            content
            if isinstance(content, str)
            else "".join(part.get("text", "") for part in content)
            for content in contents
        )

    @property
    def pictures(self):
        lists = (m["content"] for m in self.body["messages"] if isinstance(m.get("content"), list))
        return [
            part["image_url"]["url"] for parts in lists for part in parts if "image_url" in part
        ]


@dataclass
class Say:
    """An answer. `calls` are (tool name, arguments), the arguments being a dict or raw text.

    `sources` become annotations. Each is an address, or (address, title).
    """

    text: str | dict = ""
    _: KW_ONLY
    finish_reason: str | None = None
    calls: list | tuple = ()
    sources: list | tuple = ()
    reasoning: str | None = None
    signature: str | None = None
    cost: float | None = 0.001
    prompt_tokens: int = 100
    completion_tokens: int = 20
    cached_tokens: int = 0
    reasoning_tokens: int = 0
    model: str | None = None
    streamed: bool = True
    # As data: URLs. They come only if the request asks for that modality.
    images: list | tuple = ()

    def events(self, request):
        chunks = [delta(role="assistant", content="")]
        chunks += [delta(**_reasoning(piece)) for piece in _pieces(self.reasoning or "")]
        if self.signature:
            closing = {"type": "reasoning.text", "signature": self.signature, "index": 0}
            chunks.append(delta(reasoning_details=[closing]))
        chunks += [delta(content=piece) for piece in _pieces(_as_text(self.text))]
        if self.sources:
            chunks.append(delta(annotations=self._annotations()))
        if self.images and "image" in request.body.get("modalities", ()):
            pictures = [{"type": "image_url", "image_url": {"url": url}} for url in self.images]
            chunks.append(delta(images=pictures))
        for index, call in enumerate(self._calls()):
            opening = {**call, "index": index, "function": {**call["function"], "arguments": ""}}
            chunks.append(delta(tool_calls=[opening]))
            chunks += [
                delta(tool_calls=[{"index": index, "function": {"arguments": piece}}])
                for piece in _pieces(call["function"]["arguments"])
            ]
        chunks += [
            delta(self._finish_reason(), content=""),
            {"choices": [], "usage": self._usage()},
        ]
        envelope = self._envelope(request, "chat.completion.chunk")
        return [KEEP_ALIVE, *(event(envelope | chunk) for chunk in chunks), DONE]

    def document(self, request):
        message = {"role": "assistant", "content": _as_text(self.text)}
        if self.reasoning:
            message |= _reasoning(self.reasoning)
        if self.sources:
            message["annotations"] = self._annotations()
        if self.calls:
            message["tool_calls"] = self._calls()
        return self._envelope(request, "chat.completion") | {
            "choices": [{"index": 0, "message": message, "finish_reason": self._finish_reason()}],
            "usage": self._usage(),
        }

    def _envelope(self, request, kind):
        model = self.model or request.body["model"]
        return {"id": "gen-fake", "object": kind, "created": 1_700_000_000, "model": model}

    def _finish_reason(self):
        return self.finish_reason or ("tool_calls" if self.calls else "stop")

    def _calls(self):
        return [
            {
                "id": f"call_{number}",
                "type": "function",
                "function": {"name": name, "arguments": _as_text(arguments)},
            }
            for number, (name, arguments) in enumerate(self.calls)
        ]

    def _annotations(self):
        cited = (
            {"url": s} if isinstance(s, str) else {"url": s[0], "title": s[1]} for s in self.sources
        )
        return [{"type": "url_citation", "url_citation": citation} for citation in cited]

    def _usage(self):
        return {
            "prompt_tokens": self.prompt_tokens,
            "completion_tokens": self.completion_tokens,
            "total_tokens": self.prompt_tokens + self.completion_tokens,
            "cost": self.cost,
            "prompt_tokens_details": {"cached_tokens": self.cached_tokens},
            "completion_tokens_details": {"reasoning_tokens": self.reasoning_tokens},
        }


@dataclass
class HttpError:
    """A failure. `body` (a dict or text) replaces OpenRouter's error object.

    With `inside_200`, or once a `Held` has sent its headers, it arrives as an event in the stream.
    """

    status: int
    message: str = "Something went wrong"
    _: KW_ONLY
    error_type: str | None = None
    retry_after: float | str | None = None
    body: dict | str | None = None
    inside_200: bool = False

    def events(self, request):
        return [KEEP_ALIVE, event(self.document(request) | delta("error", content=""))]

    def document(self, request):
        if self.body is not None:
            return self.body
        error = {"code": self.status, "message": self.message}
        if self.error_type:
            error["metadata"] = {"error_type": self.error_type}
        return {"error": error}


class Raw:
    """Exactly these chunks in a 200: bytes and strings as they are, dicts as events."""

    def __init__(self, *chunks, content_type="text/event-stream"):
        self.chunks = chunks
        self.content_type = content_type

    def events(self, request):
        chunks = (event(chunk) if isinstance(chunk, dict) else chunk for chunk in self.chunks)
        return [chunk.encode() if isinstance(chunk, str) else chunk for chunk in chunks]


@dataclass
class HalfStream:
    """The first half of `text`, and then the connection drops (or, if `tidy`, the body ends)."""

    text: str = "This answer never reaches its end."
    tidy: bool = False

    def events(self, request):
        return [
            KEEP_ALIVE,
            event(delta(role="assistant", content=self.text[: len(self.text) // 2])),
        ]


@dataclass
class Held:
    """Keep-alives until `release()`, then `reply`. Any number of requests can wait on one.

    `first` is text streamed before the wait. If `silent`, not even the headers are sent.
    """

    reply: object = "Sorry to keep you waiting."
    _: KW_ONLY
    first: str = ""
    silent: bool = False
    reached: threading.Event = field(default_factory=threading.Event, init=False)
    hung_up: threading.Event = field(default_factory=threading.Event, init=False)
    released: threading.Event = field(default_factory=threading.Event, init=False)

    def release(self):
        self.released.set()


class FakeModel:
    def __init__(self):
        self.requests = []
        self._lock = threading.Lock()
        self._queued = defaultdict(deque)
        self._defaults = {"router": by_opening}
        self._was_reset = threading.Event()

    def __enter__(self):
        self._server = _Server(("127.0.0.1", 0), _Handler)
        self._server.model = self
        self.url = f"http://127.0.0.1:{self._server.server_port}/v1"
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *exception):
        self._was_reset.set()
        self._server.shutdown()
        self._server.server_close()

    def will(self, stage, *replies):
        with self._lock:
            self._queued[stage].extend(replies)

    def always(self, stage, reply):
        with self._lock:
            self._defaults[stage] = reply

    def asked(self, stage):
        with self._lock:
            return [request for request in self.requests if request.stage == stage]

    def reset(self):
        """Forget the script and the requests, and let go of every request that is being held."""
        with self._lock:
            self.requests.clear()
            self._queued.clear()
            self._defaults = {"router": by_opening}
            self._was_reset.set()
            self._was_reset = threading.Event()

    def get(self, path, headers):
        """The document at a path, or an `HttpError`. This server has no catalogue."""
        return HttpError(404, "Not Found")

    def refusal(self, request):
        """The `HttpError` with which a provider's own rules turn a request down, if they do."""

    def finished(self, reply, request):
        """The scripted reply as a provider would send it."""
        return reply

    def _take(self, request):
        """The reply to a request, and the event that the next reset will set."""
        with self._lock:
            self.requests.append(request)
            if complaint := _complaint(request.body):
                reply = HttpError(400, complaint)
            elif refusal := self.refusal(request):
                reply = refusal
            elif self._queued[request.stage]:
                reply = self._queued[request.stage].popleft()
            else:
                unscripted = HttpError(400, f"Nothing is scripted for the stage {request.stage!r}")
                reply = self._defaults.get(request.stage, unscripted)
            return reply, self._was_reset


class _Server(ThreadingHTTPServer):
    request_queue_size = 512


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def handle(self):
        # Clients hang up and get killed on purpose.
        with suppress(ConnectionError):
            super().handle()

    def log_message(self, *args):
        """Keep test output free of access logs."""

    def do_GET(self):
        found = self.server.model.get(self.path.partition("?")[0], self.headers)
        if isinstance(found, HttpError):
            self._send_document(found.status, found.document(None))
        else:
            self._send_document(200, found)

    def do_POST(self):
        length = int(self.headers["Content-Length"])
        body = self.rfile.read(length)
        if len(body) < length:
            raise ConnectionAbortedError
        if self.path != "/v1/chat/completions":
            self._send_document(404, "404 page not found")
            return
        request = Request(self.headers.get("X-Sportello-Stage", ""), json.loads(body), self.headers)
        self._streaming = False
        reply, was_reset = self.server.model._take(request)
        while isinstance(reply := _resolve(reply, request), Held):
            self._hold(reply, was_reset)
            reply = reply.reply
        self._answer(self.server.model.finished(reply, request), request)

    def _answer(self, reply, request):
        if not self._streaming:
            if isinstance(reply, HttpError) and not reply.inside_200:
                self._send_document(reply.status, reply.document(request), reply.retry_after)
                return
            if isinstance(reply, Say) and not (reply.streamed and request.body.get("stream")):
                self._send_document(200, reply.document(request))
                return
            self._start_stream(getattr(reply, "content_type", "text/event-stream"))
        for chunk in filter(None, reply.events(request)):
            self._send_chunk(chunk)
        if isinstance(reply, HalfStream) and not reply.tidy:
            self.close_connection = True
        else:
            self._send_chunk(b"")

    def _hold(self, held, was_reset):
        if not held.silent and not self._streaming:
            self._start_stream("text/event-stream")
        if held.first:
            self._send_chunk(event(delta(content=held.first)))
        held.reached.set()
        try:
            while not (held.released.wait(0.05) or was_reset.is_set()):
                readable, _, _ = select.select([self.connection], [], [], 0)
                if readable and not self.connection.recv(1, socket.MSG_PEEK):
                    raise ConnectionAbortedError
                if not held.silent:
                    self._send_chunk(KEEP_ALIVE)
        except ConnectionError:
            held.hung_up.set()
            raise

    def _start_stream(self, content_type):
        self._streaming = True
        self.send_response(200)
        self.send_header("Content-Type", content_type)
        self.send_header("Transfer-Encoding", "chunked")
        self.end_headers()

    def _send_chunk(self, chunk):
        self.wfile.write(b"%x\r\n%b\r\n" % (len(chunk), chunk))

    def _send_document(self, status, document, retry_after=None):
        body = _as_text(document).encode()
        self.send_response(status)
        kind = "text/html" if isinstance(document, str) else "application/json"
        self.send_header("Content-Type", kind)
        self.send_header("Content-Length", str(len(body)))
        if retry_after is not None:
            self.send_header("Retry-After", str(retry_after))
        self.end_headers()
        self.wfile.write(body)


def _resolve(reply, request):
    try:
        while callable(reply):
            reply = reply(request)
    except Exception as error:
        # A dropped connection would be retried, and would hide the script's own mistake.
        return HttpError(400, f"The script for {request.stage!r} raised {error!r}")
    return Say(reply) if isinstance(reply, str | dict) else reply


def _complaint(body):
    """What a real server would refuse in this request, if anything."""
    if not body.get("model") or not body.get("messages"):
        return "A model and at least one message are required"
    unanswered = set()
    for message in body["messages"]:
        if message["role"] == "tool":
            if message.get("tool_call_id") not in unanswered:
                return "A tool message answers no call of the assistant message before it"
            unanswered.remove(message["tool_call_id"])
            continue
        if unanswered:
            break
        for call in message.get("tool_calls", ()):
            unanswered.add(call["id"])
            try:
                json.loads(call["function"]["arguments"])
            except ValueError:
                return "The arguments of an earlier tool call are not JSON"
    return "Every tool call needs a tool message after it" if unanswered else None


def _as_text(value):
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def _pieces(text):
    size = len(text) // 4 + 1
    return [text[start : start + size] for start in range(0, len(text), size)]


def _reasoning(text):
    detail = {"type": "reasoning.text", "text": text, "format": "unknown", "index": 0}
    return {"reasoning": text, "reasoning_details": [detail]}
