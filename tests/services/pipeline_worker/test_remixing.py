"""A remix, from the router to the commit."""

from datetime import timedelta

import pytest

from shared.jobs.model import Cancellation, State
from shared.jobs.pruning import prune
from shared.jobs.suggestions import discard_draft, publish_draft
from shared.messages import say
from shared.pages.model import Editing
from shared.site.limits import MAX_DRAFT_FILES
from tests.fakes.model import Say
from tests.support.editing import SNAKE, call, does, replace, results, says
from tests.support.messages import said
from tests.support.pages import BROKEN_COUNTER, REPAIR, page
from tests.support.people import DENIS, GUEST, SHASTA, by
from tests.support.remixing import (
    CATS,
    COPY,
    HIGHER,
    MEOW,
    NAME,
    TIDES,
    TIDES_PAGE,
    put_up_tides,
    row,
    set_on_tides,
)
from tests.support.workshop import SITE_URL


@pytest.fixture
def tides(workshop, remote):
    put_up_tides(workshop, remote)


@pytest.fixture
def text(remote):
    return lambda path: remote.read(path).decode()


@pytest.fixture
def remix(workshop, model):
    def remix(*edits, asker=DENIS, until=None, about=None, **answer):
        model.reset()
        usual = {"intent": "create", "remix": True, "page": TIDES, "unchanged": not edits}
        model.will("router", usual | answer)
        model.always("architect", NAME)
        model.will("edit", *edits, "Done, man.")
        return workshop.say("my secret words", until, work=by(asker, about=about))

    return remix


def test_a_remix_is_a_new_page_of_the_askers_and_leaves_the_original(
    workshop, model, remote, tides, remix, text
):
    trespasses = [
        replace("In.", "Mine.", TIDES),
        call("write_file", path="src/tides/more.txt", content="mine"),
        call("delete_file", path="src/tides/table.txt"),
        call("delete_file", path=CATS),
        call("update_page", path=TIDES, title="Mine"),
    ]
    job = remix(
        Say(calls=[each.calls[0] for each in trespasses]),
        MEOW,
        replace("noon", "dusk", "src/cat-tides/table.txt"),
    )

    assert [told.startswith("Edited") for told in results(model)] == [False] * 5 + [True] * 2
    assert {path for path in remote.changed_by(job.commit) if "/" in path} == {
        CATS,
        "src/cat-tides/table.txt",
        "thumbs/cat-tides.jpg",
    }
    html = text(CATS)
    assert "Meow." in html and 'href="cat-tides/table.txt"' in html
    assert "<title>Cat Tides</title>" in html and f'content="{SITE_URL}/{CATS}"' in html
    assert remote.projects()["cat-tides"] == {
        "title": "Cat Tides",
        "description": "Cats go in.",
        "icon": "🐈",
        "collection": "unsorted",
        "thumbnail": "thumbs/cat-tides.jpg",
        "remix_of": {"title": "Tides", "path": TIDES},
    }
    mine = row(workshop, CATS)
    assert (mine.owner_id, mine.remixed_from) == (DENIS.user_id, row(workshop).id)
    # Neither needs the other's say afterwards.
    for owner, path in ((SHASTA, "src/tides/table.txt"), (DENIS, "src/cat-tides/table.txt")):
        assert does(workshop, model, owner, replace("high", "low", path), text="change it").commit


def test_an_adopted_page_is_copied_with_no_model(workshop, remote, text):
    html = "<!doctype html><title>Old &amp; Gold</title><h1>Gold</h1><script src=js/a.js></script>"
    remote.push({"src/old.html": html, "src/js/a.js": "document.body.append('Rush');"})
    workshop.use_model(None)
    jobs = [says(workshop, DENIS, words) for words in ("remix old.html", "remix it")]

    assert [job.work.draft.page for job in jobs] == [
        "src/old-gold-remix.html",
        "src/old-gold-remix-2.html",
    ]
    assert jobs[1].commit and text("src/old-gold-remix-2/a.js") == text("src/js/a.js")
    # It looks as it did, although it breaks the house style.
    assert "page-theme.css" not in text("src/old-gold-remix.html")
    assert remote.projects()["old-gold-remix"]["remix_of"]["title"] == "Old & Gold"


def test_a_plain_copy_takes_only_the_routers_call(model, tides, remix):
    job = remix()
    assert job.commit and job.work.draft.page == COPY and len(model.requests) == 1


def test_a_name_never_comes_from_the_request(workshop, model, tides, remix):
    job = remix(replace("Out.", "Meow.", COPY), until="architect")
    model.will("architect", "No idea, man.")
    assert workshop.run(job).work.draft.page == COPY


def test_a_change_that_is_not_made_publishes_no_copy(remote, tides, remix):
    head, job = remote.head(), remix("NO CHANGE: cats hate water.")
    assert said(job.reply, "remix.not_made") and remote.head() == head


def test_the_answer_to_the_agents_question_goes_on_with_the_remix(tides, remix, text):
    remix("NO CHANGE: which cats?")
    assert remix(MEOW, remix=False, continues=True, page=CATS).commit and "Meow." in text(CATS)


def test_a_broken_original_is_repaired_in_the_copy_alone(workshop, model, remote, remix, text):
    remote.push({"src/waves.html": BROKEN_COUNTER})
    job = remix(page="src/waves.html", until="repair")
    model.always("repair", REPAIR)
    job = workshop.run(job)
    assert job.commit and "++waves" in text(job.work.draft.page)
    assert text("src/waves.html") == BROKEN_COUNTER


def test_a_fault_that_the_original_is_usable_with_is_not_held_against_it(remote, remix):
    twice = "let n = 0; go.ontouchstart = go.onclick = () => { go.textContent = ++n };"
    remote.push({"src/waves.html": page('<button id="go">Count</button>', twice)})
    job = remix(page="src/waves.html")
    assert job.commit and "TAP_ACTS_TWICE" in {each.code for each in job.work.test.findings}


def test_a_page_with_too_many_files_is_not_to_be_asked_for_in_parts(remote, remix):
    files = {f"src/notes/{n}.txt": "A note" for n in range(MAX_DRAFT_FILES)}
    links = "".join(f'<a href="notes/{n}.txt">Note</a>' for n in range(MAX_DRAFT_FILES))
    remote.push({"src/notes.html": page(links), **files})
    job = remix(page="src/notes.html")
    assert not job.commit and said(job.reply, "remix.too_big")


def test_a_file_that_could_not_be_followed_is_owned_up_to(remote, remix):
    html = page("<h1>Words</h1>", 'fetch(["words", "json"].join("."))')
    remote.push({"src/words.html": html, "src/words.json": "[]"})
    job = remix(page="src/words.html")
    assert job.commit and said(job.reply, "remix.shares_files", path=say("file_kind.other"))


def test_it_asks_which_page_and_goes_on_with_the_answer(workshop, remote, tides, remix, text):
    assert said(
        remix(MEOW, page=None, choices=[TIDES, "src/snake.html"]).reply, "router.which_page"
    )
    assert says(workshop, DENIS, "1").commit and "Meow." in text(CATS)


def test_an_unknown_page_is_asked_about_and_never_built_from_nothing(model, tides, remix):
    assert said(remix(MEOW, page="unknown").reply, "router.which_page")
    job = remix(MEOW, remix=False, continues=True)
    assert job.commit and job.work.new_page.original.path == TIDES


def test_it_takes_the_building_role(model, tides, remix):
    assert said(remix(asker=GUEST).reply, "role_needed.build")


def test_a_taken_name_moves_the_copy_and_keeps_its_change(
    workshop, model, remote, tides, remix, text
):
    job = remix(MEOW, until="publisher")
    remote.push({CATS: SNAKE, "src/cat-tides/table.txt": "theirs"})
    calls, job = len(model.requests), workshop.run(job)
    html = text("src/cat-tides-2.html")
    assert job.commit and len(model.requests) == calls and text(CATS) == SNAKE
    assert "Meow." in html and "cat-tides-2/table.txt" in html and "cat-tides-2.jpg" in html
    assert text("src/cat-tides-2/table.txt") == "high at noon\n"


def test_a_remix_that_was_stopped_and_pruned_is_made_again(workshop, remote, tides, remix, text):
    job = remix(MEOW, until="agent")
    workshop.jobs.cancel(job.id)
    prune(workshop.jobs.engine, timedelta(0))
    assert workshop.run(workshop.jobs.retry(job.id)).commit and "Meow." in text(CATS)


def test_a_held_remix_takes_a_follow_up_and_is_still_a_remix(
    workshop, model, remote, tides, remix, text
):
    assert remix(MEOW, hold=True).state is State.WAITING
    later = does(workshop, model, DENIS, replace("In.", "Purr.", CATS), text="change it")
    assert CATS not in remote.files()
    assert workshop.run(publish_draft(workshop.jobs, later.id, DENIS)).commit
    assert "Meow." in text(CATS) and "Purr." in text(CATS)
    assert row(workshop, CATS).remixed_from == row(workshop).id
    assert remote.projects()["cat-tides"]["remix_of"]["path"] == TIDES


@pytest.mark.parametrize("stage", ["target", "builder", "publisher"])
def test_a_taken_down_page_is_not_remixed(workshop, remote, tides, remix, stage):
    head, job = remote.head(), remix(until=stage)
    set_on_tides(workshop, taken_down=True)
    assert said(workshop.run(job).reply, "remix.taken_down") and remote.head() == head


def test_a_suggestion_becomes_a_remix_and_is_then_withdrawn(
    workshop, model, remote, tides, remix, text
):
    suggestion = does(workshop, model, DENIS, HIGHER, text="change tides.html")
    job = remix(instead=True, until="publisher")
    assert workshop.jobs.get(suggestion.id).is_suggestion
    assert workshop.run(job).commit and len(model.requests) == 1
    assert "Way in." in text(COPY) and text(TIDES) == TIDES_PAGE
    assert workshop.jobs.get(suggestion.id).work.cancellation is Cancellation.REMIXED


def test_another_remix_or_another_person_leaves_a_suggestion(
    workshop, model, remote, tides, remix, text
):
    suggestion = does(workshop, model, DENIS, HIGHER, text="change tides.html")
    assert remix(MEOW).commit and remix(asker=SHASTA, instead=True, about=suggestion.id).commit
    assert "Way in." not in text(CATS) + text(COPY)
    assert workshop.jobs.get(suggestion.id).is_suggestion


@pytest.mark.parametrize("fate", ["locked", "declined and pruned"])
def test_with_no_draft_the_request_is_the_change(workshop, model, remote, tides, remix, fate, text):
    set_on_tides(workshop, editing=Editing.LOCKED if fate == "locked" else None)
    asked = does(workshop, model, DENIS, HIGHER, text="change tides.html to have cats")
    if fate != "locked":
        discard_draft(workshop.jobs, asked.id, SHASTA)
        prune(workshop.jobs.engine, timedelta(0))
    assert remix(MEOW, unchanged=True, page=None).commit and "Meow." in text(CATS)
    assert "to have cats" in model.asked("edit")[0].body["messages"][-1]["content"]


def test_a_held_change_stays_held_as_a_remix(workshop, model, tides, remix):
    does(workshop, model, DENIS, HIGHER, text="change tides.html but don't publish")
    assert remix(instead=True).state is State.WAITING
