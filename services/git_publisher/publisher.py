"""Turn tested drafts into commits and push them, each exactly once."""

import functools
import queue
from collections.abc import Callable, Container, Iterator
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import contextmanager
from dataclasses import dataclass, field

import stamina
import structlog
from sqlalchemy import Engine

from services.git_publisher import replies
from services.git_publisher.branches import BRANCH_GONE
from services.git_publisher.cache_busting import first_link, tagged_page
from services.git_publisher.inventory import inventory
from services.git_publisher.lock import advisory_lock
from services.git_publisher.merging import draft_is_kept, sent_back
from services.git_publisher.metadata import apply_change
from services.git_publisher.mirroring import mirror, mirror_blobs, mirror_old_version, recall_branch
from services.git_publisher.owners import held_for_owners, telling_owners
from services.git_publisher.page_actions import draft_page_action
from services.git_publisher.page_libraries import libraries_to_add
from services.git_publisher.reconciling import reconcile
from services.git_publisher.repository import (
    BranchGone,
    GitFailed,
    InTheWay,
    PushRejected,
    Repository,
)
from services.git_publisher.reverting import draft_revert
from services.git_publisher.starter_files import with_starter_files
from services.git_publisher.thumbnails import fresh_thumbnail, without_thumbnails
from shared.background import Interrupted
from shared.db.engine import Lock
from shared.jobs.draft_parts import keep_the_rest
from shared.jobs.events import Kind, NewEvent
from shared.jobs.flow import Result
from shared.jobs.model import Deployment, Work
from shared.jobs.parts import Caveat
from shared.jobs.run import Outcome, Published, Run
from shared.jobs.store import Jobs
from shared.messages import say, speaking
from shared.pages.model import Editing
from shared.problems import HealthProblem
from shared.site.kit import KIT_SCRIPT
from shared.site.metadata import BadMetadata, read_projects
from shared.site.mirror import Draft, SiteState, Snapshot, blob_hash
from shared.site.page_checks import copy_reports
from shared.site.page_lib.files import is_in_page_lib
from shared.site.paths import INVENTORY, METADATA, is_page
from shared.site.sharing import OLD_KIT, can_share

log = structlog.get_logger()

# A push is tried again only if someone else's got in first, or the network dropped it.
MAX_PUSHES = 5
LOOK_SECONDS = 0.2


@dataclass(eq=False)
class Submission:
    run: Run
    draft: Draft
    outcome: Outcome | None = None
    answer: Future[Outcome] = field(default_factory=Future)


class Publisher:
    def __init__(
        self,
        engine: Engine,
        repository: Repository,
        site_url: str,
        hosted: bool,
        editing: Editing = Editing.SUGGEST,
    ) -> None:
        """With `hosted`, someone else serves the site, so we can vouch only for the push."""
        self.site_url = site_url
        self.editing = editing
        self._engine = engine
        self._repository = repository
        self._hosted = hosted
        self._on_pages = repository.remote.github is not None
        self._git_thread = ThreadPoolExecutor(1, "git")
        self._waiting: queue.SimpleQueue[Submission] = queue.SimpleQueue()
        # What `_fetch` last returned.
        self._prepared: tuple[str | None, str] | None = None
        self._branch_is_gone = False
        self._is_reconciled = False
        # Fencing: raises if this process stalled and another publisher now holds the lock.
        self._confirm_lock: Callable[[], None]

    def publish(self, run: Run) -> Outcome:
        """The publisher's stage. Drafts that are waiting at the same moment share one push."""
        run.work.publication.maybe_pushed |= run.job.tries > 1
        submission = Submission(run, run.jobs.draft(run.job.id))
        self._waiting.put(submission)
        self._git_thread.submit(self._publish_waiting)
        while not wait([submission.answer], LOOK_SECONDS).done:
            # Only while it waits for the lock. A push that has begun is seen through.
            if run.stop.is_set() and submission.answer.cancel():
                raise Interrupted
        return submission.answer.result()

    def revert(self, run: Run) -> Outcome:
        """The stage that drafts an undo or a page action, to be tested and published as usual."""

        def draft() -> Outcome:
            with self._locked(), speaking(run.work.language):
                base = self._fetch()[1]
                self._mirror(base)
                make = draft_page_action if run.work.target.page_action else draft_revert
                outcome = make(run, self._repository, base)
                self._repository.check_writable(base, without_thumbnails(outcome.draft or {}))
                if old := run.work.target.old_version:
                    mirror_old_version(self._engine, self._repository, old)
                return outcome

        try:
            return self._git_thread.submit(draft).result()
        except (BranchGone, InTheWay) as error:
            return Outcome(Result.FAILED, replies.refusal(error))
        except GitFailed as error:
            return Outcome(Result.FAILED, say("undo.unreachable", error=error))

    def sync(self) -> None:
        """Bring people's own pushes into the mirror, and give a new site its starter files."""
        self._git_thread.submit(self._sync).result()

    def reconcile(self, jobs: Jobs) -> None:
        """Call it after `sync`. Once is enough, since a restore needs every service stopped."""

        def look() -> None:
            if self._prepared and (head := self._prepared[0]):
                reconcile(jobs, self._repository.commits_of_jobs(head), self._published)

        if not self._is_reconciled:
            self._git_thread.submit(look).result()
            self._is_reconciled = True

    def problems(self) -> list[HealthProblem]:
        return [BRANCH_GONE] if self._branch_is_gone else []

    def contains(self, descendant: str, commit: str) -> bool:
        return self._git_thread.submit(self._repository.contains, descendant, commit).result()

    def files(self, commit: str) -> dict[str, str]:
        return self._git_thread.submit(self._repository.files, commit).result()

    def close(self) -> None:
        self._git_thread.shutdown()
        self._repository.close()

    @contextmanager
    def _locked(self) -> Iterator[None]:
        with advisory_lock(self._engine, Lock.PUBLISH) as self._confirm_lock:
            self._repository.clear_stale_locks()
            yield

    def _sync(self) -> None:
        with self._locked():
            seen = self._prepared
            head, base = self._fetch()
            if self._prepared != seen:
                self._warn_of_bad_metadata(base)
                self._warn_of_an_old_kit(base)
                if base != head:
                    try:
                        self._repository.push(base)
                    except GitFailed as error:
                        log.warning(f"The site's starter files could not be pushed: {error}")
            self._mirror(base)

    def _fetch(self) -> tuple[str | None, str]:
        """The remote's head, and the commit to build on: that with current starter files."""
        if self._prepared is None:
            recall_branch(self._engine, self._repository)
        try:
            head = self._repository.fetch()
        except BranchGone:
            self._branch_is_gone = True
            raise
        self._branch_is_gone = False
        if self._prepared is None or self._prepared[0] != head:
            self._prepared = (head, with_starter_files(self._repository, head))
        return self._prepared

    def _mirror(self, commit: str) -> None:
        state = SiteState(
            head=commit,
            remote=self._repository.remote.url,
            url=self.site_url,
            branch=self._repository.branch or "",
        )
        mirror(self._engine, self._repository, state, self._confirm_lock)

    def _warn_of_bad_metadata(self, commit: str) -> None:
        try:
            read_projects(self._repository.read(self._repository.files(commit)[METADATA]))
        except BadMetadata as error:
            log.warning(f"{error}. No page can be published until it is mended.")

    def _warn_of_an_old_kit(self, commit: str) -> None:
        if not can_share(self._repository.read(self._repository.files(commit)[KIT_SCRIPT])):
            log.warning(f"{OLD_KIT.message} {OLD_KIT.next_step}")

    def _publish_waiting(self) -> None:
        if self._waiting.empty():
            return
        batch: list[Submission] = []
        try:
            with self._locked():
                if batch := self._take_waiting():
                    self._publish(batch)
        except Exception as error:
            for submission in batch or self._take_waiting():
                submission.answer.set_exception(error)
            return
        # Only now, with the mirror up to date, so that a link works as soon as it is given.
        for submission in batch:
            if submission.outcome:
                submission.answer.set_result(submission.outcome)
            else:
                submission.answer.set_exception(Interrupted())

    def _take_waiting(self) -> list[Submission]:
        waiting = (self._waiting.get() for _ in range(self._waiting.qsize()))
        return [each for each in waiting if each.answer.set_running_or_notify_cancel()]

    def _publish(self, batch: list[Submission]) -> None:
        """Every attempt starts from the remote's head, so a rejected commit is left behind."""
        failure: GitFailed | None = None
        pushed_on = None
        for turn in range(MAX_PUSHES + 1):
            try:
                head, base = _patiently(self._fetch)
            except GitFailed as error:
                _give_up(batch, error)
                return
            self._mirror(base)
            batch = self._not_yet_pushed(batch, head)

            # The head has not moved, so this was no race: the remote rejects one of the commits.
            refused = (
                isinstance(failure, PushRejected) and (self._repository.branch, head) == pushed_on
            )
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
            self._confirm_lock()
            try:
                self._repository.push(tip)
            except GitFailed as error:
                failure, pushed_on = error, (self._repository.branch, head)
                for submission in batch:
                    submission.run.work.publication.maybe_pushed = not isinstance(
                        error, PushRejected
                    )
            else:
                self._mirror(tip)
                for submission, commit in commits.items():
                    submission.outcome = self._published(submission.run, commit)
                return

    def _not_yet_pushed(self, batch: list[Submission], head: str | None) -> list[Submission]:
        """A worker can die after pushing, and a push can land after it timed out."""
        for submission in batch:
            if commit := head and self._repository.commit_of_job(head, submission.run.job.id):
                submission.outcome = self._published(submission.run, commit)
            submission.run.work.publication.maybe_pushed = False
        return [submission for submission in batch if not submission.outcome]

    def _commit_each(self, batch: list[Submission], tip: str) -> dict[Submission, str]:
        """One on top of the other. A draft that gets no commit has its outcome, or was stopped."""
        commits: dict[Submission, str] = {}
        for submission in batch:
            with speaking(submission.run.work.language):
                try:
                    if commits:
                        # The draft is judged against those before it, which are not mirrored yet.
                        blobs = set(self._repository.files(tip).values())
                        mirror_blobs(self._engine, self._repository, blobs)
                    if commit := self._commit(submission, tip):
                        tip = commits[submission] = commit
                except Interrupted:
                    continue
                except InTheWay as error:
                    submission.outcome = Outcome(Result.FAILED, replies.refusal(error))
                except (BadMetadata, GitFailed) as error:
                    what = say("publish.commit_failed", error=error)
                    submission.outcome = _kept(submission.run, what)
        return commits

    def _commit(self, submission: Submission, parent: str) -> str | None:
        run, draft, files = submission.run, submission.draft, self._repository.files(parent)
        submission.outcome = sent_back(run, draft, self._repository, files) or held_for_owners(
            run, Snapshot(self._engine, files, draft), self.editing
        )
        if submission.outcome:
            return None
        if not (changed := self._files_to_commit(submission, files)):
            submission.outcome = Outcome(Result.ANSWERED, say("publish.already_so"))
            return None
        changed = {**changed, **fresh_thumbnail(run, draft, self._repository, parent, files)}
        # A page can do without its picture and its line in the inventory.
        needed = {p: new for p, new in without_thumbnails(changed).items() if p != INVENTORY}
        changed = self._repository.writable(parent, changed) | needed
        subject = replies.commit_subject(run, changed)
        # The local site tells browsers to ask again each time.
        if self._hosted or self._on_pages:
            _name_the_page(run.work, files.keys() - changed.keys())
            changed = {**changed, **tagged_page(self._repository, parent, changed, run.work)}
        changed = {**changed, **libraries_to_add(draft, run.work, files)}
        # Fenced, so a worker that has lost the job goes no further. The work is saved because
        # whichever publisher first sees the commit records it for the pages that it names.
        with run.writing() as change:
            pushing = NewEvent(Kind.NOTE, f"Pushing: {subject}", {})
            change.set(pushing, work=run.work.model_dump(mode="json"))
        return self._repository.commit(parent, changed, f"{subject}\n\nJob-Id: {run.job.id}")

    def _files_to_commit(self, submission: Submission, files: dict[str, str]) -> Draft:
        """The draft, with the listings if it affects them."""
        changed, entries = dict(submission.draft), submission.run.work.draft.entries
        paths = {path for path in {*files, *changed} if changed.get(path, b"") is not None}
        if entries or paths != files.keys():
            before = self._repository.read(files[METADATA])
            metadata = functools.reduce(apply_change, entries, before)
            if changed or metadata != before:
                changed |= {METADATA: metadata, INVENTORY: inventory(paths, metadata)}
        return changed

    def _published(self, run: Run, commit: str) -> Outcome:
        work = run.work
        changes = self._repository.changes(commit)
        work.draft.changes = [change for change in changes if not is_in_page_lib(change.path)]
        work.publication.files = [change.path for change in work.draft.changes]
        if work.plan and work.draft.page not in work.publication.files:
            # Built again after a restore, under a new name, because its first commit had the old.
            work.draft.page = next(filter(is_page, work.publication.files), work.draft.page)
        files = self._repository.files(commit)
        _name_the_page(work, files)
        if work.draft.page in work.publication.files and work.draft.page in files:
            self._allow_for_the_tag(work, work.draft.page, files[work.draft.page], commit)
        if work.publication.part and keep_the_rest(run.jobs, work.publication.part):
            with speaking(work.language):
                work.draft.add_caveats(Caveat(text=say("publish.rest_kept")))
        status: replies.Status = (
            Deployment.PENDING if self._on_pages else "pushed" if self._hosted else "local"
        )
        url = first_link(self.site_url, work.draft.page, commit)
        with speaking(work.language):
            reply = replies.published(work, status)
        return Outcome(
            reply=reply,
            published=Published(commit, url, awaits_pages=self._on_pages),
            also=telling_owners(run.job),
        )

    def _allow_for_the_tag(self, work: Work, page: str, blob: str, commit: str) -> None:
        """A revalidation tag is no change to report, and does not make its page an untested one."""
        before = self._repository.files(f"{commit}^").get(page)
        tested = blob_hash(self._repository.read(blob))
        if before and self._repository.is_same(before, blob):
            work.draft.changes = [change for change in work.draft.changes if change.path != page]
            tested = before
        if tested != blob:
            copy_reports(self._engine, page, tested, blob)


def _name_the_page(work: Work, files: Container[str]) -> None:
    """If no page is known to load what changed, the link goes to the one that was asked about."""
    if not work.draft.page:
        work.draft.page = next(
            (p for p in work.target.pages[:1] if is_page(p) and p in files), None
        )


@stamina.retry(on=GitFailed, attempts=4, timeout=30, wait_initial=0.3, wait_jitter=0.1)
def _patiently(fetch: Callable[[], tuple[str | None, str]]) -> tuple[str | None, str]:
    return fetch()


def _give_up(batch: list[Submission], error: GitFailed) -> None:
    for submission in batch:
        with speaking(submission.run.work.language):
            if submission.run.work.publication.maybe_pushed:
                what = say("publish.push_unknown", error=error)
            elif isinstance(error, BranchGone):
                what = replies.refusal(error)
            elif isinstance(error, PushRejected):
                what = say("publish.push_rejected", error=error)
            else:
                what = say("publish.push_failed", error=error)
            submission.outcome = _kept(submission.run, what)


def _kept(run: Run, what_happened: str) -> Outcome:
    return Outcome(Result.FAILED, draft_is_kept(run, what_happened))
