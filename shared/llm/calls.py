"""Model calls made for a job. Each reply is cached, so a resumed job does not pay twice."""

import hashlib
import json
import time
from collections import defaultdict
from collections.abc import Sequence
from functools import partial
from typing import Any
from weakref import WeakKeyDictionary

import structlog
from sqlalchemy import Engine

from shared.access import Level, refusal
from shared.db.engine import autocommit
from shared.embedded_data import EmbeddedData
from shared.jobs.events import Kind
from shared.jobs.run import Run, StageFailed
from shared.llm.billing import Billing
from shared.llm.catalogue import Catalogue, Listing, ModelInfo, fetch_listing
from shared.llm.client import ModelClient
from shared.llm.endpoint import endpoint_of
from shared.llm.errors import Failure, ModelError, Stalled
from shared.llm.fallback import Attempt, Call, complete
from shared.llm.lineup import Lineup
from shared.llm.pricing import Pricing
from shared.llm.request import Quirk, Request
from shared.llm.types import Completion, Message
from shared.messages import say
from shared.model_calls import saved_completion
from shared.models import stored_choice
from shared.presets import ALLOWANCES, SPECIAL, Role, check_provider, load_presets, uses_openrouter
from shared.prompts import module
from shared.secrets import Secrets
from shared.settings import Settings

log = structlog.get_logger()

SECONDS_BESIDE_THE_MODEL = 60
# More would cost more, and models read a very long prompt less well.
WORKING_CONTEXT_TOKENS = 200_000
# For a server that does not say. A local one may drop what does not fit, without an error.
UNKNOWN_CONTEXT_TOKENS = 64_000
WRITES_FILES = ("builder", "edit", "fix", "repair")


class Model:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._openrouter = uses_openrouter(settings)
        self._presets = load_presets(settings)
        self._secrets = Secrets.of(settings)
        self._catalogue = Catalogue(self._fetch_listing)
        self._pricing = Pricing(settings)
        self._quirks: dict[str, set[Quirk]] = defaultdict(set)
        # So that a stage's prompt is sized for the model that then gets it.
        self._models_of_run = WeakKeyDictionary[Run, dict[Role, list[ModelInfo]]]()
        if settings.bedrock_model_id:
            # Imported late, because boto3 is an optional dependency.
            from shared.llm.bedrock import BedrockClient

            self._client: ModelClient | BedrockClient = BedrockClient(settings)
        else:
            url, _, key = endpoint_of(settings)
            self._client = ModelClient(url, key)

    def close(self) -> None:
        self._client.close()

    def lineup(self) -> Lineup:
        return Lineup(self._presets, self._catalogue.listing(), openrouter=self._openrouter)

    def can(self, role: Role) -> bool:
        """False for searching, seeing or drawing, unless there is a model that does it."""
        return bool(self.lineup().models_for(role))

    def sees(self, run: Run, role: Role) -> bool:
        """Whether the model that is asked first can be given pictures."""
        return any(map(self.lineup().sees, self._models(run.jobs.engine, run, role)[:1]))

    def seconds_for(self, role: Role) -> float:
        return self._settings.llm_timeout or ALLOWANCES[role].seconds

    def context_tokens(self, run: Run, role: Role) -> int:
        """The context window to keep a role's prompts and answers within."""
        known = next((m.context_tokens for m in self._models(run.jobs.engine, run, role)), None)
        usual = WORKING_CONTEXT_TOKENS if known or self._openrouter else UNKNOWN_CONTEXT_TOKENS
        wanted = self._settings.llm_context_tokens or usual
        return min(wanted, known or wanted)

    def ask(
        self,
        run: Run,
        role: Role,
        messages: Sequence[Message],
        turn: int | None = 0,
        tools: Sequence[dict[str, Any]] = (),
        **noted: int,
    ) -> Completion:
        """Raises `ModelError`. `turn` tells a role's calls within one job apart.

        With no `turn`, a saved reply is used only for the very same request. An answer about a
        file must not be replayed once the file has changed. `noted` goes into the call's event.
        """
        messages = [message.reworded(run.embedded.fold) for message in messages]
        said = json.dumps([[message.model_dump() for message in messages], tools])
        call = hashlib.sha256(said.encode()).hexdigest()[:24] if turn is None else turn
        key = f"{role}:{call}:{run.work.retries}"
        if saved := saved_completion(run.jobs.engine, run.job.id, key):
            return _with_data(Completion.model_validate(saved), role, run.embedded)

        began = time.monotonic()
        try:
            completion = self._call_model(run.jobs.engine, run, key, role, messages, tools)
        except ModelError as error:
            run.record(
                Kind.ERROR, str(error), role=role, failure=error.kind, refused=error.is_refusal
            )
            raise
        run.record(
            Kind.MODEL_CALL,
            f"{completion.model} answered as {role}",
            role=role,
            model=completion.model,
            finish_reason=completion.finish_reason,
            key=key,
            seconds=round(time.monotonic() - began, 2),
            tools=[call.name[:40] for call in completion.message.tool_calls],
            **noted,
            **completion.usage.model_dump(),
        )
        return _with_data(completion, role, run.embedded)

    def ask_alone(self, engine: Engine, role: Role, messages: Sequence[Message]) -> Completion:
        """A call that belongs to no job. It shares the daily cap of calls with no server."""
        embedded = EmbeddedData()
        messages = [message.reworded(embedded.fold) for message in messages]
        return _with_data(self._call_model(engine, None, role, role, messages, ()), role, embedded)

    def _call_model(
        self,
        engine: Engine,
        run: Run | None,
        key: str,
        role: Role,
        messages: Sequence[Message],
        tools: Sequence[dict[str, Any]],
    ) -> Completion:
        # Research ends in a page, and a command can start it without passing the router.
        level = Level.BUILD if role == "research" else Level.CHAT
        if refused := refusal(run.work.request.asker if run else None, level):
            raise ModelError(Failure.NOT_ALLOWED, refused)
        hide = self._secrets.hide_own
        messages = [message.reworded(hide) for message in messages]
        requests = [
            self._request(run, role, model, messages, tools)
            for model in self._models(engine, run, role)
        ]
        if not requests:
            raise ModelError(Failure.UNKNOWN_MODEL, f"no model is left for {role}")
        call = Call(self.seconds_for(role))
        if run:
            call.stop, call.on_fallback = run.stop, partial(_note_fallback, run)
            if _streams(run, role):
                call.on_text = lambda text: run.stream(hide(text))
        billing = Billing(engine, self._settings, self._pricing, run, key, self._send)
        completion = complete(call, requests, billing.send)
        if self._settings.debug_cost:
            log.info(
                "Sizes of a model call",
                role=role,
                characters_sent=[len(message.content) for message in messages],
                characters_back=len(completion.message.content),
                **completion.usage.model_dump(),
            )
        return completion

    def _models(self, engine: Engine, run: Run | None, role: Role) -> list[ModelInfo]:
        """In the order in which to try them."""
        if run is None:
            return self._look_up_models(engine, role, None)
        known, asker = self._models_of_run.setdefault(run, {}), run.work.request.asker
        if role not in known:
            known[role] = self._look_up_models(engine, role, asker.guild_id if asker else None)
        return sorted(known[role], key=lambda model: model.id in run.stalled_models)

    def _look_up_models(self, engine: Engine, role: Role, guild_id: int | None) -> list[ModelInfo]:
        with autocommit(engine) as connection:
            chosen = stored_choice(connection, self._presets.default, guild_id)
        return self.lineup().models_for(role, chosen)

    def _request(
        self,
        run: Run | None,
        role: Role,
        model: ModelInfo,
        messages: Sequence[Message],
        tools: Sequence[dict[str, Any]],
    ) -> Request:
        allowance = ALLOWANCES[role]
        has_pictures = any(message.images for message in messages)
        # The model that the pictures were meant for may have a fallback that cannot see.
        if has_pictures and role not in SPECIAL and not self.lineup().sees(model):
            messages = [message.without_pictures() for message in messages]
        request = Request(
            stage=role,
            model=model,
            messages=messages,
            openrouter=self._openrouter,
            max_tokens=allowance.max_tokens,
            effort=self._presets.reasoning.get(role, allowance.effort),
            temperature=allowance.temperature,
            tools=tools,
            session=str(run.job.id) if run else None,
            quirks=self._quirks[model.id],
        )
        if request.web_search:
            system, *rest = messages
            told = f"{system.content}\n\n{module('web_tool')}"
            request.messages = [system.model_copy(update={"content": told}), *rest]
        return request

    def _send(self, attempt: Attempt) -> Completion:
        try:
            completion = self._client.send(attempt)
        except ModelError as error:
            if error.kind is Failure.UNKNOWN_MODEL:
                self._catalogue.expire()
                self._models_of_run.clear()
            raise
        # A proxy can echo the key that it was sent.
        completion.message = completion.message.reworded(self._secrets.hide_own)
        return completion

    def _fetch_listing(self) -> Listing:
        if self._settings.bedrock_model_id:
            return Listing([])
        return fetch_listing(endpoint_of(self._settings))


def _with_data(completion: Completion, role: Role, embedded: EmbeddedData) -> Completion:
    """A reply that is only shown to a person keeps its markers."""
    if role not in WRITES_FILES:
        return completion
    message = completion.message.reworded(embedded.unfold)
    return completion.model_copy(update={"message": message})


def _note_fallback(run: Run, request: Request, error: ModelError) -> None:
    if isinstance(error, Stalled):
        run.stalled_models.add(request.model.id)
    why = error.detail if isinstance(error, Stalled) else error.kind.replace("_", " ")
    run.record(
        Kind.NOTE,
        f"{request.model.id} gave no answer ({why}), so the next model is asked",
        role=request.stage,
        model=request.model.id,
        failure=error.kind,
    )


def _streams(run: Run, role: Role) -> bool:
    """Replies that are checked before they are shown (for claims or citations) do not stream."""
    return role == "chat" and not (
        run.work.understanding.may_want_change or run.work.agent.from_web
    )


def open_model(settings: Settings) -> Model | None:
    check_provider(settings)
    return Model(settings) if settings.has_model else None


def stage_deadline(model: Model | None, role: Role, calls: int = 1) -> float:
    return SECONDS_BESIDE_THE_MODEL + (calls * model.seconds_for(role) if model else 0)


def nothing_published(error: ModelError) -> StageFailed:
    return StageFailed(say("model.failed_nothing_published", error=error))
