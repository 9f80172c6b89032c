"""One model call from start to end: the request, its retries and fallbacks, and its deadline."""

import asyncio
import json
import random
import re
import threading
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from urllib.request import getproxies

import httpx
import stamina
import structlog

from shared.background import BackgroundLoop, Interrupted
from shared.llm.errors import Failure, ModelError, from_response, unless_empty
from shared.llm.headers import credentials, seconds_to_wait
from shared.llm.request import Json, Request, lost_to_reasoning
from shared.llm.stream import Answer, StreamReader
from shared.llm.types import Completion, Message, Usage

log = structlog.get_logger()

ATTEMPTS = 4
ATTEMPTS_BEFORE_FALLBACK = 2
FIRST_BACKOFF = 0.3
# How long a finished answer waits for its usage, and then for the response to end.
USAGE_WAIT = 5.0
DRAIN_WAIT = 0.1
LOOK_SECONDS = 0.1

# A local server can be silent for minutes over a prompt, so only the deadline limits reading.
_TIMEOUTS = httpx.Timeout(None, connect=10)
# Another model on the same server would fail in the same way.
_SERVER_WIDE = {Failure.OUT_OF_CREDIT, Failure.BAD_KEY, Failure.UNREACHABLE}


class ModelClient:
    """A synchronous client that any number of threads may share."""

    def __init__(self, base_url: str, api_key: str | None, *, openrouter: bool) -> None:
        # Each failed attempt is logged here already.
        stamina.instrumentation.set_on_retry_hooks([])
        self._openrouter = openrouter
        self._url, self._authorization, self._secrets = credentials(base_url, api_key)
        self._quirks: dict[str, set[str]] = defaultdict(set)
        self._tls = httpx.create_ssl_context()
        # Or httpx would search the environment for proxies again on every call.
        self._proxied = bool(getproxies())
        self._background = BackgroundLoop("model-client")
        self._loop = self._background.run(_running_loop())
        self._lock = threading.Lock()
        self._closed = False
        self._calls: set[_Call] = set()
        self._next_look: asyncio.TimerHandle | None = None

    def complete(
        self,
        stage: str,
        messages: Sequence[Message],
        *,
        models: Sequence[str],
        deadline: float,
        max_tokens: int | None = None,
        temperature: float | None = None,
        tools: Sequence[Json] = (),
        session: str | None = None,
        quick: bool = False,
        stop: threading.Event | None = None,
        on_text: Callable[[str], None] | None = None,
    ) -> Completion:
        """Get an answer from `models[0]`, or else a later one, within `deadline` seconds in all.

        `tools` are in OpenAI's format. `on_text` gets the whole text so far, up to ten times a
        second and on the calling thread, where it may block without holding up other calls.
        The last of the text comes only with the result.
        Raises `ModelError`, or `Interrupted` if `stop` is set or the client is closed.
        """
        if not models:
            raise ValueError("A model call needs at least one model.")
        request = Request(
            models=list(dict.fromkeys(models)),
            messages=messages,
            openrouter=self._openrouter,
            max_tokens=max_tokens,
            temperature=temperature,
            tools=tools,
            session=session,
            quick=quick,
            draws=stage == "illustration",
        )
        stop = stop or threading.Event()
        call = _Call(stage, self._loop.time() + deadline, stop, streams=on_text is not None)
        with self._lock:
            if self._closed or stop.is_set():
                raise Interrupted
            is_first = not self._calls
            # Before the watch begins, because it ends when it finds no call.
            self._calls.add(call)
            if is_first:
                self._loop.call_soon_threadsafe(self._watch)
            future = asyncio.run_coroutine_threadsafe(self._fall_back(call, request), self._loop)
        future.add_done_callback(lambda _: call.wake.set())
        try:
            while not future.done():
                call.wake.wait()
                call.wake.clear()
                if call.stop.is_set() and not future.done():
                    raise Interrupted
                if on_text and call.has_more_text and call.answer and not future.done():
                    call.shown = call.answer.text
                    on_text(call.shown)
        finally:
            with self._lock:
                self._calls.discard(call)
                if not self._closed:
                    future.cancel()
        if future.cancelled():
            raise Interrupted
        completion = future.result()
        # So that the beginning of an attempt that broke off is not left standing.
        if on_text and not completion.text.startswith(call.shown):
            on_text(completion.text)
        return completion

    def close(self) -> None:
        """Interrupt the calls that are still running and close every connection."""
        with self._lock:
            if self._closed:
                return
            self._closed = True
        self._background.run(self._shut_down())
        self._background.close()

    def _watch(self) -> None:
        """Wake the callers that have something to do. Hundreds that each woke to look for
        themselves would keep a core busy."""
        if self._next_look:
            self._next_look.cancel()
        calls = self._calls.copy()
        for call in calls:
            if call.stop.is_set() or call.has_more_text:
                call.wake.set()
        if calls:
            self._next_look = self._loop.call_later(LOOK_SECONDS, self._watch)

    async def _shut_down(self) -> None:
        running = asyncio.all_tasks() - {asyncio.current_task()}
        for task in running:
            task.cancel()
        await asyncio.gather(*running, return_exceptions=True)
        await self._loop.shutdown_asyncgens()

    async def _fall_back(self, call: "_Call", request: Request) -> Completion:
        # OpenRouter falls back on any error, so a model that objects to having its reasoning
        # switched off would be passed over on every quick call, and we would never learn of it.
        if self._openrouter and not request.quick:
            turns = [request.models[:3]]
        else:
            turns = [[model] for model in request.models]
        errors: list[ModelError] = []
        for models in turns:
            attempts = ATTEMPTS if models is turns[-1] else ATTEMPTS_BEFORE_FALLBACK
            turn = replace(request, models=models, quirks=self._quirks[models[0]])
            try:
                completion = await self._retry(call, turn, attempts)
            except ModelError as error:
                errors.append(error)
                if error.kind in _SERVER_WIDE or self._loop.time() >= call.ends:
                    break
            else:
                return completion.model_copy(update={"usage": call.usage})
        # A fallback's own trouble must not hide why the wanted model failed.
        cause = errors[-1] if errors[-1].kind in _SERVER_WIDE else errors[0]
        cause.usage = call.usage
        raise cause

    async def _retry(self, call: "_Call", request: Request, attempts: int) -> Completion:
        backoffs = (FIRST_BACKOFF * 3**n * random.uniform(1, 1.3) for n in range(attempts))

        def pause(error: BaseException) -> bool | float:
            if not (isinstance(error, ModelError) and error.passing):
                return False
            # A report is billed in full once it is under way. Only a refusal to start is free.
            if call.stage == "research" and error.kind is not Failure.RATE_LIMITED:
                return False
            seconds = max(next(backoffs), error.retry_after or 0)
            return seconds if self._loop.time() + seconds < call.ends else False

        async for attempt in stamina.retry_context(pause, attempts, timeout=None, name="model"):
            with attempt:
                completion = await self._ask(call, request)
        return completion

    async def _ask(self, call: "_Call", request: Request) -> Completion:
        """Send the request, and again at once for as long as there is something to amend."""
        used_ids = [tool.id for message in request.messages for tool in message.tool_calls]
        while True:
            reader = StreamReader(request.models[0], used_ids)
            call.answer = reader.answer
            try:
                await self._exchange(call, request, reader)
                completion = reader.finish()
            except ModelError as error:
                error.redact(self._secrets)
                log.warning(
                    "model request failed",
                    stage=call.stage,
                    model=request.models[0],
                    kind=error.kind.value,
                    detail=error.detail,
                )
                if request.amend(error):
                    continue
                raise
            finally:
                call.usage += reader.answer.usage
            _warn_of_dropped_input(call.stage, request.messages, reader.answer)
            if not (lost_to_reasoning(completion, request.max_tokens) and request.make_room()):
                return unless_empty(completion)

    async def _exchange(self, call: "_Call", request: Request, reader: StreamReader) -> None:
        headers = {"Content-Type": "application/json", "X-Sportello-Stage": call.stage}
        if self._authorization:
            if not re.fullmatch(r"[ -~]+", self._authorization):
                raise ModelError(Failure.BAD_KEY, "the key has characters that no header can carry")
            headers["Authorization"] = self._authorization
        if self._loop.time() >= call.ends:
            raise ModelError(Failure.TIMEOUT, "no time was left to ask", passing=False)
        body = json.dumps(request.body())
        try:
            async with (
                # A connection of its own: a shared pool keeps for ever the socket of a request
                # that is cancelled just as it connects, and a handshake is little beside a reply.
                httpx.AsyncClient(
                    verify=self._tls, timeout=_TIMEOUTS, trust_env=self._proxied
                ) as http,
                asyncio.timeout_at(call.ends) as timer,
                http.stream("POST", self._url, content=body, headers=headers) as response,
            ):
                if not response.is_success:
                    retry_after = seconds_to_wait(response.headers.get("Retry-After", ""))
                    raise from_response(response.status_code, await response.aread(), retry_after)
                async for data in response.aiter_bytes():
                    reader.feed(data)
                    if reader.whole and not timer.expired():
                        limit = self._loop.time() + (DRAIN_WAIT if reader.done else USAGE_WAIT)
                        timer.reschedule(min(limit, timer.when() or limit))
        except (httpx.InvalidURL, httpx.UnsupportedProtocol):
            raise ModelError(Failure.UNREACHABLE, "not an HTTP address", passing=False) from None
        except (httpx.ConnectError, httpx.ConnectTimeout, httpx.ProxyError) as error:
            raise ModelError(Failure.UNREACHABLE, repr(error)) from None
        except httpx.RequestError as error:
            if not reader.whole:
                raise ModelError(Failure.UNAVAILABLE, repr(error)) from None
        except TimeoutError:
            if not reader.whole:
                raise ModelError(Failure.TIMEOUT, "the deadline passed", passing=False) from None


@dataclass(eq=False)
class _Call:
    """What all the attempts of one call have in common."""

    stage: str
    ends: float
    stop: threading.Event
    streams: bool
    usage: Usage = field(default_factory=Usage)
    answer: Answer | None = None
    # The text that the caller has been given.
    shown: str = ""
    wake: threading.Event = field(default_factory=threading.Event)

    @property
    def has_more_text(self) -> bool:
        return self.streams and self.answer is not None and self.answer.text != self.shown


def _warn_of_dropped_input(stage: str, messages: Sequence[Message], answer: Answer) -> None:
    """Ollama cuts a prompt that overflows and says nothing, but it counts only what it kept."""
    if answer.fingerprint != "fp_ollama":
        return
    # A word takes a token at least. The model's own turns may be shortened by its template.
    sent = " ".join(message.content for message in messages if message.role != "assistant")
    words = len(re.findall(r"[^\W_]+", sent))
    if 0 < answer.usage.prompt_tokens < words:
        log.warning(
            "Ollama dropped part of the prompt; raise OLLAMA_CONTEXT_LENGTH",
            stage=stage,
            words_sent=words,
            tokens_read=answer.usage.prompt_tokens,
        )


async def _running_loop() -> asyncio.AbstractEventLoop:
    return asyncio.get_running_loop()
