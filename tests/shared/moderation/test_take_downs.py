import pytest

from shared import notices
from shared.jobs.parts import PageAction
from shared.jobs.store import Conflict
from shared.moderation.log import Act
from shared.moderation.take_downs import order
from shared.pages.actions import submit_action
from tests.support.messages import said
from tests.support.moderating import as_it_stands, change, do_chores, logged, make, see_through
from tests.support.owning import row
from tests.support.people import BIGFOOT, DENIS, SHASTA, by
from tests.support.stories import WHOLE, Writers, save

HOLD = "change {}, but don't publish yet"


@pytest.fixture
def tide(workshop, model, arcade):
    return make(workshop, model, SHASTA, "tide")


def do(workshop, act, page, admin=BIGFOOT):
    order(workshop.jobs, act, page.id, admin)
    see_through(workshop)
    return logged(workshop.jobs)[-1]


def by_owner(workshop, kind, page):
    return workshop.run(
        submit_action(workshop.jobs, PageAction(kind=kind, page_id=page.id), SHASTA)
    )


def told(jobs, user_id):
    return [n.text for n in notices.due(jobs.engine) if n.user_id == user_id and not n.job_id]


def test_drafts_go_with_the_page_and_its_owner_cannot_bring_it_back(workshop, model, arcade, tide):
    jobs, other = workshop.jobs, make(workshop, model, SHASTA, "other")
    drafts = [
        change(workshop, model, SHASTA, tide, "A.", "X.", HOLD),
        change(workshop, model, DENIS, tide, "B.", "Y."),
    ]
    unrelated = change(workshop, model, SHASTA, other, "A.", "X.", HOLD)
    entry = do(workshop, Act.TAKE_DOWN, tide)
    assert entry.status == "done" and tide.path not in arcade.files()
    assert [jobs.get(job.id).work.cancellation for job in drafts] == ["taken_down"] * 2
    assert jobs.get(unrelated.id).state == "waiting"
    [notice] = told(jobs, SHASTA.user_id)
    assert said(notice, "to_owner.take_down", page="Wave Counter")

    tries = [
        workshop.run(jobs.retry(drafts[0].id)),
        workshop.run(jobs.undo(entry.job_id, asker=SHASTA)),
        by_owner(workshop, "restore", tide),
    ]
    assert [said(job.reply, "suggestion.taken_down") for job in tries] == [True] * 3
    assert tide.path not in arcade.files()

    assert do(workshop, Act.BRING_BACK, tide).status == "done"
    assert tide.path in arcade.files()
    assert change(workshop, model, SHASTA, tide, "A.", "Mine again.").commit


def test_a_story_that_is_down_cannot_be_published_anew(workshop, model, remote):
    writers = Writers(workshop, model)
    writers.say("Just do it.", save(*WHOLE), "There.", intent="cowrite", work=by(SHASTA))
    path = writers.say("publish it", work=by(SHASTA)).work.draft.page
    do(workshop, Act.TAKE_DOWN, row(workshop, path))
    assert said(writers.say("publish it", work=by(SHASTA)).reply, "suggestion.taken_down")
    assert path not in remote.files()


def test_a_push_that_fails_is_never_called_a_take_down(workshop, model, arcade, tide):
    jobs, draft = workshop.jobs, change(workshop, model, SHASTA, tide, "A.", "X.", HOLD)
    arcade.hook("pre-receive", "exit 1")
    order(jobs, Act.TAKE_DOWN, tide.id, BIGFOOT)
    with pytest.raises(Conflict):
        order(jobs, Act.TAKE_DOWN, tide.id, None)
    do_chores(jobs)
    assert said(*told(jobs, None), "page_act.take_down_pending")
    see_through(workshop)
    assert said(*told(jobs, None), "page_act.take_down_failed")
    assert (told(jobs, SHASTA.user_id), jobs.get(draft.id).state) == ([], "waiting")

    arcade.hook("pre-receive", "exit 0")
    do(workshop, Act.TAKE_DOWN, tide)
    assert said(*told(jobs, None), "page_act.take_down_done")
    assert [entry.status for entry in logged(jobs)] == ["failed", "done"]


def test_a_page_that_its_owner_deleted_is_held_down_but_not_republished(workshop, arcade, tide):
    by_owner(workshop, "delete", tide)
    assert do(workshop, Act.TAKE_DOWN, tide).status == "done"
    assert not by_owner(workshop, "restore", tide).commit
    assert do(workshop, Act.BRING_BACK, tide).status == "done"
    assert tide.path not in arcade.files()
    assert said(told(workshop.jobs, SHASTA.user_id)[-1], "to_owner.released")
    assert by_owner(workshop, "restore", tide).commit


def test_an_ordinary_undo_of_a_take_down_is_logged_too(workshop, arcade, tide):
    jobs = workshop.jobs
    job_id = do(workshop, Act.TAKE_DOWN, tide, admin=None).job_id
    for is_down in (False, True):
        job_id = workshop.run(jobs.undo(job_id, asker=BIGFOOT)).id
        do_chores(jobs)
        do_chores(jobs)
        assert as_it_stands(jobs, tide).taken_down is is_down
    assert [(entry.action, entry.actor_id) for entry in logged(jobs)] == [
        ("take_down", None),
        ("bring_back", BIGFOOT.user_id),
        ("take_down", BIGFOOT.user_id),
    ]
    do(workshop, Act.BRING_BACK, tide)
    assert tide.path in arcade.files()


def test_a_waiting_remix_goes_with_its_original(workshop, model, tide):
    model.will("router", {"intent": "create", "page": tide.path, "remix": True, "unchanged": True})
    workshop.configure(review_changes=True)
    remix = workshop.say("remix tide.html", work=by(DENIS))
    assert remix.state == "waiting" and remix.work.new_page.remix_of == tide.id
    workshop.configure(review_changes=False)
    do(workshop, Act.TAKE_DOWN, tide)
    assert workshop.jobs.get(remix.id).work.cancellation == "taken_down"
