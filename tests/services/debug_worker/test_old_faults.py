"""An undo or a restore that brings back a fault which the old page really had."""

from datetime import timedelta

import pytest

from shared.jobs.parts import HoldReason
from shared.site.mirror import forget_trees
from tests.support.editing import edit, replace
from tests.support.messages import said
from tests.support.owning import restore_first_version
from tests.support.pages import BROKEN_COUNTER, page

COUNTER = "src/counter.html"


@pytest.fixture
def fixed(workshop, model, arcade):
    arcade.push({COUNTER: BROKEN_COUNTER})
    mend = replace("wavez", "waves", COUNTER)
    return edit(workshop, model, mend, text="counter.html is broken", intent="fix")


@pytest.mark.parametrize("way", ["undo", "restore"])
def test_the_person_is_told_and_may_confirm(workshop, arcade, fixed, way):
    store = workshop.jobs
    job = (
        workshop.run(store.undo(fixed.id))
        if way == "undo"
        else restore_first_version(workshop, COUNTER)
    )
    assert job.state == "waiting" and job.work.confirmation.hold.reason is HoldReason.OLD_FAULT
    assert "wavez" in job.reply and arcade.head() == fixed.commit

    # Tested again after the old commit has left the mirror.
    with store.engine.begin() as connection:
        forget_trees(connection, timedelta(0))
    arcade.push({"index.html": lambda hub: hub + "\n"})
    job = workshop.run(store.confirm(job.id))
    assert arcade.read(COUNTER).decode() == BROKEN_COUNTER
    assert said(job.reply, "publish.old_fault") and not said(job.reply, "publish.passed")
    assert job.work.test.score < 50


def test_a_fault_that_the_old_page_did_not_have_is_refused(workshop, model, arcade):
    arcade.push({COUNTER: page('<h1>Waves</h1>\n<a href="snake.html">Snake</a>')})
    job = edit(workshop, model, replace("snake.html", "owl-quiz.html", COUNTER))
    arcade.push({"src/snake.html": None})
    assert said(workshop.run(workshop.jobs.undo(job.id)).reply, "test_failed.undo")


def test_another_page_may_not_be_broken_again(workshop, model, arcade):
    user = page('<h1>Dice</h1><script src="dice.js"></script>', "roll();")
    arcade.push({"src/dice.js": "function rol() {}", "src/a.html": user, "src/b.html": user})
    mend = replace("rol(", "roll(", "src/dice.js")
    job = edit(workshop, model, mend, text="a.html is broken", intent="fix")
    undo = workshop.run(workshop.jobs.undo(job.id))
    assert said(undo.reply, "test_failed.undo", name="“Wave Counter”")
