"""What an edit or a fix has to answer for."""

from shared.messages import say
from tests.support.editing import SNAKE, call, does, edit, replace
from tests.support.messages import said
from tests.support.pages import BROKEN_COUNTER, REPAIR, page
from tests.support.people import BIGFOOT

COUNTER = "src/counter.html"


def fix(workshop, model, *replies):
    return edit(workshop, model, *replies, text="counter.html is broken", intent="fix")


def test_an_old_flaw_does_not_block_an_unrelated_change(
    workshop, model, arcade, remembering, monkeypatch
):
    arcade.push({COUNTER: BROKEN_COUNTER.replace('name="viewport"', 'name="old"')})
    checked, check = [], remembering.check
    monkeypatch.setattr(
        remembering, "check", lambda *given, **more: checked.append(1) or check(*given, **more)
    )

    for text in ("counter.html, don't publish yet", "counter.html"):
        job = edit(
            workshop,
            model,
            replace("<h1>Waves", "<p>Hi</p>\n<h1>Waves", COUNTER),
            text=text,
            conversation=text,
        )
    assert job.state == "done" and {finding.severity for finding in job.work.test.findings} == {
        "hint"
    }
    # Two drafts, and the page as it was, once.
    assert len(checked) == 3


def test_a_fault_that_an_edit_brings_in_is_repaired_or_not_published(workshop, model, arcade):
    model.always("repair", "No idea.")
    job = edit(workshop, model, replace("<p>Eat.</p>", "<script>eat()</script>"))
    assert job.state == "failed" and "eat is not defined" in job.reply
    assert arcade.read("src/snake.html").decode() == SNAKE


def test_a_repair_that_takes_the_change_out_again_is_no_change(workshop, model, arcade):
    model.will("repair", SNAKE)
    job = edit(workshop, model, replace("<p>Eat.</p>", "<script>eat()</script>"))
    assert said(job.reply, "test.repaired_away") and job.commit is None


def test_a_change_to_a_script_is_tested_in_the_pages_that_load_it(workshop, model, arcade):
    arcade.push(
        {"src/a.js": "let a = 1;", "src/user.html": page('<h1>A</h1><script src="a.js"></script>')}
    )
    model.will("repair", "<<<<<<< SEARCH\nlet a = b;\n=======\nlet a = 2;\n>>>>>>> REPLACE")
    job = edit(workshop, model, replace("1", "b", "src/a.js"), text="change a.js")
    assert arcade.read("src/a.js") == b"let a = 2;" and job.url.partition("?v=")[0].endswith(
        "/src/user.html"
    )


def test_what_is_asked_for_outright_overrides_a_house_rule_for_good(workshop, model, arcade):
    link = '<a class="home-link" href="../index.html">Home</a>'
    first = edit(workshop, model, replace(link, ""), text="remove the home link from snake.html")
    later = edit(workshop, model, replace("Eat.", "Munch."))
    assert (first.state, later.state, model.asked("repair")) == ("done", "done", [])


def test_a_fix_starts_from_the_browser_and_has_to_clear_what_it_found(workshop, model, arcade):
    arcade.push({COUNTER: BROKEN_COUNTER})
    model.will("repair", REPAIR)
    job = fix(workshop, model, replace("<h1>Waves", "<h1>Fixed waves", COUNTER))
    assert workshop.stages(job)[2:7] == ["reproduce", "agent", "tester", "repair", "tester"]
    assert "wavez is not defined" in model.asked("fix")[0].text
    assert said(job.reply, "test.fault_gone") and b"++waves" in arcade.read(COUNTER)
    order = [job.reply.index(words) for words in (say("symptom.error"), "ReferenceError", "• ")]
    assert order == sorted(order)


def test_a_fix_of_what_did_not_reproduce_is_called_unconfirmed(workshop, model, arcade):
    arcade.push({COUNTER: page("<h1>Waves</h1>")})
    reply = fix(workshop, model, replace("<h1>Waves", "<h1>Tides", COUNTER)).reply
    assert said(reply, "test.fix_unconfirmed")


def test_a_fix_that_changes_nothing_says_what_is_still_broken(workshop, model, arcade):
    arcade.push({COUNTER: BROKEN_COUNTER})
    reply = fix(workshop, model, "Fixed it!").reply
    assert said(reply, "agent.nothing_changed")
    symptom = say("finding.after", what=say("symptom.error"), step="tap “One more”")
    assert said(reply, "agent.still_broken", fault=f"{symptom} (ReferenceError")


def test_a_member_is_told_the_symptom_and_nothing_of_the_code(workshop, model, arcade):
    arcade.push({COUNTER: BROKEN_COUNTER})
    job = does(workshop, model, BIGFOOT, "Fixed it!", text="counter.html is broken", intent="fix")
    symptom = say("finding.after_using", what=say("symptom.error"), label="One more")
    assert said(job.reply, "agent.still_broken", fault=symptom)
    assert "ReferenceError" not in job.reply and COUNTER not in job.reply


def test_deleting_a_page_must_not_leave_a_dead_link(workshop, model, arcade):
    unlink = '<<<<<<< SEARCH\n<a href="owl-dash.html#top">Dash</a>\n=======\n>>>>>>> REPLACE'
    model.will("repair", unlink)
    job = edit(
        workshop, model, call("delete_file", path="owl-dash.html"), text="delete owl-dash.html"
    )
    assert job.state == "waiting"
    assert said(job.reply, "summary_drafted.edited", what="“Owl Quiz”")


def test_moving_a_broken_page_does_not_fix_it(workshop, model, arcade):
    arcade.push({COUNTER: BROKEN_COUNTER})
    model.will("repair", REPAIR)
    job = fix(workshop, model, call("move_file", old_path=COUNTER, new_path="tides.html"))
    assert job.work.repair.rounds == 1 and b"++waves" in arcade.read("src/tides.html")


def test_with_no_model_a_reported_fault_gets_its_known_fix(workshop, arcade):
    workshop.use_model(None)
    arcade.push({COUNTER: BROKEN_COUNTER.replace("wavez", "waves").replace('("more")', '("More")')})
    job = workshop.say("counter.html is broken", intent="fix")
    assert said(job.reply, "test.fault_gone") and b'("more")' in arcade.read(COUNTER)


def test_every_page_that_a_shared_file_reaches_is_played(workshop, model, arcade):
    user = page('<h1>A</h1><script type="module" src="a.js"></script>')
    arcade.push({"src/a.js": 'import "./b.js";', "src/b.js": "let b = 1;"})
    arcade.push({"src/one.html": user, "src/two.html": user})
    job = edit(workshop, model, replace("1", "2", "src/b.js"), text="change b.js")
    assert (job.state, job.work.test.pages_tested) == ("done", 2)


def test_a_change_waits_if_a_page_that_it_reaches_is_too_large_to_play(workshop, model, arcade):
    user = page('<script src="a.js"></script>' + "<b>" * 3_000)
    arcade.push({"src/a.js": "let a = 1;", "src/deep.html": user})
    job = edit(workshop, model, replace("1", "2", "src/a.js"), text="change a.js")
    assert job.state == "waiting" and said(job.reply, "hold.too_large", subject="“Wave Counter”")


def test_a_fix_is_not_blocked_by_a_fault_that_the_error_had_hidden(workshop, model, arcade):
    twice = "let n = 0; b.onpointerdown = b.onclick = () => b.textContent = ++n;"
    arcade.push({COUNTER: page('<button id="b">Add</button>', f"warmUp();\n{twice}")})

    job = edit(workshop, model, replace("warmUp();\n", "", COUNTER), text="counter.html")

    assert job.state == "done"
    assert ("TAP_ACTS_TWICE", "hint") in {(f.code, f.severity) for f in job.work.test.findings}
