"""Publish or drop a waiting draft. For a suggestion, that is up to the page's owner."""

from datetime import datetime
from uuid import UUID

from sqlalchemy import Connection

from shared.access import Asker, Level, refusal
from shared.jobs.model import Cancellation, Job, State
from shared.jobs.permissions import refusal_to_discard, refusal_to_settle
from shared.jobs.store import Conflict, Jobs
from shared.messages import say
from shared.pages.store import pages_with_ids


class NotAllowed(Conflict):
    pass


def publish_draft(
    store: Jobs, job_id: UUID, by: Asker | None, *, seen_at: datetime | None = None
) -> Job:
    """Confirm one's own draft, or accept a suggestion. Raises `Conflict`."""
    job = store.get(job_id)
    if job.is_suggestion:
        return accept(store, job_id, by, seen_at=seen_at or job.stopped_at)
    if refused := refusal_to_settle(by, job) or refusal(by, Level.BUILD):
        raise NotAllowed(refused)
    return store.confirm(job_id, seen_at=seen_at)


def discard_draft(store: Jobs, job_id: UUID, by: Asker | None) -> Job:
    """Drop or withdraw one's own draft, or decline a suggestion. Raises `Conflict`."""
    job = store.get(job_id)
    if job.is_suggestion and not (by and by.is_same(job.work.request.asker)):
        return decline(store, job_id, by)
    if refused := refusal_to_discard(by, job):
        raise NotAllowed(refused)
    return store.cancel(job_id)


def accept(store: Jobs, job_id: UUID, by: Asker | None, *, seen_at: datetime | None) -> Job:
    """For the person's own pages. The publisher decides whether that is enough."""
    with store.changing(job_id) as change:
        job = change.job
        theirs = _theirs_to_settle(change.connection, job, by)
        if refused := refusal(by, Level.BUILD):
            raise NotAllowed(refused)
        if seen_at != job.stopped_at:
            raise Conflict(say("conflict.draft_changed"))
        job.work.confirmation.accepted += theirs
        change.confirm()
    return change.job


def decline(store: Jobs, job_id: UUID, by: Asker | None) -> Job:
    with store.changing(job_id) as change:
        _theirs_to_settle(change.connection, change.job, by)
        change.cancel(Cancellation.DECLINED)
    return change.job


def pages_to_settle(connection: Connection, job: Job, by: Asker | None) -> list[UUID]:
    """Of the pages that a suggestion waits for, those that the person has the say over today."""
    waited_for = job.work.suggestion.pages if job.work.suggestion and job.is_suggestion else []
    if by is None or by.level is Level.ADMIN:
        return waited_for
    return [page.id for page in pages_with_ids(connection, waited_for) if page.is_managed_by(by)]


def _theirs_to_settle(connection: Connection, job: Job, by: Asker | None) -> list[UUID]:
    if not job.is_suggestion:
        is_open = job.state is State.WAITING
        raise Conflict(say("conflict.draft_changed" if is_open else "suggestion.settled"))
    if not (theirs := pages_to_settle(connection, job, by)):
        raise NotAllowed(say("suggestion.owner_only"))
    return theirs
