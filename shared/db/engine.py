"""Connect to PostgreSQL and bring its schema up to date."""

from collections.abc import Iterator
from contextlib import contextmanager
from enum import IntEnum
from pathlib import Path
from typing import TYPE_CHECKING

import psycopg
from sqlalchemy import Connection, Engine, create_engine, func, select, text
from sqlalchemy.exc import DBAPIError

from shared.errors import SetupError, first_line

if TYPE_CHECKING:
    from alembic.config import Config

MIGRATIONS = Path(__file__).with_name("migrations")
# How a restore tells that a service is still connected.
APPLICATION_NAME = "sportello"


class Lock(IntEnum):
    MIGRATE = 0x5307_0001
    PUBLISH = 0x5307_0002
    PROTOCOL = 0x5307_0003


def open_database(url: str) -> Engine:
    engine = connect(url)
    try:
        migrate(engine)
    except DBAPIError as error:
        raise SetupError(f"Cannot set up the database: {first_line(error.orig)}.") from None
    return engine


def connect(url: str) -> Engine:
    """A small pool: transactions are short, and none is open during a model call."""
    # libpq reads the URL itself, so that every form it documents works.
    address = "postgresql://" + url.partition("://")[2]
    engine = create_engine(
        "postgresql+psycopg://",
        creator=lambda: psycopg.connect(
            address, connect_timeout=5, client_encoding="utf8", application_name=APPLICATION_NAME
        ),
        pool_size=3,
        max_overflow=5,
        pool_pre_ping=True,
        hide_parameters=True,
    )
    try:
        engine.connect().close()
    except DBAPIError as error:
        if isinstance(error.orig, psycopg.ProgrammingError):
            # libpq's message would quote the URL, password and all.
            raise SetupError("Wrong setting: DATABASE_URL is not a valid PostgreSQL URL.") from None
        raise SetupError(
            f"Cannot reach PostgreSQL at DATABASE_URL: {first_line(error.orig)}."
        ) from None
    return engine


@contextmanager
def advisory_lock(engine: Engine, lock: Lock) -> Iterator[None]:
    """Held across all processes, and released by PostgreSQL if its holder dies."""
    with engine.begin() as connection:
        connection.execute(select(func.pg_advisory_xact_lock(lock.value)))
        yield


def migrate(engine: Engine) -> None:
    known = known_revisions()
    with engine.begin() as connection:
        connection.execute(select(func.pg_advisory_xact_lock(Lock.MIGRATE.value)))
        revision = revision_of(connection)
        if revision is not None and revision not in known:
            raise SetupError(
                f"The database is at revision {revision}, which this Sportello does not know: "
                "upgrade Sportello, or point DATABASE_URL at a database of its own."
            )
        if revision != known[-1]:
            from alembic import command

            command.upgrade(alembic_config(connection), "head")


def known_revisions() -> list[str]:
    # Revisions are numbered, so an up-to-date start need not import Alembic.
    return sorted(path.name[:4] for path in (MIGRATIONS / "versions").glob("[0-9]*.py"))


def revision_of(connection: Connection) -> str | None:
    if not connection.scalar(select(func.to_regclass("alembic_version"))):
        return None
    revision: str | None = connection.scalar(text("SELECT version_num FROM alembic_version"))
    return revision


def alembic_config(connection: Connection) -> "Config":
    from alembic.config import Config

    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", str(MIGRATIONS).replace("%", "%%"))
    return config
