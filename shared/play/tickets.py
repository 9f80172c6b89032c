"""A ticket lets one person into one page's shared data. Only its hash is stored."""

import hashlib
import json
import secrets
from collections.abc import Collection, Mapping
from datetime import timedelta
from typing import NamedTuple
from uuid import UUID, uuid4

from sqlalchemy import ColumnElement, Connection, delete, func, insert, select, update

from shared.db.tables import play_people, play_tickets
from shared.pages.model import Page
from shared.pages.store import pages_with_ids
from shared.play.model import MAX_NAME, MAX_SAVED, TRIAL_GUILD, Person, Space, as_json

TICKET_LASTS = timedelta(days=30)
_UNEXPIRED = play_tickets.c.expires_at > func.now()


class Holder(NamedTuple):
    ticket_hash: str
    person: Person
    space: Space
    page: Page


def issue_ticket(connection: Connection, space: Space, name: str, user_id: int | None) -> str:
    """Without a Discord user's id it is for a guest, and the same name is the same person."""
    name = " ".join(name.split())[:MAX_NAME]
    key = f"guest:{name.casefold()}" if user_id is None else f"discord:{user_id}"
    space.lock(connection)
    known = update(play_people).where(space.holds(play_people), play_people.c.key == key)
    person_id = connection.scalar(known.values(name=name).returning(play_people.c.id))
    if person_id is None:
        person_id, color = uuid4(), func.coalesce(func.max(play_people.c.color) + 1, 0)
        connection.execute(
            insert(play_people).values(
                id=person_id,
                key=key,
                user_id=user_id,
                name=name,
                color=select(color).where(space.holds(play_people)).scalar_subquery(),
                **space._asdict(),
            )
        )
    ticket = secrets.token_urlsafe(24)
    connection.execute(
        insert(play_tickets).values(
            hash=_hash(ticket), person_id=person_id, expires_at=func.now() + TICKET_LASTS
        )
    )
    return ticket


def play_link(address: str, ticket: str) -> str:
    """In the fragment, which reaches no server's or proxy's log."""
    return f"{address.rstrip('/')}/.play/#{ticket}"


def holder_of(connection: Connection, ticket: str) -> Holder | None:
    return next(iter(holders(connection, [_hash(ticket)])), None)


def holders(connection: Connection, hashes: Collection[str]) -> list[Holder]:
    """Of those tickets that are still good. None is good for a page that is off the site."""
    query = select(
        play_tickets.c.hash, *play_people.c["id", "name", "color", "page_id", "guild_id"]
    )
    query = query.join(play_people).where(play_tickets.c.hash.in_(hashes), _UNEXPIRED)
    rows = connection.execute(query).all()
    pages = pages_with_ids(connection, {row.page_id for row in rows})
    live = {page.id: page for page in pages if not (page.deleted_at or page.taken_down)}
    return [
        Holder(row.hash, Person(*row[1:4]), Space(*row[4:]), live[row.page_id])
        for row in rows
        if row.page_id in live
    ]


def person_of(connection: Connection, space: Space, user_id: int) -> UUID | None:
    query = select(play_people.c.id).where(space.holds(play_people)).filter_by(user_id=user_id)
    person_id: UUID | None = connection.scalar(query)
    return person_id


def revoke_tickets(connection: Connection, *user_ids: int) -> None:
    """Sockets that they opened close within a second."""
    theirs = select(play_people.c.id).where(play_people.c.user_id.in_(user_ids))
    connection.execute(delete(play_tickets).where(play_tickets.c.person_id.in_(theirs)))


def guilds_with_players(connection: Connection, page_id: UUID) -> list[int]:
    query = select(play_people.c.guild_id).filter_by(page_id=page_id).distinct()
    query = query.where(play_people.c.guild_id != TRIAL_GUILD)
    return list(connection.scalars(query.order_by(play_people.c.guild_id)))


def saved_by(connection: Connection, person_id: UUID) -> str:
    """The page's `localStorage` as JSON. In the browser, other pages could read it."""
    saved: str = connection.execute(select(play_people.c.saved).where(_is(person_id))).scalar_one()
    return saved


def save_for(connection: Connection, person_id: UUID, changes: Mapping[str, str | None]) -> None:
    """None removes a key. Call it in a transaction, since the person may have several tabs."""
    query = select(play_people.c.saved).where(_is(person_id)).with_for_update(key_share=True)
    values = {**json.loads(connection.scalar(query) or "{}"), **changes}
    saved = as_json({key: text for key, text in values.items() if text is not None}, MAX_SAVED)
    connection.execute(update(play_people).where(_is(person_id)).values(saved=saved))


def _is(person_id: UUID) -> ColumnElement[bool]:
    return play_people.c.id == person_id


def _hash(ticket: str) -> str:
    return hashlib.sha256(ticket.encode(errors="replace")).hexdigest()
