"""The report tables of discovery: what a study's factors leave unexplained, and the candidates."""

from sqlalchemy import Boolean, Double, Integer, Text

from lake.tables.base import check, key, optional, required
from lake.tables.report.columns import Columns, grain, report_table, verdict


def _fitted(items: str) -> Columns:
    return [
        *grain("Whose acceptability is predicted: a model's name in the study, or human."),
        key("predictors_from", Text, "Whose ratings predict it: a model's name, or human."),
        optional("factors", Text, "The factors in the fit. Constant and unrated ones are not."),
        required("n", Integer, f"The {items} that have all the ratings."),
        optional("n_subjects", Integer, "Their subjects."),
    ]


unexplained_variance = report_table(
    "unexplained_variance",
    "One row per rater and source of predictors: what sentence embeddings add to the factors.",
    "held_out_r2_gain",
    *_fitted("items"),
    optional("r2_factors", Double, "The factors' R² on held-out subjects."),
    optional("r2_with_sentences", Double, "The same with the embeddings added."),
    optional("held_out_r2_gain", Double, "Their difference."),
    optional("ci_low", Double, "The lower end of its 95% interval."),
    optional("ci_high", Double, "Its upper end."),
    optional("ceiling", Double, "The mean r between wordings of acceptability, if it has several."),
    optional("embedding_model", Text, "The embedding model and its revision."),
    *verdict(),
)

discovered_factors = report_table(
    "discovered_factors",
    "One row per candidate, rater and source of predictors, from the second half of the items.",
    "held_out_r2_gain",
    *_fitted("items of the second half"),
    key("question", Text, "The candidate."),
    required("is_model_written", Boolean, "Whether the proposer wrote it."),
    optional("estimate", Double, "Its weight beside the factors, with all variables z-scored."),
    optional("ci_low", Double, "The lower end of its 95% interval, not adjusted."),
    optional("ci_high", Double, "Its upper end."),
    optional("held_out_r2_gain", Double, "The R² that it adds, each subject held out in turn."),
    optional("p_value", Double, "The weight's two-sided p-value, with subjects as the sample."),
    optional("checked_p_value", Double, "The largest of that and the p-values of its checks."),
    optional("p_adjusted", Double, "The latter, adjusted by Holm's method."),
    optional("family", Text, "The tests among which it is adjusted."),
    optional("restates", Text, "The question that it is flagged as restating, if any."),
    optional("flag", Text, "Why it is flagged."),
    required("confirmed", Boolean, "Whether is_supported is true."),
    *verdict(),
)
discovered_factors.append_constraint(check("confirmed", "not confirmed or restates is null"))
