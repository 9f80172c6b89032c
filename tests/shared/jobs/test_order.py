"""Changes to one page run in order, whichever conversations they come from."""

import random
import re
from concurrent.futures import ThreadPoolExecutor

import pytest

from services.gateway.discord_bot.cards import progress_card
from shared.jobs.model import ACTIVE
from shared.jobs.runner import MAX_TRIES
from shared.jobs.sweeper import sweep
from tests.support.editing import replace
from tests.support.messages import said


@pytest.fixture
def ask(workshop, model, arcade):
    """Each request adds its word to the same line of its page, so no two can be merged."""

    def add_a_word(request):
        if request.body["messages"][-1]["role"] == "tool":
            return "Done."
        word, page = re.findall(r"add (\w+) to ([\w-]+\.html)", request.text)[-1]
        return replace("</h1>", f" {word}</h1>", f"src/{page}")

    model.always("edit", add_a_word)
    workshop.publisher.sync()

    def submit(word, page="snake.html", more="", until="agent", conversation=None):
        text = f"add {word} to {page}{more}"
        return workshop.ask(text, until, intent="edit", conversation=conversation or word)

    return submit


def step(workshop, job):
    """Whether a worker could take it."""
    workshop.runner.run(job.id)
    return workshop.jobs.get(job.id).attempt > job.attempt


def finish(workshop, jobs, seed=0):
    """Workers take whatever they can, in any order and at once."""
    shuffle = random.Random(seed).shuffle
    with ThreadPoolExecutor(5) as workers:
        while True:
            jobs = [workshop.jobs.get(job.id) for job in jobs]
            if not (active := [job for job in jobs if job.state in ACTIVE]):
                return jobs
            shuffle(active)
            assert any(list(workers.map(lambda job: step(workshop, job), active))), "deadlock"


def count(workshop, jobs, stage):
    return sum(workshop.stages(job).count(stage) for job in jobs)


def test_ten_edits_of_one_line_all_land_with_ten_tests(workshop, arcade, ask):
    jobs = finish(workshop, [ask(f"w{n}", until="router") for n in range(10)])
    assert all(job.commit for job in jobs)
    assert len(set(re.findall(rb" w\d", arcade.read("src/snake.html")))) == 10
    assert (count(workshop, jobs, "agent"), count(workshop, jobs, "tester")) == (10, 10)


def test_those_in_line_are_told_so_and_other_pages_go_ahead(workshop, ask):
    def is_told(job):
        job, events = workshop.jobs.get(job.id), workshop.jobs.events(job.id)
        return said(progress_card(job, events, "", listens=False).content, "card.in_line")

    first, second = ask("one"), ask("two")
    assert not step(workshop, second) and is_told(second) and not is_told(first)
    assert ask("three", "owl-dash.html", until=None).commit
    workshop.run(first)
    assert step(workshop, second) and not is_told(second)


@pytest.mark.parametrize("end", ["waits", "cancelled", "worker dies", "published"])
def test_the_next_is_woken_however_the_first_stops(workshop, ask, end, monkeypatch):
    first = ask("one", more=", but don't publish yet" if end == "waits" else "")
    second, sent = ask("two"), []
    monkeypatch.setattr(workshop.jobs.bus, "send", lambda _, job_id: sent.append(job_id))
    if end == "cancelled":
        workshop.jobs.cancel(first.id)
    elif end == "worker dies":
        with workshop.jobs.changing(first.id) as change:
            change.set(state="running", tries=MAX_TRIES, lease_until=first.created_at)
        sweep(workshop.jobs)
    else:
        workshop.run(first)
    assert second.id in sent and workshop.run(second).commit


def test_a_confirmed_draft_goes_to_the_back_of_the_line(workshop, ask):
    held = ask("one", more=", but don't publish yet", until=None)
    second = ask("two")
    assert not step(workshop, workshop.jobs.confirm(held.id))
    assert workshop.stages(workshop.run(second)).count("tester") == 1


def test_the_order_of_a_conversation_cannot_deadlock_with_a_pages(workshop, ask):
    failed = ask("one", conversation="thread")
    workshop.jobs.cancel(failed.id)
    later = ask("two", conversation="thread")
    # Now first in the conversation, and second for the page.
    workshop.jobs.retry(failed.id)
    assert all(job.commit for job in finish(workshop, [failed, later]))


def test_jobs_that_change_each_others_pages_both_land(workshop, model, arcade, ask):
    pages = ["src/snake.html", "src/owl-dash.html"]
    jobs = [ask("one"), ask("two", "owl-dash.html")]
    for job, (old, new) in zip(jobs[::-1], [("</h1>", " 1</h1>"), ("<h1>", "<h1>2 ")], strict=True):
        model.will("edit", *(replace(old, new, page) for page in pages), "Done.")
        workshop.run(job, until="tester")
    assert not step(workshop, workshop.jobs.get(jobs[1].id))
    assert all(job.commit for job in finish(workshop, jobs))
