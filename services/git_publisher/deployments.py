"""Follow pushed commits until GitHub Pages has built them, and bring their replies up to date."""

from datetime import timedelta
from enum import Enum, auto

import httpx

from services.git_publisher import replies
from services.git_publisher.cache_busting import live_link
from services.git_publisher.github import Build, GitHub, pages_advice, served_blob
from services.git_publisher.publisher import Publisher
from services.git_publisher.repository import GitFailed
from shared.jobs.deployments import claim_due, settle_deployment
from shared.jobs.events import Kind
from shared.jobs.model import Deployment, Job
from shared.jobs.store import Jobs
from shared.messages import say, speaking
from shared.site.mirror import Mirror, SiteState
from shared.site.paths import INVENTORY, link

CHECK_EVERY = timedelta(seconds=4)
GIVE_UP_AFTER = timedelta(minutes=10)
# A build can stay listed as running after it is served.
# A site that has moved to an Actions workflow goes on listing its last old build.
DOUBT_THE_LIST_AFTER = timedelta(minutes=1)


class Served(Enum):
    NEW = auto()
    OLD = auto()
    UNKNOWN = auto()


class Deployments:
    def __init__(self, jobs: Jobs, github: GitHub, publisher: Publisher) -> None:
        self._jobs = jobs
        self._github = github
        self._publisher = publisher
        self._mirror = Mirror(jobs.engine)

    def check(self) -> None:
        pending = claim_due(self._jobs.engine, CHECK_EVERY)
        build = self._github.latest_build() if pending else None
        for job_id, age in pending.items():
            job = self._jobs.get(job_id)
            with speaking(job.work.language):
                try:
                    status, detail = self._status(job, build, age)
                except GitFailed:
                    # The repository has been changed, or its history rewritten, since the push.
                    status = Deployment.UNCONFIRMED if age > GIVE_UP_AFTER else Deployment.PENDING
                    detail = None
                if status is not Deployment.PENDING:
                    self._settle(job, status, detail)

    def _status(
        self, job: Job, build: Build | None, age: timedelta
    ) -> tuple[Deployment, str | None]:
        site = self._mirror.state()
        assert job.commit and site
        ours = build if build and self._publisher.contains(build.commit, job.commit) else None
        if ours and ours.status == "built":
            if doubt := self._doubt(job, site):
                return Deployment.UNCONFIRMED, doubt
            if self._served(job.commit, site) is not Served.OLD:
                return Deployment.LIVE, None
            if age > GIVE_UP_AFTER:
                return Deployment.UNCONFIRMED, say("deployment.not_served_yet")
            return Deployment.PENDING, None

        # A build that a later push overtook shows as errored too.
        failed = ours and ours.status == "errored" and site.head.startswith(ours.commit)
        worth_a_look = failed or build is None or age > DOUBT_THE_LIST_AFTER
        if worth_a_look and self._served(job.commit, site) is Served.NEW:
            return Deployment.LIVE, None
        if ours and failed:
            reason = (ours.error or {}).get("message")
            detail = say("deployment.github_says", reason=reason[:300]) if reason else None
            return Deployment.FAILED, detail
        if age > GIVE_UP_AFTER:
            advice = say("deployment.is_pages_on")
            return Deployment.UNCONFIRMED, say("deployment.not_built_yet") if ours else advice
        return Deployment.PENDING, None

    def _doubt(self, job: Job, site: SiteState) -> str | None:
        """A build of the commit does not always serve the page."""
        pages = self._github.site()
        if pages and (advice := pages_advice(pages, site.branch)):
            return advice
        if job.work.draft.page and job.work.draft.page not in self._mirror.at(site.head):
            return say("deployment.page_removed")
        return None

    def _served(self, commit: str, site: SiteState) -> Served:
        """Fetch the files that the commit wrote. A page that it left alone would prove nothing."""
        before, after, now = map(self._publisher.files, (f"{commit}^", commit, site.head))
        written = [path for path in after if after[path] != before.get(path)]
        # Jekyll may not serve the inventory as it is, but a deletion may have written nothing else.
        for path in [path for path in written if path != INVENTORY] or written:
            try:
                blob = served_blob(link(site.url, path))
            except httpx.HTTPError:
                return Served.UNKNOWN
            if blob == before.get(path):
                # If a later commit took the change back, both versions look like this.
                return Served.UNKNOWN if blob == now.get(path) else Served.OLD
            if blob is None or blob not in (after[path], now.get(path)):
                return Served.UNKNOWN
        return Served.NEW if written else Served.UNKNOWN

    def _settle(self, job: Job, status: Deployment, detail: str | None) -> None:
        with self._jobs.changing(job.id) as change:
            if settle_deployment(change.connection, job.id, status):
                reply = replies.published(job.work, status, detail)
                change.set(reply=reply)
                if status is Deployment.LIVE and job.url and job.commit:
                    change.set(url=live_link(job.url, job.commit))
                change.record(Kind.DEPLOYMENT, reply, status=status)
