import pytest

from shared.jobs.parts import PageAction
from shared.jobs.store import Conflict
from shared.jobs.suggestions import publish_draft
from shared.pages.actions import submit_action
from shared.pages.store import page_at, pages_with_ids, versions_of
from tests.support.editing import SNAKE, call, does, replace
from tests.support.messages import said
from tests.support.pages import page
from tests.support.people import BIGFOOT, DENIS, SHASTA

TIDE = "src/tide.html"
HTML = page('<h1>Tide</h1>\n<p>Low.</p>\n<script src="tide.js"></script>')


def write(path, content):
    return call("write_file", path=path, content=content)


def row(workshop, path):
    with workshop.jobs.engine.connect() as connection:
        return page_at(connection, path)


def now(workshop, page):
    with workshop.jobs.engine.connect() as connection:
        return pages_with_ids(connection, [page.id])[0]


def versions(workshop, page):
    with workshop.jobs.engine.connect() as connection:
        return versions_of(connection, page.id)


def act(workshop, kind, page, asker=SHASTA, version=None, until=None):
    action = PageAction(kind=kind, page_id=page.id, version=version and version.number)
    return workshop.run(submit_action(workshop.jobs, action, asker), until)


@pytest.fixture
def tide(workshop, model, arcade):
    files = {TIDE: HTML, "src/tide.js": "let level = 1;", "src/moon.json": "{}"}
    does(workshop, model, SHASTA, *(write(*file) for file in files.items()))
    return row(workshop, TIDE)


def test_a_delete_spares_what_others_load_and_is_undone(workshop, model, arcade, tide):
    fan = page('<h1>Fan</h1><a href="tide.html">Tide</a><script>fetch("moon.json")</script>')
    arcade.push({"src/fan.html": fan, "thumbs/tide.jpg": "picture"})
    before = arcade.files()
    workshop.configure(review_changes=True)
    job = act(workshop, "delete", tide)
    assert before - arcade.files() == {TIDE, "src/tide.js", "thumbs/tide.jpg"}
    assert "tide" not in arcade.projects() and not model.requests
    assert said(job.reply, "page_action.still_linked", paths="“Wave Counter”")

    workshop.run(workshop.jobs.undo(job.id, asker=SHASTA))
    assert arcade.files() == before and "tide" in arcade.projects()
    assert row(workshop, TIDE) == tide


def test_only_an_admin_takes_a_page_down_or_brings_it_back(workshop, arcade, tide):
    with pytest.raises(Conflict):
        act(workshop, "take_down", tide)
    job = act(workshop, "take_down", tide, BIGFOOT)
    assert now(workshop, tide).taken_down
    assert said(
        act(workshop, "restore", tide).reply, "suggestion.taken_down", page="“Wave Counter”"
    )
    assert TIDE not in arcade.files()
    back = workshop.run(workshop.jobs.undo(job.id, asker=BIGFOOT))
    assert row(workshop, TIDE) == tide
    workshop.run(workshop.jobs.undo(back.id, asker=BIGFOOT))
    assert now(workshop, tide).taken_down
    act(workshop, "restore", tide, None)
    assert row(workshop, TIDE) == tide


def test_deleting_or_moving_a_page_first_does_not_dodge_a_take_down(workshop, model, arcade, tide):
    job = act(workshop, "take_down", tide, BIGFOOT, until="publisher")
    does(workshop, model, SHASTA, call("move_file", old_path=TIDE, new_path="src/ebb.html"))
    assert "src/ebb.html" in arcade.files()
    assert workshop.run(job).commit and "src/ebb.html" not in arcade.files()

    snake = row(workshop, "src/snake.html")
    act(workshop, "delete", snake, BIGFOOT)
    act(workshop, "take_down", snake, BIGFOOT)
    assert now(workshop, snake).taken_down


def test_unlisting_and_listing(workshop, arcade, tide):
    entry = arcade.projects()["tide"]
    act(workshop, "unlist", tide)
    assert arcade.projects()["tide"] == entry | {"hidden": True}
    assert said(act(workshop, "unlist", tide).reply, "test.already_so")
    assert act(workshop, "list", tide, DENIS).is_suggestion
    act(workshop, "list", tide)
    assert arcade.projects()["tide"] == entry


def test_a_version_comes_back_with_its_files_after_a_move(workshop, model, arcade, tide):
    does(workshop, model, SHASTA, replace("1", "2", "src/tide.js"), write("src/new.json", "[]"))
    does(workshop, model, SHASTA, call("update_page", path=TIDE, title="Ebb"))
    does(workshop, model, SHASTA, call("move_file", old_path=TIDE, new_path="src/sea/ebb.html"))
    act(workshop, "unlist", tide)
    first = versions(workshop, tide)[-1]

    suggested = act(workshop, "restore", tide, DENIS, first)
    assert suggested.is_suggestion and arcade.read("src/tide.js") == b"let level = 2;"
    assert workshop.run(publish_draft(workshop.jobs, suggested.id, SHASTA)).commit
    assert arcade.read("src/tide.js") == b"let level = 1;" and "src/new.json" not in arcade.files()
    assert b'src="../tide.js"' in arcade.read("src/sea/ebb.html")
    entry = arcade.projects()["sea/ebb"]
    assert entry["title"] != "Ebb" and entry["hidden"]


def test_a_deleted_page_comes_back_beside_one_that_took_its_name(workshop, model, arcade, tide):
    act(workshop, "delete", tide)
    does(workshop, model, DENIS, write(TIDE, SNAKE))
    job = act(workshop, "restore", tide)
    assert job.commit and arcade.read(TIDE).decode() == SNAKE
    assert arcade.read("src/tide-2.html").decode() == HTML and "src/tide.js" in arcade.files()
    assert (now(workshop, tide).path, row(workshop, TIDE).owner_id) == ("src/tide-2.html", 2)


def test_an_adopted_page_is_restored_with_the_script_that_it_alone_loads(workshop, model, arcade):
    arcade.push({TIDE: HTML, "src/tide.js": "let level = 1;", "src/other.js": "1"})
    does(workshop, model, BIGFOOT, replace("1", "2", "src/tide.js"))
    arcade.push({"src/other.js": "2"})
    adopted = row(workshop, TIDE)
    act(workshop, "restore", adopted, BIGFOOT, versions(workshop, adopted)[-1])
    assert (arcade.read("src/tide.js"), arcade.read("src/other.js")) == (b"let level = 1;", b"2")


def test_a_broken_version_waits_and_another_pages_is_refused(workshop, model, arcade, tide):
    arcade.push({TIDE: page("<h1>Tide</h1><script>nope()</script>")})
    workshop.publisher.sync()
    head = arcade.push({TIDE: HTML})
    job = act(workshop, "restore", tide, version=versions(workshop, tide)[0])
    assert job.state == "waiting" and "repair" not in workshop.stages(job)
    other = versions(workshop, row(workshop, "src/snake.html"))[0]
    assert said(act(workshop, "restore", tide, version=other).reply, "page_action.no_such_version")
    assert arcade.head() == head


def test_an_edit_that_deletes_a_page_is_not_stopped_by_a_link_either(workshop, model, arcade, tide):
    fan = page('<h1>Fan</h1><a href="tide.html">Tide</a>')
    arcade.push({"src/fan.html": fan})
    workshop.publisher.sync()
    job = does(workshop, model, SHASTA, call("delete_file", path=TIDE), text="delete tide.html")
    assert workshop.run(publish_draft(workshop.jobs, job.id, SHASTA)).commit
    assert (
        not {TIDE, "src/tide.js"} & arcade.files() and arcade.read("src/fan.html") == fan.encode()
    )
