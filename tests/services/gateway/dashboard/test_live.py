import pytest
from playwright.sync_api import expect

from tests.support.dashboard import MARKUP
from tests.support.records import note


def test_the_live_log_has_no_gap_or_repeat_after_a_drop_or_a_pause(page, gateway, jobs):
    job, lines = jobs.submit("hey"), page.locator("#log p")
    page.goto("/live")
    note(jobs, job, MARKUP)
    expect(lines).to_have_text([MARKUP, "Accepted"])

    gateway.drop_connections()
    note(jobs, job, "while away")
    expect(lines).to_have_count(3)
    page.get_by_text("Pause").click()
    note(jobs, job, "while paused")
    page.get_by_text("Resume").click()
    expect(lines).to_have_text(["while paused", "while away", MARKUP, "Accepted"])


@pytest.mark.parametrize("place", ["x", "1-2", "9" * 30])
def test_a_made_up_place_is_refused(web, place):
    assert web.get("/live/stream", params={"after": place}).status_code == 422
