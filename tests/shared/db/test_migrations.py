from concurrent.futures import ThreadPoolExecutor

import pytest
from alembic import command
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from sqlalchemy import create_engine, text

from shared.db.engine import alembic_config, open_database
from shared.db.tables import metadata
from shared.errors import SetupError
from shared.jobs.store import Jobs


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


def test_a_job_stored_at_the_first_revision_still_opens(empty_database, store):
    old = create_engine(empty_database.replace("://", "+psycopg://", 1))
    with old.begin() as connection:
        command.upgrade(alembic_config(connection), "0001")
        job_id = connection.scalar(
            text(
                "INSERT INTO jobs (id, key, conversation, text, state, stage, work) VALUES "
                "(gen_random_uuid(), 'k', 'c', 'hey', 'done', 'agent', '{}') RETURNING id"
            )
        )
    old.dispose()
    engine = open_database(empty_database)
    assert Jobs(engine, store.bus).get(job_id).text == "hey"
    engine.dispose()


def test_a_database_from_a_later_release_is_left_alone(empty_database):
    engine = open_database(empty_database.replace("postgresql://", "postgres://"))
    with engine.begin() as connection:
        connection.execute(text("UPDATE alembic_version SET version_num = '9999'"))
    engine.dispose()
    with pytest.raises(SetupError, match="revision 9999"):
        open_database(empty_database)
