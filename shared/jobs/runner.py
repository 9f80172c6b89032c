"""Run one stage of one job: claim it, keep its lease, and save what comes of it."""

import contextlib
import threading
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from uuid import UUID

import structlog
from sqlalchemy import (
    delete,
    insert,
)
from sqlalchemy.exc import DBAPIError, OperationalError

from shared.background import Interrupted
from shared.db.statements import upsert
from shared.db.tables import deployments, draft_files, screenshots
from shared.jobs.change import Change
from shared.jobs.events import Kind
from shared.jobs.flow import NOT_TAKEN_UP, Result
from shared.jobs.leases import claim, renew
from shared.jobs.model import ACTIVE, Deployment, Stage
from shared.jobs.overhearing import within_rate_limit
from shared.jobs.run import Outcome, Run, StageFailed
from shared.jobs.store import Jobs
from shared.messages import say, speaking
from shared.site.limits import too_large

log = structlog.get_logger()

HEARTBEAT_SECONDS = 1
MAX_TRIES = 4
# An undo is not among them: what the site once held may always come back.
WRITERS = (Stage.BUILDER, Stage.AGENT, Stage.REPAIR)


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
        """Idempotent: a duplicate, late or misrouted id cannot be claimed, and is dropped."""
        run = None if self.stopping.is_set() else claim(self._jobs, job_id, self._handlers)
        if run is None:
            return
        handler = self._handlers[run.job.stage]
        self._deadlines[run] = time.monotonic() + handler.deadline
        try:
            with structlog.contextvars.bound_contextvars(job=str(job_id)[:8]):
                log.info(run.job.stage.doing)
                with speaking(run.work.language):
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
        wanted = [run.job for run, end in deadlines.items() if now < end + run.waited]
        held = renew(self._jobs, wanted) if wanted else set()
        for run in deadlines:
            if (run.job.id, run.job.attempt) not in held:
                run.stop.set()

    def hand_back(self) -> None:
        """Interrupt every running stage, so that another worker or the next start takes it."""
        self.stopping.set()
        for run in self._deadlines.copy():
            run.stop.set()

    def _attempt(self, run: Run, handler: Handler) -> None:
        try:
            if self.stopping.is_set():
                raise Interrupted
            _hide_own_secrets(run)
            outcome = _outcome_of(run, handler)
            # Routing, and talk, change nothing but the job's own row.
            in_one_write = run.job.stage is Stage.ROUTER or run.job.only_talks
            with (
                run.writing()
                if in_one_write and outcome.draft is None and not run.job.overheard
                else run.changing() as change
            ):
                save_outcome(change, run, outcome)
            if change.job.state not in ACTIVE:
                log.info(
                    f"Job {change.job.state}", **({"url": change.job.url} if change.job.url else {})
                )
        except Interrupted:
            with contextlib.suppress(Interrupted), run.changing() as change:
                if self.stopping.is_set():
                    change.requeue(tries=run.job.tries - 1)
                else:
                    try_again(change, say("stage_stopped.timed_out"))
        except Exception as error:
            if _lost_the_database(error):
                raise
            log.exception(f"The {run.job.stage} stage crashed")
            with contextlib.suppress(Interrupted), run.changing() as change:
                try_again(change, say("stage_stopped.crashed", error=type(error).__name__))


def _hide_own_secrets(run: Run) -> None:
    """The gateway is not told the workers' keys, so it lets one of an unusual shape through."""
    if (text := run.jobs.secrets.hide_own(run.job.text)) != run.job.text:
        with run.writing() as change:
            change.set(text=text)
        run.job.text = text


def _outcome_of(run: Run, handler: Handler) -> Outcome:
    try:
        outcome = handler.run(run)
    except StageFailed as failure:
        return Outcome(Result.FAILED, str(failure))
    if outcome.draft and run.job.stage in WRITERS and (why := too_large(outcome.draft)):
        reply = say("remix.too_big" if run.work.remix else "job.too_big", why=why)
        # Whatever else the stage has to save, such as a story's newest scenes, is kept.
        return replace(outcome, result=Result.FAILED, reply=reply, draft=None)
    return outcome


def _lost_the_database(error: Exception) -> bool:
    """PostgreSQL is unreachable, or closed the connection of a worker that had frozen."""
    hung_up = isinstance(error, DBAPIError) and error.connection_invalidated
    return hung_up or isinstance(error, OperationalError)


def try_again(change: Change, reason: str) -> None:
    """Requeue a stage that crashed or timed out, or fail the job after `MAX_TRIES`."""
    job = change.job
    change.record(Kind.ERROR, f"The {job.stage} stage stopped: {reason}", stage=job.stage)
    if job.tries < MAX_TRIES:
        change.requeue()
        return
    job.work.publication.maybe_pushed = job.publishing
    change.set(work=job.work.model_dump(mode="json"))
    reply = say(
        "job.gave_up_publishing" if job.publishing else "job.gave_up",
        stage=job.stage,
        tries=job.tries,
        reason=reason,
        job=job.id,
    )
    change.move(Result.FAILED, reply)


def save_outcome(change: Change, run: Run, outcome: Outcome) -> None:
    connection, job_id = change.connection, run.job.id
    if run.job.overheard and (
        outcome.result in NOT_TAKEN_UP
        or not within_rate_limit(connection, run.job, run.jobs.requests_per_minute)
    ):
        change.move(Result.IGNORED)
        return
    if outcome.also:
        outcome.also(connection)
    if outcome.draft is not None:
        connection.execute(delete(draft_files).where(draft_files.c.job_id == job_id))
        for path, content in outcome.draft.items():
            connection.execute(
                insert(draft_files).values(job_id=job_id, path=path, content=content)
            )
    if outcome.screenshot is not None:
        upsert(connection, screenshots, job_id=job_id, jpeg=outcome.screenshot)
    if published := outcome.published:
        change.set(commit=published.commit, url=published.url)
        if published.awaits_pages:
            connection.execute(insert(deployments).values(job_id=job_id, status=Deployment.PENDING))
    intent = outcome.intent or run.job.intent
    change.job = change.job.model_copy(update={"work": run.work, "intent": intent})
    work = run.work.model_dump(mode="json")
    change.move(outcome.result, outcome.reply, outcome.note, work=work, intent=intent)
