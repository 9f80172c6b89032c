from datetime import timedelta

import pytest
from sqlalchemy import select

from services.gateway.reports.endings import ending_column
from shared.db import tables
from shared.jobs.events import Kind
from shared.jobs.pruning import prune
from tests.support.records import ended

REFUSED = (Kind.ERROR, {"refused": True})


@pytest.mark.parametrize(
    ("events", "ending"),
    [
        ([(Kind.MODEL_CALL, {}), REFUSED, (Kind.NOTE, {})], "refused"),
        ([REFUSED, (Kind.MODEL_CALL, {})], "answered"),
        ([REFUSED, (Kind.STAGE, {})], "answered"),
        ([REFUSED, (Kind.ERROR, {"refused": False})], "answered"),
    ],
)
@pytest.mark.parametrize("pruned", [False, True])
def test_a_job_counts_as_refused_only_if_it_got_no_further(jobs, events, ending, pruned):
    ended(jobs, "something else", (Kind.NOTE, {}), *[(Kind.STAGE, {})] * 4)
    job = ended(jobs, "hey", *events, intent="chat")
    if pruned:
        prune(jobs.engine, timedelta(0))
        assert jobs.events(job.id) == []
    with jobs.engine.connect() as connection:
        found = connection.scalar(
            select(ending_column(jobs.engine)).where(tables.jobs.c.id == job.id)
        )
    assert found == ending
