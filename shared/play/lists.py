"""Shared lists. Every write locks its list's row and raises its revision, and is idempotent."""

import json
from collections.abc import Collection
from datetime import datetime
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, Connection, delete, func, select, update
from sqlalchemy.dialects.postgresql import insert

from shared.db.tables import play_additions, play_lists, play_people, play_rows
from shared.messages import say
from shared.play.model import MAX_LISTS, MAX_ROW, MAX_ROWS, Person, Refused, Space, as_json

Fields = dict[str, Any]
# The kit sets these on every row.
RESERVED = ("id", "by", "at", "mine")


class Row(NamedTuple):
    id: str
    # As JSON.
    fields: str
    by: Person
    at: datetime


def open_list(connection: Connection, space: Space, name: str, version: str, is_open: bool) -> int:
    """Returns its id. The first visitor of each version of the page says whether it is open, so
    that a later one cannot claim so."""
    space.lock(connection)
    known = connection.execute(select(play_lists).where(space.holds(play_lists))).all()
    values = {"version": version, "is_open": is_open}
    if found := next((row for row in known if row.name == name), None):
        if version and found.version != version:
            connection.execute(update(play_lists).filter_by(id=found.id).values(values))
        return int(found.id)
    if len(known) >= MAX_LISTS:
        raise Refused(say("play.too_many_lists", most=MAX_LISTS))
    adding = insert(play_lists).values(name=name, **space._asdict(), **values)
    return int(connection.execute(adding.returning(play_lists.c.id)).scalar_one())


def revisions(connection: Connection, list_ids: Collection[int]) -> dict[int, int]:
    query = select(play_lists.c.id, play_lists.c.revision).where(play_lists.c.id.in_(list_ids))
    return {row.id: row.revision for row in connection.execute(query)}


def rows_of(connection: Connection, list_id: int) -> list[Row]:
    """Oldest first."""
    query = select(*play_rows.c["id", "fields", "at"], *play_people.c["id", "name", "color"])
    query = query.join(play_people).where(play_rows.c.list_id == list_id)
    rows = connection.execute(query.order_by(play_rows.c.number))
    return [Row(row[0], row[1], Person(*row[3:]), row[2]) for row in rows]


def add_row(
    connection: Connection, list_id: int, by: Person, row_id: str, fields: Fields, *, single: bool
) -> None:
    """With `single`, it replaces the person's one row, if they have one."""
    _begin(connection, list_id)
    # If this was sent before, the row may have been removed or replaced since.
    addition = insert(play_additions).values(person_id=by.id, id=row_id).on_conflict_do_nothing()
    if not connection.scalar(addition.returning(play_additions.c.id)):
        return
    theirs = (play_rows.c.person_id == by.id, *([] if single else [play_rows.c.id == row_id]))
    known = select(play_rows.c.id).where(play_rows.c.list_id == list_id, *theirs)
    if existing := connection.scalar(known.order_by(play_rows.c.number).limit(1)):
        if single:
            values = _stored(connection, list_id, existing, fields)
            connection.execute(update(play_rows).where(_is(list_id, existing)).values(values))
        return
    count = select(func.count(), func.count().filter(play_rows.c.id == row_id))
    rows, same_id = connection.execute(count.where(play_rows.c.list_id == list_id)).one()
    if same_id:
        raise Refused(say("play.malformed"))
    if rows >= MAX_ROWS:
        raise Refused(say("play.list_full", most=MAX_ROWS))
    values = _stored(connection, list_id, row_id, fields)
    connection.execute(
        insert(play_rows).values(list_id=list_id, id=row_id, person_id=by.id, **values)
    )


def update_row(connection: Connection, list_id: int, by: Person, row_id: str, new: Fields) -> None:
    if (old := _to_change(connection, list_id, by, row_id)) is None:
        raise Refused(say("play.row_gone"))
    values = _stored(connection, list_id, row_id, json.loads(old) | new)
    connection.execute(update(play_rows).where(_is(list_id, row_id)).values(values))


def remove_row(connection: Connection, list_id: int, by: Person, row_id: str) -> None:
    if _to_change(connection, list_id, by, row_id) is not None:
        connection.execute(delete(play_rows).where(_is(list_id, row_id)))


def _begin(connection: Connection, list_id: int) -> bool:
    """Returns whether the list is open."""
    raising = update(play_lists).filter_by(id=list_id).values(revision=play_lists.c.revision + 1)
    is_open: bool | None = connection.scalar(raising.returning(play_lists.c.is_open))
    if is_open is None:
        raise Refused(say("play.row_gone"))
    return is_open


def _to_change(connection: Connection, list_id: int, by: Person, row_id: str) -> str | None:
    """The row's fields, or None if it has gone."""
    is_open = _begin(connection, list_id)
    row = connection.execute(select(play_rows).where(_is(list_id, row_id))).first()
    if row and not (is_open or row.person_id == by.id):
        raise Refused(say("play.not_your_row"))
    return row.fields if row else None


def _stored(connection: Connection, list_id: int, row_id: str, fields: Fields) -> Fields:
    text = as_json({k: value for k, value in fields.items() if k not in RESERVED}, MAX_ROW)
    key = None if fields.get("key") is None else as_json(fields["key"], MAX_ROW)
    others = select(play_people.c.name).join(play_rows).where(play_rows.c.list_id == list_id)
    claims = others.where(play_rows.c.key == key, play_rows.c.id != row_id)
    if key and (holder := connection.scalar(claims)) is not None:
        raise Refused(say("play.key_taken", name=holder))
    return {"fields": text, "key": key}


def _is(list_id: int, row_id: str) -> ColumnElement[bool]:
    return (play_rows.c.list_id == list_id) & (play_rows.c.id == row_id)
