"""Read the Reviewer's answer, which a model may have bent out of shape."""

import re
from collections.abc import Sequence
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


def read_verdict(answer: dict[str, Any], left_out: Sequence[str] = ()) -> Verdict | None:
    """None without a grade from 0 to 10. What was `left_out` has been owned up to already."""
    found = _GRADE.fullmatch(str(answer.get("grade")).strip())
    if not found or float(found[1]) > 10:
        return None
    told = lines_in(list(left_out), WISH_LENGTH)
    unmet = [wish for wish in to_repeat(answer.get("unmet"), WISH_LENGTH) if wish not in told]
    return Verdict(
        grade=round(float(found[1]), 1),
        unmet=unmet[:MAX_UNMET],
        problems=lines_in(answer.get("problems"), PROBLEM_LENGTH)[:MAX_PROBLEMS],
    )


def read_unsafe(answer: dict[str, Any]) -> str | None:
    """The reason. It counts even in an answer that has no grade."""
    if answer.get("unsafe") is True:
        return say("review.no_reason")
    return " ".join(to_repeat(answer.get("unsafe"), WISH_LENGTH)[:2]) or None


def lines_in(value: object, length: int) -> list[str]:
    def text_of(item: object) -> object:
        if isinstance(item, dict):
            return " ".join(part for part in item.values() if isinstance(part, str))
        return item

    items = value if isinstance(value, list) else [value]
    lines = (one_line(text_of(item), length) for item in items)
    return list(dict.fromkeys(line for line in lines if line.lower().rstrip(".") not in _NOTHING))


def to_repeat(value: object, length: int) -> list[str]:
    """Lines that the bot says as its own, though a page's text or the talk can steer them."""
    plain = (_REVERSING.sub("", line).replace("`", "'") for line in lines_in(value, length))
    return [_LIVE.sub("\\g<0>\u200b", line) for line in plain]
