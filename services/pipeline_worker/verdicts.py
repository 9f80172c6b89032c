"""Read the Reviewer's answer, which a model may have bent out of shape."""

import re
from typing import Any

from shared.jobs.parts import Verdict
from shared.llm.replies import one_line
from shared.messages import say

MAX_UNMET, MAX_PROBLEMS = 5, 8
WISH_LENGTH, PROBLEM_LENGTH = 200, 500
_GRADE = re.compile(r"(\d{1,2}(?:\.\d+)?)(?: ?/ ?10)?")
# Ways to write JSON's null or false as a string.
_NOTHING = ("", "no", "none", "null", "false", "n/a")
# Discord makes a ping or a link of these even inside escaped text.
_LIVE = re.compile(r"@|<(?=[#:/]|a:|t:)|:(?=//)|\.(?=[^\W\d]\w*/)|(?<=www)\.", re.IGNORECASE)
_REVERSING = re.compile(r"[\u202a-\u202e\u2066-\u2069]")


def read_verdict(answer: dict[str, Any]) -> Verdict | None:
    """None without a grade from 0 to 10."""
    found = _GRADE.fullmatch(str(answer.get("grade")).strip())
    if not found or float(found[1]) > 10:
        return None
    return Verdict(
        grade=round(float(found[1]), 1),
        unmet=[_inert(wish) for wish in _lines(answer.get("unmet"), WISH_LENGTH)[:MAX_UNMET]],
        problems=_lines(answer.get("problems"), PROBLEM_LENGTH)[:MAX_PROBLEMS],
    )


def read_unsafe(answer: dict[str, Any]) -> str | None:
    """The reason. It counts even in an answer that has no grade."""
    if answer.get("unsafe") is True:
        return say("review.no_reason")
    return _inert(" ".join(_lines(answer.get("unsafe"), WISH_LENGTH)[:2])) or None


def _lines(value: object, length: int) -> list[str]:
    def text_of(item: object) -> object:
        if isinstance(item, dict):
            return " ".join(part for part in item.values() if isinstance(part, str))
        return item

    items = value if isinstance(value, list) else [value]
    lines = (one_line(text_of(item), length) for item in items)
    return list(dict.fromkeys(line for line in lines if line.lower().rstrip(".") not in _NOTHING))


def _inert(text: str) -> str:
    """The bot repeats these words as its own, and a page's text can steer them."""
    return _LIVE.sub("\\g<0>\u200b", _REVERSING.sub("", text).replace("`", "'"))
