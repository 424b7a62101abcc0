"""The report tables of regressions' terms and fits: the paper's, and those that a study adds."""

from typing import Any

from sqlalchemy import Boolean, Column, Double, Integer, Text

from lake.tables.base import key, optional, required
from lake.tables.report.columns import (
    Columns,
    bounds,
    clustered_by,
    grain,
    interval,
    items_counted,
    left_out,
    p_values,
    paper_p_value,
    paper_std_error,
    predictors_from,
    report_table,
    sign_holds,
    verdict,
)


def _checks() -> Columns:
    return [
        optional("bounded_p_value", Double, "The same test in an ordered logit, beside a product."),
        optional("bounded_p_adjusted", Double, "That, adjusted in the same family."),
        optional(
            "corrected_p_value",
            Double,
            "The same test without the error that replicates show in the other predictors.",
        ),
        optional("corrected_p_adjusted", Double, "That, adjusted in the same family."),
        optional(
            "lowest_reliability",
            Double,
            "If the other predictors, or what their wordings share, are less reliable than this, "
            "their error could explain it. From 0.3 to 1. Over 0.8, it is not supported.",
        ),
        *verdict(),
    ]


def _usable() -> Column[Any]:
    return optional(
        "is_usable",
        Boolean,
        "False if health names more than a ceiling, a floor or a singular fit.",
    )


regression_terms = report_table(
    "regression_terms",
    "One row per term of a regression.",
    "estimate",
    *grain(),
    predictors_from(),
    key("analysis", Text, "The regression."),
    key("term", Text, "A question, or two joined by a colon for their product; or a formula's."),
    optional(
        "estimate",
        Double,
        "The weight: of z-scores, or in a formula's own units. Log-odds if ordinal or binomial.",
    ),
    optional("std_error", Double, "Its standard error."),
    *p_values(),
    optional("vif", Double, "Its variance inflation factor."),
    sign_holds("the weight"),
    items_counted(),
    optional("r2", Double, "The share of variance that the whole regression explains."),
    optional("bounded_estimate", Double, "The weight in the ordered logit, in log-odds."),
    optional("bounded_std_error", Double, "Its standard error."),
    optional("reliability", Double, "Of this predictor, from other wordings or from participants."),
    optional("corrected_estimate", Double, "The weight, corrected for the reliabilities known."),
    *_checks(),
    _usable(),
    optional("df", Double, "The degrees of freedom of its t test."),
    *bounds("The lower end of the weight's 95% interval. NULL in interaction_ordinal."),
    *left_out(),
    clustered_by(),
    paper_std_error(),
    paper_p_value(),
)


regression_fits = report_table(
    "regression_fits",
    "One row per linear regression, with its F test against a smaller one.",
    "r2",
    *grain(),
    predictors_from(),
    key("analysis", Text, "The regression."),
    items_counted(),
    optional("r2", Double, "The share of variance that it explains."),
    *interval("r2"),
    optional("compared_to", Text, "The smaller regression."),
    optional("compared_r2", Double, "That one's R² on these same items."),
    optional("r2_change", Double, "r2 minus compared_r2."),
    optional("f", Double, "The F statistic of that change."),
    optional("df_added", Integer, "Its numerator's degrees of freedom."),
    optional("df_residual", Integer, "Its denominator's."),
    *p_values("The F test's p-value"),
    optional("p_overall", Double, "The p-value of the F test that it explains anything."),
    optional("p_overall_adjusted", Double, "That, adjusted in the same family."),
    *_checks(),
    _usable(),
    *left_out(),
    clustered_by(),
    optional("paper_f", Double, "The classical F statistic behind paper_p_value."),
    paper_p_value(),
)


pooled_tests = report_table(
    "pooled_tests",
    "One row per term or gain of a regression: one test over all models, with items as the sample.",
    "estimate",
    *grain("Always (all models)."),
    predictors_from(),
    key("analysis", Text, "The regression."),
    key("term", Text, "A term, or (gain) for those that it adds to the smaller regression."),
    required("models", Integer, "The models with usable ratings and an estimate: two or more."),
    required("raters", Text, "Their names."),
    required("n", Integer, "The items that count for any of them."),
    optional("estimate", Double, "The mean of their weights, or for a gain of their r2_change."),
    optional("std_error", Double, "A mean weight's, from leaving out each item for all at once."),
    *bounds("The lower end of its 95% interval."),
    optional("p_value", Double, "The p-value of the test that the mean weights are zero."),
    *(column for column in _checks() if not column.name.endswith("_adjusted")),
    clustered_by(),
)
