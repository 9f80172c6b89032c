"""Connect to PostgreSQL and bring its schema up to date."""

from enum import IntEnum
from pathlib import Path
from typing import TYPE_CHECKING, Any

import psycopg
from sqlalchemy import Connection, Engine, create_engine, func, select, text
from sqlalchemy.exc import DBAPIError

from shared.errors import SetupError, first_line

if TYPE_CHECKING:
    from alembic.config import Config

MIGRATIONS = Path(__file__).with_name("migrations")
# The commit whose schema is the oldest migration. It can upgrade any earlier database.
FIRST_RELEASE = "4c241ab"
# How a restore tells that a service is still connected.
APPLICATION_NAME = "sportello"
# Each connection is a process of PostgreSQL's, so those that a rush needed are closed after it.
POOL_SIZE, OVERFLOW = 3, 5
# PostgreSQL ends a service's transaction after this long without a word from it, so a frozen
# worker, or a machine that has dropped off the network, loses its locks before its leases.
SILENCE_SECONDS = 10
# For a server that vanishes without hanging up. The system's own limits are hours.
_PATIENCE: dict[str, Any] = {
    "connect_timeout": 5,
    "keepalives_idle": 10,
    "keepalives_interval": 5,
    "tcp_user_timeout": 20_000,
}


class Lock(IntEnum):
    MIGRATE = 0x5307_0001
    PUBLISH = 0x5307_0002
    PROTOCOL = 0x5307_0003
    LINE = 0x5307_0004


def open_database(url: str, *, for_a_service: bool = False) -> Engine:
    engine = connect(url, for_a_service=for_a_service)
    try:
        migrate(engine)
    except DBAPIError as error:
        raise SetupError(f"Cannot set up the database: {first_line(error.orig)}.") from None
    return engine


def new_pool(url: str, *, for_a_service: bool) -> Engine:
    """A small pool: transactions are short, and none is open during a model call."""
    # libpq reads the URL itself, so that every form it documents works.
    address = "postgresql://" + url.partition("://")[2]

    def new_connection() -> psycopg.Connection[Any]:
        connection = psycopg.connect(
            address, client_encoding="utf8", application_name=APPLICATION_NAME, **_PATIENCE
        )
        if for_a_service:
            connection.execute(f"SET idle_in_transaction_session_timeout = '{SILENCE_SECONDS}s'")
            connection.commit()
        return connection

    return create_engine(
        "postgresql+psycopg://",
        creator=new_connection,
        pool_size=POOL_SIZE,
        max_overflow=OVERFLOW,
        pool_use_lifo=True,
        pool_pre_ping=True,
        pool_timeout=60,
        hide_parameters=True,
    )


def connect(url: str, *, for_a_service: bool = False) -> Engine:
    engine = new_pool(url, for_a_service=for_a_service)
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


def autocommit(engine: Engine) -> Connection:
    """For statements that each stand alone, on a path that every request takes. It saves two
    round trips, and the rollback that would make psycopg forget its prepared statements."""
    return engine.connect().execution_options(isolation_level="AUTOCOMMIT")


def migrate(engine: Engine) -> None:
    known = known_revisions()
    with engine.begin() as connection:
        connection.execute(select(func.pg_advisory_xact_lock(Lock.MIGRATE.value)))
        revision = revision_of(connection)
        if revision is not None and predates_first_release(revision):
            raise SetupError(
                f"The database is at revision {revision}, from before the first release. "
                f"Start commit {FIRST_RELEASE} on it once, and then this Sportello."
            )
        if revision is not None and revision not in known:
            raise SetupError(
                f"The database is at revision {revision}, which this Sportello does not know: "
                "upgrade Sportello, or point DATABASE_URL at a database of its own."
            )
        if revision != known[-1]:
            connection.execute(text("SET LOCAL idle_in_transaction_session_timeout = 0"))
            from alembic import command

            command.upgrade(alembic_config(connection), "head")


def known_revisions() -> list[str]:
    # Revisions are numbered, so an up-to-date start need not import Alembic.
    return sorted(path.name[:4] for path in (MIGRATIONS / "versions").glob("[0-9]*.py"))


def predates_first_release(revision: str) -> bool:
    return revision.isdecimal() and revision < known_revisions()[0]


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
