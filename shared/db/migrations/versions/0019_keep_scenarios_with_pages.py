"""Keep scenarios with pages"""

import sqlalchemy as sa
from alembic import op
from sqlalchemy.dialects.postgresql import JSONB

revision = "0019"
down_revision = "0018"


def upgrade() -> None:
    for table in ("pages", "page_versions"):
        op.add_column(table, sa.Column("scenarios", JSONB(), server_default="[]", nullable=False))
