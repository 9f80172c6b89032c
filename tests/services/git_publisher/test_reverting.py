import pytest

from shared.messages import say
from tests.support.editing import SITE, SNAKE, call, edit, replace
from tests.support.messages import said
from tests.support.pages import script_a_build

MUNCH = SNAKE.replace("Eat.", "Munch.")


def snake(arcade):
    return arcade.read("src/snake.html").decode()


def test_undo_takes_back_one_job_and_keeps_later_work(workshop, model, arcade):
    job = edit(workshop, model, replace("Eat.", "Munch."))
    theirs = arcade.push({"src/snake.html": MUNCH.replace("Grow.", "Swell."), "notes.txt": "mine"})
    undone = workshop.run(workshop.jobs.undo(job.id))
    assert snake(arcade) == SNAKE.replace("Grow.", "Swell.") and "notes.txt" in arcade.files()
    assert arcade.commits()[:3] == [undone.commit, theirs, job.commit]
    assert workshop.jobs.undo(job.id).id == undone.id


def test_undo_explains_a_conflict_and_changes_nothing(workshop, model, arcade):
    job = edit(workshop, model, replace("Eat.", "Munch."))
    theirs = arcade.push({"src/snake.html": SNAKE.replace("Eat.", "Gulp.")})
    undone = workshop.run(workshop.jobs.undo(job.id))
    assert undone.state == "failed" and said(undone.reply, "undo.clash", what="“Snake”")
    assert arcade.head() == theirs


def test_undoing_a_new_page_keeps_pages_made_since(workshop, model, remote):
    script_a_build(model)
    first, _ = workshop.build(), workshop.build()
    workshop.run(workshop.jobs.undo(first.id))
    assert set(remote.projects()) == {"wave-counter-2"}
    assert not {"src/wave-counter.html", "thumbs/wave-counter.jpg"} & remote.files()


def test_saying_undo_again_goes_further_back_with_no_model(workshop, model, arcade):
    edit(workshop, model, replace("Eat.", "Munch."))
    edit(workshop, model, call("update_page", path="snake.html", title="Fang"))
    workshop.use_model(None)
    workshop.say("undo")
    assert (snake(arcade), arcade.read("projectmetadata.json").decode()) == (
        MUNCH,
        SITE["projectmetadata.json"],
    )
    workshop.say("undo")
    assert snake(arcade) == SNAKE
    assert said(workshop.say("undo").reply, "undo.nothing_found")


def test_a_change_that_was_redone_can_be_undone_again(workshop, model, arcade):
    job = edit(workshop, model, call("update_page", path="snake.html", title="Fang"))
    undone = workshop.run(workshop.jobs.undo(job.id))
    workshop.run(workshop.jobs.undo(undone.id))
    assert arcade.projects()["snake"]["title"] == "Fang"
    workshop.run(workshop.jobs.undo(job.id))
    assert arcade.projects()["snake"]["title"] == "Snake"


@pytest.mark.parametrize("where", ["thread", "elsewhere"])
def test_an_undo_quotes_what_it_takes_back_only_where_that_was_said(workshop, model, arcade, where):
    job = edit(workshop, model, call("update_page", path="snake.html", title="Fang"))
    undone = workshop.run(workshop.jobs.undo(job.id, conversation=where))
    what = "“change snake.html”" if where == "thread" else say("undo.an_earlier_change")
    assert said(undone.reply, "undo.takes_back", what=what)


def test_an_undo_says_which_way_it_went_and_that_a_page_is_gone(workshop, model):
    script_a_build(model)
    built = workshop.ask("count the waves", intent="create", key="thread")
    for words, way in (("undo", "takes"), ("bring it back", "brings")):
        reply = workshop.say(words, conversation="thread").reply
        assert said(reply, f"undo.{way}_back", what="“count the waves”")
        assert (said(reply, "undo.removes_page")) == (way == "takes")
    pressed = workshop.run(workshop.jobs.undo(built.id, conversation="thread"))
    assert said(pressed.reply, "undo.takes_back", what="“count the waves”")
