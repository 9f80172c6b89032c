import pytest

from shared.jobs.attachments import Attachment
from shared.jobs.corrections import join_build
from tests.support.editing import says
from tests.support.messages import said
from tests.support.pages import COUNTER, script_a_build
from tests.support.people import DENIS, SHASTA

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
