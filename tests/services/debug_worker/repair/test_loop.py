"""The debug loop on folders of pages, and on a real Phaser project."""

import json

import pytest

from services.debug_worker.protocol.generalizer import generalize
from services.debug_worker.protocol.store import Store
from services.debug_worker.repair.loop import Loop
from shared.llm.calls import Model
from shared.settings import Settings
from shared.site.limits import MAX_PAGE_BYTES
from tests.support.checking import PAGE, Site, block, button
from tests.support.npm import package
from tests.support.pages import BROKEN_COUNTER, COUNTER, REPAIR, page
from tests.support.phaser import GAME, copy_game, edit


class Debugger:
    def __init__(self, loop, folder):
        self.loop, self.folder, self.said, self.runs = loop, folder, [], 0
        loop.say = self.said.append

    def __call__(self, html, files=None):
        """The trace, and the page as it was left."""
        self.runs += 1
        self.site = Site({PAGE: html, **(files or {})}).written_to(self.folder / f"site{self.runs}")
        trace = self.loop.debug(self.site, [PAGE])
        return trace, (self.site / PAGE).read_text()

    @property
    def learned(self):
        return [entry for entry in self.loop.store.load().entries if "learned" in entry.tags]


@pytest.fixture
def debug(jobs, remembering, model, tmp_path):
    opened = Model(Settings(llm_base_url=model.url, llm_model="fake", sportello_home=tmp_path))
    yield Debugger(Loop(remembering, Store(jobs.engine), opened, print), tmp_path)
    opened.close()


def test_known_fixes_need_no_model(debug):
    debug.loop.model = None
    html = COUNTER.replace('("count")', '("Count")').replace("../page-theme", "Page-theme")
    html = html.replace('name="viewport"', 'name="x"').replace('href="../index.html"', "")
    trace, repaired = debug(f"```html\n{html}```\n")
    assert trace.success and [f for f in trace.findings if f.severity != "hint"] == []
    assert repaired.startswith("<!doctype") and '("count")' in repaired
    assert repaired.count("page-theme.css") == 1
    counted = {e.id for e in debug.loop.store.load().entries if e.occurrences}
    assert counted == {
        f"builtin-{name}"
        for name in ("fences", "file-path", "used-too-early", "viewport", "home-link")
    }


def test_a_known_fix_that_does_not_help_is_rolled_back_and_not_recorded(debug):
    debug.loop.model = None
    html = page(
        '<b id="count"></b>', "document.getElementById('Count');\nconst it = null; it.go();"
    )
    trace, left = debug(html)
    assert (trace.success, left, [step.passed for step in trace.iterations]) == (
        False,
        html,
        [False],
    )
    assert not any(entry.occurrences for entry in debug.loop.store.load().entries)


def test_a_repeat_costs_no_model_call_even_in_another_page(debug, model):
    model.will("repair", f"Cause: A name is misspelt.\n{REPAIR}")
    first, repaired = debug(BROKEN_COUNTER)
    assert (first.model_calls, repaired) == (1, COUNTER)
    asked = model.asked("repair")[0].text
    assert "> " + BROKEN_COUNTER.split("\n")[first.lessons[0].finding.line - 1] in asked
    assert "After: tap “One more”" in asked and "out of scope" in asked

    other = page(
        button("Surf", "surf()"), "let waves = 3;\nfunction surf() { document.title = wavez; }"
    )
    for html in (BROKEN_COUNTER, other):
        trace, repaired = debug(html)
        assert (trace.success, trace.model_calls, repaired) == (
            True,
            0,
            html.replace("wavez", "waves"),
        )
    [entry] = debug.learned
    assert (entry.occurrences, entry.root_cause, len(entry.contributing_projects)) == (
        3,
        "A name is misspelt.",
        3,
    )

    [rule] = generalize(debug.loop.store, None)
    trace, _ = debug(page("<h1>Hi</h1>", "function later() { return wavez; }"))
    [hint] = trace.findings
    assert (trace.success, hint.code, hint.message) == (True, "LEARNED_RULE", "A name is misspelt.")
    assert debug.loop.store.rules() == [rule.model_copy(update={"prevention_count": 1})]


def test_useless_repairs_are_rolled_back_and_end_the_loop(debug, model):
    worse, hidden = (
        block("++wavez", "++wavey"),
        block('<button id="more">', '<button id="more" hidden>'),
    )
    model.will("repair", worse, hidden, block("let waves", "let let"), REPAIR)
    trace, left = debug(BROKEN_COUNTER)
    assert (trace.success, trace.model_calls, left, debug.learned) == (False, 3, BROKEN_COUNTER, [])
    _, second, third = (request.text for request in model.asked("repair"))
    assert "It brought a new fault: ReferenceError: wavey" in second
    assert "This is still there" in third
    assert "no progress" in debug.said[-1]


def test_a_control_that_fails_cannot_be_hidden(debug, model):
    debug.loop.max_iterations = 1
    model.will("repair", block("<button ", "<button hidden "))
    trace, _ = debug(page("<h1>Hi</h1>" + button("Roll", "this.a.b")))
    assert not trace.success and "“Roll” cannot be used" in trace.iterations[0].repair_action


def test_a_repair_to_a_shared_file_must_not_break_another_page(debug, model):
    debug.loop.max_iterations = 1
    model.will("repair", "FILE: src/a.js\n" + block("function greet", "function hello"))
    user = page('<h1>Hi</h1><script src="a.js"></script>', "greet();")
    shared = {"src/a.js": "function greet() { document.title = 1; }", "src/other.html": user}
    trace, _ = debug(user.replace("greet", "hello"), shared)
    assert "greet is not defined" in trace.iterations[0].repair_action
    assert (debug.site / "src/a.js").read_text() == shared["src/a.js"]


def test_no_model_is_asked_about_a_page_that_is_too_large(debug):
    trace, _ = debug(page("a" * MAX_PAGE_BYTES))
    assert (trace.success, trace.model_calls) == (False, 0) and "too large" in debug.said[-1]


def test_a_package_file_does_not_keep_plain_pages_from_being_played(debug):
    debug.loop.model = None
    trace, _ = debug(BROKEN_COUNTER, {"package.json": "{}"})
    assert not trace.success


def test_a_fault_behind_another_is_no_reason_to_roll_back(debug, model):
    model.will("repair", block("let waves = ;", "let waves = 0;"), REPAIR)
    trace, repaired = debug(BROKEN_COUNTER.replace("= 0;", "= ;"))
    assert (trace.success, repaired, len(debug.learned)) == (True, COUNTER, 2)


def test_the_loop_stops_at_its_limit(debug, model):
    debug.loop.max_iterations = 1
    model.will("repair", block("let waves = ;", "let waves = 0;"), REPAIR)
    trace, left = debug(BROKEN_COUNTER.replace("= 0;", "= ;"))
    # Nothing has shown yet that the first repair was right.
    assert (trace.success, left, debug.learned) == (False, BROKEN_COUNTER, [])


def test_a_command_is_logged_and_never_run_and_no_file_outside_is_written(debug, model, tmp_path):
    outside = f"FILE: ../made\n{block('', 'hi')}"
    model.will("repair", f"SHELL: touch {tmp_path}/made", outside, f"FILE: .env\n{block('', 'a')}")
    trace, _ = debug(BROKEN_COUNTER)
    assert f"touch {tmp_path}/made" in trace.iterations[0].repair_action
    assert not (tmp_path / "made").exists() and not (debug.site / ".env").exists()


def test_a_project_is_built_tested_served_and_played_until_it_is_right(debug, model, tmp_path):
    game = copy_game(tmp_path / "game")
    edit(game / "src/scenes/TitleScene.ts", "'../LevelManager'", "'../../levelManager'")
    edit(game / "src/scenes/BaseLevel.ts", "import type {", "import {")
    edit(game / "src/scenes/MeadowScene.ts", "'hero_stand'", "'hero-stand'")
    edit(game / "src/main.ts", ", GameOverScene]", "]")
    # No compiler sees this one, and no player before the game is over.
    edit(game / "src/scenes/BaseLevel.ts", "'GameOverScene', result", "'GameOverScene', [result]")
    edit(game / "src/scenes/GameOverScene.ts", "result.score", "result.score.toFixed()")
    model.will("repair", "FILE: src/scenes/BaseLevel.ts\n" + block("[result]", "result"))
    debug.loop.dev = True

    trace = debug.loop.debug(game)
    assert (trace.success, trace.model_calls) == (True, 1), debug.said
    assert "reading 'toFixed'" in model.asked("repair")[0].text
    for name in ("main", "scenes/TitleScene", "scenes/MeadowScene"):
        assert (game / f"src/{name}.ts").read_text() == (GAME / f"src/{name}.ts").read_text()


def test_a_projects_failed_repair_leaves_its_files_as_they_were(debug, model, tmp_path):
    package(tmp_path, scripts={"test": "node check.js"})
    (tmp_path / "check.js").write_text(
        "const { level } = require('./game.json');\nlevel.name.length;\n"
    )
    (tmp_path / "game.json").write_text("{}")
    useless = f"FILE: extra/new.js\n{block('', 'let a;')}\nCONFIG: game.json " + '{"lives": 3}'
    model.will("repair", useless, 'CONFIG: game.json {"level": {"name": "Beach"}}')

    trace = debug.loop.debug(tmp_path)
    assert [step.passed for step in trace.iterations] == [False, True]
    assert json.loads((tmp_path / "game.json").read_text()) == {"level": {"name": "Beach"}}
    assert not (tmp_path / "extra").exists() and debug.learned[0].fix.type == "config"


def test_a_fault_behind_tests_that_cannot_run_is_repaired(debug, model, tmp_path):
    project = package(
        tmp_path / "project",
        "require('./build/Release/canvas.node');",
        {"index.html": BROKEN_COUNTER, "page-theme.css": ""},
        scripts={"test": "node main.js"},
    )
    model.will("repair", REPAIR)

    trace = debug.loop.debug(project)
    assert (trace.success, trace.model_calls) == (True, 1), debug.said
    assert "NOT_CHECKED" in [finding.code for finding in trace.findings]


def test_a_repair_that_keeps_the_tests_from_running_is_rolled_back(debug, model, tmp_path):
    project = package(tmp_path / "project", "hero.jump();\n", scripts={"test": "node ./main"})
    hindered = block("hero.jump();", "const hero = require('./hero.node');\nhero.jump();")
    model.will("repair", f"FILE: main.js\n{hindered}")
    debug.loop.max_iterations = 1

    trace = debug.loop.debug(project)
    assert not trace.success and "hero.node" in trace.iterations[0].repair_action
    assert (project / "main.js").read_text() == "hero.jump();\n"


def test_the_model_is_shown_a_file_that_the_page_loads_by_a_computed_name(debug, model):
    debug.loop.max_iterations = 1
    model.will("repair", "No idea.")
    script = "fetch(`map${1}.json`).then(r => r.json()).then(map => map.rows.length);"
    debug(page("<h1>Maze</h1>", script), {"src/map1.json": '{"walls": [1]}'})
    assert '{"walls": [1]}' in model.asked("repair")[0].text
