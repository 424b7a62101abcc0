"""Local models whose weights are quantised"""

import sqlalchemy as sa
from alembic import op

revision = "0036"
down_revision = "0035"


def upgrade() -> None:
    comment = "int8 or int4, if its weights are quantised as it is loaded."
    op.add_column("raters", sa.Column("quantize", sa.Text(), comment=comment), schema="core")
