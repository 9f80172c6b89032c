import pytest

from services.router.page_names import by_likeness, files_named
from shared.jobs.model import Intent, Work
from shared.jobs.parts import Draft, Request
from shared.site.metadata import Listed
from tests.fakes.model import HttpError
from tests.support.editing import call, edit
from tests.support.messages import said
from tests.support.pages import script_a_build
from tests.support.records import ended

SNAKE, DASH, QUIZ = "src/snake.html", "src/owl-dash.html", "src/owl-quiz.html"


@pytest.fixture
def route(workshop, model, arcade):
    def route(text="make it green", work=None, conversation="thread", **answer):
        model.will("router", {"intent": "edit"} | answer)
        job = workshop.say(text, "agent", conversation, work=work)
        return workshop.jobs.cancel(job.id) if job.state == "queued" else job

    return route


def worked_on(workshop, page):
    work = Work(draft=Draft(page=page))
    return ended(workshop.jobs, conversation="thread", intent=Intent.EDIT, work=work)


@pytest.mark.parametrize(
    ("text", "answer", "pages"),
    [
        ("make it green", {}, [DASH]),
        ("make the snake green", {}, [DASH]),
        ("die Schlange grün", {"page": SNAKE}, [SNAKE]),
        ("die Schlange grün", {"page": "snake"}, [SNAKE]),
        ("https://arcade.example/site/src/snake.html?v=1a2b3c4 in green", {}, [SNAKE]),
        ("style it like the quiz", {"compare": [QUIZ]}, [DASH, QUIZ]),
        ("make the zebra game green", {"page": "unknown"}, []),
        ("make it green", {"page": "../.env"}, []),
    ],
)
def test_the_page_is_the_one_named_or_else_the_latest(workshop, route, text, answer, pages):
    worked_on(workshop, DASH)

    assert route(text, **answer).work.target.pages == pages


def test_it_is_the_page_replied_to_and_never_another_conversations(workshop, route):
    first = worked_on(workshop, SNAKE)
    worked_on(workshop, DASH)

    assert route(work=Work(request=Request(about=first.id))).work.target.pages == [SNAKE]
    assert route(conversation="a stranger's").work.target.pages == []
    assert route("make owl quiz green", conversation="another").work.target.pages == [QUIZ]


@pytest.mark.parametrize("reply", ["2", "the quiz one"])
def test_when_two_pages_fit_it_asks_and_the_answer_resumes_the_request(route, reply):
    asked = route("make the owl game red, but show me first", choices=[DASH, QUIZ], hold=True)
    assert "1. “Owl Dash”" in asked.reply and "2. “Owl Quiz”" in asked.reply

    job = route(reply, page=QUIZ)

    assert (job.intent, job.work.target.pages) == ("edit", [QUIZ])
    assert "owl game red" in job.request and job.work.understanding.hold


def test_it_can_be_a_page_that_is_still_being_built(workshop, model):
    script_a_build(model)
    build = workshop.say("make a page that counts waves", until="builder")
    follow_up = workshop.say("make it green", until="router", intent="edit")
    workshop.runner.run(follow_up.id)
    assert workshop.stages(follow_up) == []
    workshop.run(build)
    assert workshop.run(follow_up, until="agent").work.target.pages == ["src/wave-counter.html"]


@pytest.mark.parametrize("failing", ["router", "architect", "builder"])
def test_it_is_never_an_older_page_when_the_latest_work_failed(workshop, model, route, failing):
    worked_on(workshop, SNAKE)
    script_a_build(model)
    model.will(failing, HttpError(400))
    assert workshop.say("make a dice counter").state == "failed"

    assert said(route("fix it", intent="fix").reply, "router.never_built")
    if failing != "router":
        assert said(route("fix it", intent="fix", page=SNAKE).reply, "router.never_built")
    assert route("make snake green", page=SNAKE).work.target.pages == [SNAKE]


def test_it_is_no_older_page_once_the_latest_has_gone(workshop, model, route):
    worked_on(workshop, DASH)
    deletion = edit(workshop, model, call("delete_file", path="snake.html"))
    workshop.run(workshop.jobs.confirm(deletion.id))

    assert route().work.target.pages == []


def test_a_new_lesson_is_not_about_the_latest_page(workshop, route):
    worked_on(workshop, SNAKE)

    assert route("what does this error mean", intent="tutor").work.target.pages == []


def test_a_file_is_named_only_by_its_whole_name():
    paths = ["src/a.html", "src/sea.html", "src/search/a.html"]

    assert files_named("SEA.html like src/search/a.html", paths)[:2] == paths[1:]
    assert files_named("idea.html, a.html5", paths) == []


def test_the_likeliest_pages_come_first_despite_typos_and_common_words():
    pages = [Listed(f"src/game-{n}.html", f"The Game {n}", {}) for n in range(100)]
    wanted = Listed("src/wuerfel.html", "Der Würfelbecher", {})

    assert by_likeness("the game with the wurfelbechr", [*pages, wanted])[0] == wanted
