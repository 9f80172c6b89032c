"""Drop what has run out. People, rows and scores stay."""

from datetime import timedelta
from typing import Any

from sqlalchemy import Column, ColumnElement, Connection, Engine, delete, exists, func, select

from shared.db.tables import play_additions, play_games, play_presence, play_tickets
from shared.play.games import Phase
from shared.play.tickets import TICKET_LASTS

# Far longer than presence counts for, so that no row is dropped as it is being renewed.
PRESENCE_KEPT = timedelta(hours=1)
LOBBY_KEPT = timedelta(days=1)
# A game takes its log with it.
GAMES_AT_ONCE, ROWS_AT_ONCE = 20, 1_000


def prune_play(engine: Engine, keep: timedelta) -> None:
    """A game goes once it has had no move for `keep`, unless someone has it open."""
    now = func.now()
    _drop(engine, play_tickets.c.hash, play_tickets.c.expires_at < now, ROWS_AT_ONCE)
    # No tab can send an addition again once its ticket has run out.
    _drop(engine, play_additions.c.id, play_additions.c.at < now - TICKET_LASTS, ROWS_AT_ONCE)
    is_stale = play_presence.c.seen_at < now - PRESENCE_KEPT
    _drop(engine, play_presence.c.socket_id, is_stale, ROWS_AT_ONCE)
    is_idle = (play_games.c.active_at < now - keep) | (
        (play_games.c.phase == Phase.LOBBY) & (play_games.c.active_at < now - LOBBY_KEPT)
    )
    is_open = exists().where(play_presence.c.game_id == play_games.c.id)
    _drop(engine, play_games.c.id, is_idle & ~is_open, GAMES_AT_ONCE)


def forget_presence(connection: Connection) -> None:
    """After a restore, when nobody is connected."""
    connection.execute(delete(play_presence))


def _drop(engine: Engine, key: Column[Any], where: ColumnElement[bool], batch: int) -> None:
    found = select(key).where(where).limit(batch).with_for_update(skip_locked=True)
    dropping = delete(key.table).where(key.in_(found.correlate(None)), where)
    dropped = batch
    while dropped >= batch:
        with engine.begin() as connection:
            dropped = connection.execute(dropping).rowcount
