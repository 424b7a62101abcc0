"""Claims about ratings and findings, tests that allow for kinds, and the papers' classical values

A published study's tests are the classical ones, so they are copied to the `paper_` columns.
"""

from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0029"
down_revision = "0028"

_ADDED: dict[str, list[tuple[str, Any, str]]] = {
    "agreement_differences": [
        ("other_measure", sa.Text, "The second model's measure."),
        (
            "clustered_by",
            sa.Text,
            "kind, property, or both, if they repeat among its items and so are its sample.",
        ),
        ("is_supported", sa.Boolean, "Whether the test is supported, by the rule of claims."),
        ("reason", sa.Text, "Why it is inconclusive, if it is."),
        ("claim", sa.Text, "Its row in report.claims. NULL if the report says nothing of it."),
    ],
    "commonality": [
        (
            "p_value",
            sa.Double,
            "The shared part's bootstrap p-value, not adjusted for multiple tests.",
        ),
        ("p_adjusted", sa.Double, "The Benjamini-Hochberg adjusted p-value."),
        ("family", sa.Text, "The tests among which it is adjusted."),
        ("is_supported", sa.Boolean, "Whether the test is supported, by the rule of claims."),
        ("reason", sa.Text, "Why it is inconclusive, if it is."),
        ("claim", sa.Text, "Its row in report.claims. NULL if the report says nothing of it."),
    ],
    "correlations": [
        (
            "clustered_by",
            sa.Text,
            "kind, property, or both, if they repeat among its items and so are its sample.",
        ),
        (
            "paper_p_value",
            sa.Double,
            "The papers' classical p-value, which takes items as independent. Do not rely on it.",
        ),
        ("is_supported", sa.Boolean, "Whether the test is supported, by the rule of claims."),
        ("reason", sa.Text, "Why it is inconclusive, if it is."),
        ("claim", sa.Text, "Its row in report.claims. NULL if the report says nothing of it."),
    ],
    "held_out_fits": [
        ("paper_r2", sa.Double, "r2 as in the paper, whose folds ignore kinds and properties."),
        ("paper_r2_change", sa.Double, "r2_change on those folds."),
    ],
    "pooled_tests": [
        ("reason", sa.Text, "Why it is inconclusive, if it is."),
        ("claim", sa.Text, "Its row in report.claims. NULL if the report says nothing of it."),
        (
            "clustered_by",
            sa.Text,
            "kind, property, or both, if they repeat among its items and so are its sample.",
        ),
    ],
    "regression_fits": [
        ("reason", sa.Text, "Why it is inconclusive, if it is."),
        ("claim", sa.Text, "Its row in report.claims. NULL if the report says nothing of it."),
        (
            "clustered_by",
            sa.Text,
            "kind, property, or both, if they repeat among its items and so are its sample.",
        ),
        ("paper_f", sa.Double, "The classical F statistic behind paper_p_value."),
        (
            "paper_p_value",
            sa.Double,
            "The papers' classical p-value, which takes items as independent. Do not rely on it.",
        ),
    ],
    "regression_terms": [
        ("reason", sa.Text, "Why it is inconclusive, if it is."),
        ("claim", sa.Text, "Its row in report.claims. NULL if the report says nothing of it."),
        (
            "clustered_by",
            sa.Text,
            "kind, property, or both, if they repeat among its items and so are its sample.",
        ),
        ("paper_std_error", sa.Double, "The classical standard error behind paper_p_value."),
        (
            "paper_p_value",
            sa.Double,
            "The papers' classical p-value, which takes items as independent. Do not rely on it.",
        ),
    ],
    "replications": [
        ("p_value", sa.Double, "The estimate's two-sided p-value, from the same jackknife."),
        ("p_adjusted", sa.Double, "That, adjusted over the models by Benjamini and Hochberg."),
        ("claim", sa.Text, "Its row in report.claims, if it is on the rater's measure."),
        ("fresh_p_adjusted", sa.Double, "The adjusted p-value under fresh names."),
        ("fresh_claim", sa.Text, "The row in report.claims of the result under fresh names."),
    ],
    "speaker_fits": [
        (
            "p_value",
            sa.Double,
            "The two-sided p-value of r2_difference, not adjusted for multiple tests.",
        ),
        ("p_adjusted", sa.Double, "The Benjamini-Hochberg adjusted p-value."),
        ("family", sa.Text, "The tests among which it is adjusted."),
        ("is_supported", sa.Boolean, "Whether the test is supported, by the rule of claims."),
        ("reason", sa.Text, "Why it is inconclusive, if it is."),
        ("claim", sa.Text, "Its row in report.claims. NULL if the report says nothing of it."),
    ],
    "type_contrasts": [
        (
            "ci_low",
            sa.Double,
            "The lower end of the estimate's 95% interval. NULL for a correlation of 8 or fewer.",
        ),
        ("ci_high", sa.Double, "Its upper end."),
        (
            "clustered_by",
            sa.Text,
            "kind, property, or both, if they repeat among its items and so are its sample.",
        ),
        ("paper_std_error", sa.Double, "The classical standard error behind paper_p_value."),
        (
            "paper_p_value",
            sa.Double,
            "The papers' classical p-value, which takes items as independent. Do not rely on it.",
        ),
        ("is_supported", sa.Boolean, "Whether the test is supported, by the rule of claims."),
        ("reason", sa.Text, "Why it is inconclusive, if it is."),
        ("claim", sa.Text, "Its row in report.claims. NULL if the report says nothing of it."),
    ],
}
_COMMENTS = {
    (
        "correlations",
        "ci_low",
    ): "The lower end of its 95% interval, which is no narrower than Fisher's.",
    (
        "pooled_tests",
        "lowest_reliability",
    ): "If the other predictors, or what their wordings share, are less reliable than this, "
    "their error could explain it. From 0.3 to 1. Over 0.8, it is not supported.",
    ("pooled_tests", "is_supported"): "Whether the test is supported, by the rule of claims.",
    (
        "regression_fits",
        "lowest_reliability",
    ): "If the other predictors, or what their wordings share, are less reliable than this, "
    "their error could explain it. From 0.3 to 1. Over 0.8, it is not supported.",
    ("regression_fits", "is_supported"): "Whether the test is supported, by the rule of claims.",
    (
        "regression_terms",
        "lowest_reliability",
    ): "If the other predictors, or what their wordings share, are less reliable than this, "
    "their error could explain it. From 0.3 to 1. Over 0.8, it is not supported.",
    ("regression_terms", "is_supported"): "Whether the test is supported, by the rule of claims.",
    ("regression_terms", "df"): "The degrees of freedom of its t test.",
    ("replications", "verdict"): "replicates, weaker, reverses, absent or inconclusive.",
}
_CLASSICAL = {
    "regression_fits": ["f", "p_value"],
    "regression_terms": ["std_error", "p_value"],
    "correlations": ["p_value"],
    "type_contrasts": ["std_error", "p_value"],
    "held_out_fits": ["r2", "r2_change"],
}
_NOT_A_FORMULA = "vif is not null or analysis = 'interaction_ordinal'"
_NUMBERS = """
    select column_name from information_schema.columns
    where (table_schema, table_name, data_type) = ('report', :name, 'double precision')
    order by ordinal_position
"""


def upgrade() -> None:
    for table, columns in _ADDED.items():
        for name, kind, comment in columns:
            op.add_column(table, sa.Column(name, kind(), comment=comment), schema="report")
        numbers = op.get_bind().scalars(sa.text(_NUMBERS), {"name": table})
        finite = " and ".join(f"abs({name}) < 'infinity'" for name in numbers)
        op.drop_constraint(op.f(f"{table}_finite_ck"), table, schema="report")
        op.create_check_constraint(op.f(f"{table}_finite_ck"), table, finite, schema="report")
    for (table, name), comment in _COMMENTS.items():
        op.alter_column(table, name, comment=comment, schema="report")
    for table, names in _CLASSICAL.items():
        copies = ", ".join(f"paper_{name} = {name}" for name in names)
        rows = _NOT_A_FORMULA if table == "regression_terms" else "true"
        op.execute(f"update report.{table} set {copies} where {rows}")
