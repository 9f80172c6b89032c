"""axe-core on all that Sportello itself shows: the dashboard, the site and the play shell."""

import pytest
from axe_playwright_python.base import AXE_SCRIPT
from playwright.sync_api import expect

from services.debug_worker.protocol.model import Check, Rule
from services.debug_worker.protocol.store import Store
from services.gateway.dashboard.views import VIEWS
from services.pipeline_worker.stock_pages import STOCK
from shared.messages import say
from shared.moderation.cases import report
from shared.pages.store import page_at
from tests.support.dashboard import DESKTOP, overflows
from tests.support.pages import BROKEN_COUNTER, REPAIR, script_a_build
from tests.support.people import SHASTA
from tests.support.playing import play_server
from tests.support.prompts import describe_prompts

__all__ = ["play_server"]

SMALL_PHONE = {"width": 320, "height": 640}
# Preloading fetches the stylesheets again, which the Content-Security-Policy forbids.
VIOLATIONS = """async () => {
  const options = { iframes: false, preload: false, resultTypes: ["violations"] };
  const { violations } = await axe.run(options);
  return violations.flatMap(({ id, nodes }) => nodes.map(({ target }) => `${id}: ${target}`));
}"""


@pytest.fixture
def audit(page):
    """Checks what the tab and its frames show now, on a phone and on a desktop."""
    found = []

    def check():
        for frame in page.frames:
            frame.evaluate(f"() => {{ if (!window.axe) {{ {AXE_SCRIPT} }} }}")
        for size in (SMALL_PHONE, DESKTOP):
            page.set_viewport_size(size)
            for frame in page.frames:
                faults = frame.evaluate(VIOLATIONS) + ["scrolls sideways"] * overflows(frame)
                found.extend(f"{frame.url} at {size['width']} px, {fault}" for fault in faults)

    yield check
    assert not found, "\n".join(found)


@pytest.fixture
def stock(remote, workshop):
    remote.push({f"src/{name}.html": each.html for name, each in STOCK.items()})
    workshop.publisher.sync()


def test_the_dashboard(page, audit, gateway, jobs, workshop, model):
    script_a_build(model, BROKEN_COUNTER)
    model.will("repair", REPAIR)
    job = workshop.build()
    path = job.work.draft.page
    describe_prompts(jobs.engine, workshop.settings)
    with jobs.engine.connect() as connection:
        report(jobs, page_at(connection, path).id, SHASTA, "Too many waves")
    with Store(jobs.engine).changing() as change:
        change.put(Rule(id="r", name="Beach", description="Sand", checks=[Check(query="Gordita")]))

    views = [view.path for view in VIEWS]
    for address in (*views, f"/jobs/{job.id}", f"/site/page?path={path}", "/nowhere"):
        page.goto(address)
        audit()

    gateway.configure(gui_token="sesame")
    page.goto("/?token=guess")
    audit()


def test_every_view_is_in_sight_in_the_navigation(page, gateway):
    gateway.configure(gui_token="sesame")
    page.goto("/jobs?token=sesame")
    for width in (320, 390, 500, 700, 1000):
        page.set_viewport_size({"width": width, "height": 640})
        for view in VIEWS:
            link = page.get_by_role("navigation", name="Views").get_by_text(view.title)
            expect(link).to_be_in_viewport(ratio=0.99)


def test_the_hub_the_stock_pages_and_the_404_page(page, audit, gateway, stock):
    page.goto(f"{gateway.site}/")
    page.get_by_text(STOCK["snake"].plan.title).first.wait_for()
    audit()
    for path in (*(f"src/{name}.html" for name in STOCK), "nowhere"):
        page.goto(f"{gateway.site}/{path}")
        audit()


def test_the_play_shell_a_lobby_a_game_and_a_leaderboard(page, audit, play_server, stock):
    def play(name):
        page.goto("about:blank")
        page.goto(play_server.link(f"src/{name}.html", "Ada").replace("127.0.0.1", "localhost"))
        return page.frame_locator("main > iframe")

    game = play("four-in-a-row")
    game.locator(".kit-empty").wait_for()
    page.get_by_role("button", name=say("play_shell.report")).click()
    expect(page.get_by_role("heading", level=1)).to_have_text(STOCK["four-in-a-row"].plan.title)
    audit()
    game.get_by_role("button", name=say("kit.start")).click()
    game.get_by_text("Tap a column").wait_for()
    audit()

    snake = play("snake")
    snake.get_by_role("button", name="Start").click()
    snake.get_by_role("button", name="up", exact=True).click()
    snake.locator(".kit-scores li").wait_for()
    audit()
