"""Who has been forgotten, so that restoring an older backup does not bring them back."""

from collections.abc import Sequence
from datetime import datetime
from typing import NamedTuple

from sqlalchemy import Connection, inspect, select, update
from sqlalchemy.dialects.postgresql import insert

from shared.db.tables import erasures


class Erasure(NamedTuple):
    user_id: int
    at: datetime
    deletes_pages: bool


_OLDEST_FIRST = select(*erasures.c[Erasure._fields]).order_by(erasures.c.at)


def note_erasure(connection: Connection, user_id: int, *, deletes_pages: bool) -> None:
    """One that was due keeps its date, by which a newer backup is known to have had it."""
    settling = update(erasures).filter_by(user_id=user_id, due=True).values(due=False)
    if not connection.execute(settling).rowcount:
        connection.execute(insert(erasures).values(user_id=user_id, deletes_pages=deletes_pages))


def all_erasures(connection: Connection) -> list[Erasure]:
    """The database may be empty, or an earlier release's."""
    if not inspect(connection).has_table(erasures.name):
        return []
    return [Erasure(*row) for row in connection.execute(_OLDEST_FIRST)]


def make_due(connection: Connection, known: Sequence[Erasure]) -> None:
    """Those that this database has not had."""
    for erasure in known:
        row = insert(erasures).values(**erasure._asdict(), due=True)
        connection.execute(row.on_conflict_do_nothing())


def due_erasures(connection: Connection) -> list[Erasure]:
    """Each member's first, which is the one that settled their pages."""
    due = [Erasure(*row) for row in connection.execute(_OLDEST_FIRST.where(erasures.c.due))]
    return list({erasure.user_id: erasure for erasure in reversed(due)}.values())
