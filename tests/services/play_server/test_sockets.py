"""The protocol, over real sockets."""

import json

import pytest
from websockets.exceptions import ConnectionClosed

from shared.play import game_log, lists
from shared.play.tickets import revoke_tickets
from tests.support.messages import said
from tests.support.playing import PlayServer, Socket
from tests.support.waiting import eventually

SNAKE, OWLS = "src/snake.html", "src/owl-dash.html"


@pytest.fixture
def enter(play_server, arcade, workshop):
    workshop.publisher.sync()
    opened = []

    def open_socket(name, path=SNAKE, server=play_server, **options):
        opened.append(server.socket(path, name, **options))
        return opened[-1]

    yield open_socket
    for each in opened:
        each.socket.close()


def watching(socket, name="dishes", **options):
    assert socket.ask("watch", list=name, **options) is None
    return socket


def test_a_ticket_is_for_one_person_page_and_server(enter, play_server, jobs):
    ada = watching(enter("Ada", user_id=1))
    ada.ask("add", list="dishes", id="a", fields={"dish": "pie"})
    assert enter("Lady Ada", user_id=1).me["id"] == ada.me["id"] != enter("Ada").me["id"]
    assert enter(" ada ").me["id"] == enter("Ada").me["id"]
    for other in (enter("Ada", OWLS, user_id=1), enter("Ada", guild_id=11, user_id=1)):
        assert watching(other).rows("dishes") == [] and other.me["id"] != ada.me["id"]
    with pytest.raises(ConnectionClosed) as closed:
        Socket(play_server.url, "guessed")
    assert said(closed.value.rcvd.reason, "play.bad_ticket")

    with jobs.engine.begin() as connection:
        revoke_tickets(connection, 1)
    with pytest.raises(ConnectionClosed):
        ada.wait_for("nothing")


def test_rows_are_their_authors_and_the_first_claim_of_a_key_wins(enter):
    ada, ben = watching(enter("Ada")), watching(enter("Ben"), open=True)
    pie = {"list": "dishes", "id": "a", "fields": {"key": "dessert", "dish": "pie", "by": "Ben"}}
    assert ada.ask("add", **pie) is ada.ask("add", **pie) is None
    assert said(ben.ask("add", **pie | {"id": "b"}), "play.key_taken", name="Ada")
    for kind in ("update", "remove"):
        assert said(ben.ask(kind, list="dishes", id="a"), "play.not_your_row")
    ada.ask("update", list="dishes", id="a", fields={"dish": "flan \ud83c\0"})
    for number, vote in enumerate(("yes", "no")):
        ben.ask("set", list="dishes", id=f"vote{number}", fields={"vote": vote})
    assert (
        ada.rows("dishes")
        == watching(enter("Cy")).rows("dishes")
        == [
            ("Ada", {"key": "dessert", "dish": "flan \ud83c\0"}),
            ("Ben", {"vote": "no"}),
        ]
    )
    ada.ask("remove", list="dishes", id="a")
    assert ben.ask("add", **pie | {"id": "b"}) is None

    for socket in (ada, ben):
        watching(socket, "chores", open=True)
    ada.ask("add", list="chores", id="c", fields={})
    assert ben.ask("remove", list="chores", id="c") is None and ada.rows("chores") == []


@pytest.mark.parametrize("kind", ["add", "set"])
def test_a_row_that_is_sent_again_after_its_removal_stays_removed(enter, kind):
    ada, ben = watching(enter("Ada"), open=True), watching(enter("Ben"))
    pie = {"list": "dishes", "id": "a", "fields": {"dish": "pie"}}
    ada.ask(kind, **pie)
    assert ben.ask("remove", list="dishes", id="a") is None
    assert ada.ask(kind, **pie) is None and ada.rows("dishes") == []


def test_a_save_reaches_only_that_persons_other_tabs_on_any_server(enter, jobs):
    with PlayServer(jobs) as second:
        ada, far, ben = enter("Ada"), enter("Ada", server=second), enter("Ben")

        def is_heard():
            ada.ask("save", values={"best": "9"})
            far.ask("ping")
            return any(message["t"] == "saved" for message in far.heard)

        # The second server may not be listening yet.
        eventually(is_heard)
        assert far.latest("saved")["values"] == {"best": "9"}
    ben.ask("ping")
    assert "saved" not in [message["t"] for message in ada.heard + ben.heard]


def test_each_persons_best_is_kept(enter):
    ada, ben = enter("Ada"), enter("Ben")
    for socket, value in ((ada, 30), (ada, 20), (ada, 25), (ben, 22)):
        socket.ask("score", value=value, lowest=True)
    board = [(s["place"], s["by"]["name"], s["value"]) for s in ben.latest("scores")["scores"]]
    assert board == [(1, "Ada", 20), (2, "Ben", 22)]


def test_a_limit_or_a_bad_message_is_refused_and_the_socket_goes_on(enter, monkeypatch):
    monkeypatch.setattr(lists, "MAX_ROWS", 1)
    monkeypatch.setattr(lists, "MAX_LISTS", 1)
    monkeypatch.setattr(game_log, "MAX_LOG_ENTRIES", 1)
    ada = watching(enter("Ada"))
    ada.join(min=1, max=1)
    for text in ("", "[", "[]", '{"t": 1}', "[" * 50_000, b"\0"):
        ada.socket.send(text)
        assert said(ada.wait_for("refused")["why"], "play.malformed")
    row = {"list": "dishes", "id": "a"}
    refusals = [
        (ada.ask("score", value=float("nan")), "malformed"),
        (ada.ask("add", **row, fields={"n": float("inf")}), "malformed"),
        (ada.ask("join", min=1, max=17), "malformed"),
        (ada.ask("add", **row, fields={"text": "é" * 2_100}), "too_large"),
        (ada.act("draw", argument="x" * 17_000), "too_large"),
        (ada.ask("share", value="x" * 1_100), "too_large"),
        (ada.ask("watch", list="more"), "too_many_lists"),
        (ada.ask("add", **row) or ada.ask("add", list="dishes", id="b"), "list_full"),
        (ada.act("draw") or ada.act("draw"), "log_full"),
    ]
    assert [key for why, key in refusals if not said(why, f"play.{key}")] == []
    eventually(lambda: ada.room["phase"] == "over")


def test_writing_too_fast_is_refused(enter, monkeypatch):
    monkeypatch.setattr("services.play_server.sockets.WRITES_A_SECOND", 0)
    monkeypatch.setattr("services.play_server.sockets.WRITES_AT_ONCE", 1)
    first_tab, second_tab = enter("Ada"), enter("Ada")
    assert first_tab.ask("score", value=1) is None
    assert said(second_tab.ask("score", value=2), "play.too_fast")


def test_seats_watchers_bots_and_another_game(enter):
    ada, ben = enter("Ada"), enter("Ben")
    assert ada.join(min=3, max=4)["phase"] == ben.join(min=3, max=4)["phase"] == "lobby"
    ben.ask("start")
    assert [seat["bot"] for seat in ada.room["seats"]] == [False, False, True]
    game, late = ada.room["game"], enter("Cy")
    assert late.join(min=3, max=4)["game"] == game and said(late.act("go"), "play.only_watching")

    assert ada.act("go", ref="once", argument={"b": 1, "a": 2}) is ada.act("go", ref="once") is None
    assert ada.act("go", seat=2, ref="1") is ben.act("go", seat=2, ref="1") is None
    assert said(ada.act("go", seat=1), "play.still_here") and ada.ask("hand", seat=1)
    ben.socket.close()
    eventually(lambda: ada.ask("hand", seat=1) is None)
    ben = enter("Ben")
    assert ben.join(min=3, max=4)["game"] == game
    assert (
        json.dumps(ben.log)
        == json.dumps(late.log)
        == json.dumps(
            [
                {"seat": 0, "name": "go", "argument": {"b": 1, "a": 2}},
                {"seat": 2, "name": "go"},
                {"seat": 1, "away": True},
                {"seat": 1, "away": False},
            ]
        )
    )

    ada.ask("over", game=game, result="Ada wins")
    assert said(ben.act("go"), "play.no_game")
    rooms = [each.join(min=3, max=4, game=game, another=True) for each in (ada, late)]
    assert rooms[0]["game"] == rooms[1]["game"] != game and len(rooms[1]["seats"]) == 2


def test_someone_who_has_left_the_lobby_does_not_fill_it(enter):
    gone, ben = enter("Ada"), enter("Ben")
    gone.join(max=3)
    ben.join(max=3)
    gone.socket.close()
    eventually(lambda: len(ben.room["online"]) == 1)
    room = enter("Cy").join(max=3)
    assert room["phase"] == "lobby" and [seat["name"] for seat in room["seats"]] == ["Ben", "Cy"]


def test_two_servers_give_one_log_and_tick_once(enter, jobs):
    with PlayServer(jobs) as other:
        ada, ben = enter("Ada"), enter("Ben", server=other)
        for each in (ada, ben):
            watching(each).join(ticks=True)
        ada.wait_for("room", lambda room: room["phase"] == "playing")
        for number in range(10):
            (ada, ben)[number % 2].act("count", argument=number)
        ben.ask("add", list="dishes", id="b", fields={})
        ben.ask("share", value=[1, 2])
        assert ada.wait_for("shared")["value"] == [1, 2]
        eventually(lambda: ada.rows("dishes") and {"tick": True} in ada.log[10:])
        eventually(lambda: ada.log == ben.log)
        assert [entry["argument"] for entry in ada.log if "name" in entry] == list(range(10))


def test_a_game_belongs_to_the_version_that_started_it(enter, arcade, workshop):
    ada = enter("Ada")
    game = ada.join(min=1, max=1)["game"]
    arcade.push({SNAKE: lambda text: text.replace("Eat.", "Munch.")})
    workshop.publisher.sync()
    ada.wait_for("updated")
    assert ada.act("go") is None and enter("Ada").join(min=1, max=1)["game"] != game
