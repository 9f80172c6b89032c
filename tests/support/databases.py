"""Further databases on the tests' own PostgreSQL."""

import contextlib
from uuid import uuid4

from sqlalchemy import text


@contextlib.contextmanager
def new_database(store, servers):
    name = f"fresh_{uuid4().hex}"
    with store.engine.connect().execution_options(isolation_level="AUTOCOMMIT") as connection:
        connection.execute(text(f"CREATE DATABASE {name}"))
        try:
            yield servers.urls["database_url"].replace("/postgres?", f"/{name}?")
        finally:
            connection.execute(text(f"DROP DATABASE {name} WITH (FORCE)"))
