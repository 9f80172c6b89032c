from functools import partial

import structlog

from services.debug_worker.checking.checker import MAX_SECONDS, PAGES_AT_ONCE, Checker
from services.debug_worker.checking.chromium import find_chromium
from services.debug_worker.checking.libraries import Libraries
from services.debug_worker.repair import repair_draft
from services.debug_worker.tester import check_draft, reproduce
from shared.errors import SetupError, first_line
from shared.jobs.model import Stage
from shared.jobs.runner import Handler
from shared.jobs.store import open_jobs
from shared.jobs.worker import work
from shared.llm.calls import Model, open_model, stage_deadline
from shared.services import Service
from shared.settings import Settings
from shared.site.mirror import Mirror

log = structlog.get_logger()

# Most of these wait for a model, or for their turn in the browser.
THREADS = 12
BROWSER_SECONDS = MAX_SECONDS * THREADS / PAGES_AT_ONCE


def handlers(
    model: Model | None, mirror: Mirror, checker: Checker, *, review: bool
) -> dict[Stage, Handler]:
    return {
        Stage.TESTER: Handler(
            partial(check_draft, checker=checker, mirror=mirror, review=review),
            BROWSER_SECONDS,
        ),
        Stage.REPRODUCE: Handler(
            partial(reproduce, checker=checker, mirror=mirror), BROWSER_SECONDS
        ),
        Stage.REPAIR: Handler(
            partial(repair_draft, model=model, mirror=mirror), stage_deadline(model, "repair")
        ),
    }


def serve(settings: Settings) -> None:
    chromium = find_chromium(settings.chromium_path)
    if chromium is None:
        raise SetupError("Chromium is missing. Run `sportello install`, or set CHROMIUM_PATH.")
    model = open_model(settings)
    jobs = open_jobs(settings)
    checker = Checker(chromium, Libraries(offline=settings.sportello_offline))

    def warm_up() -> None:
        try:
            checker.warm_up()
        except Exception as error:
            log.error(f"{chromium} does not start, so no page can be tested: {first_line(error)}")

    try:
        work(
            Service.DEBUG,
            jobs,
            handlers(model, Mirror(jobs.engine), checker, review=settings.review_changes),
            THREADS,
            warm_up,
        )
    finally:
        checker.close()
