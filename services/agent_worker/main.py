from functools import partial

from services.agent_worker.chat import answer
from shared.jobs.model import Stage
from shared.jobs.runner import Handler
from shared.jobs.store import open_jobs
from shared.jobs.worker import work
from shared.llm.calls import open_model, stage_deadline
from shared.services import Service
from shared.settings import Settings


def serve(settings: Settings) -> None:
    model = open_model(settings)
    handler = Handler(partial(answer, model=model), stage_deadline(model, "chat"))
    work(Service.AGENT, open_jobs(settings), {Stage.AGENT: handler}, threads=64)
