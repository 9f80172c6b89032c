"""Put changes to a page in line"""

import sqlalchemy as sa
from alembic import op

revision = "0020"
down_revision = "0019"


def upgrade() -> None:
    op.add_column("jobs", sa.Column("line", sa.ARRAY(sa.Text()), nullable=True))
    op.add_column("jobs", sa.Column("in_line_since", sa.DateTime(timezone=True), nullable=True))
    in_line = sa.text("in_line_since IS NOT NULL")
    op.create_index("jobs_in_line", "jobs", ["in_line_since"], postgresql_where=in_line)
