"""The pipeline's part of the dashboard's Prompts view."""

from shared.jobs.model import Intent, Stage
from shared.prompt_flow import Call, Flow
from shared.prompts import modules_of


def describe_flow(*, reviews: bool) -> Flow:
    stages = (Stage.ARCHITECT, Stage.BUILDER, *([Stage.REVIEW] if reviews else []), Stage.SCRIBE)
    return Flow(calls=[Call(intent=Intent.CREATE, role=s, modules=modules_of(s)) for s in stages])
