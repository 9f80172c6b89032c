"""Which published jobs have been taken back. Every list here has the newest first."""

from uuid import UUID

from sqlalchemy import ARRAY, ColumnElement, Engine, Uuid, and_, func, literal, select

from shared.db.tables import jobs
from shared.jobs.model import Intent, Job
from shared.jobs.store import Jobs

UNDOES = jobs.c.work["target"]["undoes"].astext


def published_undos(engine: Engine, since: int = 0) -> list[tuple[UUID, UUID]]:
    """Each one's id, and that of the job it took back. Only those after the job `since`."""
    query = select(jobs.c.id, UNDOES).where(
        jobs.c.intent == Intent.GIT,
        UNDOES.is_not(None),
        jobs.c.number > since,
        jobs.c.commit.is_not(None),
    )
    with engine.connect() as connection:
        rows = connection.execute(query.order_by(jobs.c.stopped_at.desc()))
        return [(undo, UUID(target)) for undo, target in rows]


def undone_since(engine: Engine, number: int = 0) -> set[UUID]:
    """Which jobs from that number on were taken back. An undo that was undone does not count."""
    undone: set[UUID] = set()
    for undo, target in published_undos(engine, number):
        if undo not in undone:
            undone.add(target)
    return undone


def is_standing(store: Jobs) -> ColumnElement[bool]:
    """Of a published job: it is no undo, and has not been undone."""
    undone = select(func.unnest(literal(list(undone_since(store.engine)), ARRAY(Uuid))))
    return and_(UNDOES.is_(None), jobs.c.id.not_in(undone))


def last_in_chain(store: Jobs, job: Job) -> Job:
    """The job itself, or its undo, or the undo of that, and so on."""
    last = job.id
    for undo, target in reversed(published_undos(store.engine, job.number)):
        last = undo if target == last else last
    return job if last == job.id else store.get(last)


def origin_of(store: Jobs, job: Job) -> tuple[Job, bool]:
    """The change that a chain of undos is about, and whether `job` left it in place.

    An undo of an undo brings a change back, and an undo of that takes it away again.
    """
    in_place = True
    while job.work.target.undoes:
        job, in_place = store.get(job.work.target.undoes), not in_place
    return job, in_place
