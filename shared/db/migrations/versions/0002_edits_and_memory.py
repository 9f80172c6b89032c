"""Edits and memory"""

import sqlalchemy as sa
from alembic import op
from sqlalchemy.dialects import postgresql

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    op.create_table(
        "page_checks",
        sa.Column("path", sa.Text(), nullable=False),
        sa.Column("relies_on", postgresql.JSONB(), nullable=False),
        sa.Column("findings", postgresql.JSONB(), nullable=False),
        sa.PrimaryKeyConstraint("path"),
    )
    op.create_table(
        "summaries",
        sa.Column("conversation", sa.Text(), nullable=False),
        sa.Column("text", sa.Text(), nullable=False),
        sa.Column("covers", sa.BigInteger(), nullable=False),
        sa.PrimaryKeyConstraint("conversation"),
    )
    op.alter_column("draft_files", "content", existing_type=postgresql.BYTEA(), nullable=True)
    op.create_index("jobs_conversation", "jobs", ["conversation", "number"], unique=False)
    op.create_index("model_calls_at", "model_calls", ["at"], unique=False)
