"""Alembic's entry point. `shared.db.engine.migrate` hands it an open transaction."""

from typing import Literal

from alembic import context
from alembic.autogenerate.api import AutogenContext

from shared.db.tables import metadata
from shared.db.types import Json, Words


def render(_kind: str, item: object, migration: AutogenContext) -> str | Literal[False]:
    """A migration must not import the product's types, which will change."""
    if isinstance(item, Json):
        migration.imports.add("from sqlalchemy.dialects import postgresql")
        return "postgresql.JSONB()"
    return "sa.Text()" if isinstance(item, Words) else False


context.configure(
    connection=context.config.attributes["connection"],
    target_metadata=metadata,
    render_item=render,
)
context.run_migrations()
