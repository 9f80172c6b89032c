import json

import pytest
from selectolax.lexbor import LexborHTMLParser

from shared.prompt_flow import EXAMPLES
from tests.support.editing import SITE
from tests.support.pages import page, script_a_build
from tests.support.prompts import describe_prompts
from tests.support.research import give_web_models

WITH_THE_KIT = page("<h1>Snake</h1>", head='<script src="../page-kit.js"></script>')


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

    for example, text in EXAMPLES.items():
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
