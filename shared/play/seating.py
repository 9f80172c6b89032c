"""Which table a visitor comes to, and how a game starts and ends. All under the space's lock."""

import contextlib
import json
import secrets
from typing import NamedTuple
from uuid import UUID, uuid4

from sqlalchemy import Connection, insert, select

from shared.db.tables import play_games, play_people, play_presence
from shared.messages import say
from shared.play.game_log import append
from shared.play.games import (
    IS_PRESENT,
    Game,
    Phase,
    Seat,
    find_games,
    games_with_ids,
    mark_gone,
    mark_present,
    save_game,
)
from shared.play.model import MAX_WATCHERS, Person, Refused, Space

MAX_RESULT = 200


class Rules(NamedTuple):
    """What the server has to know of a page's `Kit.room`."""

    version: str
    min_seats: int
    max_seats: int
    ticks: bool


def join(
    connection: Connection,
    space: Space,
    person: Person,
    socket_id: UUID,
    rules: Rules,
    last: UUID | None,
    *,
    moves_on: bool,
) -> UUID:
    """`last` is the game that the device was in. With `moves_on`, the person leaves it for good."""
    space.lock(connection)
    # The socket of someone who has been erased stays open for up to a second.
    if not connection.scalar(select(play_people.c.id).filter_by(id=person.id)):
        raise Refused(say("play.bad_ticket"))
    mark_gone(connection, socket_id)
    game = next(
        iter(find_games(connection, space.holds(play_games), play_games.c.id == last)), None
    )
    if game and moves_on:
        _leave(connection, game, person)
    if game is None or moves_on or game.version != rules.version or _is_crowded(game, person):
        game = _choose(connection, space, person, rules, may_watch=not moves_on)
    game = game or _open_table(connection, space, rules)

    number = game.seat_of(person.id)
    if game.phase is Phase.LOBBY:
        _sit_down(connection, game, person)
    elif number is not None and game.seats[number].away:
        _set_away(connection, game, number, away=False)
    mark_present(connection, [(socket_id, person.id, game.id)])
    return game.id


def start(connection: Connection, space: Space, person: Person, game_id: UUID) -> None:
    game, _ = _seated(connection, space, person, game_id)
    if game.phase is Phase.LOBBY:
        game.seats = _still_there(game, person)
        _begin(connection, game)


def hand_to_bot(
    connection: Connection, space: Space, person: Person, game_id: UUID, number: int
) -> None:
    game, _ = _seated(connection, space, person, game_id)
    if number >= len(game.seats) or game.seats[number].id in game.online:
        raise Refused(say("play.still_here"))
    if not (game.seats[number].bot or game.seats[number].away):
        _set_away(connection, game, number, away=True)


def finish(
    connection: Connection, space: Space, person: Person, game_id: UUID, result: str
) -> None:
    """Only devices run the rules, so the first player to see the end says what it is."""
    game, number = _seated(connection, space, person, game_id)
    if game.phase is not Phase.LOBBY:
        game.seats[number].done = True
        ending = {"phase": Phase.OVER, "result": result[:MAX_RESULT]}
        save_game(connection, game, **(ending if game.phase is Phase.PLAYING else {}))


def _choose(
    connection: Connection, space: Space, person: Person, rules: Rules, *, may_watch: bool
) -> Game | None:
    """Their unfinished game, or else an open table, or else a game to watch."""
    is_theirs = play_games.c.seats.contains([{"id": person.id.hex, "done": False}])
    is_live = play_games.c.id.in_(select(play_presence.c.game_id).where(IS_PRESENT))
    found = find_games(
        connection,
        space.holds(play_games),
        play_games.c.version == rules.version,
        is_theirs | is_live | (play_games.c.phase == Phase.LOBBY),
    )
    lobby = next((game for game in found if game.phase is Phase.LOBBY), None)
    begun = [game for game in found if game is not lobby]
    for game in begun:
        number = game.seat_of(person.id)
        if number is not None and not game.seats[number].done:
            others = [seat for seat in game.seats if not seat.bot and seat.id != person.id.hex]
            # Friends who are waiting come before an old game against bots.
            if others or not (lobby and lobby.online):
                return game
            _leave(connection, game, person)
    if not may_watch or (lobby and (lobby.online or lobby.seat_of(person.id) is not None)):
        return lobby
    to_watch = (g for g in begun if g.phase is Phase.PLAYING and g.seat_of(person.id) is None)
    return next((game for game in to_watch if not _is_crowded(game, person)), lobby)


def _is_crowded(game: Game, person: Person) -> bool:
    """Whether they would be one watcher too many."""
    watchers = set(game.online) - {person.id.hex, *(seat.id for seat in game.seats)}
    return game.seat_of(person.id) is None and len(watchers) >= MAX_WATCHERS


def _open_table(connection: Connection, space: Space, rules: Rules) -> Game:
    game_id = uuid4()
    connection.execute(
        insert(play_games).values(
            id=game_id,
            seed=secrets.randbits(31),
            phase=Phase.LOBBY,
            seats=[],
            **space._asdict(),
            **rules._asdict(),
        )
    )
    return games_with_ids(connection, [game_id])[0]


def _sit_down(connection: Connection, game: Game, person: Person) -> None:
    game.seats = _still_there(game, person)
    if game.seat_of(person.id) is None:
        game.seats.append(Seat.model_validate(person.shown()))
    if len(game.seats) >= game.max_seats:
        _begin(connection, game)
    else:
        save_game(connection, game)


def _still_there(lobby: Game, person: Person) -> list[Seat]:
    return [seat for seat in lobby.seats if seat.id in (*lobby.online, person.id.hex)]


def _begin(connection: Connection, game: Game) -> None:
    color = max(seat.color for seat in game.seats)
    for count in range(1, game.min_seats - len(game.seats) + 1):
        name = say("play.bot_name", number=count)
        game.seats.append(Seat(id=f"bot{count}", name=name, color=color + count, bot=True))
    save_game(connection, game, phase=Phase.PLAYING)


def _leave(connection: Connection, game: Game, person: Person) -> None:
    if (number := game.seat_of(person.id)) is not None and game.phase is not Phase.LOBBY:
        game.seats[number].done = True
        _set_away(connection, game, number, away=True)


def _set_away(connection: Connection, game: Game, number: int, *, away: bool) -> None:
    """In the log too, because the rules are told which seats the bot has."""
    game.seats[number].away = away
    save_game(connection, game)
    with contextlib.suppress(Refused):
        append(connection, game.id, uuid4().hex, json.dumps({"seat": number, "away": away}))


def _seated(
    connection: Connection, space: Space, person: Person, game_id: UUID
) -> tuple[Game, int]:
    space.lock(connection)
    for game in games_with_ids(connection, [game_id]):
        if (number := game.seat_of(person.id)) is not None:
            return game, number
    raise Refused(say("play.only_watching"))
