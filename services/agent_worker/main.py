from functools import partial

from services.agent_worker.agent import answer
from services.agent_worker.loop import time_limit
from shared.jobs.model import Stage
from shared.jobs.runner import Handler
from shared.jobs.store import open_jobs
from shared.jobs.worker import work
from shared.llm.calls import Model, open_model, stage_deadline
from shared.services import Service
from shared.settings import Settings
from shared.site.mirror import Mirror


def handlers(model: Model | None, mirror: Mirror, settings: Settings) -> dict[Stage, Handler]:
    # The last round may begin just before time is up, and its edit may need a call of its own.
    deadline = stage_deadline(model, "edit", 2) + (time_limit(model) if model else 0)
    deadline = max(deadline, stage_deadline(model, "research"))
    run = partial(answer, model=model, mirror=mirror, settings=settings)
    return {Stage.AGENT: Handler(run, deadline)}


def serve(settings: Settings) -> None:
    jobs = open_jobs(settings)
    model = open_model(settings)
    stages = handlers(model, Mirror(jobs.engine), settings)
    work(Service.AGENT, jobs, stages, settings.agent_concurrency, model.client if model else None)
