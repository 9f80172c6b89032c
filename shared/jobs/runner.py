"""Run one stage of one job: claim it, keep its lease, and save what comes of it."""

import contextlib
import threading
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from datetime import timedelta
from uuid import UUID

import structlog
from sqlalchemy import (
    ARRAY,
    Integer,
    Uuid,
    bindparam,
    delete,
    exists,
    func,
    insert,
    or_,
    select,
    update,
)
from sqlalchemy.exc import DBAPIError, OperationalError

from shared.background import Interrupted
from shared.db.engine import autocommit
from shared.db.tables import deployments, draft_files, jobs, screenshots
from shared.jobs.bus import this_process
from shared.jobs.events import Kind
from shared.jobs.flow import Result
from shared.jobs.model import ACTIVE, CHANGES_SITE, Deployment, Intent, Stage, State
from shared.jobs.run import Outcome, Run, StageFailed
from shared.jobs.store import Change, Jobs, NoSuchJob, in_conversation

log = structlog.get_logger()

LEASE = timedelta(seconds=12)
HEARTBEAT_SECONDS = 1
MAX_TRIES = 4
_LEASE_END = func.now() + LEASE
_MINE = (
    func.unnest(bindparam("ids", type_=ARRAY(Uuid)), bindparam("attempts", type_=ARRAY(Integer)))
    .table_valued("id", "attempt")
    .render_derived()
)
_RENEW = (
    update(jobs)
    .where(jobs.c.id == _MINE.c.id, jobs.c.attempt == _MINE.c.attempt)
    .where(jobs.c.state == State.RUNNING)
    .values(lease_until=_LEASE_END)
    .returning(jobs.c.id, jobs.c.attempt)
)


@dataclass(frozen=True)
class Handler:
    run: Callable[[Run], Outcome]
    # Seconds after which the lease is no longer renewed, so the sweeper takes the stage away.
    deadline: float


class Runner:
    def __init__(self, store: Jobs, handlers: Mapping[Stage, Handler]) -> None:
        self._jobs = store
        self._handlers = handlers
        self._deadlines: dict[Run, float] = {}
        self.stopping = threading.Event()

    def run(self, job_id: UUID) -> None:
        """Ids arrive twice, late, or for another's stage: whatever cannot be claimed is dropped."""
        run = None if self.stopping.is_set() else self._claim(job_id)
        if run is None:
            return
        handler = self._handlers[run.job.stage]
        self._deadlines[run] = time.monotonic() + handler.deadline
        try:
            with structlog.contextvars.bound_contextvars(job=str(job_id)[:8]):
                log.info(run.job.stage.doing)
                self._attempt(run, handler)
        except DBAPIError:
            log.warning(
                "Lost PostgreSQL; the job goes on when its lease lapses", job=str(job_id)[:8]
            )
        finally:
            del self._deadlines[run]

    def heartbeat(self) -> None:
        """Renew every lease in one statement, and stop the runs that no longer hold theirs."""
        deadlines = self._deadlines.copy()
        now = time.monotonic()
        wanted = [run.job for run, end in deadlines.items() if now < end]
        held: set[tuple[object, ...]] = set()
        if wanted:
            mine = {"ids": [job.id for job in wanted], "attempts": [job.attempt for job in wanted]}
            with autocommit(self._jobs.for_leases) as connection:
                renewed = connection.execute(_RENEW, mine)
                held = {tuple(row) for row in renewed}
        for run in deadlines:
            if (run.job.id, run.job.attempt) not in held:
                run.stop.set()

    def hand_back(self) -> None:
        """Interrupt every running stage, so that another worker or the next start takes it."""
        self.stopping.set()
        for run in self._deadlines.copy():
            run.stop.set()

    def _claim(self, job_id: UUID) -> Run | None:
        # If PostgreSQL is away the job stays queued, and the sweeper sends it again.
        with (
            contextlib.suppress(NoSuchJob, OperationalError),
            self._jobs.changing(job_id) as change,
        ):
            job = change.job
            if job.state is not State.QUEUED or job.stage not in self._handlers:
                return None
            if job.intent in CHANGES_SITE and _is_behind_another(change):
                return None
            change.set(
                state=State.RUNNING,
                attempt=job.attempt + 1,
                tries=job.tries + 1,
                lease_until=_LEASE_END,
                publishing=job.stage is Stage.PUBLISHER,
            )
            change.record(Kind.STAGE, job.stage.doing, stage=job.stage, worker=this_process())
            return Run(self._jobs, change.job)
        return None

    def _attempt(self, run: Run, handler: Handler) -> None:
        try:
            try:
                if self.stopping.is_set():
                    raise Interrupted
                outcome = handler.run(run)
            except StageFailed as failure:
                outcome = Outcome(Result.FAILED, str(failure))
            with run.changing() as change:
                _save(change, run, outcome)
            if change.job.state not in ACTIVE:
                log.info(
                    f"Job {change.job.state}", **({"url": change.job.url} if change.job.url else {})
                )
        except Interrupted:
            with contextlib.suppress(Interrupted), run.changing() as change:
                if self.stopping.is_set():
                    change.requeue(tries=run.job.tries - 1)
                else:
                    try_again(change, "it ran out of time")
        except Exception as error:
            if _lost_the_database(error):
                raise
            log.exception(f"The {run.job.stage} stage crashed")
            with contextlib.suppress(Interrupted), run.changing() as change:
                try_again(change, f"it crashed with {type(error).__name__}")


def _lost_the_database(error: Exception) -> bool:
    """It is away, or it hung up on a worker that had frozen."""
    hung_up = isinstance(error, DBAPIError) and error.connection_invalidated
    return hung_up or isinstance(error, OperationalError)


def try_again(change: Change, reason: str) -> None:
    """Requeue a stage that came to nothing, or end the job once it has had its tries."""
    job = change.job
    change.record(Kind.ERROR, f"The {job.stage} stage stopped: {reason}", stage=job.stage)
    if job.tries < MAX_TRIES:
        change.requeue()
        return
    change.set(work=job.work.model_dump(mode="json") | {"maybe_pushed": job.publishing})
    upshot = (
        "I can't tell whether the push went through; a retry looks before it pushes again."
        if job.publishing
        else "Nothing was published."
    )
    change.move(
        Result.FAILED,
        f"Bad trip, man. I tried the {job.stage} stage {job.tries} times and {reason}. {upshot} "
        f"Whoever hosts me can look up job {job.id} in the log.",
    )


def _is_behind_another(change: Change) -> bool:
    """An earlier job of the conversation changes the site, or may once it has been routed."""
    ahead = exists().where(
        in_conversation(change.job.conversation),
        jobs.c.number < change.job.number,
        jobs.c.state.in_(ACTIVE),
        # A report takes minutes, and only adds a file under a name of its own.
        or_(jobs.c.intent.is_(None), jobs.c.intent.in_(CHANGES_SITE - {Intent.RESEARCH})),
    )
    return bool(change.connection.scalar(select(ahead)))


def _save(change: Change, run: Run, outcome: Outcome) -> None:
    connection, job_id = change.connection, run.job.id
    change.set(work=run.work.model_dump(mode="json"), intent=outcome.intent or run.job.intent)
    if outcome.draft is not None:
        connection.execute(delete(draft_files).where(draft_files.c.job_id == job_id))
        for path, content in outcome.draft.items():
            connection.execute(
                insert(draft_files).values(job_id=job_id, path=path, content=content)
            )
    if outcome.screenshot is not None:
        connection.execute(delete(screenshots).where(screenshots.c.job_id == job_id))
        connection.execute(insert(screenshots).values(job_id=job_id, jpeg=outcome.screenshot))
    if published := outcome.published:
        change.set(commit=published.commit, url=published.url)
        if published.awaits_pages:
            connection.execute(insert(deployments).values(job_id=job_id, status=Deployment.PENDING))
    change.move(outcome.result, outcome.reply)
