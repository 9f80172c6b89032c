"""What is wrong right now, for `/healthz` and the Health view.

To report something new, add a function to `CHECKS`. What only a worker can see goes in the
`problems` that it passes to `work`.
"""

import contextlib
from collections.abc import Callable, Iterable, Iterator

import redis
from psycopg.errors import DiskFull
from sqlalchemy import text
from sqlalchemy.exc import OperationalError

from services.gateway.reports.figures import REPORTING
from shared.disks import DATA_FOLDER, disk_full, disk_problems
from shared.jobs.store import Jobs
from shared.models import offered_menu, retirement_notice
from shared.problems import HealthProblem, ProblemLevel
from shared.services import Service
from shared.settings import Settings
from shared.site.mirror import Mirror
from shared.site.page_lib.packages import NOT_INSTALLED, is_installed
from shared.site.sharing import OLD_KIT, site_can_share

Check = Callable[[Jobs, Settings], Iterable[HealthProblem]]

# PostgreSQL does not report its free space, and its disk may be another machine's. This has it
# write 1 MB to a temporary file, which needs no privilege and changes no table.
_WRITE_A_FILE = text("SELECT count(*) FROM unnest(array_fill(repeat('x', 1000), ARRAY[1000]))")


def _own_disk(_store: Jobs, settings: Settings) -> Iterator[HealthProblem]:
    for problem in disk_problems({DATA_FOLDER: settings.sportello_home}):
        yield problem.model_copy(update={"services": (Service.GATEWAY,)})


def _database(store: Jobs, _settings: Settings) -> Iterator[HealthProblem]:
    try:
        with store.engine.begin() as connection:
            connection.execute(text("SET LOCAL work_mem = '64kB'"))
            connection.execute(_WRITE_A_FILE)
    except OperationalError as error:
        if isinstance(error.orig, DiskFull):
            yield disk_full("the database")
        elif error.connection_invalidated or error.statement is None:
            yield HealthProblem(
                code="database_unreachable",
                level=ProblemLevel.ERROR,
                message="PostgreSQL cannot be reached.",
                next_step="Read its log, and check its disk: it stops when that is full.",
            )


def _workers(store: Jobs, _settings: Settings) -> Iterator[HealthProblem]:
    try:
        alive, reported = store.bus.alive(), store.bus.problems()
    except redis.RedisError:
        yield HealthProblem(
            code="redis_unreachable",
            level=ProblemLevel.ERROR,
            message="Redis cannot be reached, so requests wait.",
            next_step="Read its log, and check REDIS_URL if you set it.",
        )
        return
    yield from reported
    if stopped := [service for service in REPORTING if service not in alive]:
        yield HealthProblem(
            code="service_stopped",
            level=ProblemLevel.ERROR,
            message=f"{', '.join(stopped)} {'are' if stopped[1:] else 'is'} not running.",
            next_step="Unless Sportello is starting, read its log.",
        )


def _tunnel(store: Jobs, settings: Settings) -> Iterator[HealthProblem]:
    if settings.tunnel and not store.bus.tunnel_address():
        yield HealthProblem(
            code="tunnel_down",
            level=ProblemLevel.WARNING,
            message="The tunnel has no address, so members cannot play together.",
            next_step="Unless it is starting, read its log. Under Compose, add `--profile tunnel`.",
        )


def _retired_models(store: Jobs, _settings: Settings) -> Iterator[HealthProblem]:
    with store.engine.connect() as connection:
        menu = offered_menu(connection)
    for model, replacement in menu.retired.items() if menu else ():
        yield HealthProblem(
            code="model_retired",
            level=ProblemLevel.WARNING,
            message=f"{retirement_notice(model, replacement)}.",
            next_step="To choose another, name it in models.toml or LLM_MODEL, or use /set-model.",
        )


def _kit(store: Jobs, _settings: Settings) -> Iterator[HealthProblem]:
    mirror = Mirror(store.engine)
    if (state := mirror.state()) and not site_can_share(mirror.at(state.head)):
        yield OLD_KIT


def _page_libraries(_store: Jobs, _settings: Settings) -> Iterator[HealthProblem]:
    if not is_installed():
        yield NOT_INSTALLED


CHECKS: list[Check] = [
    _own_disk,
    _database,
    _workers,
    _tunnel,
    _retired_models,
    _kit,
    _page_libraries,
]


def problems_of(store: Jobs, settings: Settings) -> list[HealthProblem]:
    """Errors first. One that several services report is listed once."""
    reporters: dict[HealthProblem, set[Service]] = {}
    for check in CHECKS:
        # `_database` says so when PostgreSQL is away.
        with contextlib.suppress(OperationalError):
            for problem in check(store, settings):
                alike = problem.model_copy(update={"services": ()})
                reporters.setdefault(alike, set()).update(problem.services)
    merged = (p.model_copy(update={"services": tuple(sorted(by))}) for p, by in reporters.items())
    return sorted(merged, key=lambda problem: problem.level is not ProblemLevel.ERROR)
