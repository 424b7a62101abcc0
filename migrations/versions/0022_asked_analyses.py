"""New studies get only the analyses that they ask for, and every weight an interval"""

import sqlalchemy as sa
from alembic import op

revision = "0022"
down_revision = "0021"


def upgrade() -> None:
    comment = (
        "True if it keeps the rows that an earlier release gave questions that it never asked."
    )
    op.add_column(
        "studies", sa.Column("has_every_analysis", sa.Boolean(), comment=comment), schema="core"
    )
    op.execute("""
        update core.studies set has_every_analysis = true;
        comment on column report.regression_terms.ci_low is
            'The lower end of the weight''s 95% interval. NULL in interaction_ordinal.';
    """)
