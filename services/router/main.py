import threading
from datetime import timedelta
from functools import partial

from sqlalchemy import Engine

from services.router.prompt_flow import describe_flow
from services.router.routing import route
from services.router.targeting import find_page
from shared.jobs.bystanders import DROP_SECONDS, drop_old_context
from shared.jobs.model import Stage
from shared.jobs.pruning import PRUNE_SECONDS, prune
from shared.jobs.runner import Handler
from shared.jobs.store import open_jobs
from shared.jobs.sweeper import SWEEP_SECONDS, sweep
from shared.jobs.worker import work
from shared.llm.calls import Model, open_model, stage_deadline
from shared.models import menu_of, offer_menu, stored_choices
from shared.periodic import repeat
from shared.play.pruning import prune_play
from shared.prompt_flow import offer_flow
from shared.services import Service
from shared.settings import Settings
from shared.site.mirror import Mirror

RETIRED_SECONDS = 60


def handlers(model: Model | None, mirror: Mirror, settings: Settings) -> dict[Stage, Handler]:
    deadline = stage_deadline(model, "router")
    return {
        Stage.ROUTER: Handler(partial(route, model=model, mirror=mirror), deadline),
        Stage.TARGET: Handler(
            partial(find_page, model=model, mirror=mirror, settings=settings), deadline
        ),
    }


def report_retired_models(engine: Engine, settings: Settings, model: Model) -> None:
    lineup = model.lineup()
    with engine.begin() as connection:
        chosen = list(stored_choices(connection, menu_of(settings).default).values())
        offer_menu(connection, menu_of(settings, lineup.retired(chosen)))


def serve(settings: Settings) -> None:
    model = open_model(settings)
    jobs = open_jobs(settings)
    with jobs.engine.begin() as connection:
        offer_menu(connection, menu_of(settings) if model else None)

    def warm_up() -> None:
        if model:
            review = partial(report_retired_models, jobs.engine, settings, model)
            repeat("Looking for retired models", RETIRED_SECONDS, review, threading.Event())
        offer_flow(jobs.engine, Service.ROUTER, describe_flow())

    repeat("The sweeper", SWEEP_SECONDS, partial(sweep, jobs), threading.Event())
    keep = timedelta(days=settings.keep_events_days)
    repeat("Pruning", PRUNE_SECONDS, partial(prune, jobs.engine, keep), threading.Event())
    repeat("Pruning play", PRUNE_SECONDS, partial(prune_play, jobs.engine, keep), threading.Event())
    drop = partial(drop_old_context, jobs.engine)
    repeat("Dropping bystanders' messages", DROP_SECONDS, drop, threading.Event())
    work(
        Service.ROUTER,
        jobs,
        handlers(model, Mirror(jobs.engine), settings),
        threads=32,
        warm_up=warm_up,
    )
