"""The doctor's checks of this machine: the disks, the browser, PostgreSQL, Redis and the ports."""

import contextlib
import tempfile
from collections.abc import Iterator
from pathlib import Path

import httpx

from services.debug_worker.checking.checker import Checker
from services.debug_worker.checking.chromium import find_chromium
from services.debug_worker.checking.libraries import Libraries
from services.debug_worker.project.sandbox import GET_BUBBLEWRAP, bubblewrap_problem
from services.git_publisher.remote import choose_remote, folders_written
from shared.disks import disk_problems
from shared.errors import SetupError
from shared.jobs.bus import Bus
from shared.ports import listen
from shared.problems import HealthProblem, ProblemLevel
from shared.settings import Settings
from sportello.database import database_for
from sportello.doctor.results import Result, Verdict
from sportello.embedded import Servers
from sportello.terminal import start_command

HEALTH_SECONDS = 5


def _result(subject: str, problem: HealthProblem) -> Result:
    verdict = Verdict.FAIL if problem.level is ProblemLevel.ERROR else Verdict.WARN
    return Result(verdict, subject, problem.message, problem.next_step)


def check_disks(settings: Settings) -> Iterator[Result]:
    # The publisher writes everywhere that another service does.
    folders = folders_written(settings, choose_remote(settings))
    # Before the first start, the data folder is yet to be made.
    nearest = {
        holding: next(each for each in (folder, *folder.parents) if each.exists())
        for holding, folder in folders.items()
    }
    found = [_result("Disk", problem) for problem in disk_problems(nearest)]
    yield from found or [Result(Verdict.OK, "Disk", "there is room for data and temporary files")]


def check_browser(settings: Settings) -> Iterator[Result]:
    chromium = find_chromium(settings.chromium_path)
    if not chromium:
        advice = "Run `sportello install`, or set CHROMIUM_PATH."
        yield Result(Verdict.FAIL, "Browser", "Chromium is missing", advice)
        return
    with contextlib.closing(Checker(chromium, Libraries(offline=True))) as checker:
        checker.warm_up()
    yield Result(Verdict.OK, "Browser", f"{chromium} starts")
    if problem := checker.sandbox_problem:
        yield _result("Sandbox", problem)
    else:
        yield Result(Verdict.OK, "Sandbox", "Chromium's sandbox is on")


def check_bubblewrap(_: Settings) -> Iterator[Result]:
    if problem := bubblewrap_problem():
        found = f"{problem}, so `sportello debug` refuses npm projects; the bot does not need it"
        yield Result(Verdict.WARN, "Bubblewrap", found, f"{GET_BUBBLEWRAP}.")
    else:
        yield Result(Verdict.OK, "Bubblewrap", "`sportello debug` can sandbox npm scripts")


def check_postgres(settings: Settings) -> Iterator[Result]:
    try:
        with database_for(settings):
            pass
    except SetupError as error:
        if settings.database_url:
            raise
        advice = "Mend that, or set DATABASE_URL to a server of your own."
        yield Result(Verdict.FAIL, "PostgreSQL", str(error), advice)
    else:
        server = "server at DATABASE_URL" if settings.database_url else "embedded server"
        yield Result(Verdict.OK, "PostgreSQL", f"the {server} answers")


def check_redis(settings: Settings) -> Iterator[Result]:
    if settings.redis_url:
        Bus(settings.redis_url)
        yield Result(Verdict.OK, "Redis", "the server at REDIS_URL answers")
        return
    try:
        # Valkey has no stored data, so a temporary one is as good a test as the running one.
        with tempfile.TemporaryDirectory() as home, Servers(Path(home), postgres=False) as servers:
            Bus(servers.urls["redis_url"])
    except SetupError as error:
        advice = "Mend that, or set REDIS_URL to a server of your own."
        yield Result(Verdict.FAIL, "Redis", str(error), advice)
    else:
        yield Result(Verdict.OK, "Redis", "the embedded Valkey starts and answers")


def check_ports(settings: Settings) -> Iterator[Result]:
    try:
        listen(settings.gui_host, settings.gui_port, "GUI_PORT").close()
    except SetupError:
        if (health := _running_health(settings)) is None:
            raise
        services, problems = health
        if down := [name for name, ready in services.items() if not ready]:
            found = f"Sportello is running without {', '.join(down)}"
            yield Result(Verdict.FAIL, "Services", found, "Unless it is starting, read its log.")
        else:
            found = f"running at {settings.gui_address}; a restart picks up changed settings"
            yield Result(Verdict.OK, "Services", found)
        # The services may be in other containers, or run as another user.
        yield from (
            _result("Services", each) for each in problems if each.code != "service_stopped"
        )
        return
    listen(settings.gui_host, settings.site_port, "SITE_PORT").close()
    found = f"{settings.gui_port} and {settings.site_port} are free"
    yield Result(Verdict.OK, "Ports", found, f"Start Sportello with `{start_command()}`.")


def _running_health(settings: Settings) -> tuple[dict[str, bool], list[HealthProblem]] | None:
    """None if whatever has the API's port is not Sportello."""
    url = f"{settings.gui_address}/healthz"
    try:
        health = httpx.get(url, timeout=HEALTH_SECONDS, trust_env=False).json()
        problems = [HealthProblem(**each) for each in dict(health).get("problems", [])]
        return dict(health["services"]), problems
    except (httpx.HTTPError, ValueError, KeyError, TypeError):
        return None
