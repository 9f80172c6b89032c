import pytest
from playwright.sync_api import expect

from services.debug_worker.protocol.model import Check, Rule
from services.debug_worker.protocol.recorder import record
from services.debug_worker.protocol.store import Store
from tests.support.dashboard import MARKUP, texts
from tests.support.pages import page as html_page
from tests.support.pages import script_a_build
from tests.support.protocol import lesson


def test_a_rule_that_is_switched_off_flags_no_more_drafts(page, jobs, workshop, model):
    store = Store(jobs.engine)
    with store.changing() as change:
        change.put(Rule(id="r", name=MARKUP, description=MARKUP, checks=[Check(query="Gordita")]))
    script_a_build(model, html_page("<h1>Gordita Beach</h1>"))
    flagged = workshop.build(until="scribe")
    assert "LEARNED_RULE" in [finding.code for finding in flagged.work.test.findings]

    page.goto("/protocol")
    page.get_by_text("Caught 1 time").click()
    expect(page.locator(".catches a")).to_have_attribute("href", f"/jobs/{flagged.id}")
    expect(page.locator(".rule h3")).to_have_text(MARKUP)
    switch = page.get_by_role("switch")
    switch.press("Space")
    expect(switch).not_to_be_checked()
    passed = workshop.build(until="scribe")
    assert "LEARNED_RULE" not in [finding.code for finding in passed.work.test.findings]

    page.reload()
    expect(switch).not_to_be_checked()
    switch.click()
    expect(switch).to_be_checked()
    assert [rule.id for rule in store.rules_in_force()] == ["r"]


@pytest.mark.parametrize(("rule", "status"), [("none", 404), ("a\0", 422)])
def test_a_rule_that_there_is_not_cannot_be_switched(web, rule, status):
    assert web.post("/protocol/switch", json={"id": rule, "on": True}).status_code == status


def test_one_repair_is_one_hit_though_two_entries_count_it(web, jobs):
    store = Store(jobs.engine)
    record(store, [lesson(1)])
    assert sum(entry.occurrences for entry in store.load().entries) == 2
    assert texts(web.get("/protocol"), ".stats dd")[1] == "1"
