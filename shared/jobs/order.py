"""Whose turn it is. Changes run in order within a conversation, and in order for each page.

A job has one place for all its pages, so jobs that share several cannot wait for each other. One
that its conversation holds up keeps nobody waiting for a page, so the two orders cannot deadlock.
"""

from collections.abc import Iterable, Sequence
from typing import Any
from uuid import UUID

from sqlalchemy import Connection, Exists, FromClause, case, exists, func, or_, select

from shared.db.engine import Lock
from shared.db.tables import jobs
from shared.jobs.events import Event, Kind, NewEvent
from shared.jobs.model import ACTIVE, IN_ORDER, Intent, Job, Stage, State
from shared.jobs.writing import THE_JOB, Expression, constant
from shared.messages import say

_THIS_MOMENT = func.clock_timestamp()
OUT_OF_LINE: dict[str, Any] = {"line": None, "in_line_since": None}


def _among(column: Expression, values: Iterable[str]) -> Expression:
    return column.in_([constant(value) for value in sorted(values)])


def _is_behind_in_conversation(job: FromClause) -> Exists:
    """An earlier job of the conversation changes the site, or may once it has been routed."""
    earlier = jobs.alias()
    return exists().where(
        or_(earlier.c.conversation == job.c.conversation, earlier.c.key == job.c.conversation),
        earlier.c.number < job.c.number,
        _among(earlier.c.state, ACTIVE),
        # A report takes minutes, and only adds a file under a name of its own.
        earlier.c.intent.is_(None) | _among(earlier.c.intent, IN_ORDER - {Intent.RESEARCH}),
    )


_ahead = jobs.alias("ahead")
_IS_BEHIND_FOR_A_PAGE = exists().where(
    _ahead.c.in_line_since < jobs.c.in_line_since,
    _ahead.c.line.overlap(jobs.c.line),
    _among(_ahead.c.state, ACTIVE),
    (_ahead.c.state == constant(State.RUNNING)) | ~_is_behind_in_conversation(_ahead),
)
ITS_TURN = case(
    (_among(jobs.c.intent, IN_ORDER), ~_is_behind_in_conversation(jobs) & ~_IS_BEHIND_FOR_A_PAGE),
    else_=True,
)


def take_a_place(connection: Connection, job: Job, stage: Stage) -> dict[str, Any]:
    """The columns to set as the job is queued for `stage`, if it has come to change more files."""
    if not (files := _files_changed(job, stage) - set(job.line or ())):
        return {}
    if job.line:
        return {"line": sorted({*job.line, *files})}
    # Held until the commit, so that no earlier place can appear after a later one has been seen.
    connection.execute(select(func.pg_advisory_xact_lock(Lock.LINE.value)))
    return {"line": sorted(files), "in_line_since": _THIS_MOMENT}


def _files_changed(job: Job, stage: Stage) -> set[str]:
    work = job.work
    action = work.target.page_action
    is_urgent = work.request.moderating or (action and action.kind == "take_down")
    # A new page has a name of its own.
    if is_urgent or work.plan or work.remix or stage in (Stage.ROUTER, Stage.TARGET):
        return set()
    is_edit = work.target.is_exact or (job.intent and job.intent.mode.writes_files)
    drafted = (path for path in work.draft.base if not path.startswith("thumbs/"))
    return {*drafted, *(work.target.pages[:1] if is_edit else ())}


def news_of_waiting(connection: Connection, job_id: UUID) -> NewEvent | None:
    behind = select(jobs.c.id).where(THE_JOB, _IS_BEHIND_FOR_A_PAGE)
    if connection.scalar(behind, {"job": job_id}):
        return NewEvent(Kind.NOTE, say("card.in_line"), {"in_line": True})
    return None


def is_in_line(job: Job, events: Sequence[Event]) -> bool:
    """It was told to wait, and has begun no stage since."""
    marks = [event for event in events if event.kind is Kind.STAGE or "in_line" in event.data]
    return job.state is State.QUEUED and bool(marks) and marks[-1].kind is not Kind.STAGE


def waiting_for(connection: Connection, files: Sequence[str]) -> list[tuple[Stage, UUID]]:
    """All of them, since the first may be held up by another page or by its conversation."""
    queued = (jobs.c.state == State.QUEUED, jobs.c.in_line_since.is_not(None))
    query = select(jobs.c.stage, jobs.c.id).where(*queued, jobs.c.line.overlap(files))
    rows = connection.execute(query.order_by(jobs.c.in_line_since))
    return [(Stage(row.stage), row.id) for row in rows]
