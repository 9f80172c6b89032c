import pytest
from playwright.sync_api import expect

from shared.pages.store import page_at
from shared.play.data import data_of
from shared.play.model import TRIAL_GUILD, Space
from tests.support.dashboard import MARKUP, PHONE, overflows
from tests.support.players import Player
from tests.support.playing import GUILD, PlayServer

TAPS = """<!doctype html><html lang="en"><head><meta charset="utf-8"><title>Taps</title>
<meta name="viewport" content="width=device-width, initial-scale=1">
<link rel="stylesheet" href="../page-kit.css"></head>
<body><main class="kit-page"><h1>Taps</h1><p id="out"></p>
<button class="kit-btn" id="go">Tap</button></main>
<script src="../page-kit.js"></script><script>
const room = Kit.room({ min: 2, max: 2, setup: () => ({ taps: 0 }),
  actions: { tap: (state) => state.taps++ },
  render: (state) => Kit.text("out", `${state.taps} taps`) });
const log = Kit.list("log", () => {});
go.onclick = () => { room.act("tap"); log.add({}); };
</script></body></html>"""


@pytest.fixture
def space(remote, workshop, jobs):
    remote.push({"src/taps.html": TAPS})
    workshop.publisher.sync()
    with jobs.engine.connect() as connection:
        return Space(page_at(connection, "src/taps.html").id, GUILD)


def test_two_players_try_a_page_apart_from_the_members(page, gateway, jobs, space):
    def rows(guild_id):
        with jobs.engine.connect() as connection:
            found = data_of(connection, space._replace(guild_id=guild_id))
        return [row.by.name for row in found.lists.get("log", ())]

    with PlayServer(jobs) as server, page.context.new_page() as rooms:
        gateway.configure(site_port=server.port)
        page.goto("/site/page?path=src/taps.html")
        page.get_by_role("link", name="Try it as two players").click()
        one, two = (
            page.frame_locator(f"[title='Player {n}']").frame_locator("main > iframe")
            for n in (1, 2)
        )
        one.get_by_role("button", name="Tap").click()
        expect(two.locator("#out")).to_have_text("1 taps")
        two.get_by_role("button", name="Tap").click()
        expect(one.locator("#out")).to_have_text("2 taps")
        assert rows(TRIAL_GUILD)[0] == "Player 1" and rows(GUILD) == []

        rooms.set_viewport_size(PHONE)
        rooms.goto("/play")
        expect(rooms.locator("#rooms")).to_contain_text("Player 2")
        with jobs.engine.begin() as connection:
            Player(connection, space, MARKUP[14:], 1).sits()
        expect(rooms.locator("#rooms")).to_contain_text("<img src=x")
        assert not overflows(rooms) and not rooms.locator("#injected").count()

        page.set_viewport_size(PHONE)
        page.get_by_role("button", name="Start over").click()
        expect(two.locator("#out")).to_have_text("0 taps")
        assert rows(TRIAL_GUILD) == [] and not overflows(page)


def test_there_is_no_trial_of_a_page_that_is_not_there(web):
    assert web.get("/play/trial", params={"path": "src/none.html"}).status_code == 404
    assert web.post("/play/trial/reset", json={"path": "\0"}).status_code == 404
