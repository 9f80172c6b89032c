"""Every way to a change, tried by someone who may not take it and by someone who may."""

from functools import partial

from shared.access import Level
from shared.jobs.model import Intent, State
from tests.support.editing import SNAKE, call, edit, replace
from tests.support.pages import page
from tests.support.people import BIGFOOT, DENIS, GUEST, SHASTA, but, by

NO_ROLE, NOT_YOURS, NOT_MAKER = "takes a role", "not yours", "You didn't make"


def says(workshop, asker, text, until=None, **options):
    return workshop.say(text, until, work=by(asker), **options)


def does(workshop, model, asker, *calls, **options):
    job = edit(workshop, model, *calls, work=by(asker), **options)
    model.reset()
    return job


def test_someone_who_may_only_chat_finds_no_way_to_build(workshop, model, arcade):
    guest = partial(says, workshop, GUEST)
    assert NO_ROLE in guest("make me a snake game").reply
    for intent in (Intent.CREATE, Intent.EDIT, Intent.FIX):
        assert NO_ROLE in guest("snake.html", intent=intent).reply
    assert NO_ROLE in says(workshop, but(GUEST, level=Level.NONE), "hey").reply
    assert not model.requests

    model.always("router", {"intent": "research"})
    assert NO_ROLE in guest("zzz qq").reply
    for intent in ("create", "edit"):
        model.will("chat", call("hand_over", intent=intent))
        job = guest("you know what to do", intent=Intent.CHAT)
        assert NO_ROLE in job.reply and workshop.stages(job) == ["agent"]
    model.will("read", "It's about eating.")
    assert guest("what is snake.html about?", intent=Intent.READ).reply == "It's about eating."


def test_the_routers_question_is_for_the_one_who_was_asked(workshop, model, arcade):
    model.always("router", {"intent": "chat"})
    model.always("chat", "Hey.")

    assert "Which one" in says(workshop, SHASTA, "change the owl page", intent="edit").reply
    assert says(workshop, DENIS, "2").reply == "Hey."
    assert says(workshop, SHASTA, "2", "agent").work.earlier == ["change the owl page"]


def test_an_answer_is_judged_by_the_role_that_the_person_has_now(workshop, arcade):
    assert "Which one" in says(workshop, SHASTA, "change the owl page", intent="edit").reply
    assert NO_ROLE in says(workshop, but(SHASTA, level=Level.CHAT), "2").reply


def test_in_a_shared_thread_a_draft_and_a_change_stay_their_askers(workshop, model, arcade):
    shasta, denis = partial(says, workshop, SHASTA), partial(says, workshop, DENIS)
    wait = "change snake.html but don't publish yet"
    draft = does(workshop, model, SHASTA, replace("Eat.", "Munch."), text=wait)
    for text in ("publish it", "discard it", "undo"):
        assert NOT_YOURS in denis(text, intent="git").reply
    model.will("git", call("commit_changes"))
    assert NOT_YOURS in denis("let the world see", intent="git").reply
    assert "Someone else's draft" in denis("change snake.html", intent="edit").reply
    assert NO_ROLE in says(workshop, but(SHASTA, level=Level.CHAT), "publish it").reply
    assert workshop.jobs.get(draft.id).state is State.WAITING

    dash = replace("Owl Dash", "Owl Run", "src/owl-dash.html")
    later = does(workshop, model, DENIS, dash, text=wait.replace("snake", "owl-dash"))
    assert shasta("publish it").work.follows == draft.id
    commit = workshop.run(draft).commit
    assert "is gone" in says(workshop, BIGFOOT, "discard it", intent="git").reply
    assert workshop.jobs.get(later.id).state is State.CANCELLED

    assert NOT_YOURS in denis("undo").reply
    assert NOT_YOURS in workshop.say("undo", work=by(DENIS, about=draft.id)).reply
    for arguments in ({"commit": commit}, {"path": "snake.html"}):
        model.will("git", call("undo_change", **arguments))
        assert NOT_YOURS in denis("take that back", intent="git", conversation="other").reply
    for asker in (SHASTA, BIGFOOT):
        job = says(workshop, asker, "undo", "revert")
        assert job.work.undoes == draft.id
        workshop.jobs.cancel(job.id)


def test_an_adopted_page_may_be_edited_but_not_taken_away(workshop, model, arcade):
    denis = partial(does, workshop, model, DENIS)
    styles = f"<style>{'p { color: red }' * 30}</style>"
    commented_out = SNAKE.replace("<body>", "<body><!--").replace("</body>", "--></body>")
    for attempt in (
        call("delete_file", path="snake.html"),
        call("move_file", old_path="snake.html", new_path="mine.html"),
        call("write_file", path="snake.html", content=f"<html>{styles}<body></body></html>"),
        call("write_file", path="snake.html", content=commented_out),
        replace(SNAKE, ""),
    ):
        job = denis(attempt)
        assert NOT_MAKER in job.reply and "Nothing changed" in job.reply
        assert not workshop.jobs.draft(job.id)
    hiding = denis(call("update_page", path="snake.html", hidden=True), "NO CHANGE: I can't.")
    assert "Nothing changed" in hiding.reply

    for job in (
        denis(replace("<p>Grow.</p>", ""), until="tester", conversation="a"),
        does(workshop, model, BIGFOOT, call("delete_file", path="snake.html"), until="tester"),
    ):
        assert workshop.jobs.draft(job.id)


def test_a_page_stays_its_makers_through_an_admins_amendment_move_and_undo(workshop, model, arcade):
    def may_delete(asker, path):
        deleting = call("delete_file", path=path)
        job = does(workshop, model, asker, deleting, until="tester", conversation=None)
        return NOT_MAKER not in (job.reply or "")

    tides = call("write_file", path="tides.html", content=page("<h1>Tides</h1><p>In.</p>"))
    does(workshop, model, SHASTA, tides, text="add a file but don't publish yet")
    more = replace("In.", "In and out.", "src/tides.html")
    amended = does(workshop, model, BIGFOOT, more, text="change tides.html")
    assert amended.work.amends and workshop.run(workshop.jobs.confirm(amended.id)).commit
    assert may_delete(SHASTA, "tides.html") and not may_delete(DENIS, "tides.html")

    moving = call("move_file", old_path="tides.html", new_path="surf.html")
    moved = does(workshop, model, BIGFOOT, moving, text="rename tides.html")
    assert moved.commit
    assert may_delete(SHASTA, "surf.html") and not may_delete(DENIS, "surf.html")

    assert workshop.run(workshop.jobs.undo(moved.id)).commit
    assert may_delete(SHASTA, "tides.html") and not may_delete(DENIS, "tides.html")
