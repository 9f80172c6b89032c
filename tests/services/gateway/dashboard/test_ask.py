import re
from concurrent.futures import ThreadPoolExecutor
from uuid import UUID

from playwright.sync_api import expect
from sqlalchemy import select

from services.gateway.dashboard.suggestions import STOCK
from services.pipeline_worker.stock_pages import STOCK as STOCK_PAGES
from shared.db import tables
from shared.jobs.flow import Result
from shared.jobs.model import Stage, State
from shared.messages import catalogue
from shared.models import menu_of, offer_menu
from shared.settings import Settings
from tests.fakes.model import Held, HttpError
from tests.support.ask_view import ASK, button, job_at_work, say
from tests.support.dashboard import MARKUP, PHONE, overflows
from tests.support.editing import replace
from tests.support.records import ended
from tests.support.stories import ROOT, save


def requests(jobs):
    with jobs.engine.connect() as connection:
        return connection.scalars(select(tables.jobs.c.text).order_by("number")).all()


def test_a_change_is_drafted_played_published_and_undone(
    page, gateway, workshop, model, arcade, jobs
):
    button_of_ours = "<button onclick=\"this.textContent = localStorage.fed = 'Fed'\">Feed</button>"
    model.always("router", {"intent": "edit", "hold": True})
    model.will("edit", replace("<p>Eat.</p>", button_of_ours), "Done, man.")
    page.goto("/")
    say(page, "add a feed button to snake.html, but don't publish yet")
    job = workshop.run(job_at_work(page, jobs), until=Stage.TESTER)
    expect(page.locator("[aria-current=step]")).to_contain_text(catalogue()["stage.tester"])

    workshop.run(job)
    frame = page.frame_locator("iframe")
    expect(frame.get_by_text("Feed")).to_be_visible()
    with page.expect_event("framenavigated", lambda framed: "snake" in framed.url) as restarted:
        button(page, "Play").press("Enter")
    restarted.value.wait_for_load_state()
    for control in ("Home", "Feed"):
        page.keyboard.press("Tab")
        expect(frame.get_by_text(control)).to_be_focused()
    page.keyboard.press("Enter")
    expect(frame.get_by_text("Fed")).to_be_visible()
    button(page, "Diff").click()
    expect(page.locator(".diff .added")).to_have_text(f"+{button_of_ours}")

    button(page, "Publish").click()
    published = workshop.run(job_at_work(page, jobs))
    # The site's own address is elsewhere, and may take minutes to have the page.
    expect(page.get_by_role("link", name=published.url)).to_be_visible()
    expect(page.locator("iframe")).to_have_attribute("src", f"{gateway.site}/src/snake.html")

    page.set_viewport_size(PHONE)
    button(page, "Play").click()
    expect(frame.get_by_text("Feed")).to_be_visible()
    button(page, "← Chat").click()
    button(page, "Undo").click()
    workshop.run(job_at_work(page, jobs))
    expect(page.locator(".turn .badge")).to_have_text(["undone", "published"])
    expect(frame.get_by_text("Eat.")).to_be_attached()


def test_an_answer_streams_and_a_stopped_one_never_appears(page, workshop, model, jobs):
    slow = Held(" Too late.", first='Well, man, {"name": "read_file"')
    model.will("chat", slow, HttpError(401), MARKUP)
    page.goto("/")
    say(page, "hey")
    expect(page.get_by_text("Thinking")).to_be_visible()
    with ThreadPoolExecutor() as pool:
        running = pool.submit(workshop.run, job_at_work(page, jobs))
        try:
            expect(page.locator(".streamed")).to_have_text("Well, man,")
            say(page, MARKUP)
            expect(page.get_by_role("alert")).to_contain_text(catalogue()["web.busy"])
            button(page, "Stop").click()
            expect(page.locator(".reply")).to_contain_text(catalogue()["cancelled.called_off"])
        finally:
            slow.release()
    assert running.result().state is State.CANCELLED
    page.reload()
    expect(page.locator(".reply")).to_contain_text(catalogue()["cancelled.called_off"])
    expect(page.get_by_label("Your request")).to_have_value(MARKUP)

    for reply in ("did not accept the API key", MARKUP):
        button(page, "Retry").click()
        workshop.run(job_at_work(page, jobs))
        expect(page.locator(".reply")).to_contain_text(reply)
    assert requests(jobs) == ["hey"] and page.locator("#injected").count() == 0


def test_a_request_that_got_no_answer_is_sent_again_only_by_the_person(page, jobs):
    def lose_the_answer(route):
        route.fetch()
        route.abort()

    box, held = page.get_by_label("Your request"), []
    page.goto("/")
    page.route("**/ask/*", lambda route: held.append(route), times=1)
    say(page, MARKUP)
    button(page, "Cancel").click()
    expect(box).to_be_editable()
    page.route("**/ask/*", lambda route: route.abort(), times=1)
    box.press("Enter")
    expect(page.get_by_role("alert")).to_contain_text("stays in the box")
    page.reload()
    expect(page.get_by_text("The office is open")).to_be_visible()
    expect(box).to_have_value(MARKUP)
    assert requests(jobs) == []

    page.route("**/ask/*", lose_the_answer, times=1)
    box.press("Enter")
    expect(page.locator(".asked")).to_contain_text(MARKUP)
    expect(box).to_have_value("")
    assert requests(jobs) == [MARKUP]


def test_a_new_conversation_is_spared_the_old_one_s_answer(page, workshop, model, jobs):
    page.set_viewport_size(PHONE)
    page.goto("/")
    page.get_by_role("button", name="make a snake game").press("Enter")
    old = job_at_work(page, jobs)
    button(page, "New conversation").click()
    expect(page.get_by_text("The office is open")).to_be_visible()
    jobs.cancel(old.id)
    say(page, "x" * 300)
    expect(page.locator(".asked")).to_have_text(["You: " + "x" * 300])
    assert not overflows(page)

    page.goto(f"/jobs/{old.id}")
    page.get_by_text("Open its conversation").click()
    expect(page.locator(".asked")).to_have_text(["You: make a snake game"])


def test_requests_from_several_tabs_are_taken_one_at_a_time(web, jobs):
    def send(text, key):
        return web.post(ASK, json={"text": text, "key": f"{key:016x}"})

    with ThreadPoolExecutor() as pool:
        answers = list(pool.map(send, ["hey"] * 4, range(4)))
    assert sorted(answer.status_code for answer in answers) == [202, 409, 409, 409]
    for key, (typed, state) in enumerate((("stop", "cancelled"), ("try again", "queued")), 4):
        assert jobs.get(send(typed, key).json()["id"]).state == state
    assert requests(jobs) == ["hey"]
    assert send(" \n", 9).json() == {"detail": "text: must not be blank"}


def test_with_no_model_each_suggestion_names_a_stock_page(web, workshop):
    workshop.use_model(None)
    offered = web.get("/").text
    assert offered.count("data-say") == len(STOCK) and "OPENROUTER_API_KEY" in offered
    planned = [workshop.ask(suggestion.text, until=Stage.BUILDER) for suggestion in STOCK]
    assert {job.work.new_page.stock for job in planned} == set(STOCK_PAGES)


def test_search_is_suggested_only_if_the_model_server_has_it(web, jobs, tmp_path):
    for settings, searches in (
        ({"llm_base_url": "http://localhost:1/v1", "llm_model": "own"}, False),
        ({"openrouter_api_key": "key"}, True),
    ):
        with jobs.engine.begin() as connection:
            menu = menu_of(Settings(sportello_home=tmp_path, **settings))
            offer_menu(connection, menu if settings else None)
        offered = web.get("/").text
        assert "surfer" in offered
        assert ("search the web" in offered, "OPENROUTER_API_KEY" in offered) == (
            searches,
            not searches,
        )


def test_a_proposal_is_accepted_and_its_story_downloaded(page, workshop, model, jobs):
    model.will("cowrite", save(ROOT | {"title": MARKUP}), "A root.", "Now the cast.")
    page.goto("/")
    say(page, "help me write a story with you")
    workshop.run(job_at_work(page, jobs))
    expect(page.locator(".reply")).to_contain_text(MARKUP)
    button(page, "Accept").click()
    workshop.run(job_at_work(page, jobs))
    expect(page.locator(".reply").last).to_contain_text("Accepted and saved")
    expect(button(page, "Accept")).to_have_count(0)
    say(page, "export it")
    workshop.run(job_at_work(page, jobs))
    with page.expect_download() as download:
        page.get_by_role("link", name=".md").click()
    assert ROOT["logline"] in download.value.path().read_text() and not page.evaluate(
        "window.injected"
    )


def test_a_lesson_starts_from_a_page(page, workshop, model, arcade, jobs):
    model.will("tutor", "It has a heading.\n→ Find it.")
    workshop.publisher.sync()
    page.goto("/site/page?path=src/snake.html")
    button(page, "Teach me its code").click()
    workshop.run(job_at_work(page, jobs))
    expect(page.locator(".reply")).to_contain_text("→ Find it.")
    assert "<h1>Snake</h1>" in model.asked("tutor")[0].text


def test_a_typed_stop_reaches_an_earlier_request_that_was_retried(web, jobs):
    conversation = f"api:{ASK.removeprefix('/ask/')}"
    earlier = ended(jobs, result=Result.FAILED, conversation=conversation)
    ended(jobs, conversation=conversation)
    web.post(f"/jobs/{earlier.id}/retry").raise_for_status()
    assert web.post(ASK, json={"text": "stop", "key": "0" * 16}).json() == {"id": str(earlier.id)}
    assert jobs.get(earlier.id).state is State.CANCELLED


def test_a_typed_stop_or_retry_that_is_sent_again_is_carried_out_once(web, jobs):
    job = web.post(ASK, json={"text": "hey", "key": "a" * 16}).json()
    for text, key, state in (
        ("stop", "b", State.CANCELLED),
        ("stop", "b", State.CANCELLED),
        ("try again", "c", State.QUEUED),
        ("try again", "c", State.QUEUED),
        ("stop", "b", State.QUEUED),
    ):
        assert web.post(ASK, json={"text": text, "key": key * 16}).json() == job
        assert jobs.get(UUID(job["id"])).state is state
    assert requests(jobs) == ["hey"]


def test_a_reload_keeps_what_was_typed_whatever_another_tab_does(page):
    page.goto("/")
    page.get_by_label("Your request").fill("half a thought")
    with page.context.new_page() as other:
        other.goto("/")
        say(other, "hey")
        expect(other.get_by_label("Your request")).to_have_value("")
    page.reload()
    expect(page.get_by_label("Your request")).to_have_value("half a thought")


def test_it_is_the_page_on_show(page, workshop, model, arcade, jobs):
    page.goto("/")
    for name, old in (("snake.html", "Eat."), ("owl-dash.html", "<h1>Owl")):
        model.will("edit", replace(old, f"{old} Big", name), "Done, man.")
        say(page, f"change {name}")
        workshop.run(job_at_work(page, jobs))
        expect(page.locator("iframe")).to_have_attribute("src", re.compile(name))
    button(page, "Play").first.click()
    expect(page.locator("iframe")).to_have_attribute("src", re.compile("snake.html"))

    say(page, "make it green")

    job = workshop.run(job_at_work(page, jobs), until=Stage.AGENT)
    assert job.work.target.pages == ["src/snake.html"]
