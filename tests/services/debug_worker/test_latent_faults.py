"""A published page with a fault that it can be used with, which the Tester did not always find."""

import pytest

from tests.support.editing import edit, replace
from tests.support.messages import said
from tests.support.pages import page

COUNTER = "src/counter.html"
TWICE = "go.ontouchstart = go.onclick = () => { go.textContent = ++waves };"


def counter(script):
    return page('<h1>Wavs</h1><button id="go">Count</button>', f"let waves = 0; {script}")


@pytest.mark.parametrize("intent", ["edit", "fix"])
def test_something_else_can_be_changed_and_the_fault_is_not_said_to_be_gone(
    workshop, model, arcade, intent
):
    arcade.push({COUNTER: counter(TWICE)})
    mend = replace("Wavs", "Waves", COUNTER)
    job = edit(workshop, model, mend, text="counter.html has a typo", intent=intent)

    assert arcade.head() == job.commit
    assert "TAP_ACTS_TWICE" in {finding.code for finding in job.work.test.findings}
    assert not said(job.reply, "test.fault_gone")


def test_an_error_that_hid_it_can_be_fixed(workshop, model, arcade):
    arcade.push({COUNTER: counter(f"wavez++; {TWICE}")})
    mend = replace("wavez++;", "waves++;", COUNTER)
    job = edit(workshop, model, mend, text="counter.html is broken", intent="fix")

    assert arcade.head() == job.commit and said(job.reply, "test.fault_gone")
