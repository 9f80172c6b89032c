"""Sound pages that resemble broken ones, and errors that resemble others."""

import pytest

from services.debug_worker.checking.source import PageSource
from services.debug_worker.checking.steering import is_steered
from services.debug_worker.checking.unreached import Unreached
from shared.site.plan import Pattern
from tests.support.checking import PAGE, button, faults
from tests.support.pages import page, player_report


def source(html):
    return PageSource(PAGE, {PAGE: html.encode()})


def test_a_keyword_before_a_bracket_is_no_undeclared_name():
    assert Unreached(source(player_report("await-call.good"))).unknown_names() == ["document"]
    script = "async function* f(g) { await (g)(); await (g).x; yield (g)(); await (lost)(); }"
    assert Unreached(source(page(script=script))).unknown_names() == ["lost"]


@pytest.mark.parametrize(
    ("script", "steered"),
    [
        ("if (e.key === 'ArrowLeft') x--; if (e.key === 'ArrowRight') x++;", True),
        ("x += keys.ArrowRight - keys.ArrowLeft", True),
        ("switch (e.keyCode) { case 37: x--; break; case 39: x++; }", True),
        ("const LEFT = 37, RIGHT = 39;", True),
        ("Kit.onDirection(turn)", True),
        ("if (Kit.held.left) x--", True),
        ("if (Kit.held.thrust) y--", False),
        ("pen.fillRect(37, 39, 9, 9); // ArrowLeft, ArrowRight", False),
        ("if ([' ', 'ArrowLeft', 'ArrowRight'].includes(e.key)) e.preventDefault();", False),
    ],
)
def test_a_game_is_steered_if_its_own_code_tells_left_from_right(script, steered):
    assert is_steered(source(page(script=script))) == steered


@pytest.mark.parametrize("pattern", [None, Pattern.HYBRID_CONTROLS])
def test_a_game_with_one_button_needs_no_dpad(checker, pattern):
    assert faults(checker, player_report("space-restarts.good"), pattern) == set()


def test_only_a_script_that_does_not_parse_is_a_syntax_error(checker):
    actions = ("this.contentEditable = 'maybe'", "new RegExp('(')", "BigInt('x')", "JSON.parse('')")
    html = page(
        "".join(button(f"Do {n}", action) for n, action in zip("abcd", actions, strict=True))
    )
    assert faults(checker, html) == {"JS_ERROR"}
    assert faults(checker, page("<h1>Hi</h1>", "let a JSON;")) == {"SYNTAX_ERROR"}
