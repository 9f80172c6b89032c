from concurrent.futures import ThreadPoolExecutor

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from sqlalchemy import text

from shared.db.engine import open_database
from shared.db.tables import metadata
from shared.errors import SetupError


@pytest.fixture
def empty_database(store, servers):
    with store.engine.connect().execution_options(isolation_level="AUTOCOMMIT") as connection:
        connection.execute(text("CREATE DATABASE fresh"))
        yield servers.urls["database_url"].replace("/postgres?", "/fresh?")
        connection.execute(text("DROP DATABASE fresh WITH (FORCE)"))


def test_services_starting_together_migrate_once_to_the_declared_schema(empty_database):
    with ThreadPoolExecutor(4) as pool:
        engines = list(pool.map(open_database, [empty_database] * 4))
    with engines[0].connect() as connection:
        assert compare_metadata(MigrationContext.configure(connection), metadata) == []
    for engine in engines:
        engine.dispose()


def test_a_database_from_a_later_release_is_left_alone(empty_database):
    engine = open_database(empty_database.replace("postgresql://", "postgres://"))
    with engine.begin() as connection:
        connection.execute(text("UPDATE alembic_version SET version_num = '9999'"))
    engine.dispose()
    with pytest.raises(SetupError, match="revision 9999"):
        open_database(empty_database)
