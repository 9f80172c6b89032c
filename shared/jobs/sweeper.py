"""Put back on the road every job that a dead worker or an emptied Redis left behind."""

from collections.abc import Iterator
from datetime import timedelta

from sqlalchemy import ARRAY, ColumnElement, Uuid, any_, exists, func, literal, select, update

from shared.db.tables import jobs
from shared.jobs.change import Change
from shared.jobs.model import Cancellation, Stage, State
from shared.jobs.runner import try_again
from shared.jobs.store import Jobs
from shared.messages import say, speaking
from shared.pages.store import DELETIONS
from shared.reservations import settle_abandoned
from shared.services import Service

SWEEP_SECONDS = 2
# A job that has been queued for this long, and is not in its queue, has been lost.
LOST_AFTER = timedelta(seconds=4)
DRAFT_EXPIRES_AFTER = timedelta(days=7)


def sweep(store: Jobs) -> None:
    abandoned = (jobs.c.state == State.RUNNING) & (jobs.c.lease_until < func.now())
    for change in _each(store, abandoned):
        with speaking(change.job.work.language):
            try_again(change, say("stage_stopped.worker_lost"))
    settle_abandoned(store.engine)

    forgotten = (jobs.c.state == State.WAITING) & (
        jobs.c.stopped_at < func.now() - DRAFT_EXPIRES_AFTER
    )
    for change in _each(store, forgotten):
        change.cancel(Cancellation.EXPIRED)

    # Its preview would go on showing the page. A take-down calls its drafts off itself.
    draft, gone = jobs.c.work["draft"], DELETIONS.c
    orphaned = (jobs.c.state == State.WAITING) & exists().where(
        (draft["page"].astext == gone.path) | draft["base"].bool_op("?")(gone.path),
        gone.deleted_at > jobs.c.stopped_at,
    )
    for change in _each(store, orphaned):
        change.cancel(Cancellation.PAGE_DELETED)

    for service in Service:
        if stages := [stage for stage in Stage if stage.service is service]:
            _resend(store, service, stages)


def _each(store: Jobs, condition: ColumnElement[bool]) -> Iterator[Change]:
    with store.engine.connect() as connection:
        ids = connection.scalars(select(jobs.c.id).where(condition)).all()
    for job_id in ids:
        with store.changing(job_id) as change:
            # A worker or another sweeper may have got to it before the lock was ours.
            if change.connection.scalar(select(exists().where(jobs.c.id == job_id, condition))):
                yield change


def _resend(store: Jobs, service: Service, stages: list[Stage]) -> None:
    late = (
        (jobs.c.state == State.QUEUED)
        & jobs.c.stage.in_(stages)
        & (func.greatest(jobs.c.sent_at, jobs.c.resent_at) < func.now() - LOST_AFTER)
    )
    with store.engine.connect() as connection:
        waiting = connection.scalars(select(jobs.c.id).where(late)).all()
    queued = store.bus.queued(service) if waiting else set()
    if not (lost := [job_id for job_id in waiting if str(job_id) not in queued]):
        return
    mine = (
        select(jobs.c.id)
        .where(late, jobs.c.id == any_(literal(lost, ARRAY(Uuid))))
        .with_for_update(skip_locked=True, key_share=True)
    )
    with store.engine.begin() as connection:
        resent = connection.execute(
            update(jobs)
            .where(jobs.c.id.in_(mine))
            .values(resent_at=func.now())
            .returning(jobs.c.number, jobs.c.id)
        ).all()
    for _, job_id in sorted(resent):
        store.bus.send(service, job_id)
