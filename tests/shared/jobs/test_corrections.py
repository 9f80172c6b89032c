import pytest

from shared.jobs.attachments import Attachment
from shared.jobs.corrections import join_build
from shared.jobs.views import views_of
from tests.support.editing import says
from tests.support.messages import said
from tests.support.pages import COUNTER, script_a_build
from tests.support.people import DENIS, SHASTA, by
from tests.support.remixing import CATS, MEOW, NAME, TIDES, put_up_tides
from tests.support.reviewing import graded, retitle

PINK = "oh and make it pink"


@pytest.fixture
def building(workshop, model, arcade):
    def start(until="tester", **options):
        script_a_build(model)
        model.always(
            "builder", lambda r: COUNTER.replace("Waves", "Pink" if PINK in r.text else "Grey")
        )
        model.will("router", {"intent": "create"})
        return says(workshop, SHASTA, "make a wave counter", until, **options)

    return start


def correct(workshop, model, asker=SHASTA, text=PINK, files=(), **answer):
    model.will("router", {"intent": "edit"} | answer)
    return says(workshop, asker, text, "target", files=files)


@pytest.mark.parametrize("stage", ["architect", "builder", "tester", "scribe", "publisher"])
def test_only_the_corrected_page_is_ever_published(workshop, model, building, stage):
    build = building(stage)
    correction = correct(workshop, model)
    assert said(correction.reply, "router.joined") and correction.work.agent.follows == build.id
    build = workshop.run(build)
    assert [job.id for job in workshop.jobs.published()] == [build.id]
    assert build.work.draft.page == "src/wave-counter.html"
    assert b"<h1>Pink" in workshop.mirror.at(build.commit).read(build.work.draft.page)
    assert PINK in model.asked("architect")[-1].text.partition("<request>")[2]


def test_a_hold_and_a_file_come_along(workshop, model, building):
    build = building(files=[Attachment("notes.txt", "text", b"north swell")])
    correct(workshop, model, files=[Attachment("notes.txt", "text", b"coral pink")], hold=True)
    assert workshop.run(build).state == "waiting"
    assert all(words in model.asked("builder")[-1].text for words in ("north swell", "coral pink"))


def test_joining_twice_adds_the_words_once(workshop, model, building):
    build = building()
    assert join_build(workshop.jobs, build, correct(workshop, model))
    assert workshop.jobs.get(build.id).text.count(PINK) == 1


@pytest.mark.parametrize(
    "message",
    [
        {"asker": DENIS},
        {"page": "src/snake.html"},
        {"text": "make snake.html pink"},
        {"intent": "create"},
    ],
    ids=str,
)
def test_other_requests_leave_the_build_alone(workshop, model, building, message):
    build = building()
    model.will("router", {"intent": message.get("intent", "edit"), "page": message.get("page")})
    other = says(workshop, message.get("asker", SHASTA), message.get("text", PINK), "router")
    workshop.runner.run(other.id)
    assert workshop.jobs.get(other.id).state == "queued"
    assert workshop.jobs.get(build.id) == build


def test_after_the_push_a_correction_is_an_edit(workshop, model, building):
    assert building(until=None).commit
    assert correct(workshop, model).stage == "target"


@pytest.mark.parametrize("steps", range(4))
def test_nothing_stays_of_a_review_or_revision_under_way(workshop, model, building, steps):
    workshop.name_models(review="eyes")
    model.always("review", lambda r: graded(9) if PINK in r.text else graded(5, "No sound."))
    model.will("edit", *retitle("Grey", "Slate"))
    build = building("review")
    for _ in range(steps):
        workshop.runner.run(build.id)
    correct(workshop, model)
    assert not (workshop.jobs.screenshot(build.id) or views_of(workshop.jobs.engine, build.id))
    build = workshop.run(build)
    assert not build.work.unmet and not build.work.review.revisions
    assert b"<h1>Pink" in workshop.mirror.at(build.commit).read(build.work.draft.page)


def test_the_talk_that_a_build_is_made_from_is_added_to(workshop, model, arcade):
    channel, thread = "Denis: the swell is up", "Denis: bring boards"
    model.will("router", *({"intent": each, "from_talk": True} for each in ("create", "edit")))
    build = workshop.say("a page of our talk", "architect", work=by(SHASTA, context=[channel]))
    workshop.say("and what Denis just said", "target", work=by(SHASTA, context=[thread]))
    assert workshop.jobs.get(build.id).work.request.context == [channel, thread]


def test_a_corrected_remix_is_edited_as_the_correction_needs(workshop, model, remote):
    put_up_tides(workshop, remote)
    workshop.name_models(vision="fake")
    model.always("architect", NAME)
    model.will("router", {"intent": "create", "remix": True, "page": TIDES, "no_look": True})
    remix = says(workshop, SHASTA, "remix tides with cats", "agent")
    correct(workshop, model, text="in pink, with the weather", live_data=True)
    model.will("edit", MEOW, "Done, man.")
    assert workshop.run(remix, until="tester").work.target.pages == [CATS]
    asked = model.asked("edit")[0]
    assert asked.pictures and "open-meteo" in asked.text
