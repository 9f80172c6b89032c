from functools import partial

from services.pipeline_worker import architect, builder, reviewer, scribe
from services.pipeline_worker.prompt_flow import describe_flow
from shared.jobs.model import Stage
from shared.jobs.runner import Handler
from shared.jobs.store import open_jobs
from shared.jobs.worker import work
from shared.llm.calls import Model, open_model, stage_deadline
from shared.prompt_flow import offer_flow
from shared.services import Service
from shared.settings import Settings
from shared.site.mirror import Mirror


def handlers(model: Model | None, mirror: Mirror, settings: Settings) -> dict[Stage, Handler]:
    return {
        Stage.ARCHITECT: Handler(
            partial(architect.plan_page, model=model, mirror=mirror, settings=settings),
            stage_deadline(model, "architect", architect.MAX_CALLS),
        ),
        Stage.BUILDER: Handler(
            partial(builder.build_page, model=model, mirror=mirror),
            stage_deadline(model, "builder", builder.MAX_CALLS),
        ),
        Stage.REVIEW: Handler(
            partial(reviewer.review_page, model=model),
            stage_deadline(model, "review") + stage_deadline(model, "vision"),
        ),
        Stage.SCRIBE: Handler(
            partial(scribe.describe_page, model=model, settings=settings),
            stage_deadline(model, "scribe"),
        ),
    }


def serve(settings: Settings) -> None:
    jobs = open_jobs(settings)
    model = open_model(settings)
    reviews = model is not None and model.can("review")
    offer_flow(jobs.engine, Service.PIPELINE, describe_flow(settings, reviews=reviews))
    stages = handlers(model, Mirror(jobs.engine), settings)
    work(Service.PIPELINE, jobs, stages, threads=24)
