"""Add what the dashboard shows"""

import sqlalchemy as sa
from alembic import op
from sqlalchemy.dialects import postgresql

revision = "0005"
down_revision = "0004"


def upgrade() -> None:
    op.add_column("model_calls", sa.Column("prompt", postgresql.JSONB(), nullable=True))
    op.add_column("events", sa.Column("serial", sa.BigInteger(), sa.Identity(), nullable=False))
    op.add_column(
        "events",
        sa.Column(
            "txid",
            sa.BigInteger(),
            server_default=sa.text("pg_current_xact_id()::text::bigint"),
            nullable=False,
        ),
    )
    op.create_index("events_serial", "events", ["serial"])
    op.create_index("events_kind", "events", ["kind", "serial"])
    op.create_index("events_txid", "events", ["txid"])
    op.create_index("events_at", "events", ["at"])
    op.create_index("jobs_number", "jobs", ["number"])
    op.create_index("jobs_state", "jobs", ["state", "number"])
    op.create_index("jobs_intent", "jobs", ["intent", "number"])
    op.create_table(
        "event_pictures",
        sa.Column("job_id", sa.Uuid(), nullable=False),
        sa.Column("number", sa.Integer(), nullable=False),
        sa.Column("jpeg", sa.LargeBinary(), nullable=False),
        sa.ForeignKeyConstraint(
            ["job_id", "number"], ["events.job_id", "events.number"], ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("job_id", "number"),
    )
