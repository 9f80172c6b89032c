import json

import pytest
from playwright.sync_api import expect
from selectolax.lexbor import LexborHTMLParser

from shared.prompt_flow import EXAMPLES
from shared.prompts import module
from tests.support.dashboard import PHONE, overflows
from tests.support.editing import SITE
from tests.support.pages import page as html_page
from tests.support.pages import script_a_build
from tests.support.prompts import describe_prompts
from tests.support.research import give_web_models

WITH_THE_KIT = html_page("<h1>Snake</h1>", head='<script src="../page-kit.js"></script>')


def shown(web, example):
    """Each call that the view draws, with the texts that a click on its parts opens."""
    html = LexborHTMLParser(web.get("/prompts", params={"example": example}).text)
    calls = []
    for row in html.css("[data-call]"):
        parts = [segment.attributes["data-part"] for segment in row.css("[data-part]")]
        texts = {part: html.css_first(f"#{part} pre").text() for part in parts}
        system = "\n\n".join(texts[part] for part in parts if part.startswith("module-"))
        tools = [json.loads(texts[part]) for part in parts if part.startswith("tool-")]
        calls.append((row.attributes["data-call"], system, tools))
    return calls, html.css_first("#decision code").text()


def test_the_view_shows_exactly_what_real_jobs_send(web, workshop, model, remote, tmp_path):
    workshop.publisher.sync()
    remote.push(SITE | {"src/snake.html": WITH_THE_KIT})
    give_web_models(workshop, tmp_path)
    workshop.publisher.sync()
    describe_prompts(workshop.jobs.engine, workshop.settings)

    for example, (text, _) in EXAMPLES.items():
        model.reset()
        script_a_build(model)
        for stage in ("chat", "edit", "search"):
            model.always(stage, "NO CHANGE: not today, man.")
        job = workshop.ask(text, until="publisher")
        sent = [
            (request.stage, request.body["messages"][0]["content"], request.body.get("tools", []))
            for request in model.requests
        ]
        assert sent, example
        assert shown(web, example) == (sent, job.intent), example


@pytest.mark.parametrize(("example", "status"), [("edit", 200), ("dance", 404)])
def test_it_says_so_until_the_workers_have_described_their_prompts(web, example, status):
    response = web.get("/prompts", params={"example": example})
    assert response.status_code == status
    assert ("Waiting for the workers" if status == 200 else "greeting, edit") in response.text


def test_a_prompt_is_stepped_and_played_through(page, jobs, gateway):
    describe_prompts(jobs.engine, gateway.settings)
    page.set_viewport_size(PHONE)
    page.clock.install()
    page.goto("/prompts?example=greeting")
    lit, stage = page.locator(".lit"), page.locator("[aria-current=step] h2")
    for title, count in (("1 Router", 0), ("2 Mode", 1), ("3 Modules", 4)):
        page.get_by_role("button", name="Step").press("Enter")
        expect(stage).to_have_text(title)
        expect(lit).to_have_count(count)
    page.get_by_role("button", name="identity").click()
    assert page.get_by_role("dialog").locator("pre").text_content() == module("identity")
    page.keyboard.press("Escape")
    assert not overflows(page)

    page.get_by_role("link", name="Build").click()
    expect(stage).to_have_text("4 Tools")
    page.get_by_role("button", name="Play").click()
    expect(page.get_by_role("button", name="Pause")).to_be_visible()
    page.clock.run_for(60_000)
    expect(page.locator(".mode.lit")).to_have_text("scribe")
    expect(page.get_by_role("button", name="Play")).to_be_visible()


def test_a_revisions_prompt_is_listed_though_no_example_sends_it(web, workshop):
    describe_prompts(workshop.jobs.engine, workshop.settings)
    html = LexborHTMLParser(web.get("/prompts").text)
    assert html.css_first("#module-revise pre").text() == module("revise")
