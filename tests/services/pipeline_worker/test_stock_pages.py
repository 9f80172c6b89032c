import pytest

from services.pipeline_worker.stock_pages import STOCK
from services.router.no_model import read_without_a_model
from shared.messages import say
from shared.site.plan import Pattern
from tests.support.messages import said

OFFERED = [each.partition("”")[0] for each in say("no_model.stock_pages").split("“")[1:]]


def test_there_is_a_stock_page_for_each_pattern():
    assert {stock.plan.pattern for stock in STOCK.values()} == set(Pattern)


def test_every_stock_page_is_offered():
    named = [read_without_a_model(text).understanding.stock for text in OFFERED]
    assert sorted(named) == sorted(STOCK)


@pytest.mark.parametrize("text", OFFERED)
def test_each_request_that_is_offered_passes_the_tester_and_is_published(workshop, remote, text):
    workshop.use_model(None)
    job = workshop.ask(text)
    # How far a game gets in the time allowed depends on the machine.
    findings = [each for each in job.work.test.findings if "too slow" not in each.message]
    assert (job.state, findings) == ("done", []), job.reply
    assert said(job.reply, "publish.stock_page") and "OPENROUTER_API_KEY" in job.reply
    assert f"<title>{job.work.plan.title}</title>" in STOCK[job.work.new_page.stock].html
    assert set(remote.projects()) == {job.work.new_page.stock}


@pytest.mark.parametrize(
    "text", ["write a short noir story", "snake pls", "make a tip calculator but don't publish yet"]
)
def test_loose_wording_reaches_a_stock_page(workshop, text):
    workshop.use_model(None)
    assert workshop.ask(text, until="builder").work.new_page.stock


def test_anything_else_gets_the_offer_and_no_page(workshop, remote):
    workshop.use_model(None)
    job = workshop.ask("make a pinball game")
    assert said(job.reply, "no_model.stock_pages") and job.url is None
    assert remote.projects() == {}


def test_a_page_that_is_asked_for_again_can_be_told_from_the_first(workshop, remote):
    workshop.use_model(None)
    *_, last = (workshop.ask("make a poll") for _ in range(3))
    assert sorted(entry["title"] for entry in remote.projects().values()) == [
        "Poll",
        "Poll 2",
        "Poll 3",
    ]
    assert said(last.reply, "published.local", what="“Poll 3”")
