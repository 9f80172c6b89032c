from datetime import timedelta

from sqlalchemy import update

from shared.db import tables
from shared.jobs.attachments import Attachment
from shared.jobs.bystanders import KEPT_FOR, NO_LONGER_KEPT, drop_old_context
from shared.jobs.model import State
from tests.fakes.model import HttpError
from tests.support.editing import call, edit, replace
from tests.support.pages import COUNTER, script_a_build
from tests.support.people import BIGFOOT, DENIS, SHASTA, by
from tests.support.research import give_web_models
from tests.support.reviewing import graded, retitle
from tests.support.searching import places_with

SECRET = "my cousin zqcousin moved to the valley"
AROUND = {"context": ["Zqa: zqb", f"Zqdenis: {SECRET}"], "replied_to": "Zqjade: zqc"}


def an_hour_later(jobs, by=KEPT_FOR + timedelta(seconds=1)):
    with jobs.engine.begin() as connection:
        connection.execute(update(tables.jobs).values(stopped_at=tables.jobs.c.stopped_at - by))
    drop_old_context(jobs.engine)


def test_context_leaves_every_table_and_the_request_stays(workshop, model, jobs, arcade, tmp_path):
    give_web_models(workshop, tmp_path)
    script_a_build(model, features=[SECRET])
    model.always("search", "Sunny.")
    model.always("summary", f"Somebody said: {SECRET}")
    model.always("chat", "Far out.")
    model.will("chat", call("web_search", query=SECRET), f"I heard that {SECRET}, man.")
    first = workshop.say("what is the news, ownword", work=by(SHASTA, **AROUND))
    workshop.say("make a counter", work=by(SHASTA, **AROUND))
    workshop.say("search the weather", work=by(SHASTA, **AROUND))
    edit(workshop, model, replace("Eat.", "Munch."), work=by(BIGFOOT, **AROUND))
    for number in range(9):
        workshop.say(f"and number {number}?", work=by(SHASTA))
    copies = {"jobs.work", "jobs.reply", "events.data", "model_calls.prompt", "summaries.text"}

    an_hour_later(jobs, KEPT_FOR - timedelta(minutes=5))
    assert places_with(jobs.engine, "zq") >= copies
    an_hour_later(jobs)
    assert places_with(jobs.engine, "zqa", "zqb", "zqc", "zqdenis", "zqjade") == set()
    assert places_with(jobs.engine, "ownword") >= {"jobs.text", "model_calls.prompt"}
    assert jobs.get(first.id).reply.startswith("I heard that […], man.")


def test_someone_elses_files_go_and_ones_own_stay(workshop, model, jobs):
    model.always("tutor", "Look at line 1.")
    theirs = Attachment("zqname.txt", "text", f"// {SECRET}".encode(), sender_id=DENIS.user_id)
    own = Attachment("own.txt", "text", b"ownword")
    reply = by(SHASTA, replied_to="Denis: [attached zqname.txt]")
    workshop.say("teach me this", work=reply, files=[theirs])
    workshop.say("teach me more", work=by(SHASTA))
    kept = workshop.say("teach me that", work=reply, files=[own], conversation="other")
    assert places_with(jobs.engine, "zqcousin") >= {"jobs.work", "attachments.content"}
    an_hour_later(jobs)
    assert places_with(jobs.engine, "zqcousin", "zqname") == set()
    assert jobs.attachments(kept.id) == [own]


def test_a_draft_keeps_it_while_it_waits(workshop, model, jobs, arcade):
    text, work = "change snake.html, don't publish", by(BIGFOOT, **AROUND)
    draft = edit(workshop, model, replace("Eat.", "Munch."), text=text, work=work)
    an_hour_later(jobs)
    assert jobs.get(draft.id).work.request.context == AROUND["context"]
    assert workshop.run(jobs.confirm(draft.id)).commit
    an_hour_later(jobs)
    assert places_with(jobs.engine, "zqcousin") == set()


def test_a_late_retry_is_told_that_the_message_has_gone(workshop, model, jobs):
    model.always("chat", HttpError(400))
    job = workshop.say("is that true?", work=by(SHASTA, **AROUND))
    assert job.state is State.FAILED
    an_hour_later(jobs)
    model.always("chat", "Send it again, man.")
    assert workshop.run(jobs.retry(job.id)).state is State.DONE
    assert NO_LONGER_KEPT in model.asked("chat")[-1].text
    assert places_with(jobs.engine, "zqcousin", "zqjade") == set()


def test_context_leaves_a_review_and_the_version_that_was_dropped(workshop, model, jobs):
    workshop.name_models(review="eyes")
    script_a_build(model, COUNTER.replace("<h1>Waves", f"<h1>{SECRET}"), leftOut=[SECRET])
    model.will("edit", *retitle(SECRET, "Two"))
    model.will("review", graded(5, f"Not {SECRET}"), graded(9) | {"unsafe": SECRET})
    job = workshop.say("make a counter", intent="create", work=by(SHASTA, **AROUND))
    assert workshop.run(jobs.confirm(job.id)).commit
    assert places_with(jobs.engine, "zqcousin") >= {"jobs.work", "best_files.content"}
    an_hour_later(jobs)
    assert places_with(jobs.engine, "zqcousin") == set()
