import pytest

from shared.site.acceptance import read_scenarios, steps_in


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
