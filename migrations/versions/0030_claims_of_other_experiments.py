"""Verdicts in the tables of steering, masked, explanations and discovery

The tests of quantifiers by sentence move to `paper_` columns, and the test against random
directions alone to `unchecked_p_random`. Their old columns get the tests that do not mislead.
"""

from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0030"
down_revision = "0029"


_VERDICT = [
    ("is_supported", sa.Boolean, "Whether the test is supported, by the rule of claims."),
    ("reason", sa.Text, "Why it is inconclusive, if it is."),
    ("claim", sa.Text, "Its row in report.claims. NULL if the report says nothing of it."),
]
_ADDED: dict[str, list[Any]] = {
    "discovered_factors": [*_VERDICT],
    "erasure_effects": [*_VERDICT],
    "explanation_terms": [*_VERDICT],
    "held_out_effects": [
        (
            "unchecked_p_random",
            sa.Double,
            "Against random directions alone, which even a direction fitted to noise often beats.",
        ),
        *_VERDICT,
    ],
    "joint_effects": [*_VERDICT],
    "mediation_effects": [
        ("p_value", sa.Double, "Of the test that the hold acts, and more than a random one does."),
        ("p_adjusted", sa.Double, "Benjamini-Hochberg, among the model's factors."),
        *_VERDICT,
    ],
    "quantifier_tests": [
        ("paper_p_value", sa.Double, "Its p-value. Shared subjects make it too small."),
        ("paper_p_adjusted", sa.Double, "That, by Benjamini and Hochberg's method."),
    ],
    "similarity_label_tests": [*_VERDICT],
    "similarity_tests": [
        ("paper_p_value", sa.Double, "Its p-value. Shared subjects make it too small."),
        ("paper_p_adjusted", sa.Double, "That, by Benjamini and Hochberg's method."),
    ],
    "steering_effects": [
        (
            "unchecked_p_random",
            sa.Double,
            "Against random directions alone, which even a direction fitted to noise often beats.",
        ),
        *_VERDICT,
    ],
    "unexplained_variance": [*_VERDICT],
}
"""Each table's new columns, as name, type and comment."""
_COMMENTS = {
    "discovered_factors": {
        "family": "The tests among which it is adjusted.",
        "confirmed": "Whether is_supported is true.",
    },
    "held_out_effects": {"p_random": "The larger of unchecked_p_random and p_shuffled, or NULL."},
    "quantifier_tests": {
        "statistic": "Wilcoxon's by sentence, as in the paper: see paper_p_value.",
        "p_value": "The two-sided p-value of subject_statistic, not adjusted for multiple tests.",
        "subject_p_value": "The same as p_value.",
        "subject_p_adjusted": "The same as p_adjusted.",
        "subject_family": "The same as family.",
    },
    "similarity_tests": {
        "statistic": "Wilcoxon's by sentence, as in the paper: see paper_p_value.",
        "p_value": "The two-sided p-value of subject_statistic, not adjusted for multiple tests.",
        "subject_p_value": "The same as p_value.",
        "subject_p_adjusted": "The same as p_adjusted.",
        "subject_family": "The same as family.",
    },
    "steering_effects": {"p_random": "The larger of unchecked_p_random and p_shuffled, or NULL."},
}
"""The new comments of each table's existing columns."""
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
    for table, columns in _ADDED.items():
        for name, kind, comment in columns:
            op.add_column(table, sa.Column(name, kind, comment=comment), schema="report")
    for table, comments in _COMMENTS.items():
        for name, comment in comments.items():
            op.alter_column(table, name, comment=comment, schema="report")
