"""Remember erasures"""

import sqlalchemy as sa
from alembic import op

revision = "0023"
down_revision = "0022"


def upgrade() -> None:
    op.create_table(
        "erasures",
        sa.Column("user_id", sa.BigInteger(), primary_key=True, autoincrement=False),
        sa.Column("at", sa.DateTime(timezone=True), primary_key=True, server_default=sa.func.now()),
        sa.Column("deletes_pages", sa.Boolean(), nullable=False),
        sa.Column("due", sa.Boolean(), nullable=False, server_default="false"),
    )
