"""After a restore, the remote has commits of jobs that the database knows as unfinished."""

import pytest

from shared.jobs.leases import claim
from shared.jobs.model import Stage, State
from tests.support.editing import MUNCH, edit, replace
from tests.support.messages import said
from tests.support.pages import COUNTER, script_a_build

SNAKE = "src/snake.html"


@pytest.fixture
def found_published(workshop, arcade):
    def start_again(job, files):
        arcade.push(files, f"Change a page\n\nJob-Id: {job.id}")
        commit = arcade.head()
        arcade.push({"src/later.txt": "by hand"})
        workshop.publisher.sync()
        workshop.publisher.reconcile(workshop.jobs)
        job = workshop.run(job)
        assert (job.state, job.commit, job.work.cancellation) == (State.DONE, commit, None)
        assert said(job.reply, "published.local") and set(files) == set(job.work.publication.files)
        return job

    return start_again


@pytest.mark.parametrize("discarded", [False, True])
def test_a_waiting_draft_is_known_to_be_published(workshop, model, found_published, discarded):
    workshop.configure(review_changes=True)
    draft = edit(workshop, model, replace("Eat.", "Munch."))
    other = edit(workshop, model, replace("Dash<", "Run<", "src/owl-quiz.html"), conversation="b")
    if discarded:
        workshop.jobs.cancel(draft.id)
    found_published(draft, {SNAKE: MUNCH})
    assert workshop.jobs.get(other.id).state is State.WAITING


def test_a_job_that_said_nothing_changed_is_put_right_and_can_be_undone(
    workshop, model, arcade, found_published
):
    job = found_published(edit(workshop, model, "NO CHANGE: it is so already."), {SNAKE: MUNCH})
    assert workshop.run(workshop.jobs.undo(job.id)).commit and b"Eat." in arcade.read(SNAKE)


@pytest.mark.parametrize("stage", ["router", "builder", "tester"])
def test_a_build_is_not_made_again(workshop, model, found_published, stage):
    script_a_build(model)
    job, calls = workshop.build(until=stage), len(model.requests)
    claim(workshop.jobs, job.id, [Stage(stage)])
    found_published(job, {"src/wave-counter.html": COUNTER})
    assert len(model.requests) == calls
