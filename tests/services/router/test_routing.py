import pytest

from tests.fakes.model import HttpError


def test_a_greeting_costs_one_call(workshop, model):
    model.will("chat", "Hey, man.")
    assert workshop.ask("heyyy doc!").reply == "Hey, man."
    assert [request.stage for request in model.requests] == ["chat"]


@pytest.mark.parametrize("answer", [{"intent": "create"}, '```json\n{"intent": "Create"}\n```'])
def test_the_model_decides_what_the_patterns_cannot(workshop, model, answer):
    model.will("router", answer)
    assert workshop.ask("pong but underwater", until="architect").intent == "create"
    assert "pong but underwater" in model.asked("router")[0].text


@pytest.mark.parametrize("answer", [HttpError(400), {"intent": "dance"}, "Sure thing!"])
def test_when_the_model_fails_a_guess_at_a_new_page_becomes_a_question(workshop, model, answer):
    model.always("router", answer)
    job = workshop.ask("make something for tuesday")
    assert "I haven't built one" in job.reply
    assert workshop.stages(job) == ["router"]
