"""`routing.jsonl` is model-labelled, and the weights were not trained on it."""

import json
import subprocess
from pathlib import Path

import pytest

from services.router.guessing import guess
from shared.jobs.model import CHANGES_SITE
from tests.support.stack import SPORTELLO

CASES = Path(__file__).with_name("routing.jsonl").read_text("utf-8")


def route(lines):
    return subprocess.run([SPORTELLO, "route"], input=lines, capture_output=True, encoding="utf-8")


def test_sportello_route_meets_its_targets():
    cases = [json.loads(line) for line in CASES.splitlines()]
    pairs = list(zip(map(json.loads, route(CASES).stdout.splitlines()), cases, strict=True))
    sure = [(found, case) for found, case in pairs if found["sure"]]

    def accuracy(some):
        return sum(found["intent"] == case["intent"] for found, case in some) / len(some)

    assert len(sure) >= 0.6 * len(pairs) and accuracy(sure) >= 0.97 and accuracy(pairs) >= 0.9
    changing = ("create", "edit", "fix", "research", "git")
    assert [c for found, c in sure if found["intent"] in changing and not c["mutates"]] == []


@pytest.mark.parametrize(
    "text",
    [
        "print the site inventory",
        "the bot made a game for me yesterday",
        "the ticket page froze and i lost my seats",
        "thanks doc, nice snake game!",
    ],
)
def test_a_doubtful_request_is_never_sure_to_change_the_site(text):
    intent, sure = guess(text)
    assert not (sure and intent in CHANGES_SITE)


@pytest.mark.parametrize("previous", [None, "undid a change to src/snake.html"])
def test_a_story_that_may_be_a_page_is_not_sure_to_be_co_writing(previous):
    assert guess("write a short noir story", previous) != ("cowrite", True)


def test_an_order_to_try_again_is_not_surely_small_talk():
    assert guess("ok try the coffee reserch again") != ("chat", True)


def test_a_bad_line_is_named():
    result = route('\ufeff{"text": "hey"}\r\n\n{"text": 3}\n')
    assert json.loads(result.stdout) == {"intent": "chat", "sure": True}
    assert result.returncode == 2 and "line 3" in result.stderr
