"""The shell and the kit, as separate visitors on phones."""

import pytest

from shared.messages import catalogue, say
from tests.support.dashboard import MARKUP
from tests.support.waiting import eventually

BOARD = """<main class="kit-game">
<header class="kit-bar"><a class="home-link" href="../index.html">Home</a><h1>Game</h1></header>
<div class="kit-stage"><div class="kit-board"><p id="out"></p><button id="go">Go</button>
<div class="kit-overlay"><h2>Dice Race</h2><p>Take turns.</p>
<button class="kit-btn">Play</button></div>
</div></div></main>"""
RACE = """
window.room = Kit.room({
  min: 2, max: 2,
  setup: (players) => ({ turn: 0, rolls: [], order: players.map((each) => each.id) }),
  actions: {
    roll(state, player) {
      if (state.order[state.turn % 2] !== player.id) return;
      state.rolls.push(Math.random());
      if (++state.turn === 4) state.over = `${player.name} wins`;
    },
  },
  bot: (state, player) => state.order[state.turn % 2] === player.id && ["roll"],
  render(state) {
    state.rolls.reverse();
    Kit.text("out", `Turn ${state.turn}`);
  },
});
go.onclick = () => room.act("roll");"""
LIVE = """
window.room = Kit.room({
  min: 1, max: 4, setup: () => ({ seconds: 0, mine: Kit.me.id }), actions: {},
  tick: (state) => state.seconds++, render() {},
});
Kit.loop(() => room.share({ from: Kit.me.name }),
  () => Kit.text("out", JSON.stringify(room.shared)));"""
POTLUCK = """
window.dishes = Kit.list("dishes", (rows) => {
  Kit.text("out", `${rows.length} rows: ` + rows.map((row) => `${row.by.name} ${row.mine}`));
});"""
SCORED = """Kit.onStart(() => {});
go.onclick = () => { Kit.score(window.points, { unit: window.points === 1 ? "pt" : "pts" });
  Kit.showOverlay("Game over", "Well played."); };"""


def kit_page(script, body=BOARD):
    return f"""<!doctype html><html lang="en"><head><meta charset="utf-8"><title>Game</title>
<meta name="viewport" content="width=device-width, initial-scale=1">
<link rel="stylesheet" href="../page-kit.css"></head>
<body>{body}<script src="../page-kit.js"></script><script>{script}</script></body></html>"""


@pytest.fixture
def enter(play_server, remote, workshop, visit):
    plain = '<main class="kit-page"><h1>Potluck</h1><p id="out"></p></main>'
    pages = {"race": RACE, "live": LIVE, "scored": SCORED}
    files = {f"src/{name}.html": kit_page(script) for name, script in pages.items()}
    remote.push(files | {"src/potluck.html": kit_page(POTLUCK, plain)})
    workshop.publisher.sync()

    def open_page(page, name=None):
        path = f"src/{page}.html"
        return visit(play_server.link(path, name) if name else f"{play_server.url}/{path}")

    return open_page


def test_a_turn_based_game_through_a_reload_a_restart_and_a_rematch(enter, play_server):
    ada = enter("race", "Ada")
    ada.sees(say("kit.waiting_or_bots"))
    ben = enter("race", "Ben")
    ada.tap("Go")
    ben.sees("Turn 1")
    ben.tab.reload()
    ben.tap("Go")
    ada.sees("Turn 2")
    watcher = enter("race", "Cy")
    watcher.sees(say("kit.watching"))

    play_server.__exit__()
    ada.tab.get_by_text(say("play_shell.reconnecting")).wait_for()
    ada.tap("Go")
    play_server.__enter__()
    ben.sees("Turn 3")
    ben.tap("Go")
    for phone in (ada, ben, watcher):
        phone.sees("Ben wins")
    rolls = ada.run("room.state.rolls")
    assert len(set(rolls)) == 4 and rolls == ben.run("room.state.rolls") == watcher.run(
        "room.state.rolls"
    )

    for phone in (ben, ada):
        phone.tap(say("kit.again"))
    ada.sees("Turn 0")
    assert ada.run("room.players.map((each) => each.name)") == ["Ben", "Ada"]


def test_a_live_game_shares_ticks_and_says_when_devices_differ(enter):
    ada, ben = enter("live", "Ada"), enter("live", MARKUP[:40])
    ada.sees(MARKUP[:20])
    assert not ada.run("Kit.playing")
    ada.tap(say("kit.start"))
    ben.sees('{"from":"Ada"}')
    ben.sees(say("kit.out_of_step"))
    assert ben.run("room.state.seconds") > 0
    assert not ada.run("document.querySelector('img')") and not ben.tab.locator("img").count()


def test_a_list_with_a_contested_key(enter):
    ada, ben = enter("potluck", "Ada"), enter("potluck", "Ben")
    ben.sees("0 rows")
    assert ada.run("dishes.add({ key: 'dessert' })") is True
    assert ben.run("dishes.add({ key: 'dessert' })") is False
    ben.sees(say("play.key_taken", name="Ada"))
    ben.sees("1 rows: Ada false")
    assert ben.run("dishes.add({ photo: 'x'.repeat(300000) })") is False
    assert ben.run("dishes.setMine({ coming: true })") is True
    ada.sees("2 rows: Ada true,Ben false")

    stranger = enter("potluck")
    stranger.sees("0 rows")
    stranger.sees(say("kit.alone"))
    assert stranger.run("dishes.add({ key: 'dessert' })") is True
    stranger.tab.reload()
    stranger.sees(f"1 rows: {say('kit.you')} true")


def test_a_leaderboard(enter):
    for name, points in (("Ada", 1), ("Ben", 1200), (None, 3), ("Cy", 9)):
        phone = enter("scored", name)
        phone.tap("Play")
        phone.run(f"window.points = {points}")
        phone.tap("Go")
        phone.sees(f"{points:,} pt")
    rows = phone.page.locator(".kit-scores li")
    assert rows.all_text_contents() == ["1.Ben1,200 pts", "2.Cy9 pts", "3.Ada1 pt"]
    behind = phone.run("getComputedStyle(document.querySelector('.kit-overlay')).backgroundColor")
    assert behind.startswith("rgb("), "the page shows through"
    phone.tap("Play again")
    assert rows.count() == 0


def test_without_a_ticket_a_room_is_filled_with_bots(enter):
    alone = enter("race")
    alone.sees(say("kit.alone"))
    alone.tap(say("kit.start"))
    for turn in (0, 2):
        alone.sees(f"Turn {turn}")
        alone.tap("Go")
    alone.sees(f"{say('play.bot_name', number=1)} wins")


def test_a_framed_page_keeps_its_storage_and_reaches_nothing_else(enter, play_server, jobs):
    ada = enter("potluck", "Ada")
    ticket = ada.tab.url.partition("#")[2]
    ada.run("(localStorage.best = 5, Kit.save('level', 2), dishes.add({}))")
    eventually(lambda: ada.tab.reload() and ada.run("Kit.load('level', 0)") == 2)
    assert ada.run("localStorage.getItem('best')") == "5"

    assert ticket not in ada.run(
        "JSON.stringify([location, document.referrer, name, SportelloBridge])"
    )
    elsewhere = f"http://localhost:{play_server.port}/index.html"
    for attempt in ("parent.location.hash", f"fetch('{elsewhere}', {{ mode: 'no-cors' }})"):
        assert (
            ada.run(f"(async () => {attempt})().then(() => 'done', () => 'refused')") == "refused"
        )
    assert ada.run("fetch('../page-kit.css').then((answer) => answer.ok)")

    # Another page's code does not run in this page's frame.
    ada.run("void setTimeout(() => location.assign('race.html'))")
    ada.sees("Dice Race")
    assert ada.page.locator(".kit-sheet").count() == 0

    ada.tab.reload()
    ada.sees("1 rows")
    ada.run("""document.body.innerHTML = '<a href="../index.html">Home</a>'""")
    ada.page.get_by_role("link").tap()
    ada.tab.wait_for_url(f"{play_server.url}/index.html")
    visited = "navigation.entries().map((entry) => entry.url)"
    seen = f"JSON.stringify([localStorage, sessionStorage, name, document.referrer, {visited}])"
    assert ticket not in ada.tab.evaluate(seen) and ada.tab.evaluate("localStorage.length") == 0


def test_the_lobby_follows_the_pages_language(play_server, remote, workshop, visit):
    remote.push({"src/course.html": kit_page(RACE).replace('lang="en"', 'lang="fr-CA"')})
    workshop.publisher.sync()
    french, ada = catalogue("fr"), visit(play_server.link("src/course.html", "Ada"))
    ada.sees(french["kit.waiting_or_bots"])
    ada.tap(french["kit.start"])
    ada.sees("Turn 0")
