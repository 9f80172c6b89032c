import threading
from functools import partial

from services.agent_worker.agent import answer
from services.agent_worker.loop import time_limit
from services.agent_worker.prompt_flow import describe_flow
from services.agent_worker.revising import revise
from shared.jobs.model import Intent, Stage
from shared.jobs.runner import Handler
from shared.jobs.store import open_jobs
from shared.jobs.worker import work
from shared.llm.calls import Model, open_model, stage_deadline
from shared.periodic import repeat
from shared.prompt_flow import offer_flow
from shared.services import Service
from shared.settings import Settings
from shared.site.mirror import Mirror

DESCRIBE_SECONDS = 120


def handlers(model: Model | None, mirror: Mirror, settings: Settings) -> dict[Stage, Handler]:
    # The last round may begin just before time is up, and its edit may need a call of its own.
    deadline = stage_deadline(model, Intent.EDIT, 2) + (time_limit(model) if model else 0)
    deadline = max(deadline, stage_deadline(model, Intent.RESEARCH))
    run = partial(answer, model=model, mirror=mirror, settings=settings)
    revision = partial(revise, model=model, mirror=mirror, settings=settings)
    return {Stage.AGENT: Handler(run, deadline), Stage.REVISE: Handler(revision, deadline)}


def serve(settings: Settings) -> None:
    jobs = open_jobs(settings)
    model = open_model(settings)
    mirror = Mirror(jobs.engine)

    def describe() -> None:
        offer_flow(jobs.engine, Service.AGENT, describe_flow(mirror, settings))

    def warm_up() -> None:
        # Again and again, because one module is made from the site's theme.
        repeat("Describing the prompts", DESCRIBE_SECONDS, describe, threading.Event())
        if model:
            model.lineup()

    work(
        Service.AGENT, jobs, handlers(model, mirror, settings), settings.agent_concurrency, warm_up
    )
