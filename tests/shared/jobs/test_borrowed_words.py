import pytest

from shared.jobs.bystanders import NO_LONGER_KEPT, drop_context
from tests.support.editing import edit, replace, says
from tests.support.pages import COUNTER, script_a_build
from tests.support.people import BIGFOOT, DENIS, but, by

ASKER = but(BIGFOOT, name="Bigfoot")
OLD = [f"Denis: we could see swell number {n} from the pier" for n in range(60)]
RECENT = ["Denis: the tide turns at four so bring boards"]


def build(workshop, model, lines, html=COUNTER, **answer):
    script_a_build(model, html)
    model.will("router", {"intent": "create"} | answer)
    return workshop.say("make a page", work=by(ASKER, context=lines, older_lines=len(lines) - 1))


def test_a_page_of_the_talk_reads_far_back_and_waits(workshop, model):
    job = build(workshop, model, OLD + RECENT, from_talk=True)
    assert (job.state, job.work.confirmation.hold.reason) == ("waiting", "borrowed_words")
    for stage in ("architect", "builder"):
        assert "swell number 0 " in model.asked(stage)[0].text
        assert "Denis" not in model.asked(stage)[0].text


def test_any_other_page_gets_only_the_recent_talk(workshop, model):
    job = build(workshop, model, OLD + RECENT)
    assert job.commit and job.work.request.context == RECENT
    assert "swell number" not in model.asked("builder")[0].text


def test_a_page_of_ones_own_words_does_not_wait(workshop, model):
    assert build(workshop, model, ["Bigfoot: waves are the best thing"], from_talk=True).commit


def test_a_quote_waits_though_the_router_saw_none(workshop, model):
    html = COUNTER.replace("<h1>Waves", "<h1>The tide turns at four")
    assert build(workshop, model, RECENT, html).state == "waiting"


@pytest.mark.parametrize(("text", "state"), [("add that", "waiting"), (RECENT[0], "done")])
def test_an_edit_waits_for_words_that_the_person_did_not_type(workshop, model, arcade, text, state):
    change, work = replace("Eat.", "The tide turns at four"), by(ASKER, replied_to=RECENT[0])
    assert edit(workshop, model, change, text=f"snake.html: {text}", work=work).state == state


def test_what_others_said_to_the_bot_in_a_thread_is_their_words_too(workshop, model):
    model.always("chat", "Far out.")
    says(workshop, DENIS, "the tide turns at four", intent="chat")
    assert build(workshop, model, ["Bigfoot: so it does"], from_talk=True).state == "waiting"
    assert "the tide turns at four" in model.asked("builder")[0].text


def retry_much_later(workshop, job):
    with workshop.jobs.changing(workshop.jobs.cancel(job.id).id) as change:
        drop_context(change.connection, change.job)
    return workshop.run(workshop.jobs.retry(job.id))


def test_a_quote_still_waits_once_the_talk_is_no_longer_kept(workshop, model):
    job = build(workshop, model, RECENT, COUNTER.replace("<h1>Waves", "<h1>The tide turns at four"))
    assert retry_much_later(workshop, job).state == "waiting"


def test_a_late_retry_is_told_that_the_talk_has_gone(workshop, model):
    script_a_build(model)
    model.will("router", {"intent": "create", "from_talk": True})
    job = workshop.say("a page of our talk", "architect", work=by(ASKER, context=RECENT))
    assert retry_much_later(workshop, job).state == "waiting"
    assert NO_LONGER_KEPT in model.asked("architect")[0].text
