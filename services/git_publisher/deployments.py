"""Follow pushed commits until GitHub Pages has built them, and bring their replies up to date."""

from collections.abc import Callable
from datetime import timedelta

from sqlalchemy import func, select, update

from services.git_publisher import replies
from services.git_publisher.github import Build, GitHub, is_served, pages_advice
from shared.db.tables import deployments
from shared.jobs.events import Kind
from shared.jobs.model import Deployment, Job
from shared.jobs.store import Jobs
from shared.site.mirror import Mirror, SiteState

CHECK_EVERY = timedelta(seconds=4)
GIVE_UP_AFTER = timedelta(minutes=10)
# A site that has moved to an Actions workflow goes on listing its last old build.
DOUBT_THE_LIST_AFTER = timedelta(minutes=1)


class Deployments:
    def __init__(self, jobs: Jobs, github: GitHub, contains: Callable[[str, str], bool]) -> None:
        self._jobs = jobs
        self._github = github
        self._contains = contains
        self._mirror = Mirror(jobs.engine)

    def check(self) -> None:
        due = (deployments.c.status == Deployment.PENDING) & (deployments.c.check_at <= func.now())
        with self._jobs.engine.begin() as connection:
            pending = connection.execute(
                update(deployments)
                .where(due)
                .values(check_at=func.now() + CHECK_EVERY)
                .returning(deployments.c.job_id, func.now() - deployments.c.pushed_at)
            ).all()
        build = self._github.latest_build() if pending else None
        for job_id, age in pending:
            job = self._jobs.get(job_id)
            status, detail = self._status(job, build, age)
            if status is not Deployment.PENDING:
                self._settle(job, status, detail)

    def _status(
        self, job: Job, build: Build | None, age: timedelta
    ) -> tuple[Deployment, str | None]:
        assert job.commit and job.url
        if build and self._contains(build.commit, job.commit):
            site = self._mirror.state()
            if build.status == "built" and site:
                return self._built(job, site)
            # A build that a later push overtook shows as errored too.
            if build.status == "errored" and site and site.head.startswith(build.commit):
                reason = (build.error or {}).get("message")
                return Deployment.FAILED, f"GitHub says: {reason[:300]}" if reason else None
        elif build is None or age > DOUBT_THE_LIST_AFTER:
            page = self._jobs.draft(job.id).get(job.work.page or "")
            if page and is_served(job.url, page, job.commit):
                return Deployment.LIVE, None
        if age > GIVE_UP_AFTER:
            return Deployment.UNCONFIRMED, "Is Pages switched on in the repository's settings?"
        return Deployment.PENDING, None

    def _built(self, job: Job, site: SiteState) -> tuple[Deployment, str | None]:
        """A build of the commit does not always serve the page."""
        pages = self._github.site()
        if pages and (advice := pages_advice(pages, site.branch)):
            return Deployment.UNCONFIRMED, advice
        if job.work.page and job.work.page not in self._mirror.at(site.head):
            return Deployment.UNCONFIRMED, "A later commit has removed the page."
        return Deployment.LIVE, None

    def _settle(self, job: Job, status: Deployment, detail: str | None) -> None:
        row = deployments.c.job_id == job.id
        with self._jobs.changing(job.id) as change:
            if change.connection.scalar(select(deployments.c.status).where(row)) == "pending":
                change.connection.execute(update(deployments).where(row).values(status=status))
                reply = replies.published(
                    job.work, job.commit or "", replies.on_pages(job.work, status), detail
                )
                change.set(reply=reply)
                change.record(Kind.DEPLOYMENT, reply, status=status)
