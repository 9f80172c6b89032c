"""Add what the dashboard shows"""

import sqlalchemy as sa
from alembic import op
from sqlalchemy.dialects import postgresql

revision = "0006"
down_revision = "0005"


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
    op.add_column("jobs", sa.Column("resent_at", sa.DateTime(timezone=True)))
    op.add_column(
        "jobs", sa.Column("pruned_events", sa.Integer(), nullable=False, server_default="0")
    )
    op.create_index(
        "jobs_files",
        "jobs",
        [sa.text("(work -> 'files'::text)")],
        postgresql_using="gin",
        postgresql_where=sa.text("commit IS NOT NULL"),
    )
    op.add_column(
        "protocol_items",
        sa.Column("switched_off", sa.Boolean(), nullable=False, server_default="false"),
    )
    op.create_table(
        "event_tallies",
        sa.Column("day", sa.Date(), primary_key=True),
        sa.Column("kind", sa.Text(), primary_key=True),
        sa.Column("label", sa.Text(), primary_key=True),
        sa.Column("count", sa.BigInteger(), nullable=False),
    )
    op.create_table(
        "page_orders",
        sa.Column("path", sa.Text(), primary_key=True),
        sa.Column("due", sa.Boolean(), nullable=False),
        sa.Column("alone", sa.Boolean(), nullable=False, server_default="false"),
        sa.Column("with_site", sa.Boolean(), nullable=False, server_default="false"),
        sa.Column("attempt", sa.Integer(), nullable=False, server_default="0"),
        sa.Column("tries", sa.Integer(), nullable=False, server_default="0"),
        sa.Column("lease_until", sa.DateTime(timezone=True)),
    )
    op.create_table(
        "page_reports",
        sa.Column("path", sa.Text(), primary_key=True),
        sa.Column("blob", sa.Text(), primary_key=True),
        sa.Column(
            "checked_at", sa.DateTime(timezone=True), nullable=False, server_default=sa.func.now()
        ),
        sa.Column("findings", postgresql.JSONB(), nullable=False),
        sa.Column("untested", sa.Boolean(), nullable=False),
        sa.Column("relies_on", postgresql.JSONB(), nullable=False),
        sa.Column("thumbnail", sa.LargeBinary()),
    )
    op.drop_index("model_calls_at", "model_calls")
    op.create_index(
        "model_calls_spend",
        "model_calls",
        ["at"],
        postgresql_include=["job_id", "model", "prompt_tokens", "completion_tokens", "cost"],
    )
