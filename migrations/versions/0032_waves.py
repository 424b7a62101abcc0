"""Waves of a hosted model, and the prompts that are asked twice in one"""

import sqlalchemy as sa
from alembic import op

revision = "0032"
down_revision = "0031"

_COLUMNS = {
    "wave": "The label of its wave, if it is one.",
    "next_wave": "The rater of the wave that followed it, once it has ended.",
}


def upgrade() -> None:
    for name, comment in _COLUMNS.items():
        op.add_column("study_raters", sa.Column(name, sa.Text, comment=comment), schema="core")
    op.execute("""
        alter table core.trials
            drop constraint trials_pk,
            add constraint trials_pk
                primary key (study, dataset, rater, item_id, question_id, purpose, condition),
            drop constraint trials_purpose_ck,
            add constraint trials_purpose_ck
                check (purpose in ('rating', 'check', 'explanation', 'proposal', 'repeat'));
        comment on column core.trials.purpose is
            'rating, explanation, proposal, check for the judge, or repeat in a wave.';
        comment on column report.claims.is_planned is
            'True for hypotheses, findings and drift. The rest explores.'
    """)
    op.create_table(
        "wave_comparisons",
        sa.Column("study", sa.Text, sa.ForeignKey("core.studies.name"), comment="The study."),
        sa.Column("rater", sa.Text, comment="A wave."),
        sa.Column(
            "earlier_rater",
            sa.Text,
            nullable=False,
            comment="The last wave before it that was not cut short.",
        ),
        sa.PrimaryKeyConstraint("study", "rater"),
        schema="core",
        comment="One row per wave of a study, but for each model's first.",
    )
