from datetime import timedelta

import httpx
import pytest

from services.router import pruning
from shared.db.facts import remember
from shared.jobs.diffs import diff_of
from shared.jobs.events import Kind
from shared.jobs.flow import Result
from shared.jobs.model import Work
from shared.jobs.tallies import count_events
from shared.spending import cost_of
from tests.support.dashboard import Gateway
from tests.support.editing import SNAKE, edit, replace
from tests.support.records import age, ended, mirrored, sql


def prune(jobs):
    pruning.prune(jobs.engine, timedelta(days=30))


def counted(jobs):
    with jobs.engine.connect() as connection:
        return count_events(connection)


def test_old_events_go_in_batches_and_are_still_counted(jobs, monkeypatch):
    monkeypatch.setattr(pruning, "BATCH", 2)
    happenings = (Kind.ERROR, {"failure": "timeout"}), (Kind.HALLUCINATION, {})
    old = [ended(jobs, "hey", *happenings, key=f"k{n}", calls=[("m", 0.5)]) for n in range(5)]
    age(jobs, 31)
    recent, before = ended(jobs), counted(jobs)
    prune(jobs)
    prune(jobs)

    assert sql(jobs, "SELECT DISTINCT job_id FROM events") == [(recent.id,)]
    assert counted(jobs) == before and before[Kind.ERROR] == {"timeout": 5}
    again = jobs.submit("hey", key="k0")
    assert (again.id, again.reply, cost_of(jobs.engine, again.id)) == (old[0].id, old[0].reply, 0.5)


@pytest.mark.parametrize("state", ["queued", "running", "waiting"])
def test_an_open_job_is_left_alone_however_old(jobs, state):
    job = ended(jobs)
    sql(jobs, "UPDATE jobs SET state = :state", state=state)
    age(jobs, 400)
    prune(jobs)
    assert len(jobs.events(job.id)) == 2


def test_a_failed_part_of_a_draft_keeps_the_events_that_its_retry_reads(jobs):
    job = ended(jobs, result=Result.FAILED, work=Work(options={"part_of": "x"}))
    age(jobs, 31)
    prune(jobs)
    assert jobs.events(job.id)


def test_leftovers_go_and_what_is_in_use_stays(jobs):
    tree, job = mirrored(jobs, {"src/a.html": "a"}), ended(jobs)
    for blob in (tree["src/a.html"], "replaced"):
        report = "INSERT INTO page_reports VALUES ('src/a.html', :blob, now(), '[]', false, '{}')"
        sql(jobs, report, blob=blob)
    columns = "key, model, prompt, prompt_tokens, completion_tokens"
    sql(jobs, f"INSERT INTO model_calls ({columns}) VALUES ('generalizer', 'm', '{{}}', 1, 1)")
    with jobs.engine.begin() as connection:
        remember(connection, "commit:1", {"draft": str(job.id)})
        remember(connection, f"diff:{job.id}", {})
    age(jobs, 31)
    prune(jobs)
    assert sql(jobs, "SELECT name FROM facts") == [("site",)]
    assert sql(jobs, "SELECT blob FROM page_reports") == [(tree["src/a.html"],)]
    assert sql(jobs, "SELECT prompt, prompt_tokens FROM model_calls") == [(None, 1)]


def test_a_pruned_job_can_be_retried_followed_looked_at_and_undone(jobs, workshop, model, arcade):
    job = jobs.cancel(edit(workshop, model, replace("Eat.", "Munch."), until="publisher").id)
    age(jobs, 31)
    prune(jobs)
    job = jobs.get(job.id)
    assert not jobs.events(job.id)
    retried = workshop.run(jobs.retry(job.id))
    assert retried.commit and b"Munch." in arcade.read("src/snake.html")

    with Gateway(jobs) as gateway, httpx.Client(base_url=gateway.url, verify=False) as web:
        assert web.get(f"/api/jobs/{job.id}/events").text.startswith(f"id: {job.last_event + 1}\n")
        age(jobs, 31)
        prune(jobs)
        assert web.get(f"/api/jobs/{job.id}/events").text == ""
        assert "pruned" in web.get(f"/jobs/{job.id}").text
    assert sql(jobs, "SELECT DISTINCT prompt, completion FROM model_calls") == [(None, None)]
    assert not jobs.draft(job.id) and not jobs.screenshot(job.id)
    assert "no longer have" in diff_of(jobs.engine, jobs.get(job.id))
    assert workshop.run(jobs.undo(job.id)).commit
    assert arcade.read("src/snake.html").decode() == SNAKE
