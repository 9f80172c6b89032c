from functools import partial

from services.agent_worker.chat import answer
from shared.jobs.model import Stage
from shared.jobs.runner import Handler
from shared.jobs.store import open_jobs
from shared.jobs.worker import work
from shared.llm.calls import Model, open_model, stage_deadline
from shared.services import Service
from shared.settings import Settings


def handlers(model: Model | None) -> dict[Stage, Handler]:
    return {Stage.AGENT: Handler(partial(answer, model=model), stage_deadline(model, "chat"))}


def serve(settings: Settings) -> None:
    work(Service.AGENT, open_jobs(settings), handlers(open_model(settings)), threads=64)
