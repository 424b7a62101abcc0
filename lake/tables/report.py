"""Fitted models. A run replaces its study's rows."""

from sqlalchemy import Double, ForeignKey, Integer, Table, Text

from lake.tables.base import check, finite, key, metadata, optional, required

regression_terms = Table(
    "regression_terms",
    metadata,
    key("study", ForeignKey("core.studies.name"), "The study."),
    key("dataset", Text, "The data set."),
    key("rater", Text, "The model's name in the study, or human."),
    key("measure", Text, "written or expected."),
    key("predictors_from", Text, "Whose ratings are the predictors: own, human or group."),
    key("generic_type", Text, "The items used: feature, is_a or all."),
    key("analysis", Text, "The regression: interaction or baseline."),
    key("term", Text, "A question, or two joined by a colon for their product."),
    optional("estimate", Double, "The weight, with all variables z-scored."),
    optional("std_error", Double, "Its standard error."),
    optional("p_value", Double, "Its two-sided p-value, not adjusted for multiple tests."),
    required("n", Integer, "The items that have every variable of the regression."),
    optional("r2", Double, "The share of variance that the whole regression explains."),
    required("status", Text, "ok, or why nothing could be estimated."),
    check("status", "(status = 'ok') = (estimate is not null)"),
    finite("estimate", "std_error", "p_value", "r2"),
    schema="report",
    comment="One row per term of a regression.",
)
