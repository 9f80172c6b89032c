"""Pages that go to a limit, or far past it."""

from services.play_server import live_game, visitor
from shared.messages import say
from shared.play import game_log, lists, seating
from tests.services.play_server.test_unusual_pages import enter, publish
from tests.support.messages import said
from tests.support.waiting import eventually

__all__ = ["enter", "publish"]

PAGE = "src/page.html"
NOTES = "window.notes = Kit.list('notes', (rows) => Kit.text('out', `${rows.length} notes`));"
COUNTING = """window.room = Kit.room({
  min: 1, max: 1, setup: () => ({ count: 0 }), actions: { go: (state) => state.count++ },
  render: (state) => Kit.text("out", `At ${state.count}`),
});"""


def test_long_lists_arrive_in_parts_and_drop_nobody(enter, monkeypatch):
    ada = enter(
        """window.texts = [];
        window.lists = [...Array(6).keys()].map((n) => Kit.list(n, (rows) => {
          texts[n] = rows[0]?.text;
          Kit.text("out", `${texts.filter((text) => text === "+.🌊".repeat(600)).length} full`);
        }));"""
    )
    ada.run("Promise.all(lists.map((list) => list.add({ text: '+.🌊'.repeat(600) })))")
    monkeypatch.setattr(visitor, "MAX_FRAME", 100)
    monkeypatch.setattr(visitor, "MAX_UNSENT", 3_000)
    frames = []
    ada.tab.on("websocket", lambda socket: socket.on("framereceived", lambda f: frames.append(f)))
    ada.tab.reload()
    ada.sees("6 full")
    assert max(map(len, frames)) == 101 and "".join(frames).count('"welcome"') == 1


def test_a_flood_of_writes_is_refused_and_keeps_its_connection(enter, play_server):
    ada = enter(NOTES)
    ada.sees("0 notes")
    before = set(play_server.visitors)
    answers = ada.run("Promise.all(Array.from({ length: 800 }, () => notes.add({})))")
    ada.sees(say("play.too_fast"))
    ada.sees(f"{sum(answers)} notes")
    assert play_server.visitors == before


def test_clearing_a_list_waits_out_the_rate_limit(enter):
    ada = enter(NOTES.replace("(rows) => ", "(rows) => (window.rows = rows) && "))
    ada.sees("0 notes")
    # They use up the burst, so that most of the removals are refused at first.
    added = sum(ada.run("Promise.all(Array.from({ length: 30 }, () => notes.add({})))"))
    ada.sees(f"{added} notes")
    assert ada.run("Promise.all(rows.map((row) => notes.remove(row.id)))") == [True] * added
    assert ada.run("rows.length") == 0


def test_of_a_score_on_every_frame_the_best_is_kept(enter):
    ada = enter(NOTES)
    ada.sees("0 notes")
    scoring = "[...Array(900).keys(), 5].forEach((points) => Kit.score(points))"
    assert ada.run(f"({scoring}, notes.add({{}}))") is True
    ada.page.locator(".kit-scores", has_text="899").wait_for()


def test_full_storage_is_said_and_has_room_again_after_a_removal(enter):
    ada = enter(NOTES)
    saves = "[['a', 30], ['a', 40], ['b', 20]].map(([k, n]) => Kit.save(k, 'é'.repeat(n * 1e3)))"
    assert ada.run(saves) == [True, True, False]
    ada.sees(say("kit.storage_full"))
    assert ada.run("(localStorage.clear(), Kit.save('b', 'é'.repeat(49e3)))") is True


def test_a_watcher_is_told_why_a_full_log_ends_the_game(enter, play_server, visit, monkeypatch):
    monkeypatch.setattr(game_log, "MAX_LOG_ENTRIES", 1)
    ada = enter(COUNTING)
    ada.sees("At 0")
    ben = visit(play_server.link(PAGE, "Ben"))
    ben.sees(say("kit.watching"))
    ada.run("(room.act('go'), room.act('go'))")
    ben.sees(say("play.log_full"))


def test_one_watcher_too_many_gets_a_table(publish, play_server, monkeypatch):
    monkeypatch.setattr(seating, "MAX_WATCHERS", 1)
    publish("")
    ada, ben, bens_other, cy = (play_server.socket(PAGE, n) for n in ("Ada", "Ben", "Ben", "Cy"))
    ada.join(min=3, max=3)
    ada.ask("start")
    game = ada.room["game"]
    assert ben.join()["game"] == bens_other.join()["game"] == game
    assert cy.join()["phase"] == cy.join(game=game)["phase"] == "lobby"
    for each in (ada, ben, bens_other, cy):
        each.socket.close()


def test_a_write_does_not_depend_on_watching_its_list(publish, play_server, monkeypatch):
    monkeypatch.setattr(lists, "MAX_LISTS", 1)
    publish("")
    ada = play_server.socket(PAGE, "Ada")
    with ada.socket:
        assert ada.ask("add", list="notes", id="a") is None
        assert said(ada.ask("add", list="more", id="b"), "play.too_many_lists")
        ada.ask("watch", list="notes")
        eventually(lambda: ada.rows("notes") == [("Ada", {})])


def test_a_crowd_gets_every_move_in_fewer_batches(publish, play_server, monkeypatch):
    monkeypatch.setattr(live_game, "SMALL_TABLE", 1)
    publish("")
    ada, ben = (play_server.socket(PAGE, name) for name in ("Ada", "Ben"))
    with ada.socket, ben.socket:
        ada.join(min=1, max=1)
        ada.act("go", argument=0)
        assert not any(each.pause for each in play_server.visitors)
        ben.join()
        for number in (1, 2):
            ada.act("go", argument=number)
        assert all(each.pause for each in play_server.visitors)
        assert [entry["argument"] for entry in ben.log] == [0, 1, 2]
