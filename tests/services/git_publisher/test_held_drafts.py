import pytest

from shared.commands import Command
from shared.jobs.controls import job_to_control
from shared.jobs.model import Work
from shared.jobs.parts import Request
from shared.jobs.store import Conflict
from shared.messages import say
from tests.support.editing import SNAKE, call, does, edit, replace
from tests.support.messages import said
from tests.support.pages import page, script_a_build
from tests.support.people import BIGFOOT

HOLD = "change snake.html, but don't publish yet"
MUNCH = SNAKE.replace("Eat.", "Munch.")


def snake(arcade):
    return arcade.read("src/snake.html").decode()


def tell(workshop, text):
    """Say it, and let a draft that it confirms go on."""
    job = workshop.say(text)
    return (
        workshop.run(workshop.jobs.get(job.work.agent.follows)) if job.work.agent.follows else job
    )


def test_a_held_draft_is_published_when_the_person_says_so(workshop, model, arcade):
    job = edit(workshop, model, replace("Eat.", "Munch."), "It's live!", text=HOLD)
    assert (job.state, snake(arcade)) == ("waiting", SNAKE)
    assert (
        said(job.reply, "waiting.change")
        and said(job.reply, "summary_drafted.edited")
        and "live" not in job.reply
    )
    assert tell(workshop, "publish it").id == job.id
    assert snake(arcade) == MUNCH


@pytest.mark.parametrize("words", ["discard it", "undo"])
def test_a_held_draft_can_be_thrown_away(workshop, model, arcade, words):
    job = edit(workshop, model, replace("Eat.", "Munch."), text=HOLD)
    assert said(tell(workshop, words).reply, "draft.discarded")
    assert (workshop.jobs.get(job.id).state, snake(arcade)) == ("cancelled", SNAKE)


def test_undo_after_an_amendment_that_came_to_nothing_asks_first(workshop, model, arcade):
    draft = edit(workshop, model, replace("Eat.", "Munch."), text=HOLD)
    edit(workshop, model, "NO CHANGE: no.")
    assert said(tell(workshop, "undo").reply, "draft.undo_after_failure")
    assert workshop.jobs.get(draft.id).state == "waiting"
    assert said(tell(workshop, "undo").reply, "draft.discarded")


def test_a_member_is_told_of_the_later_draft_without_its_id(workshop, model, arcade):
    first = does(workshop, model, BIGFOOT, replace("Eat.", "Munch."), text=HOLD)
    does(workshop, model, BIGFOOT, replace("Grow.", "Swell."))
    assert workshop.jobs.get(first.id).reply == say("cancelled.replaced")


def test_undo_and_redo_go_through_a_new_page_s_amendments_one_at_a_time(workshop, model, remote):
    def waits_after(words):
        draft = workshop.run(workshop.jobs.get(workshop.say(words).work.agent.follows))
        assert [job.id for job in workshop.jobs.find() if job.state == "waiting"] == [draft.id]
        return draft.id

    workshop.configure(review_changes=True)
    script_a_build(model)
    drafts = [workshop.say("make a page that counts waves").id]
    for old, new in (("Waves", "Tides"), ("Tides", "Surf")):
        change = replace(f"<h1>{old}", f"<h1>{new}", "wave-counter.html")
        drafts.append(edit(workshop, model, change, text=f"call it {new}").id)
        model.reset()
    steps = [waits_after(words) for words in ("undo", "undo", "bring it back", "undo")]
    assert steps == [drafts[1], drafts[0], drafts[1], drafts[0]]
    assert tell(workshop, "publish it").commit
    assert b"<h1>Waves" in remote.read("src/wave-counter.html")


def test_try_again_does_not_bring_a_discarded_draft_back(workshop, model, arcade):
    jobs = workshop.jobs
    stopped = jobs.cancel(
        edit(workshop, model, replace("Eat.", "Munch."), text=HOLD, until="tester").id
    )
    assert job_to_control(jobs, Command.RETRY, "thread", None) == stopped
    jobs.cancel(workshop.run(jobs.retry(stopped.id)).id)
    assert job_to_control(jobs, Command.RETRY, "thread", None) is None


def test_under_review_a_new_page_waits_and_follow_ups_amend_it(workshop, model, remote):
    workshop.configure(review_changes=True)
    script_a_build(model)
    first = workshop.say("make a page that counts waves")
    second = edit(
        workshop,
        model,
        replace("<h1>Waves", "<h1>Tides", "wave-counter.html"),
        text="call it Tides",
    )
    assert (second.state, remote.projects()) == ("waiting", {})

    with pytest.raises(Conflict, match=say("cancelled.replaced_by", job=second.id)):
        workshop.jobs.confirm(first.id)
    model.will("git", call("commit_changes"))
    workshop.say("looks right to me, put that draft on the site", intent="git")
    done = workshop.run(second)
    assert b"<h1>Tides" in remote.read("src/wave-counter.html")
    assert "thumbs/wave-counter.jpg" in remote.changed_by(done.commit)
    assert remote.projects()["wave-counter"]["icon"] == "🌊"


def test_a_draft_that_was_not_ready_when_the_person_wrote_is_not_published(workshop, model, arcade):
    job = edit(workshop, model, replace("Eat.", "Munch."), text=HOLD, until="tester")
    hasty = workshop.say("publish it", "router", intent="git")
    workshop.run(job)
    assert said(workshop.run(hasty).reply, "draft.not_seen_yet") and snake(arcade) == SNAKE


def test_a_change_to_another_page_does_not_touch_the_draft(workshop, model, arcade):
    held = edit(workshop, model, replace("Eat.", "Munch."), text=HOLD)
    other = edit(
        workshop, model, replace("<h1>Owl", "<h1>Big Owl", "owl-dash.html"), text="owl-dash.html"
    )
    assert (other.state, workshop.jobs.get(held.id).state, snake(arcade)) == (
        "done",
        "waiting",
        SNAKE,
    )


def test_deleting_a_page_waits_and_can_be_undone(workshop, model, arcade):
    job = edit(workshop, model, call("delete_file", path="snake.html"))
    assert job.state == "waiting" and said(job.reply, "hold.deletes", subject="“Snake”")
    workshop.run(workshop.jobs.confirm(job.id))
    assert "src/snake.html" not in arcade.files() and "snake" not in arcade.projects()

    tell(workshop, "undo that")
    assert snake(arcade) == SNAKE and arcade.projects()["snake"]["stars"] == 5


def test_removing_most_of_a_page_waits(workshop, model, arcade):
    arcade.push({"src/snake.html": SNAKE.replace("Grow.", "Grow.\n" * 200)})
    job = edit(
        workshop, model, call("write_file", path="snake.html", content=page("<h1>Snake</h1>"))
    )
    assert job.state == "waiting" and said(job.reply, "hold.removes_most", subject="“Snake”")


def test_only_the_draft_or_change_that_was_named_is_acted_on(workshop, model, arcade):
    edit(
        workshop, model, call("update_page", path="owl-dash.html", icon="🦉"), text="owl-dash.html"
    )
    edit(
        workshop, model, call("update_page", path="owl-quiz.html", icon="❓"), text="owl-quiz.html"
    )
    deletion = edit(workshop, model, call("delete_file", path="snake.html"))
    model.will("git", call("commit_changes"), call("undo_change"))

    assert said(workshop.say("publish owl-dash.html", intent="git").reply, "draft.none_to_publish")
    workshop.say("take back the change to owl-dash.html", intent="git")
    assert [arcade.projects()[slug].get("icon") for slug in ("owl-dash", "owl-quiz")] == [
        None,
        "❓",
    ]
    assert said(
        workshop.say("undo", intent="git", work=Work(request=Request(about=deletion.id))).reply,
        "draft.discarded",
    )


def test_a_follow_up_that_takes_the_change_back_ends_the_draft(workshop, model, arcade):
    held = edit(workshop, model, replace("Eat.", "Munch."), text=HOLD)
    assert said(edit(workshop, model, replace("Munch.", "Eat.")).reply, "test.draft_emptied")
    assert workshop.jobs.get(held.id).state == "cancelled"


def test_a_follow_up_waits_with_a_draft_of_the_pages_script_and_keeps_its_warning(
    workshop, model, arcade
):
    write = call("write_file", path="speed.js", content="let speed = 2;")
    edit(workshop, model, write, replace("Absent", "x"), text=HOLD)
    job = edit(workshop, model, replace("2", "3", "speed.js"), text="make it faster still")
    assert job.state == "waiting" and said(job.reply, "agent.edit_failed")
