"""Forget the details of jobs that ended long ago. Requests, replies and spend are kept."""

from collections.abc import Callable
from datetime import timedelta
from functools import partial

from sqlalchemy import (
    ColumnElement,
    Connection,
    Engine,
    Table,
    delete,
    func,
    select,
    update,
)

from shared.db.tables import (
    attachments,
    best_files,
    clips,
    commit_proposals,
    diffs,
    draft_files,
    jobs,
    page_views,
    screenshots,
)
from shared.debug_protocol import prune_log
from shared.jobs.flow import maker_of
from shared.jobs.model import OPEN, Job, Stage, State
from shared.jobs.refusals import WAS_REFUSED
from shared.jobs.tallies import tally_and_delete
from shared.model_calls import forget_words, forget_words_with_no_job
from shared.site.page_checks import prune_reports

PRUNE_SECONDS = 60 * 60
# Each batch is a transaction, and holds its jobs' locks.
BATCH = 100
DRAFT_TABLES = (draft_files, best_files, screenshots, page_views, clips)
NEED_A_DRAFT = (
    Stage.TESTER,
    Stage.REPAIR,
    Stage.REVIEW,
    Stage.REVISE,
    Stage.SCRIBE,
    Stage.PUBLISHER,
)

# It cannot be made again, and its retry reads from its events whether it was tampered with.
_UNPUBLISHED_PART = jobs.c.work["publication"]["part"].astext.is_not(None) & jobs.c.commit.is_(None)


def prune(engine: Engine, keep: timedelta) -> None:
    steps: tuple[Callable[[Connection, timedelta], int], ...] = (
        _prune_jobs,
        _prune_unpublished_drafts,
        partial(forget_words_with_no_job, limit=BATCH),
        partial(_prune_rows, diffs),
        partial(prune_reports, limit=BATCH),
        partial(_prune_rows, commit_proposals),
        lambda connection, keep: prune_log(
            connection, select(jobs.c.id).where(_ended_before(keep)), BATCH
        ),
    )
    for step in steps:
        pruned = BATCH
        while pruned >= BATCH:
            with engine.begin() as connection:
                pruned = step(connection, keep)


def _ended_before(keep: timedelta) -> ColumnElement[bool]:
    return jobs.c.state.not_in(OPEN) & (jobs.c.stopped_at < func.now() - keep)


def _prune_jobs(connection: Connection, keep: timedelta) -> int:
    found = connection.execute(
        select(jobs.c.id, jobs.c.state)
        .where(_ended_before(keep), jobs.c.pruned_events < jobs.c.last_event)
        .where(~_UNPUBLISHED_PART)
        .limit(BATCH)
        .with_for_update(skip_locked=True, key_share=True)
    ).all()
    ids = [job.id for job in found]
    done = [job.id for job in found if job.state == State.DONE]
    connection.execute(update(jobs).where(jobs.c.id.in_(done), WAS_REFUSED).values(refused=True))
    tally_and_delete(connection, ids)
    forget_words(connection, ids)
    # A job that failed or was cancelled keeps its attachments, which a retry needs.
    for table in (*DRAFT_TABLES, attachments):
        connection.execute(delete(table).where(table.c.job_id.in_(done)))
    # An edit that ended before it had a draft has these all the same.
    connection.execute(delete(page_views).where(page_views.c.job_id.in_(ids)))
    connection.execute(
        update(jobs).where(jobs.c.id.in_(ids)).values(pruned_events=jobs.c.last_event)
    )
    return len(ids)


def _prune_unpublished_drafts(connection: Connection, keep: timedelta) -> int:
    """Each job goes back to the stage that made its draft, so a retry makes and tests a new one."""
    # If its push did land, its retry has to begin by finding that commit.
    maybe_pushed = jobs.c.work["publication"]["maybe_pushed"].as_boolean().is_(True)
    found = connection.execute(
        select(jobs)
        .where(_ended_before(keep), jobs.c.state != State.DONE)
        .where(jobs.c.id.in_(select(draft_files.c.job_id)))
        .where(~_UNPUBLISHED_PART, ~maybe_pushed)
        .limit(BATCH)
        .with_for_update(skip_locked=True, key_share=True)
    )
    stopped = [Job.model_validate(row) for row in found.mappings()]
    for job in stopped:
        work = job.work
        work.start_over()
        stage = maker_of(work) if job.stage in NEED_A_DRAFT else job.stage
        rewound = {"stage": stage, "work": work.model_dump(mode="json")}
        connection.execute(update(jobs).where(jobs.c.id == job.id).values(rewound))
    for table in DRAFT_TABLES:
        connection.execute(delete(table).where(table.c.job_id.in_([job.id for job in stopped])))
    return len(stopped)


def _prune_rows(table: Table, connection: Connection, keep: timedelta) -> int:
    old = select(table.c.job_id).join(jobs).where(_ended_before(keep)).limit(BATCH).correlate(None)
    return connection.execute(delete(table).where(table.c.job_id.in_(old))).rowcount
