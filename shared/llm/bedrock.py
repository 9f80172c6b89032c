"""Amazon Bedrock, behind the interface of `ModelClient`. It needs the extra `bedrock`."""

import contextvars
import random
import re
import threading
import time
from collections import defaultdict
from collections.abc import Callable, Sequence
from concurrent.futures import Future, wait
from dataclasses import dataclass, field
from typing import Any

import boto3
import structlog
from botocore import exceptions
from botocore.config import Config

from shared.background import Interrupted
from shared.llm.converse import completion_of, request_of, usage_of
from shared.llm.errors import Failure, ModelError, unless_empty
from shared.llm.request import Json, lost_to_reasoning, with_room
from shared.llm.types import Completion, Message, Usage
from shared.settings import Settings

log = structlog.get_logger()

ATTEMPTS = 3
FIRST_BACKOFF = 0.3
LOOK_SECONDS = 0.1
# A call that was given up on keeps its thread until Bedrock answers, or for this long.
READ_SECONDS = 660

_BY_CODE = {
    "AccessDeniedException": Failure.NO_ACCESS,
    "ExpiredTokenException": Failure.BAD_KEY,
    "InvalidSignatureException": Failure.BAD_KEY,
    "UnrecognizedClientException": Failure.BAD_KEY,
    "ResourceNotFoundException": Failure.UNKNOWN_MODEL,
    "ThrottlingException": Failure.RATE_LIMITED,
    "ServiceQuotaExceededException": Failure.RATE_LIMITED,
    "ModelTimeoutException": Failure.TIMEOUT,
    "ValidationException": Failure.BAD_REQUEST,
}
_NO_CREDENTIALS = (
    exceptions.NoCredentialsError,
    exceptions.PartialCredentialsError,
    exceptions.CredentialRetrievalError,
    exceptions.ProfileNotFound,
    exceptions.SSOError,
    exceptions.TokenRetrievalError,
)
_stage = contextvars.ContextVar("stage", default="")


@dataclass
class _Call:
    stage: str
    request: Json
    limits: Json
    ends: float
    stop: threading.Event
    usage: Usage = field(default_factory=Usage)
    made_room: bool = False


class BedrockClient:
    """Any number of threads may share it. Answers arrive whole, so nothing is streamed."""

    def __init__(self, settings: Settings, runtime: Any = None) -> None:
        self._settings = settings
        self._runtime = runtime
        self._lock = threading.Lock()
        # Each limit that a model has rejected, with its value then. A smaller one may do.
        self._quirks: dict[str, set[tuple[str, float]]] = defaultdict(set)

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
        """Raises `ModelError`, or `Interrupted` if `stop` is set."""
        limits = {"maxTokens": max_tokens, "temperature": temperature}
        ends, errors = time.monotonic() + deadline, []
        call = _Call(stage, request_of(messages, tools), limits, ends, stop or threading.Event())
        for model in dict.fromkeys(models):
            try:
                return self._retry(call, model).model_copy(update={"usage": call.usage})
            except ModelError as error:
                errors.append(error)
                if error.kind in (Failure.BAD_KEY, Failure.UNREACHABLE) or time.monotonic() >= ends:
                    break
        errors[0].usage = call.usage
        raise errors[0]

    def close(self) -> None:
        if self._runtime:
            self._runtime.close()

    def _retry(self, call: _Call, model: str) -> Completion:
        for attempt in range(ATTEMPTS - 1):
            try:
                return self._ask(call, model)
            except ModelError as error:
                pause = FIRST_BACKOFF * 3**attempt * random.uniform(1, 1.3)
                if not error.passing or time.monotonic() + pause >= call.ends:
                    raise
                if call.stop.wait(pause):
                    raise Interrupted from None
        return self._ask(call, model)

    def _ask(self, call: _Call, model: str) -> Completion:
        """Again at once, for as long as there is something to amend."""
        quirks = self._quirks[model]
        while True:
            limits = {
                k: v for k, v in call.limits.items() if v is not None and (k, v) not in quirks
            }
            try:
                response = self._send(call, modelId=model, inferenceConfig=limits, **call.request)
            except (exceptions.BotoCoreError, exceptions.ClientError) as fault:
                error = _read(fault)
                error.redact(_keys(self._settings).values())
                log.warning("model request failed", stage=call.stage, detail=error.detail)
                if (quirk := _objected_to(error)) not in limits:
                    raise error from None
                quirks.add((quirk, limits[quirk]))
                continue
            call.usage += usage_of(response)
            completion, limit = completion_of(response, model), limits.get("maxTokens")
            if not limit or call.made_room or not lost_to_reasoning(completion, limit):
                return unless_empty(completion)
            call.made_room, call.limits["maxTokens"] = True, with_room(limit)

    def _send(self, call: _Call, **request: Any) -> Json:
        """On a thread of its own, because boto3 can be neither stopped nor given a deadline."""
        answer: Future[Json] = Future()

        def converse() -> None:
            _stage.set(call.stage)
            try:
                answer.set_result(self._connected().converse(**request))
            except Exception as error:
                answer.set_exception(error)

        threading.Thread(target=converse, name="bedrock", daemon=True).start()
        while not wait([answer], LOOK_SECONDS).done:
            if call.stop.is_set():
                raise Interrupted
            if time.monotonic() >= call.ends:
                raise ModelError(Failure.TIMEOUT, "the deadline passed", passing=False)
        return answer.result()

    def _connected(self) -> Any:
        """Kept only once it has credentials, so that logging in later needs no restart."""
        with self._lock:
            if self._runtime is None:
                if (session := _session(self._settings)).get_credentials() is None:
                    raise exceptions.NoCredentialsError
                config = Config(
                    connect_timeout=10,
                    read_timeout=READ_SECONDS,
                    retries={"total_max_attempts": 1},
                    max_pool_connections=50,
                )
                self._runtime = session.client("bedrock-runtime", config=config)
                self._runtime.meta.events.register("before-sign.*.Converse", _name_the_stage)
            return self._runtime


def has_credentials(settings: Settings) -> bool:
    try:
        return _session(settings).get_credentials() is not None
    except exceptions.BotoCoreError:
        return False


def _session(settings: Settings) -> Any:
    """With no keys in the settings, boto3 goes through its default chain."""
    return boto3.Session(region_name=settings.aws_region, **_keys(settings))


def _keys(settings: Settings) -> dict[str, str]:
    names = ("aws_access_key_id", "aws_secret_access_key", "aws_session_token")
    return {name: key.get_secret_value() for name in names if (key := getattr(settings, name))}


def _name_the_stage(request: Any, **_: object) -> None:
    request.headers["X-Sportello-Stage"] = _stage.get()


def _read(fault: Any) -> ModelError:
    if isinstance(fault, _NO_CREDENTIALS):
        return ModelError(Failure.BAD_KEY, str(fault))
    if isinstance(fault, exceptions.ConnectionError):
        return ModelError(Failure.UNREACHABLE, str(fault))
    if isinstance(fault, exceptions.ParamValidationError):
        return ModelError(Failure.BAD_REQUEST, "the request did not fit the Converse API")
    if not isinstance(fault, exceptions.ClientError):
        return ModelError(Failure.UNAVAILABLE, str(fault))
    said = fault.response.get("Error", {})
    kind, detail = _BY_CODE.get(said.get("Code"), Failure.UNAVAILABLE), said.get("Message") or ""
    if kind is Failure.BAD_REQUEST:
        if re.search(r"too long|too many input tokens|context (length|window)", detail, re.I):
            kind = Failure.CONTEXT_OVERFLOW
        elif re.search(r"model identifier|inference profile", detail, re.I):
            kind = Failure.UNKNOWN_MODEL
    return ModelError(kind, detail)


def _objected_to(error: ModelError) -> str:
    """The limit that the model will not take. Without one, it uses its own."""
    if error.kind is not Failure.BAD_REQUEST:
        return ""
    if re.search(r"max(imum)?[ _]?(\w+[ _])?tokens", error.detail, re.I):
        return "maxTokens"
    return "temperature" if "temperature" in error.detail.lower() else ""
