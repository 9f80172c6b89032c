import pytest

from shared.jobs.flow import Result
from tests.support.editing import call, edit
from tests.support.messages import said
from tests.support.owning import bury

FIRST, SECOND = "Hoot", "Fang"


def retitle(workshop, model, path, title, text=None):
    change = call("update_page", path=path, title=title)
    return edit(workshop, model, change, text=text or f"change {path}")


def titles(arcade):
    return [arcade.projects()[name]["title"] for name in ("owl-quiz", "snake")]


@pytest.fixture
def undone(workshop, model, arcade):
    """Two pages were retitled, and the second change was undone."""
    retitle(workshop, model, "owl-quiz.html", FIRST)
    change = retitle(workshop, model, "snake.html", SECOND)
    assert workshop.say("undo").commit and titles(arcade) == [FIRST, "Snake"]
    return change


@pytest.mark.parametrize("words", ["Bring it back!", "redo that"])
def test_what_was_undone_is_brought_back_with_no_model(workshop, arcade, undone, words):
    workshop.use_model(None)
    assert said(workshop.say(words).reply, "undo.brings_back")
    assert said(workshop.say(words).reply, "undo.back_already")
    assert titles(arcade) == [FIRST, SECOND]
    workshop.say("undo")
    workshop.say(words)
    assert titles(arcade) == [FIRST, SECOND]


def test_after_an_undo_a_models_call_never_takes_an_older_change(workshop, model, arcade, undone):
    model.always("git", call("undo_change"))
    for unclear in ("aw, I liked that one", "put the other one back too"):
        assert said(workshop.say(unclear, intent="git").reply, "undo.which_way")
    assert titles(arcade) == [FIRST, "Snake"]
    model.will("router", {"intent": "git", "action": "redo"})
    workshop.say("I liked it, could we get that name back?")
    assert titles(arcade) == [FIRST, SECOND]


def test_asking_for_a_discarded_draft_back_undoes_nothing(workshop, model, arcade):
    retitle(workshop, model, "owl-quiz.html", FIRST)
    retitle(workshop, model, "snake.html", SECOND, "change snake.html but don't publish yet")
    assert said(workshop.say("undo").reply, "draft.discarded")
    back = workshop.say("bring it back")
    assert said(back.reply, "draft.restored")
    assert workshop.run(workshop.jobs.get(back.work.agent.follows)).state == "waiting"
    assert titles(arcade) == [FIRST, "Snake"]


def test_after_an_undo_that_was_stopped_there_is_nothing_to_bring_back(workshop, model, arcade):
    retitle(workshop, model, "owl-quiz.html", FIRST)
    workshop.jobs.cancel(workshop.say("undo", until="revert").id)
    assert said(workshop.say("bring it back").reply, "undo.not_undone")
    assert titles(arcade) == [FIRST, "Snake"]


def test_redo_that_may_be_about_what_was_said_since(workshop, model, arcade, undone):
    model.always("router", '{"intent": "chat"}')
    model.always("chat", "Waves, man.")
    workshop.say("write me a haiku", intent="chat")
    assert workshop.say("redo that").reply == "Waves, man."
    assert workshop.say("bring it back").commit and titles(arcade) == [FIRST, SECOND]


def test_undo_that_too_goes_further_back(workshop, model, arcade, undone):
    model.will("router", {"intent": "git", "action": "undo"})
    assert workshop.say("undo that too").commit and FIRST not in titles(arcade)


def test_the_button_knows_of_an_undo_that_followed_a_redo(workshop, undone):
    workshop.say("bring it back")
    last = workshop.say("undo")
    assert workshop.jobs.undo(undone.id).id == last.id


def test_words_reach_a_change_however_old(workshop, model, arcade, undone):
    bury(workshop.jobs)
    assert workshop.say("bring it back").commit and titles(arcade) == [FIRST, SECOND]
    model.will("git", call("undo_change", path="owl-quiz.html"))
    assert workshop.say("git, take the owl's back", conversation="other").commit
    model.will("git", call("undo_change", commit=undone.commit[:7]))
    assert workshop.say("git, and that commit", conversation="other").commit
    assert titles(arcade) == ["Owl Quiz", "Snake"]


@pytest.mark.parametrize("ending", ["failed", "stopped", "changed nothing"])
def test_undo_asks_after_a_request_that_came_to_nothing(workshop, model, arcade, ending):
    retitle(workshop, model, "owl-quiz.html", FIRST)
    if ending == "failed":
        workshop.use_model(None)
        with workshop.jobs.changing(workshop.say("make a kite", until="router").id) as change:
            change.set(intent="create")
            change.move(Result.FAILED, "No luck.")
    elif ending == "stopped":
        workshop.jobs.cancel(workshop.say("make a kite", until="architect").id)
    else:
        edit(workshop, model, "NO CHANGE: it is fine.")
    assert said(workshop.say("undo").reply, "undo.after_failure", page="`Hoot`")
    assert FIRST in titles(arcade)
    assert workshop.say("undo").commit and FIRST not in titles(arcade)
