import threading

import stamina
import structlog

from services.git_publisher.deployments import Deployments
from services.git_publisher.github import GitHub, pages_advice
from services.git_publisher.publisher import Publisher
from services.git_publisher.remote import choose_remote, folders_written
from services.git_publisher.repository import GitFailed, Repository
from shared.disks import disk_problems
from shared.errors import SetupError
from shared.jobs.model import Stage
from shared.jobs.runner import Handler
from shared.jobs.store import open_jobs
from shared.jobs.worker import work
from shared.periodic import repeat
from shared.problems import HealthProblem
from shared.services import Service
from shared.settings import Settings
from shared.site.mirror import Mirror

log = structlog.get_logger()

FETCH_SECONDS = 30
DEADLINE_SECONDS = 900


def handlers(publisher: Publisher) -> dict[Stage, Handler]:
    return {
        Stage.PUBLISHER: Handler(publisher.publish, DEADLINE_SECONDS),
        Stage.REVERT: Handler(publisher.revert, DEADLINE_SECONDS),
    }


def serve(settings: Settings) -> None:
    # The reply says what came of a retry.
    stamina.instrumentation.set_on_retry_hooks([])
    remote = choose_remote(settings)
    jobs = open_jobs(settings)
    repository = Repository(settings.sportello_home, remote, settings.site_branch)
    github = GitHub(settings, *remote.github) if remote.github else None
    pages = github.site() if github else None

    known = Mirror(jobs.engine).state()
    known = known if known and known.remote == remote.url else None
    if settings.site_url or not github:
        site_url = settings.site_url or settings.local_site_address
    elif pages:
        site_url = pages.html_url
    else:
        # The address from last time may be a custom domain.
        site_url = known.url if known else github.usual_url
    hosted = bool(settings.site_url) and not remote.embedded
    publisher = Publisher(jobs.engine, repository, site_url, hosted, settings.page_editing)

    def sync() -> None:
        publisher.sync()
        publisher.reconcile(jobs)

    try:
        sync()
    except GitFailed as error:
        problem = f"Cannot reach the site's repository, {remote.url}: {error}."
        if not known:
            raise SetupError(problem) from None
        log.warning(problem)

    if github and (advice := pages_advice(pages, repository.branch)):
        log.warning(advice)

    stop = threading.Event()
    repeat("Fetching the site", FETCH_SECONDS, sync, stop)
    if github:
        repeat("Asking Pages", 1, Deployments(jobs, github, publisher).check, stop)

    def problems() -> list[HealthProblem]:
        return [*disk_problems(folders_written(settings, remote)), *publisher.problems()]

    try:
        work(Service.PUBLISHER, jobs, handlers(publisher), threads=16, problems=problems)
    finally:
        stop.set()
        publisher.close()
