"""Whose data a page has after each way of moving, copying or replacing it."""

import pytest

from shared.pages.saved_data import saved_as, saving_as
from shared.site.own_storage import own_storage_tags
from tests.services.git_publisher.test_page_actions import act, row, versions, write
from tests.support.editing import call, does, says
from tests.support.pages import COUNTER, page, script_a_build
from tests.support.people import DENIS, SHASTA

FIRST, MOVED = "src/wave-counter.html", "src/ebb.html"
[SCRIPT] = own_storage_tags("localStorage")
HTML = page("<h1>Tide</h1>", head=SCRIPT)
ITS_DATA = "src/wave-counter"


@pytest.fixture
def data_of(arcade):
    return lambda path: saved_as(arcade.read(path), path)


@pytest.fixture
def move(workshop, model, arcade):
    does(workshop, model, SHASTA, write(FIRST, HTML))
    return does(workshop, model, SHASTA, call("move_file", old_path=FIRST, new_path=MOVED))


def test_data_follows_a_move_and_its_undo(workshop, arcade, move, data_of):
    assert data_of(MOVED) == ITS_DATA
    workshop.run(workshop.jobs.undo(move.id, asker=SHASTA))
    assert arcade.read(FIRST).decode() == HTML


def test_data_outlasts_a_rewrite_a_restore_and_a_deletion(workshop, model, move, data_of):
    rewrite = call("read_file", path=MOVED), write(MOVED, HTML.replace("Tide", "Ebb"))
    assert does(workshop, model, SHASTA, *rewrite).commit and data_of(MOVED) == ITS_DATA
    moved = row(workshop, MOVED)
    first = versions(workshop, moved)[-1]
    assert act(workshop, "restore", moved, version=first).commit and data_of(MOVED) == ITS_DATA
    act(workshop, "delete", moved)
    assert act(workshop, "restore", moved, version=first).commit and data_of(MOVED) == ITS_DATA


def test_a_remix_or_a_copy_of_a_moved_page_has_its_own(workshop, model, arcade, move, data_of):
    does(workshop, model, DENIS, write("src/copy.html", arcade.read(MOVED).decode()))
    workshop.use_model(None)
    remix = says(workshop, DENIS, "remix ebb.html").work.draft.page
    assert len({data_of(path) for path in (MOVED, remix, "src/copy.html")}) == 3


def test_a_page_that_is_written_at_the_old_address_has_its_own(workshop, model, move, data_of):
    does(workshop, model, DENIS, write(FIRST, HTML))
    assert data_of(FIRST) != data_of(MOVED)


def test_a_page_that_is_built_at_the_old_address_has_its_own(workshop, model, move, data_of):
    script_a_build(model, COUNTER.replace("</head>", f"{SCRIPT}</head>"))
    assert workshop.build().work.draft.page == FIRST
    assert data_of(FIRST) != data_of(MOVED)


def test_a_restored_page_leaves_the_data_of_one_that_was_pushed_to_its_address(
    workshop, arcade, move, data_of
):
    moved = row(workshop, MOVED)
    act(workshop, "delete", moved)
    arcade.push({FIRST: HTML.replace("Tide", "Other")})
    assert act(workshop, "restore", moved).commit and data_of(MOVED) != data_of(FIRST)


def test_a_moved_page_gets_the_script_that_reads_its_tag():
    earlier = page(head="<script data-own-storage>earlier()</script>").encode()
    assert SCRIPT.encode() in saving_as(earlier, MOVED, ITS_DATA)
