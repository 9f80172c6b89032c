"""Remember additions and refusals"""

import sqlalchemy as sa
from alembic import op

revision = "0022"
down_revision = "0021"


def upgrade() -> None:
    op.create_table(
        "play_additions",
        sa.Column(
            "person_id",
            sa.Uuid(),
            sa.ForeignKey("play_people.id", ondelete="CASCADE"),
            primary_key=True,
        ),
        sa.Column("id", sa.Text(), primary_key=True),
        sa.Column("at", sa.DateTime(timezone=True), nullable=False, server_default=sa.func.now()),
    )
    op.add_column(
        "jobs", sa.Column("refused", sa.Boolean(), nullable=False, server_default="false")
    )
