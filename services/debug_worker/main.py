import contextlib
import threading
from collections.abc import Iterator
from functools import partial

import structlog

from services.debug_worker.checking.checker import MAX_SECONDS, PAGES_AT_ONCE, Checker
from services.debug_worker.checking.chromium import find_chromium
from services.debug_worker.checking.libraries import Libraries
from services.debug_worker.clips import film_next
from services.debug_worker.looking import check_for_review, look_at_target
from services.debug_worker.protocol.generalizer import generalize
from services.debug_worker.protocol.store import Store
from services.debug_worker.repair.stage import fix_unaided, repair_draft
from services.debug_worker.site_checks import check_next
from services.debug_worker.tester import check_draft, reproduce
from shared.background import Interrupted
from shared.disks import TEMPORARY_FOLDER, disk_problems, temporary_folder
from shared.errors import SetupError, first_line
from shared.jobs.model import Intent, Stage
from shared.jobs.run import Outcome, Run
from shared.jobs.runner import Handler
from shared.jobs.slots import Slots
from shared.jobs.store import open_jobs
from shared.jobs.worker import work
from shared.llm.calls import Model, open_model, stage_deadline
from shared.pages.model import Editing
from shared.periodic import repeat
from shared.problems import HealthProblem
from shared.services import Service
from shared.settings import Settings
from shared.site.mirror import Mirror
from shared.site.public_apis import public_apis

log = structlog.get_logger()

# All but `PAGES_AT_ONCE` of these are for repairs that wait for a model, and for long tests.
THREADS = 64
# A stage plays a page several times, and may wait for repairs that are back from the model.
BROWSER_SECONDS = 6 * MAX_SECONDS
# A change to the theme has every page of the site played.
TESTER_SECONDS = 2 * 60 * 60
CHECK_SECONDS, CLIP_SECONDS, RULE_SECONDS = 2, 2, 60


def handlers(
    model: Model | None,
    mirror: Mirror,
    checker: Checker,
    *,
    review: bool,
    editing: Editing,
    slots: Slots,
) -> dict[Stage, Handler]:
    def look_for_the_fault(run: Run) -> Outcome:
        outcome = reproduce(run, checker, mirror)
        if run.work.target.look:
            return look_at_target(run, checker, mirror)
        unaided = model is None and run.work.test.reproduced and not run.amended()
        mends = unaided and run.job.intent is Intent.FIX
        return fix_unaided(run, mirror, checker) if mends else outcome

    check = partial(
        check_draft, checker=checker, mirror=mirror, review=review, editing=editing, slots=slots
    )
    return {
        Stage.TESTER: Handler(
            partial(check_for_review, check=check, model=model, checker=checker, mirror=mirror),
            TESTER_SECONDS,
        ),
        Stage.REPRODUCE: Handler(look_for_the_fault, 2 * BROWSER_SECONDS),
        Stage.LOOK: Handler(
            partial(look_at_target, checker=checker, mirror=mirror), BROWSER_SECONDS
        ),
        Stage.REPAIR: Handler(
            partial(repair_draft, model=model, mirror=mirror, checker=checker, slots=slots),
            stage_deadline(model, "repair") + BROWSER_SECONDS,
        ),
    }


def serve(settings: Settings) -> None:
    chromium = find_chromium(settings.chromium_path)
    if chromium is None:
        raise SetupError("Chromium is missing. Run `sportello install`, or set CHROMIUM_PATH.")
    model = open_model(settings)
    jobs = open_jobs(settings)
    checker = Checker(
        chromium, Libraries(offline=settings.sportello_offline), apis=public_apis(settings)
    )

    mirror, stopping = Mirror(jobs.engine), threading.Event()
    slots = Slots(PAGES_AT_ONCE)
    ask = partial(model.ask_alone, jobs.engine, "generalizer") if model else None

    def film() -> None:
        with contextlib.suppress(Interrupted):
            film_next(jobs, mirror, checker, stopping)

    def check_pages() -> None:
        while check_next(jobs.engine, mirror, checker, stopping):
            pass

    def make_rules() -> None:
        store = Store(jobs.engine)
        # Stores any starting entries that are missing, for the dashboard to show.
        with store.changing():
            pass
        generalize(store, ask)

    def warm_up() -> None:
        # None is part of a job, so none can hold one up.
        repeat("Checking pages", CHECK_SECONDS, check_pages, stopping)
        repeat("Filming", CLIP_SECONDS, film, stopping)
        repeat("Making rules", RULE_SECONDS, make_rules, stopping)
        try:
            checker.warm_up()
        except Exception as error:
            log.error(f"{chromium} does not start, so no page can be tested: {first_line(error)}")

    def problems() -> Iterator[HealthProblem]:
        yield from disk_problems({TEMPORARY_FOLDER: temporary_folder()})
        if problem := checker.sandbox_problem:
            yield problem

    try:
        work(
            Service.DEBUG,
            jobs,
            handlers(
                model,
                mirror,
                checker,
                review=settings.review_changes,
                editing=settings.page_editing,
                slots=slots,
            ),
            THREADS,
            warm_up,
            problems,
            slots,
        )
    finally:
        stopping.set()
        checker.close()
