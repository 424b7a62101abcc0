"""The version by which a local model is run"""

import sqlalchemy as sa
from alembic import op

revision = "0021"
down_revision = "0020"


def upgrade() -> None:
    for table, comment in [
        ("raters", "From 2, if that changes its numbers; else NULL."),
        ("run_raters", "How a local model was run. NULL stands for 1."),
    ]:
        column = sa.Column("inference_version", sa.Integer(), comment=comment)
        op.add_column(table, column, schema="core")
