import pytest
from pydantic import ValidationError

from services.agent_worker.stories.fiction import Choice, holds
from services.agent_worker.stories.fiction import tests_in as terms_in


def test_and_binds_more_tightly_than_or():
    condition = terms_in("gold >= 2 and not cursed or brave == true")
    assert holds(condition, {"gold": 2, "cursed": 0, "brave": 0})
    assert holds(condition, {"gold": 0, "cursed": 1, "brave": 1})
    assert not holds(condition, {"gold": 2, "cursed": 1, "brave": 0})


@pytest.mark.parametrize(
    "text",
    ["(a+)+$", "a" * 199 + "!", "(" * 99 + "a" + ")" * 99, "a = 9**9**9", "a or " * 400_000 + "a"],
    ids=lambda text: text[:12],
)
def test_a_condition_or_a_modifier_is_refused_unless_it_is_plain(text):
    for field in ({"condition": text}, {"modifiers": [text]}):
        with pytest.raises(ValidationError, match=r"write a|at most 200"):
            Choice(text="Go", to="hall", **field)
