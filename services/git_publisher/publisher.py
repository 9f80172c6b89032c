"""Turn tested drafts into commits and push them, each exactly once."""

import queue
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, field

import stamina
import structlog
from sqlalchemy import Engine

from services.git_publisher import replies
from services.git_publisher.inventory import inventory
from services.git_publisher.metadata import BadMetadata, add_entry, read_projects
from services.git_publisher.mirroring import mirror
from services.git_publisher.repository import GitFailed, PushRejected, Repository
from services.git_publisher.starter_files import missing_files
from shared.background import Interrupted
from shared.db.engine import Lock, advisory_lock
from shared.jobs.events import Kind
from shared.jobs.flow import Result
from shared.jobs.model import Deployment
from shared.jobs.run import Outcome, Published, Run
from shared.site.mirror import SiteState
from shared.site.names import used_slugs
from shared.site.paths import INVENTORY, METADATA, link, page_path

log = structlog.get_logger()

# A push is tried again only if someone else's got in first, or the network dropped it.
MAX_PUSHES = 5


@dataclass(eq=False)
class Submission:
    run: Run
    draft: dict[str, bytes]
    outcome: Outcome | None = None
    answer: Future[Outcome] = field(default_factory=Future)


class Publisher:
    def __init__(self, engine: Engine, repository: Repository, site_url: str, hosted: bool) -> None:
        """With `hosted`, someone else serves the site, so we can vouch only for the push."""
        self.site_url = site_url
        self._engine = engine
        self._repository = repository
        self._hosted = hosted
        self._git_thread = ThreadPoolExecutor(1, "git")
        self._waiting: queue.SimpleQueue[Submission] = queue.SimpleQueue()
        # The remote's head when last fetched, and that with any missing starter files on top.
        self._prepared: tuple[str | None, str] | None = None

    def publish(self, run: Run) -> Outcome:
        """The publisher's stage. Drafts that are waiting at the same moment share one push."""
        run.work.maybe_pushed |= run.job.tries > 1
        submission = Submission(run, run.jobs.draft(run.job.id))
        self._waiting.put(submission)
        self._git_thread.submit(self._publish_waiting)
        return submission.answer.result()

    def sync(self) -> None:
        """Bring people's own pushes into the mirror, and give a new site its starter files."""
        self._git_thread.submit(self._sync).result()

    def contains(self, descendant: str, commit: str) -> bool:
        return self._git_thread.submit(self._repository.contains, descendant, commit).result()

    def close(self) -> None:
        self._git_thread.shutdown()
        self._repository.close()

    @contextmanager
    def _locked(self) -> Iterator[None]:
        with advisory_lock(self._engine, Lock.PUBLISH):
            self._repository.clear_stale_locks()
            yield

    def _sync(self) -> None:
        with self._locked():
            seen = self._prepared
            head, base = self._fetch()
            if self._prepared != seen:
                self._warn_of_bad_metadata(base)
                if base != head:
                    try:
                        self._repository.push(base)
                    except GitFailed as error:
                        log.warning(f"The site's starter files could not be pushed: {error}")
            self._mirror(base)

    def _fetch(self) -> tuple[str | None, str]:
        head = self._repository.fetch()
        if self._prepared is None or self._prepared[0] != head:
            base = head
            missing = missing_files(self._repository.files(head), self._repository.read)
            if missing or base is None:
                base = self._repository.commit(head, missing, "Add the files that the site lacks")
            self._prepared = (head, base)
        return self._prepared

    def _mirror(self, commit: str) -> None:
        state = SiteState(
            head=commit,
            remote=self._repository.remote.url,
            url=self.site_url,
            branch=self._repository.branch or "",
        )
        mirror(self._engine, self._repository, state)

    def _warn_of_bad_metadata(self, commit: str) -> None:
        try:
            read_projects(self._repository.read(self._repository.files(commit)[METADATA]))
        except BadMetadata as error:
            log.warning(f"{error}. No page can be published until it is mended.")

    def _publish_waiting(self) -> None:
        batch = [self._waiting.get() for _ in range(self._waiting.qsize())]
        if not batch:
            return
        try:
            with self._locked():
                self._publish(batch)
        except Exception as error:
            for submission in batch:
                submission.answer.set_exception(error)
            return
        # Only now, with the mirror up to date, so that a link works as soon as it is given.
        for submission in batch:
            if submission.outcome:
                submission.answer.set_result(submission.outcome)
            else:
                submission.answer.set_exception(Interrupted())

    def _publish(self, batch: list[Submission]) -> None:
        """Every turn starts from the remote's head, so a rejected commit never rides along."""
        failure: GitFailed | None = None
        pushed_on = None
        for turn in range(MAX_PUSHES + 1):
            try:
                head, base = _patiently(self._fetch)
            except GitFailed as error:
                _give_up(batch, error)
                return
            self._mirror(base)
            # A worker can die after pushing, and a push can land after it timed out.
            for submission in batch:
                if commit := head and self._repository.commit_of_job(head, submission.run.job.id):
                    submission.outcome = self._published(submission, commit)
                submission.run.work.maybe_pushed = False
            batch = [submission for submission in batch if not submission.outcome]

            refused = isinstance(failure, PushRejected) and head == pushed_on
            if refused and len(batch) > 1:
                for submission in batch:
                    self._publish([submission])
                return
            if failure and (refused or turn == MAX_PUSHES):
                _give_up(batch, failure)
                return

            commits = self._commit_each(batch, base)
            batch = list(commits)
            if not batch:
                return
            tip = commits[batch[-1]]
            try:
                self._repository.push(tip)
            except GitFailed as error:
                failure, pushed_on = error, head
                for submission in batch:
                    submission.run.work.maybe_pushed = not isinstance(error, PushRejected)
            else:
                self._mirror(tip)
                for submission, commit in commits.items():
                    submission.outcome = self._published(submission, commit)
                return

    def _commit_each(self, batch: list[Submission], tip: str) -> dict[Submission, str]:
        commits = {}
        for submission in batch:
            run = submission.run
            try:
                files = self._repository.files(tip)
                metadata = self._repository.read(files[METADATA])
                if sent_back := _overtaken(run, files, metadata):
                    submission.outcome = sent_back
                    continue
                assert run.work.entry, "the Scribe runs first"
                metadata = add_entry(metadata, run.slug, run.work.entry)
                listing = inventory({*files, *submission.draft}, metadata)
                # Fenced, so a worker that has lost the job goes no further.
                run.record(Kind.NOTE, f"Pushing {page_path(run.slug)}")
                # The slug and not the title, in which GitHub would act on "#1" or "[skip ci]".
                message = f"Add {page_path(run.slug)}\n\nJob-Id: {run.job.id}"
                changed = {**submission.draft, METADATA: metadata, INVENTORY: listing}
                tip = commits[submission] = self._repository.commit(tip, changed, message)
            except Interrupted:
                continue
            except (BadMetadata, GitFailed) as error:
                submission.outcome = _kept(run, f"Nothing was published or replaced: {error}.")
        return commits

    def _published(self, submission: Submission, commit: str) -> Outcome:
        run = submission.run
        run.work.files = [*sorted(submission.draft), METADATA, INVENTORY]
        on_pages = self._repository.remote.github is not None
        where = "pushed to the site's repository." if self._hosted else "published."
        reply = replies.published(
            run.work, replies.ON_PAGES[Deployment.PENDING] if on_pages else where
        )
        url = link(self.site_url, page_path(run.slug))
        return Outcome(reply=reply, published=Published(commit, url, awaits_pages=on_pages))


@stamina.retry(on=GitFailed, attempts=4, timeout=30, wait_initial=0.3, wait_jitter=0.1)
def _patiently(fetch: Callable[[], tuple[str | None, str]]) -> tuple[str | None, str]:
    return fetch()


def _give_up(batch: list[Submission], error: GitFailed) -> None:
    for submission in batch:
        if submission.run.work.maybe_pushed:
            what = f"I lost the site's repository ({error}), and can't tell if the push landed."
        elif isinstance(error, PushRejected):
            what = f"The push was rejected ({error}), so nothing was published."
        else:
            what = f"I couldn't push to the site's repository ({error}), so nothing was published."
        submission.outcome = _kept(submission.run, what)


def _overtaken(run: Run, files: dict[str, str], metadata: bytes) -> Outcome | None:
    """Only checked bytes are pushed, and never over someone else's page."""
    if run.slug in used_slugs(files, metadata):
        result, why = Result.NAME_TAKEN, f"Someone else took the name {run.slug}"
    elif moved := [path for path, blob in run.work.relies_on.items() if files.get(path) != blob]:
        result, why = Result.STALE, f"{moved[0]} changed after the test"
    else:
        return None
    run.work.returns += 1
    run.record(Kind.NOTE, why)
    what = f"The site kept changing under me ({why}), so nothing was published."
    return Outcome(result, replies.kept(run.job.id, what))


def _kept(run: Run, what_happened: str) -> Outcome:
    return Outcome(Result.FAILED, replies.kept(run.job.id, what_happened))
