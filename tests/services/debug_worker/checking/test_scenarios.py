"""Scenarios that set a page's state, act, and expect a result."""

import pytest

from services.debug_worker.checking.scenarios import Verdict
from services.pipeline_worker.stock_pages import STOCK
from shared.site.acceptance import read_scenarios
from shared.site.findings import blocking
from tests.support.checking import PAGE, Site, check
from tests.support.pages import page
from tests.support.quiz import ENDLESS_QUIZ, HOOK, IT_ENDS, KIT, QUIZ

FOUR = STOCK["four-in-a-row"]


def follow(checker, html, *scenarios, files=None):
    assert read_scenarios(list(scenarios)) == list(scenarios)
    return checker.follow(Site({PAGE: html, **(files or {})}), PAGE, scenarios)


def verdicts(checker, html, *scenarios):
    return [each.verdict for each in follow(checker, html, *scenarios)]


@pytest.mark.parametrize("name", [name for name, stock in STOCK.items() if stock.plan.acceptance])
def test_a_stock_game_passes_its_scenarios(checker, name):
    followed = follow(checker, STOCK[name].html, *STOCK[name].plan.acceptance)
    assert [each for each in followed if each.verdict is not Verdict.PASSED] == []


@pytest.mark.parametrize(("direction", "fails"), [(", [1, 1]", 0), (", [1, -1]", 1)])
def test_a_missing_diagonal_is_found(checker, direction, fails):
    found = verdicts(checker, FOUR.html.replace(direction, "", 1), *FOUR.plan.acceptance)
    assert found == [Verdict.WRONG if at == fails else Verdict.PASSED for at in range(3)]


def test_bots_move_only_while_a_scenario_waits(checker):
    threat = "set columns to [[0,0,0],[1],[1],[],[],[],[]]; set turn to 1"
    blocks = "columns[0].length is 4"
    found = verdicts(
        checker,
        FOUR.html,
        f"{threat}; wait 1 second; {blocks}",
        f"{threat}; {blocks}",
        'set ids to ["@2", "@1"]; player 2 does drop 6; columns[6] is [0]; ids[0] is "@2"',
    )
    assert found == [Verdict.PASSED, Verdict.WRONG, Verdict.PASSED]


def test_a_failure_says_what_was_expected_and_what_was_there(checker):
    [finding] = blocking(check(checker, ENDLESS_QUIZ, scenarios=[IT_ENDS]).findings)
    assert finding.code == "ACCEPTANCE_FAILED" and finding.steps[-1] == "tap Next"
    assert "“done is true”: it is false" in finding.message and '"question":901' in finding.message


def test_each_scenario_has_a_fresh_page(checker):
    found = verdicts(checker, QUIZ, IT_ENDS, "tap Next; question is 2; done is false")
    assert found == [Verdict.PASSED] * 2


def test_what_a_page_saves_as_it_is_left_does_not_reach_the_next_scenario(checker):
    html = page(
        '<p id="taps"></p><button id="more">More</button>',
        "taps.textContent = localStorage.taps ?? 0; more.onclick = () => taps.textContent++;"
        "onpagehide = () => (localStorage.taps = taps.textContent);",
    )
    found = verdicts(checker, html, "tap More 3 times; taps shows 3", "tap More; taps shows 1")
    assert found == [Verdict.PASSED] * 2


@pytest.mark.parametrize(
    ("html", "scenario", "why"),
    [
        (QUIZ.replace(HOOK, ""), IT_ENDS, "has not called Kit.expose"),
        (QUIZ, "set level to 9; tap Next; done is false", "the state has question, done"),
        (QUIZ, "tap Next; winner is null", "there is no “winner”"),
        (QUIZ, "set question to [9]; tap Next; done is false", "is not an array"),
        (QUIZ.replace("({ question, done } = s);", ""), IT_ENDS, "“question” did not change"),
        (FOUR.html, "set board to []; player 1 does drop 0; turn is 1", "there is no “board”"),
        (FOUR.html, "player 1 does fly; turn is 0", "only drop"),
        (FOUR.html, "player 3 does drop 0; turn is 0", "only 2 players"),
    ],
    ids=range(8),
)
def test_what_a_page_does_not_expose_cannot_pass(checker, html, scenario, why):
    [followed] = follow(checker, html, scenario)
    assert followed.verdict is Verdict.OUT_OF_REACH and why in followed.instead


def test_an_error_in_a_state_that_was_set_fails_only_the_scenario(checker):
    html = QUIZ.replace("done = true;", "{ done = true; [][0].cheer(); }")
    [finding] = blocking(check(checker, html, scenarios=[IT_ENDS]).findings)
    assert finding.code == "ACCEPTANCE_FAILED" and "TypeError" in finding.message


def test_a_place_on_a_canvas_and_a_cell_of_a_table_can_be_tapped(checker):
    rows = "<tr><td>a<td>b<td>c</tr>" * 3
    html = page(
        f'<canvas></canvas><table id="grid">{rows}</table>{KIT}',
        "const state = {x: 0, y: 0, cell: []}; Kit.expose(state); Kit.canvas(200, 100);"
        "Kit.onTap((x, y) => Object.assign(state, {x: x / 10 | 0, y: y / 10 | 0}));"
        "grid.onclick = ({target: td}) => state.cell = [td.parentNode.rowIndex, td.cellIndex];",
    )
    found = verdicts(
        checker,
        html,
        "tap canvas at 155, 25; x is 15; y is 2",
        "tap canvas at 12%, 95%; x is 2; y is 9",
        "tap cell 6 of grid; cell is [1, 2]",
        "tap cell 10 of grid; cell is []",
    )
    assert found == [*[Verdict.PASSED] * 3, Verdict.OUT_OF_REACH]


def test_a_kit_that_cannot_expose_holds_no_page_back(checker):
    [followed] = follow(checker, QUIZ, IT_ENDS, files={"page-kit.js": "window.Kit = {};"})
    assert followed.verdict is Verdict.NOT_RUN and followed.finding(1).severity == "hint"


def test_text_that_the_tester_would_photograph_holds_up_neither_a_scenario_nor_a_look(checker):
    html = page('<h1>Fog</h1><p style="color: #fff; background: #fff">It came in early.</p>')
    assert verdicts(checker, html, "the page shows Fog") == [Verdict.PASSED]
    assert len(checker.look(Site({PAGE: html}), PAGE)) >= 2
