"""The main flows of the Site, Prompts and Protocol views."""

import threading

import pytest
from playwright.sync_api import expect

from services.debug_worker.protocol.model import Check, Rule
from services.debug_worker.protocol.store import Store
from services.debug_worker.site_checks import check_next
from shared.prompts import module
from shared.site.mirror import Mirror
from tests.support.dashboard import MARKUP, PHONE, overflows
from tests.support.pages import BROKEN_COUNTER, script_a_build
from tests.support.pages import page as html_page
from tests.support.prompts import describe_prompts
from tests.support.records import mirrored


@pytest.mark.slow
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


def test_a_prompt_is_stepped_and_played_through(page, jobs, gateway):
    describe_prompts(jobs.engine, gateway.settings)
    page.set_viewport_size(PHONE)
    page.clock.install()
    page.goto("/prompts?example=greeting")
    lit, stage = page.locator(".lit"), page.locator("[aria-current=step] h2")
    for title, count in (("1 Router", 0), ("2 Mode", 1), ("3 Modules", 4)):
        page.get_by_role("button", name="Step").press("Enter")
        expect(stage).to_have_text(title)
        expect(lit).to_have_count(count)
    page.get_by_role("button", name="identity").click()
    assert page.get_by_role("dialog").locator("pre").text_content() == module("identity")
    page.keyboard.press("Escape")
    assert not overflows(page)

    page.get_by_role("link", name="Build").click()
    expect(stage).to_have_text("4 Tools")
    page.get_by_role("button", name="Play").click()
    expect(page.get_by_role("button", name="Pause")).to_be_visible()
    page.clock.run_for(60_000)
    expect(page.locator(".mode.lit")).to_have_text("scribe")
    expect(page.get_by_role("button", name="Play")).to_be_visible()


def test_a_rule_that_is_switched_off_flags_no_more_drafts(page, jobs, workshop, model):
    store = Store(jobs.engine)
    with store.changing() as change:
        change.put(Rule(id="r", name=MARKUP, description=MARKUP, checks=[Check(query="Gordita")]))
    script_a_build(model, html_page("<h1>Gordita Beach</h1>"))
    flagged = workshop.build(until="scribe")
    assert "LEARNED_RULE" in [finding.code for finding in flagged.work.findings]

    page.goto("/protocol")
    page.get_by_text("Caught 1 time").click()
    expect(page.locator(".catches a")).to_have_attribute("href", f"/jobs/{flagged.id}")
    expect(page.locator(".rule h3")).to_have_text(MARKUP)
    switch = page.get_by_role("switch")
    switch.press("Space")
    expect(switch).not_to_be_checked()
    passed = workshop.build(until="scribe")
    assert "LEARNED_RULE" not in [finding.code for finding in passed.work.findings]

    page.reload()
    expect(switch).not_to_be_checked()
    switch.click()
    expect(switch).to_be_checked()
    assert [rule.id for rule in store.rules_in_force()] == ["r"]
