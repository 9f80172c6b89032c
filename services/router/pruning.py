"""Forget the details of jobs that ended long ago. Requests, replies and spend are kept."""

from collections.abc import Callable
from datetime import timedelta

from sqlalchemy import (
    ColumnElement,
    Connection,
    Engine,
    Text,
    cast,
    delete,
    func,
    select,
    true,
    update,
)

from shared.db import tables
from shared.db.tables import facts, jobs, model_calls, page_reports, site_trees
from shared.jobs.commits import PART_OF
from shared.jobs.model import OPEN, State
from shared.jobs.tallies import tally_and_delete

PRUNE_SECONDS = 60 * 60
# Each batch is a transaction, and holds its jobs' locks.
BATCH = 100
# A job that failed or was cancelled keeps these, because a retry goes on from them.
SPENT_ONCE_DONE = (tables.draft_files, tables.screenshots, tables.clips, tables.attachments)


def prune(engine: Engine, keep: timedelta) -> None:
    steps: tuple[Callable[[Connection, timedelta], int], ...] = (
        _prune_jobs,
        _prune_calls_with_no_job,
        _prune_diffs,
        _prune_reports,
        _prune_proposals,
    )
    for step in steps:
        pruned = BATCH
        while pruned >= BATCH:
            with engine.begin() as connection:
                pruned = step(connection, keep)


def _ended_before(keep: timedelta) -> ColumnElement[bool]:
    return jobs.c.state.not_in(OPEN) & (jobs.c.stopped_at < func.now() - keep)


def _prune_jobs(connection: Connection, keep: timedelta) -> int:
    # On a retry, the publisher reads from its events whether such a part was tampered with.
    unpublished_part = jobs.c.work["options"][PART_OF].astext.is_not(None) & jobs.c.commit.is_(None)
    found = connection.execute(
        select(jobs.c.id, jobs.c.state)
        .where(_ended_before(keep), jobs.c.pruned_events < jobs.c.last_event)
        .where(~unpublished_part)
        .limit(BATCH)
        .with_for_update(skip_locked=True, key_share=True)
    ).all()
    ids = [job.id for job in found]
    done = [job.id for job in found if job.state == State.DONE]
    tally_and_delete(connection, ids)
    _forget_words(connection, model_calls.c.job_id.in_(ids))
    for table in SPENT_ONCE_DONE:
        connection.execute(delete(table).where(table.c.job_id.in_(done)))
    connection.execute(
        update(jobs).where(jobs.c.id.in_(ids)).values(pruned_events=jobs.c.last_event)
    )
    return len(ids)


def _prune_calls_with_no_job(connection: Connection, keep: timedelta) -> int:
    calls = model_calls.c
    old = select(calls.id).where(
        calls.job_id.is_(None),
        calls.at < func.now() - keep,
        calls.prompt.is_not(None) | calls.completion.is_not(None),
    )
    return _forget_words(connection, calls.id.in_(old.limit(BATCH)))


def _forget_words(connection: Connection, which: ColumnElement[bool]) -> int:
    """A retry asks afresh, so no saved reply of an ended job is ever used again."""
    forget = update(model_calls).where(which).values(prompt=None, completion=None)
    return connection.execute(forget).rowcount


def _prune_diffs(connection: Connection, keep: timedelta) -> int:
    names = select("diff:" + cast(jobs.c.id, Text)).where(_ended_before(keep))
    old = select(facts.c.name).where(facts.c.name.in_(names)).limit(BATCH)
    return connection.execute(delete(facts).where(facts.c.name.in_(old))).rowcount


def _prune_proposals(connection: Connection, keep: timedelta) -> int:
    """Those of `/commit` that nobody answered."""
    drafts = select(cast(jobs.c.id, Text)).where(_ended_before(keep))
    old = select(facts.c.name).where(
        facts.c.name.startswith("commit:"), facts.c.value["draft"].astext.in_(drafts)
    )
    return connection.execute(delete(facts).where(facts.c.name.in_(old.limit(BATCH)))).rowcount


def _prune_reports(connection: Connection, keep: timedelta) -> int:
    """Those of versions of a page that the site no longer has, or never had."""
    reports = page_reports.c
    files = func.jsonb_each_text(site_trees.c.files).table_valued("key", "value")
    in_use = select(files.c.value).select_from(site_trees.join(files, true()))
    old = select(reports.blob).where(
        reports.checked_at < func.now() - keep, reports.blob.not_in(in_use)
    )
    outdated = reports.blob.in_(old.limit(BATCH)) & (reports.checked_at < func.now() - keep)
    return connection.execute(delete(page_reports).where(outdated)).rowcount
