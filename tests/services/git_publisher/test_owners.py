"""Changes to other people's pages, by every way that there is to make one."""

from datetime import timedelta
from functools import partial

import pytest

from shared import notices
from shared.forgetting import forget
from shared.jobs.model import Cancellation, State
from shared.jobs.parts import PageAction
from shared.jobs.store import Conflict
from shared.jobs.suggestions import NotAllowed, discard_draft, publish_draft
from shared.jobs.sweeper import sweep
from shared.moderation.blocks import block
from shared.pages.actions import submit_action
from shared.pages.model import Editing
from shared.pages.store import update_page
from tests.support.editing import call, does, replace, says
from tests.support.messages import said
from tests.support.owning import HIGHER, TIDES, TIDES_PAGE, make_tides, row
from tests.support.pages import page, script_a_build
from tests.support.people import BIGFOOT, DENIS, SHASTA, but, by
from tests.support.stories import SCENES, WHOLE, Writers, save

SAUNCHO = but(DENIS, user_id=5)
REMOVALS = [
    call("delete_file", path=TIDES),
    call("delete_file", path="src/tides/table.txt"),
    call("move_file", old_path=TIDES, new_path="mine.html"),
    replace(TIDES_PAGE, page("<h1>T</h1>"), TIDES),
]


@pytest.fixture
def made(workshop, model, arcade):
    return make_tides(workshop, model, SHASTA)


@pytest.fixture
def change(workshop, model, made):
    return partial(does, workshop, model, text="change tides.html")


def accepted(workshop, job, by=SHASTA):
    return workshop.run(publish_draft(workshop.jobs, job.id, by))


def told(workshop):
    return [(notice.user_id, notice.job_id) for notice in notices.due(workshop.jobs.engine)]


def set_on_page(workshop, **values):
    with workshop.jobs.engine.begin() as connection:
        update_page(connection, row(workshop).id, **values)


def test_every_kind_of_change_by_another_member_waits_for_the_owner(workshop, arcade, change, made):
    head = arcade.head()
    attempts = [
        HIGHER,
        replace("noon", "dusk", "src/tides/table.txt"),
        call("update_page", path=TIDES, title="Mine"),
        *REMOVALS,
    ]
    jobs = [change(DENIS, attempt, conversation=None) for attempt in attempts]
    # Whatever page the request seemed to be about.
    jobs.append(change(DENIS, HIGHER, text="add a file", conversation=None))
    jobs.append(workshop.run(workshop.jobs.undo(made.id, asker=DENIS)))
    assert [job.is_suggestion for job in jobs] == [True] * len(jobs)
    assert told(workshop) == [(SHASTA.user_id, job.id) for job in jobs]
    assert arcade.head() == head


def test_only_the_owner_or_an_admin_accepts(workshop, arcade, change):
    job = change(DENIS, HIGHER)
    assert said(job.reply, "suggestion.owner_of", page="“Wave Counter”")
    for member in (DENIS, SAUNCHO):
        with pytest.raises(NotAllowed):
            publish_draft(workshop.jobs, job.id, member)
    with pytest.raises(Conflict):
        workshop.jobs.confirm(job.id)
    assert said(says(workshop, DENIS, "publish it").reply, "suggestion.owner_only")
    with workshop.jobs.changing(job.id) as forced:
        forced.confirm()
    assert workshop.run(job).is_suggestion

    assert said(says(workshop, SHASTA, "publish it").reply, "suggestion.accepted")
    assert workshop.run(job).commit and b"Way in." in arcade.read(TIDES)
    assert row(workshop).owner_id == SHASTA.user_id
    assert told(workshop).count((SHASTA.user_id, job.id)) == 2, "once for each time it was offered"


def test_an_adopted_page_is_the_admins(workshop, model, arcade):
    job = does(workshop, model, DENIS, replace("Eat.", "Munch."))
    assert said(job.reply, "suggestion.the_admins") and told(workshop) == [(None, job.id)]
    with pytest.raises(NotAllowed):
        publish_draft(workshop.jobs, job.id, SHASTA)
    assert accepted(workshop, job, BIGFOOT).commit


def test_naming_an_admins_file_is_no_claim_to_it(workshop, model, arcade):
    arcade.push({"src/rules.txt": "no running"})
    naming = call("write_file", path="mine.html", content=page("<h1>Mine</h1><p>See rules.txt</p>"))
    assert does(workshop, model, DENIS, naming, text="add a file").commit
    job = does(workshop, model, DENIS, replace("no ", "", "src/rules.txt"), text="edit it")
    assert job.work.suggestion.owners == [None]


def test_a_suggestion_is_declined_withdrawn_or_expires(workshop, arcade, change, monkeypatch):
    head = arcade.head()
    declined, withdrawn, forgotten = (change(DENIS, HIGHER, conversation=None) for _ in range(3))
    with pytest.raises(NotAllowed):
        discard_draft(workshop.jobs, declined.id, SAUNCHO)
    discard_draft(workshop.jobs, declined.id, SHASTA)
    discard_draft(workshop.jobs, withdrawn.id, DENIS)
    monkeypatch.setattr("shared.jobs.sweeper.DRAFT_EXPIRES_AFTER", timedelta(0))
    sweep(workshop.jobs)
    endings = [workshop.jobs.get(j.id).work.cancellation for j in (declined, withdrawn, forgotten)]
    assert endings == [Cancellation.DECLINED, Cancellation.CALLED_OFF, Cancellation.EXPIRED]
    assert workshop.run(workshop.jobs.retry(declined.id)).is_suggestion
    assert arcade.head() == head


def test_the_owner_works_on_beside_a_suggestion_which_is_then_merged(workshop, arcade, change):
    suggested = change(DENIS, HIGHER)
    own = change(SHASTA, replace("Out.", "Far out.", TIDES))
    assert own.commit and not own.work.target.amends and b"Way in." not in arcade.read(TIDES)
    assert accepted(workshop, suggested).commit
    assert b"Way in." in arcade.read(TIDES) and b"Far out." in arcade.read(TIDES)
    assert workshop.stages(suggested).count("tester") == 2


def test_an_owners_undo_leaves_a_waiting_suggestion_alone(workshop, change):
    own = change(SHASTA, replace("Out.", "Far out.", TIDES))
    suggested = change(DENIS, HIGHER)
    assert says(workshop, SHASTA, "undo").work.target.undoes == own.id
    assert workshop.jobs.get(suggested.id).is_suggestion


def test_a_suggestion_that_has_to_be_made_again_is_offered_again(workshop, model, arcade, change):
    suggested = change(DENIS, HIGHER)
    change(SHASTA, replace("In.", "Rising.", TIDES))
    model.will("edit", replace("Rising.", "Way up.", TIDES), "Done.")
    assert accepted(workshop, suggested).is_suggestion
    assert b"Way up." not in arcade.read(TIDES)
    assert accepted(workshop, suggested).commit and b"Way up." in arcade.read(TIDES)


def test_a_follow_up_replaces_its_suggestion(workshop, arcade, change):
    first = change(DENIS, HIGHER)
    second = change(DENIS, replace("Out.", "Far out.", TIDES))
    assert second.is_suggestion
    with pytest.raises(Conflict):
        publish_draft(workshop.jobs, first.id, SHASTA)
    assert accepted(workshop, second).commit and b"Way in." in arcade.read(TIDES)


def test_a_held_draft_is_not_offered_until_its_author_says_so(workshop, change):
    held = change(DENIS, HIGHER, text="change tides.html but don't publish yet")
    assert said(held.reply, "suggestion.will_ask") and not held.is_suggestion and not told(workshop)
    with pytest.raises(NotAllowed):
        publish_draft(workshop.jobs, held.id, SHASTA)
    assert accepted(workshop, held, DENIS).is_suggestion


def test_a_file_that_two_owners_pages_load_needs_them_both(workshop, model, arcade, change):
    borrowing = page('<h1>Surf</h1><a href="tides/table.txt">Table</a>')
    change(SAUNCHO, call("write_file", path="surf.html", content=borrowing), text="add a file")
    job = change(DENIS, replace("noon", "dusk", "src/tides/table.txt"), conversation=None)
    assert accepted(workshop, job).work.suggestion.owners == [SAUNCHO.user_id]
    assert accepted(workshop, job, SAUNCHO).commit
    assert sorted(told(workshop)) == [(SHASTA.user_id, job.id), (SAUNCHO.user_id, job.id)]


@pytest.mark.parametrize("opened", ["by name", "to all", "by default"])
def test_an_editor_changes_a_page_and_can_only_suggest_removing_it(workshop, change, opened):
    if opened == "by default":
        workshop.configure(page_editing=Editing.OPEN)
    else:
        named = {"editors": [DENIS.user_id]}
        set_on_page(workshop, **named if opened == "by name" else {"editing": Editing.OPEN})
    assert all(change(DENIS, each, conversation=None).is_suggestion for each in REMOVALS)
    job = change(DENIS, HIGHER)
    assert job.commit and told(workshop)[-1] == (SHASTA.user_id, job.id)
    assert workshop.run(workshop.jobs.undo(job.id, asker=SHASTA)).commit
    assert change(SAUNCHO, HIGHER, conversation=None).is_suggestion == (opened == "by name")


def test_a_locked_page_takes_no_suggestion(workshop, model, arcade, change):
    set_on_page(workshop, editing=Editing.LOCKED)
    early = says(workshop, DENIS, "change tides.html", intent="edit")
    assert not model.asked("edit")
    late = change(DENIS, HIGHER, text="add a file", conversation=None)
    for job in (early, late):
        assert job.state is State.DONE and said(
            job.reply, "suggestion.locked", page="“Wave Counter”"
        )
    assert not told(workshop) and change(SHASTA, HIGHER).commit


def test_an_admins_change_is_published_and_the_owner_can_undo_it(workshop, arcade, change):
    job = change(BIGFOOT, HIGHER)
    assert job.commit and told(workshop) == [(SHASTA.user_id, job.id)]
    assert workshop.run(workshop.jobs.undo(job.id, asker=DENIS)).is_suggestion
    assert workshop.run(workshop.jobs.undo(job.id, asker=SHASTA)).commit
    assert b"Way in." not in arcade.read(TIDES)


@pytest.mark.parametrize("is_forgotten", [False, True])
def test_a_declined_undo_stays_declined_when_the_owner_undoes(
    workshop, arcade, change, is_forgotten
):
    jobs, job = workshop.jobs, change(SHASTA, HIGHER)
    declined = workshop.run(jobs.undo(job.id, asker=DENIS))
    discard_draft(jobs, declined.id, SHASTA)
    if is_forgotten:
        forget(jobs.engine, DENIS.user_id)
    assert workshop.run(jobs.undo(job.id, asker=SHASTA)).commit
    assert b"Way in." not in arcade.read(TIDES)
    assert jobs.get(declined.id).state is State.CANCELLED


def test_a_suggestion_to_remove_a_page_offers_no_remix(workshop, model):
    script_a_build(model)
    built = workshop.say("count the waves", intent="create", work=by(SHASTA))
    undo = workshop.run(workshop.jobs.undo(built.id, asker=DENIS))
    assert undo.is_suggestion and not undo.can_become_a_remix
    assert not said(undo.reply, "suggestion.what_next")


def test_nobody_else_brings_a_deleted_page_back(workshop, arcade, change):
    deleted = accepted(workshop, change(SHASTA, call("delete_file", path=TIDES)))
    assert workshop.run(workshop.jobs.undo(deleted.id, asker=DENIS)).is_suggestion
    assert TIDES not in arcade.files()


def test_a_refused_undo_does_not_keep_the_owner_from_undoing(workshop, arcade, change):
    job = change(SHASTA, HIGHER)
    set_on_page(workshop, editing=Editing.LOCKED)
    assert said(workshop.run(workshop.jobs.undo(job.id, asker=DENIS)).reply, "suggestion.locked")
    assert workshop.run(workshop.jobs.undo(job.id, asker=SHASTA)).commit
    assert b"Way in." not in arcade.read(TIDES)


def test_a_storys_owner_is_told_of_a_new_version_and_can_lock_its_page(workshop, model, arcade):
    writers = Writers(workshop, model)

    def publishes(writer, *parts):
        writers.say(
            "cowrite, just do it", save(*parts), "So.", means={"trust": True}, work=by(writer)
        )
        return writers.say("put it up", means={"action": "publish"}, work=by(writer))

    path = publishes(SHASTA, *WHOLE).work.draft.page
    second = publishes(DENIS, SCENES[0] | {"text": "Denis was here."})
    assert second.commit and told(workshop) == [(SHASTA.user_id, second.id)]
    with workshop.jobs.engine.begin() as connection:
        update_page(connection, row(workshop, path).id, editing=Editing.LOCKED)
    third = publishes(DENIS, SCENES[0] | {"text": "And again."})
    assert said(third.reply, "suggestion.locked") and b"And again." not in arcade.read(path)


def test_the_admins_are_asked_in_place_of_a_blocked_owner(workshop, change):
    block(workshop.jobs, SHASTA.user_id, BIGFOOT)
    job = change(DENIS, HIGHER)
    assert said(job.reply, "suggestion.the_admins") and told(workshop) == [(None, job.id)]
    assert accepted(workshop, job, BIGFOOT).commit and row(workshop).owner_id == SHASTA.user_id


def test_an_owner_whose_file_was_borrowed_is_told_the_way_out(workshop, change):
    borrowing = page('<h1>Surf</h1><a href="tides/table.txt">Table</a>')
    change(DENIS, call("write_file", path="surf.html", content=borrowing), text="add a file")
    own = partial(change, SHASTA, replace("noon", "dusk", "src/tides/table.txt"), conversation=None)
    assert said(own().reply, "suggestion.waiting_too")
    with workshop.jobs.engine.begin() as connection:
        update_page(connection, row(workshop, "src/surf.html").id, editing=Editing.LOCKED)
    assert said(own().reply, "suggestion.closed_too", page="“Wave Counter”")


def test_an_editor_cannot_unlist_a_page_by_undoing_its_listing(workshop, arcade):
    workshop.configure(page_editing=Editing.OPEN)
    arcade.push({TIDES: TIDES_PAGE})
    workshop.publisher.sync()
    listing = PageAction(kind="list", page_id=row(workshop).id)
    listed = workshop.run(submit_action(workshop.jobs, listing, BIGFOOT))
    assert workshop.run(workshop.jobs.undo(listed.id, asker=DENIS)).is_suggestion


def test_what_waits_to_change_a_page_ends_when_the_page_is_deleted(workshop, change):
    drafts = [change(DENIS, wish, conversation=None) for wish in (HIGHER, REMOVALS[0])]
    page_id = row(workshop).id

    def act(kind, asker):
        action = PageAction(kind=kind, page_id=page_id)
        return workshop.run(submit_action(workshop.jobs, action, asker))

    assert act("delete", SHASTA).commit
    wish_to_restore = act("restore", DENIS)
    sweep(workshop.jobs)
    for draft in (workshop.jobs.get(each.id) for each in drafts):
        assert said(draft.reply, "cancelled.page_deleted") and not draft.has_a_preview
    assert workshop.jobs.get(wish_to_restore.id).is_suggestion
