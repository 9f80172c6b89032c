"""The pipeline's part of the dashboard's Prompts view."""

from shared.jobs.model import Intent, Stage
from shared.prompt_flow import Call, Flow
from shared.prompts import module, modules_of
from shared.prompts.page_lib import architect_modules
from shared.settings import Settings


def describe_flow(settings: Settings, *, reviews: bool) -> Flow:
    def call(stage: Stage) -> Call:
        also = architect_modules(settings) if stage is Stage.ARCHITECT else ()
        modules = [*modules_of(stage), *((name, module(name)) for name in also)]
        return Call(intent=Intent.CREATE, role=stage, modules=modules)

    stages = (Stage.ARCHITECT, Stage.BUILDER, *([Stage.REVIEW] if reviews else []), Stage.SCRIBE)
    return Flow(calls=[call(stage) for stage in stages])
