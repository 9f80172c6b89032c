import pytest

from shared.jobs.model import Work
from tests.fakes.model import HttpError
from tests.support.editing import edit, replace
from tests.support.pages import script_a_build


@pytest.mark.parametrize("answer", [{"intent": "create"}, '```json\n{"intent": "Create"}\n```'])
def test_the_model_decides_what_the_patterns_cannot(workshop, model, answer):
    model.will("router", answer)
    assert workshop.ask("pong but underwater", until="architect").intent == "create"
    assert "pong but underwater" in model.asked("router")[0].text


@pytest.mark.parametrize("answer", [HttpError(400), {"intent": "dance"}, "Sure thing!"])
def test_when_the_model_fails_a_guess_that_changes_the_site_is_a_question(workshop, model, answer):
    model.always("router", answer)
    job = workshop.say("pong but underwater")
    assert "haven't touched anything" in job.reply and workshop.stages(job) == ["router"]

    job = workshop.say("yes please", until="architect")
    assert job.intent == "create" and job.request.startswith("pong but underwater")


@pytest.mark.parametrize("answer", ["please don't", "ok never mind", "okay, cancel"])
def test_a_refusal_is_not_a_yes(workshop, model, answer):
    model.always("router", "Hm.")
    model.always("chat", "Okay.")
    workshop.say("pong but underwater")
    assert workshop.say(answer, until="architect").work.earlier == []


def test_when_two_pages_fit_it_asks_and_the_answer_resumes_the_request(workshop, model, arcade):
    asked = workshop.say("make the heading of the owl game red", intent="edit")
    assert "1. “Owl Dash”" in asked.reply and "2. “Owl Quiz”" in asked.reply
    assert model.requests == []

    job = workshop.say("the quiz one", until="agent")
    assert (job.intent, job.work.targets) == ("edit", ["src/owl-quiz.html"])
    assert "heading of the owl game red" in job.request


def test_it_is_the_page_replied_to_or_else_the_latest(workshop, model, arcade):
    first = edit(workshop, model, replace("Eat.", "Munch."))
    edit(workshop, model, replace("<h1>Owl", "<h1>Big Owl", "owl-dash.html"), text="owl-dash.html")

    def target(**options):
        job = workshop.say("make it green", "agent", intent="edit", **options)
        return workshop.jobs.cancel(job.id).work.targets

    assert target() == ["src/owl-dash.html"]
    assert target(work=Work(about=first.id), conversation="elsewhere") == ["src/snake.html"]
    assert target(conversation="a stranger's") == []


def test_it_can_be_a_page_that_is_still_being_built(workshop, model):
    script_a_build(model)
    build = workshop.say("make a page that counts waves", until="builder")
    follow_up = workshop.say("make it green", intent="edit", until="target")
    workshop.runner.run(follow_up.id)
    assert workshop.stages(follow_up) == []
    workshop.run(build)
    assert workshop.run(follow_up, until="agent").work.targets == ["src/wave-counter.html"]
