import pytest


@pytest.mark.parametrize("intent", ["cowrite", "game", "tutor"])
def test_stories_and_lessons_say_that_they_need_a_model(workshop, intent):
    workshop.use_model(None)
    assert "I need a model" in workshop.say("let's begin", intent=intent).reply
    assert workshop.say("make a snake game", until="architect").intent == "create"


def test_with_no_model_it_says_what_it_can_offer(workshop):
    workshop.use_model(None)
    reply = workshop.ask("hey").reply
    assert "snake" in reply and "OPENROUTER_API_KEY" in reply
