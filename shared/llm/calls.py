"""Model calls made for a job. Each reply is saved, so a resumed job does not buy it again."""

import hashlib
import json
import threading
import time
from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING, Any
from uuid import UUID

import structlog
from sqlalchemy import Connection, Engine, bindparam, insert, select

from shared import spending
from shared.access import Level, refusal
from shared.background import Interrupted
from shared.db.engine import autocommit
from shared.db.tables import model_calls
from shared.jobs.events import Kind
from shared.jobs.model import Intent
from shared.jobs.run import Run, StageFailed
from shared.llm.endpoint import endpoint_of
from shared.llm.errors import Failure, ModelError
from shared.llm.types import Completion, Message, Usage
from shared.models import stored_choice
from shared.presets import ALLOWANCES, Role, check_provider, load_presets, uses_openrouter
from shared.secrets import Secrets
from shared.settings import Settings

if TYPE_CHECKING:
    from shared.llm.bedrock import BedrockClient
    from shared.llm.client import ModelClient

log = structlog.get_logger()


SECONDS_BESIDE_THE_MODEL = 60
CHARACTERS_PER_TOKEN = 4
_SAVE = insert(model_calls)
_SAVED = select(model_calls.c.completion).where(
    model_calls.c.job_id == bindparam("job"),
    model_calls.c.key == bindparam("key"),
    model_calls.c.completion.is_not(None),
)


class Model:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._presets = load_presets(settings)
        self._secrets = Secrets.of(settings)
        self._lock = threading.Lock()
        self._opened: ModelClient | BedrockClient | None = None

    def client(self) -> "ModelClient | BedrockClient":
        """Made on first use, because loading its library would slow every start."""
        with self._lock:
            self._opened = self._opened or self._open()
            return self._opened

    def _open(self) -> "ModelClient | BedrockClient":
        settings = self._settings
        if settings.bedrock_model_id:
            from shared.llm.bedrock import BedrockClient

            return BedrockClient(settings)
        from shared.llm.client import ModelClient

        url, _, key = endpoint_of(settings)
        return ModelClient(url, key, openrouter=uses_openrouter(settings))

    def close(self) -> None:
        if self._opened:
            self._opened.close()

    def can(self, role: Role) -> bool:
        """False for searching, seeing or drawing, unless a model has been named for it."""
        return bool(self._presets.models_for(role))

    def seconds_for(self, role: Role) -> float:
        return self._settings.llm_timeout or ALLOWANCES[role].seconds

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
        said = json.dumps([[message.model_dump() for message in messages], tools])
        call = hashlib.sha256(said.encode()).hexdigest()[:24] if turn is None else turn
        key = f"{role}:{call}:{run.work.retries}"
        if run.may_have_calls:
            with autocommit(run.jobs.engine) as connection:
                if bought := connection.scalar(_SAVED, {"job": run.job.id, "key": key}):
                    return Completion.model_validate(bought)
        began = time.monotonic()
        try:
            completion = self._buy(run.jobs.engine, run, key, role, messages, tools)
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
        return completion

    def ask_alone(self, engine: Engine, role: Role, messages: Sequence[Message]) -> Completion:
        """A call that belongs to no job. It shares the daily cap of calls with no server."""
        return self._buy(engine, None, role, role, messages, ())

    def _buy(
        self,
        engine: Engine,
        run: Run | None,
        key: str,
        role: Role,
        messages: Sequence[Message],
        tools: Sequence[dict[str, Any]],
    ) -> Completion:
        asker = run.work.asker if run else None
        with autocommit(engine) as connection:
            self._check_allowed(connection, run, role)
            chosen = stored_choice(
                connection, self._presets.default, asker.guild_id if asker else None
            )
        models = self._presets.models_for(role, chosen)
        if run:
            run.may_have_calls = True
            if run.stop.is_set():
                raise Interrupted
        job_id = run.job.id if run else None
        hide = self._secrets.hide_own
        messages = [message.reworded(hide) for message in messages]
        save = partial(_save, engine, job_id, key, _as_sent(messages, tools))
        try:
            completion = self.client().complete(
                role,
                messages,
                models=models,
                deadline=self.seconds_for(role),
                max_tokens=ALLOWANCES[role].max_tokens,
                temperature=ALLOWANCES[role].temperature,
                tools=tools,
                quick=ALLOWANCES[role].quick,
                session=str(job_id) if job_id else None,
                stop=run.stop if run else None,
                on_text=(lambda text: run.stream(hide(text)))
                if run and _streams(run, role)
                else None,
            )
        except ModelError as error:
            if error.usage != Usage():
                save(models[0], error.usage, None)
            elif role == "research" and error.kind in (Failure.UNAVAILABLE, Failure.TIMEOUT):
                save(models[0], self._lost(role, messages), None)
            raise
        except Interrupted:
            # Providers bill a call that is dropped, and the bill would have come at its end.
            save(models[0], self._lost(role, messages), None)
            raise
        # A proxy can echo the key that it was sent.
        completion.message = completion.message.reworded(hide)
        usage = completion.usage
        if usage == Usage():
            usage = _estimate(messages, completion.message)
        save(completion.model, usage, completion)
        if self._settings.debug_cost:
            log.info(
                "Sizes of a model call",
                role=role,
                characters_sent=[len(message.content) for message in messages],
                characters_back=len(completion.message.content),
                **usage.model_dump(),
            )
        return completion

    def _lost(self, role: Role, messages: Sequence[Message]) -> Usage:
        """A report that breaks off is billed for its searching, so it counts as half a dollar."""
        tokens = self._settings.tokens_per_dollar // 2 if role == "research" else 0
        return _estimate(messages) + Usage(completion_tokens=tokens)

    def _check_allowed(self, connection: Connection, run: Run | None, role: Role) -> None:
        settings, asker = self._settings, run.work.asker if run else None
        # Research ends in a page, and a command can start it without passing the router.
        if refused := refusal(asker, Level.BUILD if role == "research" else Level.CHAT):
            raise ModelError(Failure.NOT_ALLOWED, refused)
        spared = 0.0
        if run and run.may_have_calls:
            this_try = spending.spent_on_try(connection, settings, run.job)
            research = role == "research" or run.job.intent is Intent.RESEARCH
            if refused := spending.job_refusal(settings, this_try, research=research):
                raise ModelError(Failure.JOB_LIMIT, refused)
            # One report may cost a person's whole day, and must not be dropped once paid for.
            spared = this_try if research else 0.0
        if refused := spending.daily_refusal(connection, settings, asker, spared=spared):
            raise ModelError(Failure.DAILY_LIMIT, refused)


def _estimate(messages: Sequence[Message], answer: Message | None = None) -> Usage:
    """For a call that was never accounted for, which would otherwise escape every cap."""
    sent = sum(len(message.content) for message in messages)
    got = len(answer.content) + sum(len(c.arguments) for c in answer.tool_calls) if answer else 0
    return Usage(
        prompt_tokens=sent // CHARACTERS_PER_TOKEN, completion_tokens=got // CHARACTERS_PER_TOKEN
    )


def _streams(run: Run, role: Role) -> bool:
    """Not where a change may have been wanted, or after a search: those are checked first."""
    return role == "chat" and not (run.work.may_want_change or run.work.from_web)


def open_model(settings: Settings) -> Model | None:
    check_provider(settings)
    return Model(settings) if settings.has_model else None


def stage_deadline(model: Model | None, role: Role, calls: int = 1) -> float:
    return SECONDS_BESIDE_THE_MODEL + (calls * model.seconds_for(role) if model else 0)


def nothing_published(error: ModelError) -> StageFailed:
    return StageFailed(f"Bummer, man. {error} Nothing was published.")


def _as_sent(messages: Sequence[Message], tools: Sequence[dict[str, Any]]) -> dict[str, Any]:
    kept = {"role", "content", "tool_calls"}
    return {
        "messages": [
            message.model_dump(include=kept, exclude_defaults=True)
            | ({"pictures": len(message.images)} if message.images else {})
            for message in messages
        ],
        "tools": [tool["function"]["name"] for tool in tools],
    }


def _save(
    engine: Engine,
    job_id: UUID | None,
    key: str,
    prompt: dict[str, Any],
    model: str,
    usage: Usage,
    completion: Completion | None,
) -> None:
    # Not fenced: the money is spent whoever holds the job now.
    with autocommit(engine) as connection:
        connection.execute(
            _SAVE,
            {
                "job_id": job_id,
                "key": key,
                "model": model,
                "prompt": prompt,
                "completion": completion.model_dump(mode="json") if completion else None,
                "prompt_tokens": usage.prompt_tokens,
                "completion_tokens": usage.completion_tokens,
                "cost": usage.cost,
            },
        )
