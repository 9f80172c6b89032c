import json
import re
from datetime import date

import pytest
from selectolax.lexbor import LexborHTMLParser

from services.agent_worker.web.options import Options, options_of
from services.agent_worker.web.page import Page, Report
from shared.access import Asker, Level
from shared.jobs.flow import Result, next_step
from shared.jobs.model import Intent, Source, Stage, State, Work
from tests.support.editing import call, drafted
from tests.support.pages import page
from tests.support.research import PATH, SOURCES, a_report, give_web_models

SHORT = "# Life in Tide Pools\n\nThey are wet [1]."


@pytest.fixture
def researcher(workshop, tmp_path):
    give_web_models(workshop, tmp_path)
    return workshop


def published(workshop, path):
    return workshop.mirror.at(workshop.mirror.state().head).read(path).decode()


def test_an_unruly_report_is_published_without_a_repair(researcher, model):
    model.will("research", a_report())
    work = Work(options={"format": "literature-review", "depth": "deep"})
    job = researcher.ask("tide pools", intent="research", work=work)

    assert job.state == "done" and job.url.endswith(PATH), job.reply
    assert researcher.stages(job) == ["target", "agent", "tester", "publisher"]
    assert job.work.findings == [] and "3 sources" in job.reply
    [request] = model.requests
    assert request.body["model"] == "sonar-deep"
    assert "literature review" in request.text and "3,500 words" in request.text

    html = published(researcher, PATH)
    document = LexborHTMLParser(html)
    links = {a.attributes["href"] for a in document.css("a:not([href^='#'])")}
    assert links == {"../../index.html", SOURCES[0][0], SOURCES[1][0], SOURCES[2]}
    assert not document.css("img, button, b, script:not([src])")
    assert not re.search(r"invented\.example|Smith|\[9\]|Let me plan", html)
    assert 'depths[1] = fetch("https://code.example' in document.css_first("pre").text()
    [entry] = json.loads(published(researcher, "projectmetadata.json"))["projects"].values()
    assert entry["title"] == "Life in Tide Pools"
    assert entry["description"].startswith(
        "Tide pools hold more species than the sand around them."
    )


def test_a_report_is_bought_once_through_a_stop_a_clash_and_a_hold(researcher, model, remote):
    model.will("research", a_report(SHORT))
    job = researcher.ask("tide pools, but don't publish yet", "tester", intent="research")
    researcher.jobs.cancel(job.id)
    assert researcher.run(researcher.jobs.retry(job.id)).state == "waiting"

    theirs = page("<h1>Mine</h1>")
    remote.push({PATH: theirs})
    job = researcher.run(researcher.jobs.confirm(job.id), "tester")
    assert "They are wet" in drafted(researcher, job, PATH.replace(".html", "-2.html"))
    assert published(researcher, PATH) == theirs and len(model.requests) == 1


def test_two_reports_of_one_name_get_a_page_each_and_own_up_to_their_faults(researcher, model):
    model.will("research", a_report(SHORT), a_report(SHORT, sources=(), finish_reason="length"))
    first, second = (researcher.ask("pools", "tester", intent="research") for _ in range(2))
    assert list(researcher.jobs.draft(first.id)) == [PATH]
    html = drafted(researcher, second, PATH.replace(".html", "-2.html"))
    for text in (html, " ".join(second.work.caveats)):
        assert "no sources" in text and "stops short" in text


def test_no_model_is_asked_to_repair_a_report():
    assert next_step(Stage.TESTER, Result.FAULTY, Intent.RESEARCH, Work()).state is State.FAILED


def test_the_tool_starts_a_report_for_those_who_may_build(researcher, model):
    model.always("chat", call("deep_research", query="tide pool ecology", citations="mla"))
    model.will("research", a_report(SHORT))

    def ask(level, intent):
        work = Work(asker=Asker(user_id=1, guild_id=1, level=level))
        return researcher.ask("write that up", "tester", intent=intent, work=work)

    for intent in ("chat", "research"):
        assert "takes a role" in ask(Level.CHAT, intent).reply
    assert model.asked("research") == []
    assert "Works Cited" in drafted(researcher, ask(Level.BUILD, "chat"), PATH)
    assert "tide pool ecology" in model.asked("research")[0].text


def test_a_wrong_option_or_a_refusal_makes_no_page(researcher, model):
    job = researcher.ask("pools", intent="research", work=Work(options={"citations": "ieee"}))
    assert "numbered, apa, mla, chicago" in job.reply and model.requests == []
    model.will("research", "I cannot help with that.")
    job = researcher.ask("pools", intent="research")
    assert "nothing was published" in job.reply and "cannot help" in job.reply


@pytest.mark.parametrize(
    ("words", "expected"),
    [
        ("research Chicago style pizza, deep sea fish and quick sort", "review standard numbered"),
        ("a quick lit review of sleep, in APA", "literature-review quick apa"),
        ("an in-depth taxonomy of owls with MLA citations", "taxonomy deep mla"),
        ("research jazz in Chicago", "review standard numbered"),
        ("research jazz, Chicago style", "review standard chicago"),
    ],
)
def test_options_are_read_from_the_words(words, expected):
    assert options_of({}, words) == Options(*expected.split())
    assert options_of({"citations": "MLA"}, words).citations == "mla"


@pytest.mark.parametrize(
    ("style", "cited", "first"),
    [
        ("numbered", "Wet[1][2].", "Zones. https://z.example/"),
        ("apa", "Wet (Zones, n.d.; Algae, n.d.).", "Algae. (n.d.). a.example. https://a.example/"),
        ("mla", "Wet (“Zones”; “Algae”).", "“Algae.” a.example, https://a.example/."),
        ("chicago", "Wet1, 2.", "“Zones.” z.example, n.d. https://z.example/."),
    ],
)
def test_a_style_invents_no_author_or_date(style, cited, first):
    sources = [
        Source(url="https://z.example/", title="Zones"),
        Source(url="https://a.example/", title="Algae"),
    ]
    options = Options("review", "quick", style)
    report = Report("pools", "Wet [1][2].", sources, options, "m", date(2025, 1, 1), False)
    document = LexborHTMLParser(Page(report).html("https://site.example/", stars=False))
    assert document.css_first("article p").text() == cited
    assert document.css_first(".sources li").text() == first
