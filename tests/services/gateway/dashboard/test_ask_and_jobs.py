"""What Ask, Jobs and a job's page show of drafts, pages, files and wrong addresses."""

import base64
import io
import re
from pathlib import Path

from PIL import Image
from playwright.sync_api import expect

from services.gateway.dashboard import ask
from services.gateway.uploads.accepting import MAX_FILE, MAX_FILES, UNSAID
from services.pipeline_worker import stock_pages
from shared.jobs.model import Stage
from tests.support.ask_view import ASK, button, job_at_work, say
from tests.support.dashboard import MARKUP, PHONE, overflows, texts
from tests.support.editing import edit, replace
from tests.support.messages import said
from tests.support.pages import script_a_build
from tests.support.records import ended, mirrored, sql
from tests.support.reviewing import graded, retitle

NAME = ASK.removeprefix("/ask/")
HERE, CONVERSATION = f"/?conversation={NAME}", f"api:{NAME}"
HEIC = Path(__file__).parents[1] / "discord_bot" / "photo.heic"
PASTE = """(bytes) => {
  const clipboardData = new DataTransfer();
  clipboardData.items.add(new File([new Uint8Array(bytes)], "image.jpg"));
  text.dispatchEvent(new ClipboardEvent("paste", { clipboardData, bubbles: true }));
}"""


def test_a_draft_s_state_is_the_same_everywhere(page, web, workshop, model, arcade, jobs):
    def shown_as(*states):
        for job, state in zip((first, second), states, strict=True):
            expect(page.locator(f"#turn-{job.id} .badge")).to_have_text(state)
            assert texts(web.get(f"/jobs/{job.id}"), "#outcome .badge") == [state]
            listed = web.get("/jobs", params={"q": f"#{job.number}", "state": state})
            assert texts(listed, ".job .badge") == [state]

    def press(name):
        button(page, name).click()
        workshop.run(job_at_work(page, jobs))

    workshop.configure(review_changes=True)
    first, second = (
        edit(workshop, model, replace(old, new), conversation=CONVERSATION)
        for old, new in (("Eat.", "Munch."), ("Grow.", "Swell."))
    )
    page.goto(HERE)
    shown_as("replaced", "waiting")
    assert texts(web.get("/jobs?state=cancelled"), ".job") == []

    say(page, "undo")
    workshop.run(job_at_work(page, jobs))
    workshop.run(first)
    shown_as("waiting", "discarded")
    expect(page.frame_locator("iframe").locator("p")).to_have_text(["Munch.", "Grow."])

    expect(button(page, "Retry")).to_have_count(0)
    press("Restore")
    press("Publish")
    shown_as("replaced", "published")
    with page.context.new_page() as its_page:
        its_page.goto(f"/jobs/{second.id}")
        workshop.run(jobs.undo(second.id, conversation="elsewhere"))
        expect(its_page.locator("#outcome .badge")).to_have_text("undone")
    shown_as("replaced", "undone")


def test_a_game_stays_in_its_frame_and_fits_it(page, workshop, arcade, jobs, monkeypatch):
    monkeypatch.setattr(ask, "TURNS_SHOWN", 2)
    snake = Path(stock_pages.__file__).with_name("stock") / "snake.html"
    arcade.push({"src/snake.html": snake.read_text()})
    workshop.publisher.sync()
    with jobs.changing(ended(jobs, conversation=CONVERSATION).id) as change:
        change.set(commit="c0ffee", work={"draft": {"page": "src/snake.html"}})
    page.goto(HERE)
    frame = page.frame_locator("iframe")
    start = frame.get_by_role("button", name="Start")
    frame.get_by_text("Home").click()
    expect(start).to_have_count(0)
    button(page, "Play").click()
    expect(start).to_be_visible()

    for words in ("one", "two", "three"):
        ended(jobs, words, conversation=CONVERSATION)
    expect(page.locator(".asked:visible")).to_have_text(["You: two", "You: three"])
    expect(start).to_be_visible()
    page.reload()
    for width, height in ((320, 480), (568, 280), (932, 370)):
        page.set_viewport_size({"width": width, "height": height})
        button(page, "Page →").click()
        for control in (start, frame.get_by_label("down"), frame.locator("canvas[role=img]")):
            expect(control).to_be_in_viewport(ratio=0.99)
        expect(page.locator("iframe")).to_be_in_viewport(ratio=0.99)
        button(page, "← Chat").click()
        expect(button(page, "Send")).to_be_in_viewport()


def test_pictures_are_picked_or_pasted_and_lose_their_metadata(page, jobs):
    exif, photo = Image.Exif(), io.BytesIO()
    exif[0x013B] = "Shasta"
    Image.new("RGB", (8, 8)).save(photo, "JPEG", exif=exif)
    page.set_viewport_size(PHONE)
    page.goto("/")
    expect(page.get_by_text("The office is open")).to_be_visible()
    with page.expect_file_chooser() as chooser:
        button(page, "Attach a picture or file").click()
    chooser.value.set_files(HEIC)
    pdf = {"name": MARKUP, "mimeType": "application/pdf", "buffer": b"%PDF-1"}
    page.locator("#picker").set_input_files(pdf)
    page.evaluate(PASTE, list(photo.getvalue()))
    button(page, "Send").click()
    expect(page.get_by_role("alert")).to_contain_text(MARKUP[:20])
    assert not overflows(page) and not jobs.find()

    button(page, f"Remove {MARKUP}").click()
    button(page, "Send").click()
    job = job_at_work(page, jobs)
    files = {file.name: file.content for file in jobs.attachments(job.id)}
    assert (job.text, list(files)) == (UNSAID, ["image.jpg", "photo.jpg"])
    assert b"Shasta" in photo.getvalue() and b"Shasta" not in files["image.jpg"]
    expect(page.get_by_alt_text("image.jpg")).to_have_js_property("naturalWidth", 8)
    expect(page.locator("#tray li")).to_have_count(0)


def test_files_have_discord_s_limits(web, jobs):
    for sizes, refusal in (([1] * (MAX_FILES + 1), "too_many"), ([MAX_FILE + 1], "big_file")):
        files = [{"name": "a", "content": base64.b64encode(b"a" * n).decode()} for n in sizes]
        answer = web.post(ASK, json={"text": "hey", "key": "0" * 16, "files": files})
        assert said(answer.json()["detail"], f"upload.{refusal}")
    assert not jobs.find()


def test_a_correction_joins_a_build_that_is_then_reviewed(page, workshop, model, jobs):
    workshop.name_models(review="eyes")
    script_a_build(model)
    build = workshop.say("count the waves", Stage.ARCHITECT, CONVERSATION, intent="create")
    page.goto(HERE)
    expect(button(page, "Stop")).to_be_visible()
    model.will("router", {"intent": "edit"})
    page.get_by_label("Your request").fill("with a tide table")
    with page.expect_response(f"**{ASK}"):
        button(page, "Send").click()
    correction = workshop.run(jobs.find(limit=1)[0])
    expect(page.locator(".asked:visible")).to_have_text(["You: count the waves with a tide table"])

    model.will("review", graded(5, "a tide table"), graded(8, "a tide table"))
    model.will("edit", *retitle("Waves", "Tides"))
    workshop.run(build, until=Stage.REVISE)
    expect(page.locator("[aria-current=step]")).to_contain_text(Stage.REVISE.doing)
    workshop.run(build)
    expect(page.locator(".reply:visible")).to_contain_text("a tide table")
    page.goto(f"/jobs/{correction.id}")
    expect(page.locator("#outcome .badge")).to_have_text("joined")
    page.get_by_text("The build that it joined").click()
    expect(page.locator(".entry", has_text="Not met")).to_contain_text(["5/10", "8/10"])


def test_jobs_are_found_as_people_look_for_them(page, web, jobs):
    mirrored(jobs, {"src/a.html": "<p>"}, {"a": {"title": "Doc\u2019s Diner"}})
    bike, menu, colour = (
        jobs.submit(text) for text in ("Shasta's red bike", "it\u2019s slow", "make it #999999")
    )
    sql(
        jobs,
        """UPDATE jobs SET work = '{"draft": {"page": "src/a.html", "title": "Menu"}}'
        WHERE id = :id""",
        id=menu.id,
    )
    for words, found in (
        ("bike RED", [bike]),
        ("shasta\u2019s", [bike]),
        ("it's", [menu]),
        (f"#{bike.number}", [bike]),
        ("#999999", [colour]),
        (bike.id.hex[:8], [bike]),
        ("diner doc's", [menu]),
        ("menu slow", [menu]),
        ("a.html", [menu]),
        ("bike slow", []),
    ):
        listed = texts(web.get("/jobs", params={"q": words}), ".request a span")
        assert listed == [f"#{job.number}" for job in found], words
    page.goto("/jobs")
    page.get_by_role("searchbox").fill(f"#{menu.number}")
    expect(page.locator(".request a")).to_have_text([re.compile("slow")])


def test_a_wrong_address_gets_a_page_that_says_what_is_wrong(page, web, jobs):
    assert page.goto("/jobs?state=bogus").status == 422
    expect(page.locator(".empty")).to_contain_text(re.compile("state.*bogus.*published.*waiting"))
    page.get_by_text("Back to Jobs").click()
    expect(page.get_by_role("searchbox")).to_be_visible()

    job = f"/jobs/{jobs.submit('hey').id}"
    mirrored(jobs, {"src/a.html": "<p>"})
    queries = (
        *("/jobs?q", "/jobs?intent", "/jobs?before", f"{job}?before", "/health?days"),
        *("/site?q", "/site?page", "/site/page?path", "/site/page?path=src/a.html&start"),
        *("/play/trial?path", "/moderation?log", "/prompts?example", "/protocol?rules"),
    )
    wrong = [f"{query}={value}" for query in queries for value in ("9" * 30, "%00")]
    unknown = ["/nowhere", "/jobs/12", f"{job}/stop", "/moderation/undo/x", "/static/%00", ASK]
    for address in (*wrong, *unknown, "/site/page"):
        answer = web.get(address, headers={"Accept": "text/html"})
        assert answer.status_code < 500 and texts(answer, ".top nav"), address
        shown = " ".join(texts(answer, ".empty"))
        assert not re.search("Input should|Not Found|Not Allowed|required", shown), address
