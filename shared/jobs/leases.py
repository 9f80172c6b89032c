"""A worker's hold on a stage: claiming it, and keeping it."""

from collections.abc import Iterable, Sequence
from datetime import timedelta
from uuid import UUID

from sqlalchemy import (
    ARRAY,
    CTE,
    Exists,
    Integer,
    Text,
    Uuid,
    any_,
    bindparam,
    case,
    cast,
    exists,
    func,
    update,
)
from sqlalchemy.exc import OperationalError

from shared.db.engine import autocommit
from shared.db.tables import jobs
from shared.jobs.bus import this_process
from shared.jobs.events import Kind
from shared.jobs.model import Job, Stage, State
from shared.jobs.order import ITS_TURN
from shared.jobs.run import Run
from shared.jobs.store import Jobs
from shared.jobs.writing import THE_JOB, Expression, constant, logged

LEASE = timedelta(seconds=12)


def _stage_begun(job: CTE) -> tuple[Expression, ...]:
    worker = cast(bindparam("worker"), Text)
    return (
        constant(Kind.STAGE),
        case(*((job.c.stage == constant(stage), constant(stage.doing)) for stage in Stage)),
        func.jsonb_build_object(constant("stage"), job.c.stage, constant("worker"), worker),
    )


_CLAIM = logged(
    update(jobs)
    .where(
        THE_JOB,
        jobs.c.state == State.QUEUED,
        jobs.c.stage == any_(bindparam("stages", type_=ARRAY(Text))),
        ITS_TURN,
    )
    .values(
        state=State.RUNNING,
        attempt=jobs.c.attempt + 1,
        tries=jobs.c.tries + 1,
        lease_until=func.now() + LEASE,
        publishing=jobs.c.stage == Stage.PUBLISHER,
        last_event=jobs.c.last_event + 1,
    ),
    _stage_begun,
)
_MINE = (
    func.unnest(bindparam("ids", type_=ARRAY(Uuid)), bindparam("attempts", type_=ARRAY(Integer)))
    .table_valued("id", "attempt")
    .render_derived()
)
_RENEW = (
    update(jobs)
    .where(jobs.c.id == _MINE.c.id, jobs.c.attempt == _MINE.c.attempt)
    .where(jobs.c.state == State.RUNNING)
    .values(lease_until=func.now() + LEASE)
    .returning(jobs.c.id, jobs.c.attempt)
)


def claim(store: Jobs, job_id: UUID, stages: Iterable[Stage]) -> Run | None:
    """None unless the job is queued for one of `stages`, and its turn has come."""
    wanted = {"job": job_id, "stages": list(map(str, stages)), "worker": this_process()}
    try:
        with autocommit(store.engine) as connection:
            row = connection.execute(_CLAIM, wanted).mappings().first()
    except OperationalError:
        # The job stays queued, and the sweeper sends it again.
        return None
    if row is None:
        return None
    store.bus.announce(job_id)
    return Run(store, Job.model_validate(row))


def renew(store: Jobs, running: Sequence[Job]) -> set[tuple[UUID, int]]:
    """The id and attempt of each that is still held."""
    mine = {"ids": [job.id for job in running], "attempts": [job.attempt for job in running]}
    with autocommit(store.for_leases) as connection:
        return {(row.id, row.attempt) for row in connection.execute(_RENEW, mine)}


def was_given_up(job_id: Expression, attempt: Expression, grace: timedelta) -> Exists:
    """The job has been claimed again since that attempt, or stopped more than `grace` ago."""
    stopped = (jobs.c.state != State.RUNNING) & (jobs.c.stopped_at < func.now() - grace)
    return exists().where(jobs.c.id == job_id, (jobs.c.attempt != attempt) | stopped)
