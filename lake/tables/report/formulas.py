"""The report tables of what a formula gives beside its coefficients."""

from typing import Any

from sqlalchemy import Boolean, Column, Double, Integer, Text

from lake.tables.base import key, optional, required
from lake.tables.report.columns import bounds, pooled_grain, report_table, verdict

_RATER = "A model, human, (all models), or (people and models)."


def _analysis() -> Column[Any]:
    return key("analysis", Text, "The regression.")


def _usable() -> Column[Any]:
    return optional("is_usable", Boolean, "False if health names more than a singular fit.")


effect_tests = report_table(
    "effect_tests",
    "One row per term of a formula, rater, measure and wording: the term's type III test.",
    "statistic",
    *pooled_grain(_RATER),
    _analysis(),
    key("term", Text, "Such as context, or context:domain."),
    required("n", Integer, "The rows of the fit."),
    optional("statistic", Double, "F, or Wald's χ² if df2 is NULL."),
    optional("df1", Integer, "The differences that are tested together."),
    optional("df2", Double, "The denominator's degrees of freedom."),
    optional("p_value", Double, "Its p-value, not adjusted for multiple tests."),
    optional("p_adjusted", Double, "That by Holm's method, over the terms in all models."),
    *verdict(),
    _usable(),
    optional("fitted_as", Text, "linear, linear on log-odds, logistic or ordered logit."),
    optional("random_effects", Text, "Those that were fitted, and what errors are clustered by."),
)

contrasts = report_table(
    "contrasts",
    "One row per pair of a factor's levels in a formula, averaged over the rest or within a level.",
    "estimate",
    *pooled_grain(_RATER),
    _analysis(),
    key("term", Text, "The factor or item column whose levels are compared."),
    key("level", Text, "The first level."),
    key("other_level", Text, "The second."),
    key("within", Text, "Such as domain=social. Empty if it is averaged over all other factors."),
    required("n", Integer, "The rows of the fit."),
    optional("estimate", Double, "level minus other_level, in points or else in log-odds."),
    optional("std_error", Double, "Its standard error."),
    optional("df", Double, "The degrees of freedom of its t test. NULL for a z test."),
    *bounds("The lower end of its 95% interval, which is not adjusted."),
    optional("p_value", Double, "Its two-sided p-value, not adjusted for multiple tests."),
    optional("p_adjusted", Double, "That by Holm's method, over this term's pairs in within."),
    optional("effect_size", Double, "d: the estimate over the root of all of the fit's variances."),
    *verdict(),
    _usable(),
)

variance_components = report_table(
    "variance_components",
    "One row per variance or covariance of a formula's random effects, and its residual.",
    "estimate",
    *pooled_grain(_RATER),
    _analysis(),
    key("grouped_by", Text, "What the effect varies by, or Residual. Empty if nothing was fitted."),
    key("term", Text, "Intercept or a slope. Empty for the residual."),
    key("other_term", Text, "The second term of a covariance. Empty for a variance."),
    required("n", Integer, "The levels of the group; for the residual, the rows."),
    optional("estimate", Double, "The variance or covariance, in the units of the fit's terms."),
    optional("sd", Double, "A variance's square root."),
    optional("correlation", Double, "A covariance as a correlation."),
)

condition_means = report_table(
    "condition_means",
    "One row per combination of a formula's factors and categories: the mean that it predicts.",
    "estimate",
    *pooled_grain(_RATER),
    _analysis(),
    key("condition", Text, "Such as context=exception, domain=social. Empty if there are none."),
    required("n", Integer, "The rows of the fit that are in this condition."),
    optional("estimate", Double, "The mean over items and people, on the question's scale."),
    optional("std_error", Double, "Its standard error."),
    *bounds("The lower end of its 95% interval."),
    _usable(),
)
