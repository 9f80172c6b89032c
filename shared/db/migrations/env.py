"""Alembic's entry point. `shared.db.engine.migrate` hands it an open transaction."""

from typing import Literal

from alembic import context

from shared.db.tables import metadata
from shared.db.types import Json, Words


def render(_kind: str, item: object, _context: object) -> str | Literal[False]:
    """A migration must not import the product's types, which will change."""
    if isinstance(item, Json):
        return "sa.dialects.postgresql.JSONB()"
    return "sa.Text()" if isinstance(item, Words) else False


context.configure(
    connection=context.config.attributes["connection"],
    target_metadata=metadata,
    render_item=render,
)
context.run_migrations()
