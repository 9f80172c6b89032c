from functools import partial

from services.pipeline_worker import architect, builder, scribe
from shared.jobs.model import Stage
from shared.jobs.runner import Handler
from shared.jobs.store import open_jobs
from shared.jobs.worker import work
from shared.llm.calls import open_model, stage_deadline
from shared.services import Service
from shared.settings import Settings
from shared.site.mirror import Mirror


def serve(settings: Settings) -> None:
    model = open_model(settings)
    jobs = open_jobs(settings)
    handlers = {
        Stage.ARCHITECT: Handler(
            partial(architect.plan_page, model=model),
            stage_deadline(model, "architect", architect.MAX_CALLS),
        ),
        Stage.BUILDER: Handler(
            partial(builder.build_page, model=model, mirror=Mirror(jobs.engine)),
            stage_deadline(model, "builder", builder.MAX_CALLS),
        ),
        Stage.SCRIBE: Handler(
            partial(scribe.describe_page, model=model), stage_deadline(model, "scribe")
        ),
    }
    work(Service.PIPELINE, jobs, handlers, threads=24)
