"""One member's jobs, across all servers and with no limit on their number."""

from collections.abc import Collection
from datetime import datetime
from uuid import UUID

from sqlalchemy import Connection, delete, func, select, union

from shared.db.tables import jobs, summaries
from shared.jobs.model import OPEN, Cancellation, Job
from shared.jobs.store import Jobs

NAME = jobs.c.work["request"]["asker"]["name"].astext


def open_jobs_of(store: Jobs, user_ids: Collection[int] | None) -> list[Job]:
    """None for everyone's, with the host's."""
    whose = [] if user_ids is None else [jobs.c.user_id.in_(user_ids)]
    return store.find(jobs.c.state.in_(OPEN), *whose)


def published_by(store: Jobs, user_id: int, since: datetime) -> list[Job]:
    theirs = (jobs.c.user_id == user_id, jobs.c.commit.is_not(None))
    return store.find(*theirs, jobs.c.stopped_at >= since)


def name_of(connection: Connection, user_id: int) -> str:
    """As it was at their latest request. Empty if there is none, or they were forgotten."""
    theirs = select(NAME).where(jobs.c.user_id == user_id, ~jobs.c.overheard)
    return connection.scalar(theirs.order_by(jobs.c.number.desc()).limit(1)) or ""


def recent_members(connection: Connection, limit: int) -> dict[int, str]:
    """Those who last asked for something, the latest first, with their names then."""
    requests = (jobs.c.user_id.is_not(None), ~jobs.c.overheard)
    latest = select(func.max(jobs.c.number)).where(*requests).group_by(jobs.c.user_id)
    query = select(jobs.c.user_id, NAME).where(jobs.c.number.in_(latest.correlate(None)))
    rows = connection.execute(query.order_by(jobs.c.number.desc()).limit(limit))
    return {user_id: name or "" for user_id, name in rows}


def call_off(store: Jobs, job_id: UUID, why: Cancellation) -> bool:
    """False if the job has ended, or its push may be under way."""
    with store.changing(job_id) as change:
        job = change.job
        if job.state not in OPEN or job.may_be_pushed:
            return False
        change.cancel(why)
    return True


def drop_summaries_of(connection: Connection, user_id: int) -> None:
    """Of their conversations, and the threads opened from their requests. Each is written again."""
    names = (jobs.c.conversation, jobs.c.key)
    places = union(*(select(name).where(jobs.c.user_id == user_id) for name in names))
    connection.execute(delete(summaries).where(summaries.c.conversation.in_(places)))
