"""Scenarios stay with their page, and a fix is confirmed only by proof."""

import pytest

from services.debug_worker.proving import with_hooks_of
from shared.forgetting import forget
from shared.jobs.parts import PageAction
from shared.pages.actions import submit_action
from shared.pages.store import update_page, versions_of
from shared.site.page_checks import Report
from tests.support.checking import block
from tests.support.editing import call, edit, replace, results
from tests.support.messages import said
from tests.support.owning import row
from tests.support.pages import BROKEN_COUNTER, script_a_build
from tests.support.people import DENIS, SHASTA, by
from tests.support.quiz import ENDLESS_QUIZ, HOOK, IT_ENDS, KIT, QUIZ

PAGE = "src/quiz.html"
ENDS_SOONER = IT_ENDS.replace("900", "800")
SHORTER = replace(">= 900", "=== 800", PAGE)
MENDED = replace(">= 9000", ">= 900", PAGE)


def kept(workshop, path=PAGE):
    return [each.steps for each in row(workshop, path).scenarios]


def scenario(steps=IT_ENDS, **more):
    return call("set_scenario", path=PAGE, steps=steps, **more)


def change(workshop, model, *replies, **options):
    return edit(workshop, model, *replies, text="change quiz.html", **options)


def complain(workshop, model, *replies):
    return edit(workshop, model, *replies, text="quiz.html never ends", intent="fix")


@pytest.fixture(autouse=True)
def no_random_play(remembering, monkeypatch):
    """Only a quiz's scenarios are followed in the browser. Playing it is another test's subject."""
    check = remembering.check

    def follow(files, path, pattern=None, stop=None, **options):
        if b"question" not in files.read(path):
            return check(files, path, pattern, stop, **options)
        followed = remembering.follow(files, path, options.get("scenarios", []), stop)
        findings = [each.finding(number) for number, each in enumerate(followed, 1)]
        return Report(list(filter(None, findings)), None, {path}, untested=False, used=["Next"])

    monkeypatch.setattr(remembering, "check", follow)


@pytest.fixture
def quiz(workshop, arcade):
    arcade.push({PAGE: QUIZ})
    workshop.say("hi")
    with workshop.jobs.engine.begin() as connection:
        update_page(connection, row(workshop, PAGE).id, scenarios=[{"steps": IT_ENDS}])


def test_a_plans_scenarios_are_recorded_with_the_page_and_stay_out_of_git(workshop, model, remote):
    state = ["question: from 1 to 900", "done: whether it has ended"]
    script_a_build(model, QUIZ, slug="quiz", acceptance=[IT_ENDS], state=state)
    job = workshop.ask("make a quiz", intent="create", work=by(SHASTA))
    assert all(words in model.asked("builder")[0].text for words in (IT_ENDS, *state))
    assert job.commit and kept(workshop) == [IT_ENDS]
    assert IT_ENDS.encode() not in remote.read(PAGE) + remote.read("projectmetadata.json")

    forget(workshop.jobs.engine, DENIS.user_id)
    assert kept(workshop) == [IT_ENDS]
    forget(workshop.jobs.engine, SHASTA.user_id)
    with workshop.jobs.engine.connect() as connection:
        versions = versions_of(connection, row(workshop, PAGE).id)
    assert kept(workshop) == [] and [version.scenarios for version in versions] == [()]


def test_an_edit_that_breaks_a_rule_is_repaired(workshop, model, arcade, quiz):
    model.will("repair", block("question === 800", "question >= 800"))
    job = change(workshop, model, SHORTER)
    assert IT_ENDS in model.asked("edit")[0].text and IT_ENDS in model.asked("repair")[0].text
    assert job.work.repair.rounds == 1 and b">= 800" in arcade.read(PAGE)
    assert kept(workshop) == [IT_ENDS]


def test_a_change_to_a_script_runs_the_scenarios_of_its_page(workshop, model, arcade, quiz):
    html = QUIZ.replace(">= 900", ">= LAST").replace(KIT, f'{KIT}<script src="last.js"></script>')
    arcade.push({PAGE: html, "src/last.js": "const LAST = 900;"})
    workshop.publisher.sync()
    job = edit(
        workshop, model, replace("900", "950", "src/last.js"), text="change last.js", until="repair"
    )
    assert job.stage == "repair" and "ACCEPTANCE_FAILED" in {f.code for f in job.work.test.findings}


def test_a_rule_that_was_broken_by_hand_blocks_no_other_edit(workshop, model, arcade, quiz):
    arcade.push({PAGE: ENDLESS_QUIZ})
    workshop.publisher.sync()
    job = change(workshop, model, replace("<h1>Quiz", "<h1>Trivia", PAGE))
    assert [finding.severity for finding in job.work.test.findings] == ["hint"]
    assert job.commit and not model.asked("repair") and kept(workshop) == [IT_ENDS]


def test_a_changed_rule_takes_its_scenario_through_undo_and_restore(workshop, model, arcade):
    script_a_build(model, QUIZ, slug="quiz", acceptance=[IT_ENDS])
    workshop.build()
    job = change(workshop, model, SHORTER, scenario(ENDS_SOONER, replaces=1))
    assert job.commit and kept(workshop) == [ENDS_SOONER] and said(job.reply, "scenario.replaced")
    page = row(workshop, PAGE)
    with workshop.jobs.engine.connect() as connection:
        shorter = versions_of(connection, page.id)[0]

    assert workshop.say("undo").commit and kept(workshop) == [IT_ENDS]
    restore = PageAction(kind="restore", page_id=page.id, version=shorter.number)
    assert workshop.run(submit_action(workshop.jobs, restore, None)).commit
    assert kept(workshop) == [ENDS_SOONER]


def test_dropping_is_said_and_waits_for_the_publication(workshop, model, quiz):
    drop = call("set_scenario", path=PAGE, replaces=1)
    held = edit(workshop, model, SHORTER, drop, text="change quiz.html, don't publish yet")
    assert said(held.reply, "scenario.dropped") and kept(workshop) == [IT_ENDS]
    model.reset()
    added_to = change(workshop, model, replace("<h1>Quiz", "<h1>Trivia", PAGE))
    assert added_to.work.target.amends == held.id and not model.asked("repair")
    workshop.say("publish")
    assert workshop.run(added_to).commit and kept(workshop) == []


def test_scenarios_follow_a_move_and_a_remix(workshop, model, quiz):
    assert change(workshop, model, call("move_file", old_path=PAGE, new_path="exam.html")).commit
    assert kept(workshop, "src/exam.html") == [IT_ENDS]
    model.reset()
    model.will("router", {"intent": "create", "remix": True, "page": "src/exam.html"})
    model.always("architect", {"title": "Final", "slug": "final"})
    model.will("edit", replace("<h1>Quiz", "<h1>Final", "src/final.html"), "Done, man.")
    job = workshop.say("my own exam", work=by(DENIS))
    assert job.commit and kept(workshop, job.work.draft.page) == [IT_ENDS]


def test_steps_that_cannot_be_run_are_sent_back(workshop, model, quiz):
    wrong = (scenario("set question to 9; question is 9"), scenario(replaces=2))
    job = change(workshop, model, *wrong, SHORTER, until="tester")
    assert [result[:6] for result in results(model)] == ["Error:", "Error:", "Edited"]
    assert job.work.draft.scenarios == []


def test_a_page_with_no_scenarios_pays_for_no_tool(workshop, model, arcade):
    edit(workshop, model, "NO CHANGE: no.")
    assert "set_scenario" not in str(model.asked("edit")[0].body)


def test_a_complaint_that_fails_before_and_passes_after_is_confirmed(workshop, model, arcade):
    arcade.push({PAGE: ENDLESS_QUIZ})
    job = complain(workshop, model, MENDED, scenario())
    assert said(job.reply, "proof.confirmed") and kept(workshop) == [IT_ENDS]


@pytest.mark.parametrize(
    ("old", "outcome"),
    [(ENDLESS_QUIZ, "proof.confirmed"), (QUIZ, "proof.passed_before")],
    ids=["broken", "sound"],
)
def test_an_old_page_without_the_hook_is_judged_with_it(workshop, model, arcade, old, outcome):
    arcade.push({PAGE: old.replace(HOOK, "").replace(KIT, "")})
    job = complain(workshop, model, call("write_file", path=PAGE, content=QUIZ), scenario())
    assert said(job.reply, outcome)


def test_failing_only_for_want_of_the_hook_confirms_nothing(workshop, model, arcade):
    arcade.push({PAGE: QUIZ.replace(HOOK, "")})
    on_two_lines = HOOK.replace("(s) =>", "\n(s) =>")
    job = complain(
        workshop, model, replace("next.onclick", f"{on_two_lines}next.onclick", PAGE), scenario()
    )
    assert said(job.reply, "test.fix_unconfirmed") and not said(job.reply, "proof.confirmed")


def test_a_fix_that_fails_its_own_proof_waits_and_says_so(workshop, model, arcade):
    arcade.push({PAGE: ENDLESS_QUIZ})
    model.always("repair", "No idea.")
    job = complain(workshop, model, replace("<h1>Quiz", "<h1>Fixed", PAGE), scenario())
    assert job.state == "waiting" and said(job.reply, "proof.still_fails")
    workshop.say("publish")
    assert workshop.run(job).commit and kept(workshop) == []


@pytest.mark.parametrize("is_named", [True, False])
def test_a_vanished_error_confirms_only_if_it_is_the_complaint(workshop, model, arcade, is_named):
    arcade.push({PAGE: BROKEN_COUNTER})
    naming = [call("name_fault", finding=1)] if is_named else []
    job = complain(workshop, model, replace("wavez", "waves", PAGE), *naming)
    assert bool(said(job.reply, "proof.confirmed_by_fault")) is is_named
    assert bool(said(job.reply, "proof.may_be_another")) is not is_named


def test_only_the_hook_is_carried_to_the_old_page():
    old = "let a;\nKit.expose(() => ({}));\nbug();"
    new = "let a;\nKit.expose?.(() => ({ a }));\nfix();\nKit.expose(b); fix(); more"
    assert with_hooks_of(old, new) == "let a;\nbug();\nKit.expose?.(() => ({ a }));"


def test_an_edit_that_adds_a_rule_gives_a_page_its_first_scenario(workshop, model, arcade):
    arcade.push({PAGE: ENDLESS_QUIZ})
    model.will("router", {"intent": "edit", "new_rule": True})
    assert change(workshop, model, MENDED, scenario()).commit
    assert kept(workshop) == [IT_ENDS] and "`set NAME to VALUE`" in model.asked("edit")[0].text
