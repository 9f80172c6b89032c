"""`routing.jsonl` is model-labelled."""

import json
from pathlib import Path

import pytest

from services.router.patterns import guess

CASES = [
    json.loads(line) for line in Path(__file__).with_name("routing.jsonl").read_text().splitlines()
]


def test_the_patterns_are_never_sure_and_wrong():
    sure = [case for case in CASES if guess(case["text"]).sure]
    assert len(sure) >= 5
    assert [case for case in sure if guess(case["text"]).intent != case["intent"]] == []


@pytest.mark.parametrize(
    "text",
    [
        "make a snake game",
        "Hey Doc, could you please build me a tiny tip calculator?",
        "whip up a page about my cat’s birthday",
        "CREATE A WEBSITE FOR OUR BAND",
    ],
)
def test_a_plain_request_for_a_page_needs_no_model(text):
    assert guess(text) == ("create", True)


@pytest.mark.parametrize(
    "text",
    [
        "make a game plan for my date",
        "make a joke about my game",
        "make a high score page for the snake game",
        "make a timer for it",
        "how do i make a game",
        "don't make a page",
        "make a game with me, step by step",
        "make a page about owls, jk",
        "the bot can make a game",
    ],
)
def test_a_doubtful_request_is_not_taken_for_one(text):
    assert guess(text) != ("create", True)
