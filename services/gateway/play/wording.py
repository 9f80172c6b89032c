"""How scores, rows and news read in Discord. All of it is a page's or a person's text."""

import json
from collections.abc import Iterable
from typing import NamedTuple

from sqlalchemy import Engine

from services.gateway.discord_bot.text import inert
from shared.messages import say
from shared.pages.store import pages_with_ids
from shared.pages.titles import title_of
from shared.play.games import Game, Phase, Seat, games_with_ids
from shared.play.lists import Row
from shared.play.model import MAX_NAME
from shared.play.news import waiting_at
from shared.play.posts import Kind, Post
from shared.play.scores import Score, leaderboard
from shared.play.seating import MAX_RESULT

NAMES_SHOWN = 6


class Told(NamedTuple):
    text: str
    # It invites to a table, and has to follow what becomes of that.
    invites: bool = False


def news_of(engine: Engine, post: Post) -> Told | None:
    """As things stand. None if what it was about has been removed."""
    with engine.connect() as connection:
        [page] = pages_with_ids(connection, [post.page_id])
        game = next(iter(games_with_ids(connection, [post.game_id] if post.game_id else [])), None)
        board = leaderboard(connection, post.space) if post.kind is Kind.RECORD else []
    title = inert(title_of(engine, page))
    if post.kind is Kind.TABLE:
        return _table(game, title)
    if board:
        name, score = inert(board[0].person.name), inert(amount(board[0]))
        return Told(say("play_news.record", name=name, score=score, title=title))
    if game and game.result:
        result = inert(game.result, MAX_RESULT)
        return Told(say("play_news.result", names=_names(game.seats), title=title, result=result))
    return None


def amount(score: Score) -> str:
    return f"{score.value:,.12g} {score.unit}".strip()


def score_line(score: Score) -> str:
    name = inert(score.person.name)
    return say("scores.line", place=score.place, name=name, score=inert(amount(score)))


def row_text(row: Row) -> str:
    """Not escaped. Half of an emoji, which a page can cut off, cannot be sent."""
    fields = json.loads(row.fields).values()
    values = (v if isinstance(v, str) else json.dumps(v, ensure_ascii=False) for v in fields)
    text = f"{row.by.name}: {', '.join(dict.fromkeys(filter(None, values)))}"
    return text.encode(errors="replace").decode()


def _table(game: Game | None, title: str) -> Told:
    if game and (waiting := waiting_at(game)):
        free = game.max_seats - len(waiting)
        return Told(say("play_news.waiting", names=_names(waiting), title=title, free=free), True)
    if game and game.phase is not Phase.LOBBY:
        return Told(say("play_news.started", names=_names(game.seats), title=title))
    return Told(say("play_news.emptied", title=title))


def _names(seats: Iterable[Seat]) -> str:
    names = [inert(seat.name, MAX_NAME) for seat in seats if not seat.bot]
    more = [say("card.and_more", count=len(names[NAMES_SHOWN:]))] if names[NAMES_SHOWN:] else []
    return " ".join([", ".join(names[:NAMES_SHOWN]), *more])
