import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from playwright.sync_api import expect
from selectolax.lexbor import LexborHTMLParser

from services.debug_worker.checking.checker import Report
from services.debug_worker.site_checks import MAX_TRIES, check_next
from shared.background import Interrupted
from shared.jobs.model import Work
from shared.jobs.parts import Publication
from shared.site.findings import Finding
from shared.site.mirror import Mirror
from tests.support.dashboard import MARKUP
from tests.support.editing import SNAKE, call, does, edit, replace
from tests.support.messages import said
from tests.support.pages import BROKEN_COUNTER, script_a_build
from tests.support.pages import page as html_page
from tests.support.people import BIGFOOT, SHASTA, but
from tests.support.records import ended, mirrored, sql

PAGES = {f"src/page-{n:02}.html": f"<h1>{n}</h1>" for n in range(30)}
FIRST, SECOND, *_, LAST = PAGES


class Browser:
    """Stands in for the checker, so that a test can act while a page is being played."""

    busy = False

    def __init__(self, during=lambda: None, findings=()):
        self.played, self._during, self._findings = [], during, list(findings)

    def check(self, _site, path, *_, takes_turn):
        assert not takes_turn
        self.played.append(path)
        self._during()
        return Report(self._findings, None, {path, "shared.js"}, False, [])


def work(jobs, browser):
    return check_next(jobs.engine, Mirror(jobs.engine), browser, threading.Event())


def look(web, view="/site", **query):
    return LexborHTMLParser(web.get(view, params=query).raise_for_status().text)


def badges(web, **query):
    cards = look(web, **query).css(".sleeve")
    return {card.css_first(".file").text(): card.css_first(".badge").text() for card in cards}


def fail(error):
    def raising():
        raise error

    return raising


@pytest.fixture
def pages(jobs):
    mirrored(jobs, PAGES, {"page-29": {"title": "Owl Dash"}})


def test_a_partial_play_is_not_fine_and_does_not_replace_broken(web, jobs, pages):
    slow = Finding(code="NOT_CHECKED", severity="hint", message="Slow", gap="too_slow")
    error = Finding(code="JS_ERROR", severity="broken", message="Oops")
    plays = [([slow], "partly played"), ([error], "broken"), ([slow], "broken"), ([], "fine")]
    for findings, badge in plays:
        web.post("/site/check", json={"path": SECOND})
        work(jobs, Browser(findings=findings))
        assert badges(web)[SECOND] == badge
        assert (SECOND in badges(web, show="fine")) == (badge == "fine")
        shown = look(web, "/site/page", path=SECOND).text()
        assert said(shown, "gap.too_slow") == (badge == "partly played")


def test_pages_are_paged_searched_and_filtered(web, jobs, pages):
    assert [*badges(web), *badges(web, page=2)] == list(PAGES)
    assert list(badges(web, q="OWL dash")) == [LAST]
    web.post("/site/check", json={"path": SECOND})
    assert badges(web)[SECOND] == "in line"
    work(jobs, Browser(findings=[Finding(code="JS_ERROR", severity="broken", message="Oops")]))
    assert badges(web, show="faulty") == {SECOND: "broken"}
    assert SECOND not in badges(web, show="unchecked")


def test_a_check_counts_only_for_the_files_that_it_saw(web, jobs, pages):
    web.post("/site/check", json={"path": FIRST})
    work(jobs, Browser())
    assert "outdated" not in web.get("/site").text
    mirrored(jobs, PAGES | {"shared.js": "1"})
    assert "outdated" in web.get("/site").text
    mirrored(jobs, PAGES | {FIRST: "<h1>New</h1>"})
    assert badges(web)[FIRST] == "unchecked"


def test_several_workers_check_each_page_once_and_a_single_check_goes_first(web, jobs, pages):
    web.post("/site/check-all")
    web.post("/site/check", json={"path": LAST})
    browser = Browser()
    work(jobs, browser)
    assert browser.played == [LAST]
    web.post("/site/check-all")
    assert look(web).css_first("progress").attributes["value"] == "1"

    def drain(_):
        while work(jobs, browser):
            pass

    with ThreadPoolExecutor(3) as workers:
        list(workers.map(drain, range(3)))
    assert sorted(browser.played) == list(PAGES)
    assert not look(web).css("progress")


def test_stopping_keeps_what_was_asked_for_by_itself(web, jobs, pages):
    web.post("/site/check-all")
    web.post("/site/check", json={"path": LAST})
    web.post("/site/stop")
    assert [work(jobs, Browser()) for _ in range(2)] == [True, False]
    assert badges(web, show="fine") == {LAST: "fine"}


def test_no_check_starts_while_a_job_uses_the_browser(web, jobs, pages):
    web.post("/site/check-all")
    browser = Browser()
    browser.busy = True
    assert not work(jobs, browser) and not browser.played


def test_a_silent_workers_page_is_taken_over_and_its_late_report_dropped(web, jobs, pages):
    def go_silent():
        assert badges(web)[FIRST] == "checking" and not work(jobs, Browser())
        sql(jobs, "UPDATE page_orders SET lease_until = now() - interval '1 second'")
        assert work(jobs, Browser())

    web.post("/site/check", json={"path": FIRST})
    work(jobs, Browser(go_silent, [Finding(code="HANG", severity="broken", message="Late")]))
    assert badges(web)[FIRST] == "fine"


@pytest.mark.parametrize(
    ("error", "verdict"), [(Interrupted(), "fine"), (OSError(), "could not be played")]
)
def test_a_failing_browser_uses_up_tries_and_a_restart_does_not(web, jobs, pages, error, verdict):
    web.post("/site/check", json={"path": FIRST})
    for _ in range(MAX_TRIES):
        work(jobs, Browser(fail(error)))
    work(jobs, Browser())
    assert badges(web)[FIRST] == verdict


def test_a_page_that_is_deleted_while_in_line_is_skipped(web, jobs, pages):
    web.post("/site/check", json={"path": FIRST})
    mirrored(jobs, {SECOND: "<h1>Alone</h1>"})
    browser = Browser()
    assert [work(jobs, browser) for _ in range(2)] == [True, False] and not browser.played


def test_titles_paths_and_findings_stay_text_and_only_pictures_are_served(web, jobs):
    path = 'src/a"><b id=injected>&#.html'
    entry = {"path": path, "title": MARKUP, "description": MARKUP, "thumbnail": "src/a.svg"}
    mirrored(jobs, {path: "x", "src/a.svg": "<svg/>"}, {"a": entry})
    web.post("/site/check", json={"path": path})
    work(jobs, Browser(findings=[Finding(code="X", severity="broken", message=MARKUP)]))
    listing = look(web, q=MARKUP)
    detail = LexborHTMLParser(web.get(listing.css_first(".sleeve a").attributes["href"]).text)
    assert MARKUP in detail.css_first(".flaw").text()
    assert not listing.css("#injected, .sleeve img") and not detail.css("#injected")
    assert web.get("/site/thumbnail", params={"path": "src/a.svg"}).status_code == 404


def test_what_is_no_page_is_refused(web, pages):
    for action in ("check", "fix"):
        assert web.post(f"/site/{action}", json={"path": "projectmetadata.json"}).status_code == 404
    assert web.get("/site/page", params={"path": "src/none.html"}).status_code == 404
    assert web.get("/site/page", params={"path": "a\0"}).status_code == 422


def test_a_fix_is_a_job_about_that_very_page(web, jobs, workshop, arcade):
    workshop.publisher.sync()
    asked = web.post("/site/fix", json={"path": "src/owl-quiz.html", "text": "like snake.html"})
    job = workshop.run(jobs.get(asked.json()["id"]), until="reproduce")
    assert (job.stage, job.work.target.pages) == ("reproduce", ["src/owl-quiz.html"])
    assert "like snake.html" in job.text


def test_a_published_edit_brings_its_check_its_picture_and_an_undo(web, workshop, model, arcade):
    job = edit(workshop, model, replace("Eat.", "Munch."))
    detail = look(web, "/site/page", path="src/snake.html")
    assert detail.css_first("#verdict .badge").text() == "fine"
    assert web.get(detail.css_first("img.thumb").attributes["src"]).content[:2] == b"\xff\xd8"
    ours, theirs = detail.css(".ledger li")
    assert "Site Owner, pushed directly" in theirs.text()
    [restore] = (button.attributes for button in theirs.css("button"))
    chosen = {name: restore[f"data-{name}"] for name in ("page", "version")}
    undoing = web.post(ours.css_first("button").attributes["data-post"]).json()
    assert workshop.jobs.get(undoing["id"]).work.target.undoes == job.id
    workshop.jobs.cancel(undoing["id"])
    workshop.run(workshop.jobs.get(web.post(restore["data-post"], json=chosen).json()["id"]))
    assert arcade.read("src/snake.html").decode() == SNAKE


def test_history_follows_a_move_and_a_script_and_names_people(web, workshop, model, arcade):
    def write(path, content):
        return call("write_file", path=path, content=content)

    html = html_page('<h1>Tide</h1><script src="tide.js"></script>')
    shasta, bigfoot = but(SHASTA, name=MARKUP), but(BIGFOOT, name="Bigfoot")
    does(workshop, model, shasta, write("tide.html", html), write("tide.js", "let a = 1;"))
    does(workshop, model, bigfoot, replace("1", "2", "src/tide.js"))
    does(workshop, model, shasta, call("move_file", old_path="tide.html", new_path="ebb.html"))
    detail = look(web, "/site/page", path="src/ebb.html")
    assert ["Bigfoot" in past.text() for past in detail.css(".ledger li")] == [False, True, False]
    for view in (detail, look(web, "/site", q="ebb")):
        assert MARKUP in view.css_first(".owner").text() and not view.css("#injected")
    assert len(look(web, "/site/page", path="src/ebb.html", start=1).css(".ledger li")) == 1


def test_the_whole_site_is_checked_with_a_progress_bar(page, jobs, checker):
    files = {
        "src/a.html": BROKEN_COUNTER,
        "index.html": html_page("<h1>Hub</h1>").replace("../", ""),
    }
    mirrored(jobs, files | {"page-theme.css": ""})
    page.goto("/site")
    page.get_by_role("button", name="Check the whole site").press("Enter")
    for done in ("0", "1"):
        expect(page.get_by_role("progressbar")).to_have_attribute("value", done)
        assert check_next(jobs.engine, Mirror(jobs.engine), checker, threading.Event())
    expect(page.get_by_role("button", name="Check the whole site")).to_be_focused()
    expect(page.locator(".sleeve .badge")).to_have_text(["broken", "fine"])
    expect(page.locator(".sleeve img").first).to_have_js_property("naturalWidth", 400)

    page.get_by_role("button", name="Fix src/a.html").click()
    expect(page.get_by_role("main")).to_contain_text("Fix src/a.html")
    page.wait_for_url("**/jobs/*")


def test_undo_waits_its_turn_in_the_conversation_of_the_change(web, jobs, pages):
    conversation = "api:ask-0123456789abcdef"
    change = ended(
        jobs, conversation=conversation, work=Work(publication=Publication(files=[FIRST]))
    )
    sql(jobs, "UPDATE jobs SET commit = 'c0ffee1'")
    working = jobs.submit("hey", conversation=conversation)
    undo = look(web, "/site/page", path=FIRST).css_first(".ledger button").attributes["data-post"]
    assert said(web.post(undo, json={}).json()["detail"], "web.busy")
    jobs.cancel(working.id)
    assert jobs.get(web.post(undo, json={}).json()["id"]).work.target.undoes == change.id


def test_pressing_fix_twice_makes_one_job_until_it_has_stopped(web, jobs, pages):
    def fix(**more):
        return web.post("/site/fix", json={"path": FIRST, **more}).json()["id"]

    first = fix()
    assert fix() == first != fix(text="the heading")
    jobs.cancel(first)
    assert fix() != first


def test_a_double_click_leaves_the_check_of_the_site_running(page, pages):
    page.goto("/site")
    button = page.locator("#whole-site")
    button.click()
    expect(button).to_have_text("Stop")
    with page.expect_request(lambda request: request.method == "POST") as posted:
        button.dispatch_event("click", {"detail": 2})
        page.get_by_role("button", name=f"Check {FIRST}").click()
    assert posted.value.url.endswith("/site/check")


def test_undoing_a_first_version_asks_and_the_page_can_be_restored(page, workshop, model):
    def run_latest():
        page.wait_for_url("**/jobs/*")
        return workshop.run(workshop.jobs.find(limit=1)[0])

    script_a_build(model)
    path = workshop.build().work.draft.page
    page.goto(f"/site/page?path={path}")
    for answer in ("dismiss", "accept"):
        assert len(workshop.jobs.find()) == 1
        page.once("dialog", lambda dialog, answer=answer: getattr(dialog, answer)())
        page.get_by_role("button", name="Undo").click()
    assert path not in workshop.mirror.at(run_latest().commit)

    page.goto("/site")
    page.get_by_role("button", name=f"Restore {path}").click()
    assert path in workshop.mirror.at(run_latest().commit)


def test_a_page_that_the_metadata_lacks_shows_its_own_title(web, jobs):
    html = "<title>Owl &amp;\n Pussycat</title><svg><title>Boat</title></svg>"
    mirrored(jobs, {FIRST: html, SECOND: "<svg><title>Boat</title></svg>"})
    assert {link.text() for link in look(web).css(".sleeve h2")} == {"Owl & Pussycat", "page-01"}
