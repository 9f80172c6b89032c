import pytest

from shared.site.edits import BadEdit
from shared.site.patches import apply_reply
from tests.support.pages import BROKEN_COUNTER, COUNTER, REPAIR, page


def block(old, new):
    return f"<<<<<<< SEARCH\n{old}\n=======\n{new}\n>>>>>>> REPLACE\n"


@pytest.mark.parametrize(
    "reply",
    [REPAIR, f"A typo.\n```\n{REPAIR}\n```".replace("\n", "\r\n"), f"```html\n{COUNTER}```"],
)
def test_a_repair_may_be_blocks_or_a_whole_page(reply):
    assert apply_reply(BROKEN_COUNTER, reply) == COUNTER


def test_indentation_need_not_match():
    repaired = apply_reply(
        page(script="if (a) {\n    b();\n}"), block("  if (a) {\n      b();\n  }", "  c();")
    )
    assert repaired == page(script="c();")


@pytest.mark.parametrize(
    ("reply", "complaint"),
    [
        (block("document.getElementById", "x"), "2 places"),
        (REPAIR + "\n" + block("nowhere", "x"), "not in the file"),
        (REPAIR + "\n<<<<<<< SEARCH\nlet waves", "not finished"),
        pytest.param(
            ("<<<<<<< SEARCH\n" + "=======\n" * 500) * 100, "not finished", id="only dividers"
        ),
        pytest.param(block("a", "b") * 101, "101 blocks", id="too many blocks"),
        (COUNTER[:-30], "stops before"),
        ("Try turning it off and on.", "neither"),
        (page("<!-- rest of the page unchanged -->"), "placeholder"),
        (page("<h1>Fixed!</h1>"), "threw away"),
    ],
)
def test_a_doubtful_repair_is_refused_whole(reply, complaint):
    long_page = BROKEN_COUNTER.replace("<h1>", "<p>Surf report.</p>\n" * 200 + "<h1>")
    with pytest.raises(BadEdit, match=complaint):
        apply_reply(long_page, reply)
