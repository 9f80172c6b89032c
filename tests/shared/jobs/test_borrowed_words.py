import pytest

from tests.support.editing import edit, replace
from tests.support.pages import COUNTER, script_a_build
from tests.support.people import BIGFOOT, but, by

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
