from services.agent_worker import prompt_flow as agent
from services.pipeline_worker import prompt_flow as pipeline
from services.router import prompt_flow as router
from shared.presets import load_presets
from shared.prompt_flow import offer_flow
from shared.services import Service
from shared.site.mirror import Mirror


def describe_prompts(engine, settings):
    """As the workers do when they start."""
    offer_flow(engine, Service.ROUTER, router.describe_flow())
    offer_flow(engine, Service.AGENT, agent.describe_flow(Mirror(engine), settings))
    reviews = bool(load_presets(settings).models_for("review"))
    offer_flow(engine, Service.PIPELINE, pipeline.describe_flow(settings, reviews=reviews))
