import json

import pytest

from shared.site.acceptance import read_scenarios, steps_in
from shared.site.state_values import Comparison, holds


def test_every_verb_is_read():
    steps = steps_in(
        'Tap the “Start” button; type "2 + 2" into Sum; press left arrow; wait 2.5s; '
        "click Dig 3 times; the page shows Game over."
    )
    assert [(s.verb, s.name, s.text, s.amount) for s in steps] == [
        ("tap", "Start", "", 1),
        ("type", "Sum", "2 + 2", 1),
        ("press", "", "ArrowLeft", 1),
        ("wait", "", "", 2.5),
        ("tap", "Dig", "", 3),
        ("shows", "", "Game over", 1),
    ]


@pytest.mark.parametrize(
    ("written", "runnable"),
    [
        (["tap Start", "the score shows 0"], ["tap Start; the score shows 0"]),
        (
            ["a shows 1; wait 1; a shows 2", "b shows 1; tap B"],
            ["a shows 1; wait 1; a shows 2", "b shows 1"],
        ),
        # What comes after a step that cannot be taken would fail for want of it.
        (["lives shows 3; eat the apple; the score shows 1"], ["lives shows 3"]),
        (["tap Go; it shows a nice message; lives shows 3"], ["tap Go; lives shows 3"]),
        (["tap any card; moves shows 1", "wait 9999; a shows 1"], []),
        ([{"tap": "Start"}, "the score shows 0"], []),
        (None, []),
        ({"steps": 3}, []),
    ],
)
def test_what_is_malformed_is_dropped(written, runnable):
    assert read_scenarios(written) == runnable


def test_steps_that_use_the_state_are_read_as_data():
    steps = steps_in(
        "set state.board[0] to [\"a;  b\", null]; set hero = {x: 1, 'mood': 'low'}; "
        "set phase to playing; player 2 does drop {to: '@1'}; player 1 does roll; "
        "tap the canvas at 50%, 12.5; tap cell 4 of board; expect cards.length is more than 3"
    )
    assert [(s.verb, s.path or s.place or s.name, s.text, s.amount) for s in steps] == [
        ("set", ("board", "0"), '["a;  b", null]', 1),
        ("set", ("hero",), '{"x": 1, "mood": "low"}', 1),
        ("set", ("phase",), '"playing"', 1),
        ("act", "drop", '{"to": "@1"}', 2),
        ("act", "roll", "", 1),
        ("touch", ("50%", "12.5"), "", 1),
        ("cell", "board", "", 4),
        ("is", ("cards", "length"), "3", 1),
    ]
    assert steps[-1].comparison is Comparison.ABOVE


@pytest.mark.parametrize(
    "scenario",
    [
        "set score to alert(1); tap Go; lives is 2",
        "set score to 1e999; tap Go; lives is 2",
        "set __proto__.x to 1; tap Go; lives is 2",
        "set score to " + "[" * 400 + "]" * 400 + "; tap Go; lives is 2",
        "tap Go; the game is over",
        "tap Go; score is above average",
        # These expect only what they set.
        "set score to 5; score is 5",
        "set score to 5; tap Go; score is above 4; score is not 0; the score shows 5",
        'set hero to {"bag": [1, 2]}; wait 1; hero.bag.length is 2; hero.bag[1] is 2',
        'set hero.x to 3; tap Go; hero is {"x": 3}',
    ],
)
def test_code_and_what_proves_nothing_are_no_scenarios(scenario):
    assert read_scenarios([scenario]) == []


@pytest.mark.parametrize(
    ("actual", "expectation", "result"),
    [
        ("Ada wins", "true", True),
        (None, "false", True),
        ([], "false", False),
        (0.1 + 0.2, "0.3", True),
        (True, "1", False),
        ("3", "above 2", False),
        (None, "0", False),
        ({"x": 1, "y": 2}, "{x: 1}", True),
        ({"x": 1}, "{}", False),
        ([1, 2], "[1]", False),
        ("WON", "not won", False),
    ],
)
def test_what_an_expectation_accepts(actual, expectation, result):
    [step] = steps_in(f"it is {expectation}")
    assert holds(actual, step.comparison, json.loads(step.text)) is result
