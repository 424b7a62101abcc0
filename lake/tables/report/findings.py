"""The report tables of the classic human findings in each rater, and of the speaker model."""

from sqlalchemy import Boolean, Double, Integer, Text

from lake.tables.base import key, optional, required
from lake.tables.report.columns import (
    Columns,
    bounds,
    grain,
    health,
    left_out,
    p_values,
    report_table,
    verdict,
)


def _finding_keys() -> Columns:
    return [
        key("finding", Text, "The finding."),
        key("rater", Text, "The model's name in the study, or human."),
        key("measure", Text, "written or expected."),
    ]


replications = report_table(
    "replications",
    "One row per finding, rater and measure: its effect, and whether that is people's.",
    "estimate",
    *_finding_keys(),
    optional("estimate", Double, "The finding's statistic."),
    *bounds("The lower end of its 95% jackknife interval."),
    optional("human_estimate", Double, "People's estimate."),
    optional("verdict", Text, "replicates, weaker, reverses, absent or inconclusive."),
    health(),
    required("n", Integer, "The participants, or a model's units of items."),
    required("is_main", Boolean, "Whether the scorecard shows this measure of the rater."),
    optional("fresh_estimate", Double, "The estimate under fresh names for the kinds."),
    *bounds("The lower end of its interval.", "fresh_ci"),
    optional("fresh_verdict", Text, "The verdict under fresh names. NULL if none were asked."),
    optional("fresh_health", Text, "What is wrong with the ratings under fresh names."),
    optional("p_value", Double, "The estimate's two-sided p-value, from the same jackknife."),
    optional("p_adjusted", Double, "That, adjusted over the models by Benjamini and Hochberg."),
    optional("claim", Text, "Its row in report.claims, if it is on the rater's measure."),
    optional("fresh_p_adjusted", Double, "The adjusted p-value under fresh names."),
    optional("fresh_claim", Text, "The row in report.claims of the result under fresh names."),
)

finding_points = report_table(
    "finding_points",
    "One row per point of a finding's figure.",
    "estimate",
    *_finding_keys(),
    key("is_fresh", Boolean, "Whether the kinds had fresh names."),
    key("point", Integer, "Its number."),
    required("series", Text, "The line or colour that it belongs to. Empty if there is one."),
    optional("level", Text, "Its place on a horizontal axis of levels."),
    optional("x", Double, "Its place on one of numbers."),
    optional("estimate", Double, "The mean rating, or the accepted prevalence."),
    *bounds("The lower end of a level's 95% jackknife interval."),
)

speaker_fits = report_table(
    "speaker_fits",
    "One row per rater who gave prevalence for several kinds a property: the speaker model.",
    "estimate",
    *grain(),
    required("n", Integer, "The items."),
    required("n_properties", Integer, "Their properties."),
    optional("estimate", Double, "λ, between 0.1 and 30."),
    *bounds("The lower end of its 95% interval. NULL if λ reaches a bound."),
    optional("r2", Double, "The share of acceptability's variance that the fit explains."),
    optional("held_out_r2", Double, "The same on properties that it was not fitted to."),
    optional("rule_held_out_r2", Double, "That of P, C and P × C. NULL without cue validity."),
    optional("r2_difference", Double, "The speaker model's held-out share minus the rule's."),
    *bounds("The lower end of its 95% interval.", "difference"),
    *left_out(),
    *p_values("The two-sided p-value of r2_difference"),
    *verdict(),
)
