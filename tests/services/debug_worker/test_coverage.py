"""Every page that a draft can break is played, however late it came to depend on the draft."""

import pytest

from services.git_publisher.publisher import Submission
from shared.jobs.leases import claim
from shared.jobs.model import Stage
from shared.jobs.parts import HoldReason
from shared.messages import say
from shared.site.findings import Finding, Gap
from shared.site.page_checks import Report
from tests.support.editing import call, does, edit, replace
from tests.support.messages import said
from tests.support.pages import page
from tests.support.people import DENIS, SHASTA

DICE = "src/dice.js"
ROLLER = page('<h1>Dice</h1><script src="dice.js"></script>', "roll();")
RENAME = replace("roll", "toss", DICE)
GUIDE = page('<h1>Guide</h1>\n<p id="rules">Rules.</p>')
READER = page('<h1>Reader</h1>\n<a href="guide.html#rules">Rules</a>')
MAP_1 = "src/maps/map1.json"
CUT_SHORT = Finding(code="NOT_CHECKED", severity="hint", message="Too slow", gap=Gap.TOO_SLOW)
DROP_ID = replace(' id="rules"', "", "src/guide.html")


@pytest.fixture(autouse=True)
def no_repairs(model):
    model.always("repair", "No idea.")


def write(path, content):
    return call("write_file", path=path, content=content)


def fetching(address):
    show = "document.querySelector('h1').textContent = map.rows.join(' ')"
    return page(
        "<h1>Maze</h1>", f"const n = 1; fetch({address}).then(r => r.json()).then(map => {show});"
    )


class Plays:
    """In place of the browser, where the subject is which pages are played, and when."""

    def __init__(self):
        self.pages = []
        self.find = lambda files, path: []

    def __call__(self, files, path, *_, **__):
        self.pages.append(path)
        loaded = {file for file in (DICE, MAP_1) if file[4:].encode() in files.read(path)}
        return Report(self.find(files, path), None, {path, *loaded}, untested=False, used=[])


@pytest.fixture
def plays(remembering, monkeypatch):
    monkeypatch.setattr(remembering, "check", plays := Plays())
    return plays


def test_a_page_that_came_to_use_the_file_is_played(workshop, model, arcade):
    arcade.push({DICE: "function roll() {}"})
    job = edit(workshop, model, RENAME, text="change dice.js, but don't publish yet")
    head = arcade.push({"src/roller.html": ROLLER})
    job = workshop.run(workshop.jobs.confirm(job.id))
    assert (job.state, job.work.test.faulty_page) == ("failed", "src/roller.html")
    assert arcade.head() == head


@pytest.mark.parametrize("order", [1, -1])
def test_also_among_drafts_that_share_a_push(workshop, model, arcade, order):
    own = page('<h1>Own</h1><script src="dice.js"></script>')
    arcade.push({DICE: "function roll() {}", "src/own.html": own})
    jobs = [
        edit(workshop, model, change, text=text, conversation=text, until="publisher")
        for text, change in [("add a file", write("roller.html", ROLLER)), ("dice.js", RENAME)]
    ][::order]
    runs = [claim(workshop.jobs, job.id, [Stage.PUBLISHER]) for job in jobs]
    first = Submission(runs[0], workshop.jobs.draft(jobs[0].id))
    workshop.publisher._waiting.put(first)
    assert workshop.publisher.publish(runs[1]).result.name == "STALE"
    assert first.answer.result().published


def test_a_waiting_page_is_played_again_if_a_file_that_play_did_not_reach_changes(
    workshop, model, arcade
):
    arcade.push({DICE: "export function roll() {}"})
    late = page("<h1>Late</h1>", 'window.later = () => import("./dice.js");')
    job = edit(workshop, model, write("late.html", late), text="add a file", until="publisher")
    arcade.push({DICE: "export function toss() {}"})
    assert workshop.stages(workshop.run(job)).count("tester") == 2


@pytest.mark.parametrize("linked", ["before the test", "after it"])
def test_an_id_that_a_page_links_to_is_not_removed(workshop, model, arcade, linked):
    early = {"src/reader.html": READER} if linked == "before the test" else {}
    arcade.push({"src/guide.html": GUIDE, **early})
    job = edit(workshop, model, DROP_ID, text="change guide.html", until="publisher")
    if not early:
        arcade.push({"src/reader.html": READER})
    job = workshop.run(job)
    assert job.state == "failed" and "#rules" in job.reply


def test_a_waiting_page_does_not_go_out_with_a_link_to_an_id_that_has_gone(workshop, model, arcade):
    arcade.push({"src/guide.html": GUIDE})
    job = edit(workshop, model, write("reader.html", READER), text="add a file", until="publisher")
    arcade.push({"src/guide.html": GUIDE.replace("rules", "laws")})
    job = workshop.run(job)
    assert job.state == "failed" and "#rules" in job.reply


@pytest.mark.parametrize("change", [DROP_ID, call("delete_file", path="guide.html")])
def test_someone_elses_link_is_named_and_stops_nothing(workshop, model, arcade, change):
    does(workshop, model, SHASTA, write("guide.html", GUIDE), text="add a file", conversation="a")
    text = "change guide.html, but don't publish yet"
    job = does(workshop, model, SHASTA, change, text=text, conversation="a")
    does(workshop, model, DENIS, write("reader.html", READER), text="add a file", conversation="b")
    job = workshop.run(workshop.jobs.confirm(job.id))
    assert job.commit and said(job.reply, "test.links_left", paths="“Wave Counter”")


@pytest.mark.parametrize(
    "address", ["`maps/map${n}.json`", "['maps', 'map' + n].join('/') + '.json'"]
)
def test_a_page_that_computes_the_files_name_is_played(workshop, model, arcade, address):
    arcade.push({"src/maze.html": fetching(address), "src/maps/map1.json": '{"rows": [1]}'})
    job = edit(workshop, model, replace("rows", "lines", "src/maps/map1.json"), text="map1.json")
    assert (job.state, job.work.test.faulty_page) == ("failed", "src/maze.html")


@pytest.mark.parametrize(("new", "state"), [('"lines": [2]', "failed"), ('"rows": [3]', "done")])
def test_a_level_that_play_does_not_reach_is_played_in_place_of_the_first(
    workshop, model, arcade, new, state
):
    maps = {f"src/maps/map{n}.json": f'{{"rows": [{n}]}}' for n in (1, 2)}
    arcade.push({"src/maze.html": fetching("`maps/map${n}.json`"), **maps})
    job = edit(workshop, model, replace('"rows": [2]', new, "src/maps/map2.json"), text="map2.json")
    assert job.state == state and not said(job.reply, "test.not_reached")


def test_a_file_that_play_does_not_reach_is_not_called_tested(workshop, model, arcade):
    late = page("<h1>Late</h1>", 'window.later = () => fetch("credits.txt");')
    arcade.push({"src/late.html": late, "src/credits.txt": "Doc"})
    job = edit(workshop, model, replace("Doc", "Shasta", "src/credits.txt"), text="credits.txt")
    assert job.commit and said(job.reply, "test.not_reached", paths=say("file_kind.other"))
    assert not said(job.reply, "publish.passed")


def test_a_file_that_no_page_is_known_to_use_waits(workshop, model, arcade):
    arcade.push({"src/words.json": '["fog"]'})
    job = edit(workshop, model, replace("fog", "smog", "src/words.json"), text="words.json")
    assert job.state == "waiting" and job.work.confirmation.hold.reason is HoldReason.UNUSED_FILE
    assert said(workshop.run(workshop.jobs.confirm(job.id)).reply, "publish.untested")


def test_a_script_of_the_same_name_in_another_folder_is_not_played(workshop, model, arcade, plays):
    arcade.push({DICE: "function roll() {}", "src/roller.html": ROLLER})
    arcade.push({"src/other/dice.js": "function roll() {}", "src/other/index.html": ROLLER})
    assert edit(workshop, model, RENAME, text="change src/dice.js").commit
    assert plays.pages == ["src/roller.html"]


def test_pages_that_embed_a_changed_page_are_played(workshop, model, arcade, plays):
    users = {
        "src/frames.html": page('<iframe title="Guide" src="guide.html"></iframe>'),
        "src/fetches.html": page('<script src="fetches.js"></script>'),
    }
    script = {"src/fetches.js": "fetch(`./guide.html`);"}
    arcade.push({"src/guide.html": GUIDE, "src/reader.html": READER, **users, **script})
    change = replace("Rules.", "Laws.", "src/guide.html")
    assert edit(workshop, model, change, text="change guide.html").commit
    assert set(plays.pages) == {"src/guide.html", *users}


def test_nobody_keeps_a_page_from_changing_by_embedding_it(workshop, model, plays):
    does(workshop, model, SHASTA, write("guide.html", GUIDE), text="add a file", conversation="a")
    frames = write("frames.html", page('<iframe src="guide.html"></iframe>'))
    does(workshop, model, DENIS, frames, text="add a file", conversation="b")
    plays.pages.clear()
    change = replace("Rules.", "Laws.", "src/guide.html")
    job = does(workshop, model, SHASTA, change, text="change guide.html", conversation="a")
    assert job.commit and plays.pages == ["src/guide.html"]
    assert not said(job.reply, "test.links_left")


def test_a_long_test_frees_its_slot_and_replays_only_what_changed(workshop, model, arcade, plays):
    users = {f"src/roller-{n:02}.html": ROLLER for n in range(12)}
    arcade.push({DICE: "function roll() {}", **users})
    limits = []
    plays.find = lambda *_: limits.append(workshop.slots.limit) or []
    job = edit(workshop, model, RENAME, text="change dice.js", until="publisher")
    assert (limits[0], limits[-1], workshop.slots.limit) == (2, 3, 2)

    plays.pages.clear()
    arcade.push({"src/roller-05.html": ROLLER.replace("Dice", "Bones")})
    job = workshop.run(job)
    assert job.commit and plays.pages == [job.work.draft.page, "src/roller-05.html"]
    assert users.keys() <= job.work.test.relies_on.keys()


def test_a_new_level_is_played_and_shown_to_the_repairer(workshop, model, arcade, plays):
    arcade.push({"src/maze.html": fetching("n ? `maps/map${n}.json` : 'maps/map1.json'")})
    arcade.push({MAP_1: '{"rows": [1]}'})
    fault = Finding(code="JS_ERROR", severity="broken", message="No rows")
    plays.find = lambda files, _: [] if b"rows" in files.read(MAP_1) else [fault]
    job = edit(workshop, model, write("src/maps/map2.json", '{"walls": [2]}'), text="add a file")
    assert (job.state, job.work.test.faulty_page) == ("failed", "src/maze.html")
    assert '{"walls": [2]}' in model.asked("repair")[0].text


def test_a_level_whose_play_was_cut_short_is_not_called_tested(workshop, model, arcade, plays):
    maps = {f"src/maps/map{n}.json": f'{{"rows": [{n}]}}' for n in (1, 2)}
    arcade.push({"src/maze.html": fetching("n ? `maps/map${n}.json` : 'maps/map1.json'"), **maps})
    plays.find = lambda files, _: [CUT_SHORT] if b"3" in files.read(MAP_1) else []
    job = edit(workshop, model, replace("2", "3", "src/maps/map2.json"), text="map2.json")
    assert said(job.reply, "test.not_reached", paths=say("file_kind.other"))


def test_a_fault_is_not_cleared_by_a_play_that_was_cut_short(workshop, model, arcade, plays):
    arcade.push({"src/guide.html": GUIDE})
    fault = Finding(code="JS_ERROR", severity="broken", message="Late", steps=("tap Go",))
    plays.find = lambda files, path: [fault] if b"Laws" in files.read(path) else []
    change = replace("Rules.", "Laws.", "src/guide.html")
    job = edit(workshop, model, change, text="change guide.html", until="repair")
    plays.find = lambda *_: [CUT_SHORT]
    job = workshop.run(job)
    assert job.state == "waiting" and said(job.reply, "hold.fault_unchecked")
