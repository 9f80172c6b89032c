"""The language that a member, or a conversation, last wrote in."""

from sqlalchemy import ColumnElement, Connection, Engine, select

from shared.db.engine import autocommit
from shared.db.tables import jobs

_WRITTEN_IN = jobs.c.work["understanding"]["language"].astext


def language_of_member(connection: Connection, user_id: int | None) -> str | None:
    return _latest(connection, jobs.c.user_id == user_id) if user_id else None


def language_of_conversation(connection: Connection, name: str | None) -> str | None:
    return _latest(connection, jobs.c.conversation == name) if name else None


def look_up_language(engine: Engine, user_id: int | None) -> str | None:
    with autocommit(engine) as connection:
        return language_of_member(connection, user_id)


def _latest(connection: Connection, whose: ColumnElement[bool]) -> str | None:
    """As the router's model said. A language that a job only inherited is no evidence."""
    query = select(_WRITTEN_IN).where(whose, _WRITTEN_IN != "", ~jobs.c.forgotten)
    language: str | None = connection.scalar(query.order_by(jobs.c.number.desc()).limit(1))
    return language
