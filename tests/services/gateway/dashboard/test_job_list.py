from playwright.sync_api import expect
from selectolax.lexbor import LexborHTMLParser

from services.gateway.dashboard import job_list
from shared.jobs.model import Intent
from tests.support.dashboard import MARKUP, texts
from tests.support.editing import edit, replace, says
from tests.support.people import GUEST
from tests.support.records import sql


def test_the_list_is_live_filterable_and_paged(page, jobs, monkeypatch):
    monkeypatch.setattr(job_list, "PAGE_SIZE", 2)
    rows = page.locator(".request a")
    first = jobs.submit("100% waves")
    page.goto("/jobs")
    jobs.submit("100 owls", intent=Intent.CHAT)
    jobs.submit(MARKUP)
    expect(rows).to_contain_text([MARKUP, "100 owls"])
    page.get_by_text("Older").click()
    expect(rows).to_contain_text(["100% waves"])
    jobs.cancel(first.id)
    expect(page.locator(".job .badge")).to_have_text(["cancelled"])

    page.get_by_role("searchbox").fill("100")
    expect(rows).to_have_count(2)
    page.get_by_label("Intent").select_option("chat")
    expect(rows).to_have_count(1)
    page.reload()
    expect(rows).to_contain_text(["100 owls"])
    page.get_by_role("searchbox").fill("100%")
    expect(page.get_by_text("No job fits")).to_be_visible()


def test_the_operator_s_jobs_are_found_by_the_name_that_health_shows(web, jobs):
    jobs.submit("mine")
    sql(jobs, "UPDATE jobs SET user_id = 7 WHERE id = :id", id=jobs.submit("theirs").id)
    for words, found in (
        ("The operator", ["the operator"]),
        ("operator", ["the operator"]),
        ("opera", []),
    ):
        listed = LexborHTMLParser(web.get("/jobs", params={"q": words}).text)
        assert [cell.text() for cell in listed.css(".who")] == found


def test_only_what_was_published_is_shown_as_a_success(web, workshop, model, arcade):
    model.will("chat", "Hey, man.")
    made = {
        "no change": workshop.say("undo"),
        "refused": says(workshop, GUEST, "make a snake game"),
        "answered": workshop.say("hey"),
        "published": edit(workshop, model, replace("Eat.", "Munch.")),
    }
    assert texts(web.get("/jobs"), ".job .badge") == list(reversed(made))
    for ending, job in made.items():
        assert texts(web.get("/jobs", params={"state": ending}), ".job .badge") == [ending]
        shown = web.get(f"/jobs/{job.id}")
        assert texts(shown, "#outcome .badge") == [ending]
        assert texts(shown, ".step h3")[-1] == ending.capitalize()
