"""Which run made a study's published results"""

import sqlalchemy as sa
from alembic import op

revision = "0007"
down_revision = "0006"


def upgrade() -> None:
    op.create_table(
        "publications",
        sa.Column("study", sa.Text(), nullable=False, comment="The study."),
        sa.Column(
            "run_id",
            sa.Integer(),
            nullable=False,
            comment="The run whose results are in marts and report.",
        ),
        sa.Column(
            "published_at",
            sa.DateTime(timezone=True),
            server_default=sa.text("now()"),
            nullable=False,
            comment="When.",
        ),
        sa.Column(
            "inputs",
            sa.Uuid(),
            nullable=True,
            comment="A hash of all that made them. NULL if the next run must redo them.",
        ),
        sa.Column("rows", sa.BigInteger(), nullable=False, comment="How many rows they are."),
        sa.ForeignKeyConstraint(["run_id"], ["core.runs.id"], name=op.f("publications_run_id_fk")),
        sa.ForeignKeyConstraint(
            ["study"], ["core.studies.name"], name=op.f("publications_study_fk")
        ),
        sa.PrimaryKeyConstraint("study", name=op.f("publications_pk")),
        schema="core",
        comment="One row per study that has published results.",
    )
