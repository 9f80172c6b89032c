"""Erase a member's jobs. Each row stays, with no words, because caps, history and undo need it."""

from collections.abc import Sequence
from typing import Any
from uuid import UUID

from sqlalchemy import ColumnElement, Connection, delete, insert, select, update
from sqlalchemy.dialects.postgresql import distinct_on

from shared.db.tables import (
    attachments,
    best_files,
    clips,
    commit_proposals,
    diffs,
    draft_files,
    events,
    handouts,
    jobs,
    page_views,
    screenshots,
    summaries,
)
from shared.jobs.change import Change, load_all
from shared.jobs.events import Kind
from shared.jobs.model import OPEN, Cancellation, Job, Work
from shared.jobs.parts import Agent, Draft, Request, StoryTurn, Target
from shared.jobs.tallies import tally_and_delete
from shared.jobs.understanding import Understanding
from shared.messages import say
from shared.model_calls import forget_words
from shared.quotes import BLANK

DRAFT_AND_DIFF_TABLES = (
    draft_files,
    best_files,
    screenshots,
    page_views,
    clips,
    diffs,
    commit_proposals,
)


class BeingPublished(Exception):
    """A job cannot be stopped while its push may be under way."""


def lock_jobs(connection: Connection, *where: ColumnElement[bool]) -> list[Job]:
    """Oldest first. Overheard messages that were dropped, and erased jobs, have nothing left."""
    return load_all(connection, _with_words(*where).with_for_update(key_share=True))


def jobs_of(connection: Connection, user_id: int, *, lock: bool = True) -> list[Job]:
    theirs = jobs.c.user_id == user_id
    return lock_jobs(connection, theirs) if lock else load_all(connection, _with_words(theirs))


def _with_words(*where: ColumnElement[bool]) -> Any:
    is_kept = ~jobs.c.forgotten & (~jobs.c.overheard | jobs.c.state.in_(OPEN))
    return select(jobs).where(is_kept, *where).order_by(jobs.c.number)


def check_not_publishing(job: Job) -> None:
    if job.state in OPEN and job.may_be_pushed:
        raise BeingPublished


def stop(connection: Connection, job: Job, why: Cancellation) -> Job:
    """Nothing is announced or queued from here: the gateway and the sweeper look for themselves."""
    check_not_publishing(job)
    change = Change(connection, job)
    if job.state in OPEN:
        change.cancel(why)
    return change.job


def words_of(connection: Connection, theirs: Sequence[Job]) -> list[str]:
    """All that they typed, pasted or attached as text, and their files' names."""
    said = []
    for job in theirs:
        work, lesson = job.work, job.work.lesson
        said += [job.text, *work.understanding.earlier, work.publication.subject or ""]
        said += [lesson.code, lesson.output, *lesson.errors] if lesson else []
    own = (attachments.c.job_id.in_(_ids_among(theirs)), attachments.c.sender_id.is_(None))
    said += connection.scalars(select(attachments.c.name).where(*own))
    texts = select(attachments.c.content).where(*own, attachments.c.kind == "text")
    return said + [content.decode() for content in connection.scalars(texts)]


def paths_of(job: Job) -> set[str]:
    work = job.work
    pages = (work.draft.page, work.test.faulty_page, *work.target.pages)
    return {*filter(None, pages), *work.draft.base, *work.publication.files}


def places_of(theirs: Sequence[Job]) -> set[str]:
    """Their conversations, and the threads that were opened from their requests."""
    return {name for job in theirs for name in (job.conversation, job.key, job.place)}


def erase_jobs(connection: Connection, user_id: int, theirs: Sequence[Job]) -> None:
    """They are locked, and have been stopped."""
    # Stopping an overheard job has erased it.
    requests = [job for job in theirs if not job.overheard]
    ids = _ids_among(requests)
    refused = _erase_events(connection, requests)
    forget_words(connection, ids)
    for table in (*DRAFT_AND_DIFF_TABLES, attachments, handouts):
        connection.execute(delete(table).where(table.c.job_id.in_(ids)))
    for job in requests:
        values = {
            "text": BLANK,
            "reply": say("forget.erased"),
            "streamed": None,
            "work": _without_words(job).model_dump(mode="json"),
            "forgotten": True,
            "keeps_context": False,
            "erased_attempt": job.attempt,
            "pruned_events": job.last_event - (job.id in refused),
        }
        connection.execute(update(jobs).filter_by(id=job.id).values(values))
    by_them = commit_proposals.c.asker["user_id"].astext == str(user_id)
    connection.execute(delete(commit_proposals).where(by_them))
    # In a shared thread it is written again, from the other people's messages.
    connection.execute(delete(summaries).where(summaries.c.conversation.in_(places_of(theirs))))


def _erase_events(connection: Connection, theirs: Sequence[Job]) -> set[UUID]:
    """Returns those that ended in a refusal. They keep one event that says so, because a refusal
    counts neither towards a cool-down nor against one."""
    is_refusal = events.c.data.contains({"refused": True})
    steps = is_refusal | events.c.kind.in_((Kind.STAGE, Kind.MODEL_CALL, Kind.ERROR))
    last_steps = (
        select(events.c.job_id, events.c.at, is_refusal)
        .where(events.c.job_id.in_(_ids_among(theirs)), steps)
        .ext(distinct_on(events.c.job_id))
        .order_by(events.c.job_id, events.c.number.desc())
    )
    refused_at = {id_: at for id_, at, refused in connection.execute(last_steps) if refused}
    tally_and_delete(connection, _ids_among(theirs))
    refusal = insert(events).values(kind=Kind.NOTE, message=BLANK, data={"refused": True})
    for job in theirs:
        if at := refused_at.get(job.id):
            connection.execute(refusal.values(job_id=job.id, number=job.last_event, at=at))
    return set(refused_at)


def _without_words(job: Job) -> Work:
    """Lists what stays, so that a field which is added later is erased."""
    old, asker = job.work, job.work.request.asker
    work = Work(
        request=Request(
            asker=asker and asker.model_copy(update={"name": ""}),
            admin=old.request.admin,
            thread=old.request.thread,
            moderating=old.request.moderating,
        ),
        understanding=Understanding(leaves=old.understanding.leaves),
        target=Target(
            undoes=old.target.undoes, amends=old.target.amends, page_action=old.target.page_action
        ),
        agent=Agent(handed_over=old.agent.handed_over, follows=old.agent.follows),
        suggestion=old.suggestion,
        cancellation=old.cancellation,
        retries=old.retries,
    )
    # A path is kept only if git has it.
    if job.commit:
        work.target = old.target
        work.draft = Draft(page=old.draft.page, base=old.draft.base, changes=old.draft.changes)
        work.draft.entries = [e.model_copy(update={"fields": {}}) for e in old.draft.entries]
        work.story = StoryTurn(rendered=old.story.rendered)
        work.publication = old.publication.model_copy(update={"subject": None})
    return work


def _ids_among(found: Sequence[Job]) -> list[UUID]:
    return [job.id for job in found]
