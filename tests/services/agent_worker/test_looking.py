import pytest

from shared.site.views import View
from tests.fakes.model import HttpError
from tests.support.editing import MUNCH, SNAKE, edit, replace, tokens
from tests.support.scripted_checker import _picture

MUNCHING = replace("Eat.", "Munch.")


def picture_of(html):
    return View("", _picture(html)).data_url


@pytest.mark.parametrize("intent", ["edit", "fix"])
def test_a_model_that_sees_is_shown_the_page(workshop, model, arcade, intent):
    workshop.name_models(vision="fake")
    assert edit(workshop, model, MUNCHING, intent=intent).commit
    assert picture_of(SNAKE) in model.asked(intent)[0].pictures and not model.asked("vision")


@pytest.mark.parametrize("reply", ["The pipes are grey.", HttpError(402)])
def test_a_blind_model_has_it_described(workshop, model, arcade, reply):
    workshop.name_models(vision="eyes")
    model.will("vision", reply)
    assert edit(workshop, model, MUNCHING).commit
    assert picture_of(SNAKE) in model.asked("vision")[0].pictures
    asked = model.asked("edit")[0]
    assert not asked.pictures and ("pipes are grey" in asked.text) == isinstance(reply, str)


def test_a_fallback_that_may_be_blind_gets_no_pictures(workshop, model, arcade):
    workshop.name_models(vision="eyes", edit="eyes")
    assert edit(workshop, model, HttpError(400), MUNCHING).commit
    assert [bool(asked.pictures) for asked in model.asked("edit")[:2]] == [True, False]


def test_it_is_the_waiting_draft_that_is_shown(workshop, model, arcade):
    workshop.name_models(vision="fake")
    model.will("router", {"intent": "edit", "hold": True})
    edit(workshop, model, MUNCHING)
    edit(workshop, model, replace("Grow.", "Swell."))
    assert picture_of(MUNCH) in model.asked("edit")[-1].pictures


def test_an_edit_of_words_needs_no_look(workshop, model, arcade):
    workshop.name_models(vision="fake", review="fake")
    model.will("router", {"intent": "edit", "no_look": True})
    job = edit(workshop, model, MUNCHING)
    assert job.commit and "look" not in workshop.stages(job)
    assert len(model.requests) == 3 and tokens(model) <= 5_000
