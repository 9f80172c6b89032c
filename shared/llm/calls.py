"""Model calls made for a job. Each reply is saved, so a resumed job does not buy it again."""

from collections.abc import Sequence
from typing import NamedTuple

from sqlalchemy import insert, select

from shared.db.tables import model_calls
from shared.jobs.events import Kind
from shared.jobs.run import Run, StageFailed
from shared.llm.client import ModelClient
from shared.llm.errors import ModelError
from shared.llm.presets import Role, load_presets, uses_openrouter
from shared.llm.types import Completion, Message, Usage
from shared.settings import Settings


class Allowance(NamedTuple):
    seconds: float
    # Reasoning counts against this too, so it is well above the length of the answer.
    max_tokens: int
    quick: bool = False


ALLOWANCES: dict[Role, Allowance] = {
    "router": Allowance(4, 400, quick=True),
    "chat": Allowance(60, 1_500, quick=True),
    "architect": Allowance(120, 6_000),
    "builder": Allowance(600, 24_000),
    "repair": Allowance(480, 24_000),
    "scribe": Allowance(30, 1_500, quick=True),
}
SECONDS_BESIDE_THE_MODEL = 60


class Model:
    def __init__(self, settings: Settings) -> None:
        self._timeout = settings.llm_timeout
        self._presets = load_presets(settings)
        openrouter = uses_openrouter(settings)
        # OpenRouter's key goes to OpenRouter alone.
        key = settings.llm_api_key
        if openrouter and not (key and settings.llm_base_url):
            key = settings.openrouter_api_key
        self._client = ModelClient(
            settings.llm_base_url or settings.openrouter_api_url,
            key.get_secret_value() if key else None,
            openrouter=openrouter,
        )

    def close(self) -> None:
        self._client.close()

    def seconds_for(self, role: Role) -> float:
        return self._timeout or ALLOWANCES[role].seconds

    def ask(self, run: Run, role: Role, messages: Sequence[Message], turn: int = 0) -> Completion:
        """`turn` tells a role's calls within one job apart. Raises `ModelError`."""
        key = f"{role}:{turn}:{run.work.retries}"
        saved = select(model_calls.c.completion).where(
            model_calls.c.job_id == run.job.id,
            model_calls.c.key == key,
            model_calls.c.completion.is_not(None),
        )
        with run.jobs.engine.connect() as connection:
            if bought := connection.scalar(saved):
                return Completion.model_validate(bought)

        models = self._presets.models_for(role)
        try:
            completion = self._client.complete(
                role,
                messages,
                models=models,
                deadline=self.seconds_for(role),
                max_tokens=ALLOWANCES[role].max_tokens,
                quick=ALLOWANCES[role].quick,
                session=str(run.job.id),
                stop=run.stop,
            )
        except ModelError as error:
            if error.usage != Usage():
                _save(run, key, models[0], error.usage, None)
            run.record(Kind.ERROR, str(error), role=role, failure=error.kind)
            raise
        _save(run, key, completion.model, completion.usage, completion)
        run.record(
            Kind.MODEL_CALL,
            f"{completion.model} answered as {role}",
            role=role,
            model=completion.model,
            finish_reason=completion.finish_reason,
            **completion.usage.model_dump(),
        )
        return completion


def open_model(settings: Settings) -> Model | None:
    return Model(settings) if settings.has_model else None


def stage_deadline(model: Model | None, role: Role, calls: int = 1) -> float:
    return SECONDS_BESIDE_THE_MODEL + (calls * model.seconds_for(role) if model else 0)


def nothing_published(error: ModelError) -> StageFailed:
    return StageFailed(f"Bummer, man. {error} Nothing was published.")


def _save(run: Run, key: str, model: str, usage: Usage, completion: Completion | None) -> None:
    # Not fenced: the money is spent whoever holds the job now.
    with run.jobs.engine.begin() as connection:
        connection.execute(
            insert(model_calls).values(
                job_id=run.job.id,
                key=key,
                model=model,
                completion=completion.model_dump(mode="json") if completion else None,
                prompt_tokens=usage.prompt_tokens,
                completion_tokens=usage.completion_tokens,
                cost=usage.cost,
            )
        )
