"""Verdicts in the tables of steering, masked, explanations and discovery

The tests of quantifiers by sentence move to `paper_` columns, and the test against random
directions alone to `unchecked_p_random`. Their old columns get the tests that do not mislead.
"""

import sqlalchemy as sa
from alembic import op

revision = "0030"
down_revision = "0029"


_BY_SUBJECT = """
    update report.{} set
        paper_p_value = p_value, paper_p_adjusted = p_adjusted,
        p_value = subject_p_value, p_adjusted = subject_p_adjusted, family = subject_family
"""
_AGAINST_BOTH = """
    update report.{} set
        unchecked_p_random = p_random,
        p_random = case when p_random + p_shuffled is not null then greatest(p_random, p_shuffled) end,
        p_random_adjusted = null
"""
_NUMBERS = """
    select column_name from information_schema.columns
    where (table_schema, table_name, data_type) = ('report', :name, 'double precision')
    order by ordinal_position
"""


def upgrade() -> None:
    _add_columns()
    changes = dict.fromkeys(["quantifier_tests", "similarity_tests"], _BY_SUBJECT)
    changes |= dict.fromkeys(["steering_effects", "held_out_effects"], _AGAINST_BOTH)
    for table, statement in changes.items():
        op.execute(statement.format(table))
    for table in [*changes, "mediation_effects"]:
        numbers = op.get_bind().scalars(sa.text(_NUMBERS), {"name": table})
        finite = " and ".join(f"abs({name}) < 'infinity'" for name in numbers)
        op.drop_constraint(op.f(f"{table}_finite_ck"), table, schema="report")
        op.create_check_constraint(op.f(f"{table}_finite_ck"), table, finite, schema="report")


def _add_columns() -> None:
    op.add_column(
        "discovered_factors",
        sa.Column(
            "is_supported",
            sa.Boolean(),
            nullable=True,
            comment="Whether the test is supported, by the rule of claims.",
        ),
        schema="report",
    )
    op.add_column(
        "discovered_factors",
        sa.Column("reason", sa.Text(), nullable=True, comment="Why it is inconclusive, if it is."),
        schema="report",
    )
    op.add_column(
        "discovered_factors",
        sa.Column(
            "claim",
            sa.Text(),
            nullable=True,
            comment="Its row in report.claims. NULL if the report says nothing of it.",
        ),
        schema="report",
    )
    op.alter_column(
        "discovered_factors",
        "family",
        existing_type=sa.TEXT(),
        comment="The tests among which it is adjusted.",
        existing_comment="The tests among which it is adjusted: all of the study's.",
        existing_nullable=True,
        schema="report",
    )
    op.alter_column(
        "discovered_factors",
        "confirmed",
        existing_type=sa.BOOLEAN(),
        comment="Whether is_supported is true.",
        existing_comment="Whether p_adjusted is under .05, with a gain and no flag.",
        existing_nullable=False,
        schema="report",
    )
    op.add_column(
        "erasure_effects",
        sa.Column(
            "is_supported",
            sa.Boolean(),
            nullable=True,
            comment="Whether the test is supported, by the rule of claims.",
        ),
        schema="report",
    )
    op.add_column(
        "erasure_effects",
        sa.Column("reason", sa.Text(), nullable=True, comment="Why it is inconclusive, if it is."),
        schema="report",
    )
    op.add_column(
        "erasure_effects",
        sa.Column(
            "claim",
            sa.Text(),
            nullable=True,
            comment="Its row in report.claims. NULL if the report says nothing of it.",
        ),
        schema="report",
    )
    op.add_column(
        "explanation_terms",
        sa.Column(
            "is_supported",
            sa.Boolean(),
            nullable=True,
            comment="Whether the test is supported, by the rule of claims.",
        ),
        schema="report",
    )
    op.add_column(
        "explanation_terms",
        sa.Column("reason", sa.Text(), nullable=True, comment="Why it is inconclusive, if it is."),
        schema="report",
    )
    op.add_column(
        "explanation_terms",
        sa.Column(
            "claim",
            sa.Text(),
            nullable=True,
            comment="Its row in report.claims. NULL if the report says nothing of it.",
        ),
        schema="report",
    )
    op.add_column(
        "held_out_effects",
        sa.Column(
            "unchecked_p_random",
            sa.Double(),
            nullable=True,
            comment="Against random directions alone, which even a direction fitted to noise often beats.",
        ),
        schema="report",
    )
    op.add_column(
        "held_out_effects",
        sa.Column(
            "is_supported",
            sa.Boolean(),
            nullable=True,
            comment="Whether the test is supported, by the rule of claims.",
        ),
        schema="report",
    )
    op.add_column(
        "held_out_effects",
        sa.Column("reason", sa.Text(), nullable=True, comment="Why it is inconclusive, if it is."),
        schema="report",
    )
    op.add_column(
        "held_out_effects",
        sa.Column(
            "claim",
            sa.Text(),
            nullable=True,
            comment="Its row in report.claims. NULL if the report says nothing of it.",
        ),
        schema="report",
    )
    op.alter_column(
        "held_out_effects",
        "p_random",
        existing_type=sa.DOUBLE_PRECISION(precision=53),
        comment="The larger of unchecked_p_random and p_shuffled, or NULL.",
        existing_comment="Two-sided, of an effect this large from a random direction.",
        existing_nullable=True,
        schema="report",
    )
    op.add_column(
        "joint_effects",
        sa.Column(
            "is_supported",
            sa.Boolean(),
            nullable=True,
            comment="Whether the test is supported, by the rule of claims.",
        ),
        schema="report",
    )
    op.add_column(
        "joint_effects",
        sa.Column("reason", sa.Text(), nullable=True, comment="Why it is inconclusive, if it is."),
        schema="report",
    )
    op.add_column(
        "joint_effects",
        sa.Column(
            "claim",
            sa.Text(),
            nullable=True,
            comment="Its row in report.claims. NULL if the report says nothing of it.",
        ),
        schema="report",
    )
    op.add_column(
        "mediation_effects",
        sa.Column(
            "p_value",
            sa.Double(),
            nullable=True,
            comment="Of the test that the hold acts, and more than a random one does.",
        ),
        schema="report",
    )
    op.add_column(
        "mediation_effects",
        sa.Column(
            "p_adjusted",
            sa.Double(),
            nullable=True,
            comment="Benjamini-Hochberg, among the model's factors.",
        ),
        schema="report",
    )
    op.add_column(
        "mediation_effects",
        sa.Column(
            "is_supported",
            sa.Boolean(),
            nullable=True,
            comment="Whether the test is supported, by the rule of claims.",
        ),
        schema="report",
    )
    op.add_column(
        "mediation_effects",
        sa.Column("reason", sa.Text(), nullable=True, comment="Why it is inconclusive, if it is."),
        schema="report",
    )
    op.add_column(
        "mediation_effects",
        sa.Column(
            "claim",
            sa.Text(),
            nullable=True,
            comment="Its row in report.claims. NULL if the report says nothing of it.",
        ),
        schema="report",
    )
    op.add_column(
        "quantifier_tests",
        sa.Column(
            "paper_p_value",
            sa.Double(),
            nullable=True,
            comment="Its p-value. Shared subjects make it too small.",
        ),
        schema="report",
    )
    op.add_column(
        "quantifier_tests",
        sa.Column(
            "paper_p_adjusted",
            sa.Double(),
            nullable=True,
            comment="That, by Benjamini and Hochberg's method.",
        ),
        schema="report",
    )
    op.alter_column(
        "quantifier_tests",
        "statistic",
        existing_type=sa.DOUBLE_PRECISION(precision=53),
        comment="Wilcoxon's by sentence, as in the paper: see paper_p_value.",
        existing_comment="Wilcoxon's: the smaller of the two sums of ranks.",
        existing_nullable=True,
        schema="report",
    )
    op.alter_column(
        "quantifier_tests",
        "p_value",
        existing_type=sa.DOUBLE_PRECISION(precision=53),
        comment="The two-sided p-value of subject_statistic, not adjusted for multiple tests.",
        existing_comment="Its two-sided p-value, not adjusted for multiple tests.",
        existing_nullable=True,
        schema="report",
    )
    op.alter_column(
        "quantifier_tests",
        "subject_p_value",
        existing_type=sa.DOUBLE_PRECISION(precision=53),
        comment="The same as p_value.",
        existing_comment="Its two-sided p-value, not adjusted.",
        existing_nullable=True,
        schema="report",
    )
    op.alter_column(
        "quantifier_tests",
        "subject_p_adjusted",
        existing_type=sa.DOUBLE_PRECISION(precision=53),
        comment="The same as p_adjusted.",
        existing_comment="That p-value adjusted. Rely on this one.",
        existing_nullable=True,
        schema="report",
    )
    op.alter_column(
        "quantifier_tests",
        "subject_family",
        existing_type=sa.TEXT(),
        comment="The same as family.",
        existing_comment="The tests among which it is adjusted.",
        existing_nullable=True,
        schema="report",
    )
    op.add_column(
        "similarity_label_tests",
        sa.Column(
            "is_supported",
            sa.Boolean(),
            nullable=True,
            comment="Whether the test is supported, by the rule of claims.",
        ),
        schema="report",
    )
    op.add_column(
        "similarity_label_tests",
        sa.Column("reason", sa.Text(), nullable=True, comment="Why it is inconclusive, if it is."),
        schema="report",
    )
    op.add_column(
        "similarity_label_tests",
        sa.Column(
            "claim",
            sa.Text(),
            nullable=True,
            comment="Its row in report.claims. NULL if the report says nothing of it.",
        ),
        schema="report",
    )
    op.add_column(
        "similarity_tests",
        sa.Column(
            "paper_p_value",
            sa.Double(),
            nullable=True,
            comment="Its p-value. Shared subjects make it too small.",
        ),
        schema="report",
    )
    op.add_column(
        "similarity_tests",
        sa.Column(
            "paper_p_adjusted",
            sa.Double(),
            nullable=True,
            comment="That, by Benjamini and Hochberg's method.",
        ),
        schema="report",
    )
    op.alter_column(
        "similarity_tests",
        "statistic",
        existing_type=sa.DOUBLE_PRECISION(precision=53),
        comment="Wilcoxon's by sentence, as in the paper: see paper_p_value.",
        existing_comment="Wilcoxon's: the smaller of the two sums of ranks.",
        existing_nullable=True,
        schema="report",
    )
    op.alter_column(
        "similarity_tests",
        "p_value",
        existing_type=sa.DOUBLE_PRECISION(precision=53),
        comment="The two-sided p-value of subject_statistic, not adjusted for multiple tests.",
        existing_comment="Its two-sided p-value, not adjusted for multiple tests.",
        existing_nullable=True,
        schema="report",
    )
    op.alter_column(
        "similarity_tests",
        "subject_p_value",
        existing_type=sa.DOUBLE_PRECISION(precision=53),
        comment="The same as p_value.",
        existing_comment="Its two-sided p-value, not adjusted.",
        existing_nullable=True,
        schema="report",
    )
    op.alter_column(
        "similarity_tests",
        "subject_p_adjusted",
        existing_type=sa.DOUBLE_PRECISION(precision=53),
        comment="The same as p_adjusted.",
        existing_comment="That p-value adjusted. Rely on this one.",
        existing_nullable=True,
        schema="report",
    )
    op.alter_column(
        "similarity_tests",
        "subject_family",
        existing_type=sa.TEXT(),
        comment="The same as family.",
        existing_comment="The tests among which it is adjusted.",
        existing_nullable=True,
        schema="report",
    )
    op.add_column(
        "steering_effects",
        sa.Column(
            "unchecked_p_random",
            sa.Double(),
            nullable=True,
            comment="Against random directions alone, which even a direction fitted to noise often beats.",
        ),
        schema="report",
    )
    op.add_column(
        "steering_effects",
        sa.Column(
            "is_supported",
            sa.Boolean(),
            nullable=True,
            comment="Whether the test is supported, by the rule of claims.",
        ),
        schema="report",
    )
    op.add_column(
        "steering_effects",
        sa.Column("reason", sa.Text(), nullable=True, comment="Why it is inconclusive, if it is."),
        schema="report",
    )
    op.add_column(
        "steering_effects",
        sa.Column(
            "claim",
            sa.Text(),
            nullable=True,
            comment="Its row in report.claims. NULL if the report says nothing of it.",
        ),
        schema="report",
    )
    op.alter_column(
        "steering_effects",
        "p_random",
        existing_type=sa.DOUBLE_PRECISION(precision=53),
        comment="The larger of unchecked_p_random and p_shuffled, or NULL.",
        existing_comment="Two-sided, of an effect this large from a random direction.",
        existing_nullable=True,
        schema="report",
    )
    op.add_column(
        "unexplained_variance",
        sa.Column(
            "is_supported",
            sa.Boolean(),
            nullable=True,
            comment="Whether the test is supported, by the rule of claims.",
        ),
        schema="report",
    )
    op.add_column(
        "unexplained_variance",
        sa.Column("reason", sa.Text(), nullable=True, comment="Why it is inconclusive, if it is."),
        schema="report",
    )
    op.add_column(
        "unexplained_variance",
        sa.Column(
            "claim",
            sa.Text(),
            nullable=True,
            comment="Its row in report.claims. NULL if the report says nothing of it.",
        ),
        schema="report",
    )
