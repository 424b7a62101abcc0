"""The table of all that the report says of a rater, from which every star and verdict is shown."""

from sqlalchemy import Boolean, Double, ForeignKey, Integer, Table, Text

from lake.tables.base import check, finite, key, metadata, optional, required
from lake.tables.report.columns import bounds

claims = Table(
    "claims",
    metadata,
    key("study", ForeignKey("core.studies.name"), "The study."),
    key("dataset", Text, "The data set."),
    key("rater", Text, "A model, human, a group, (all models), or (people and models)."),
    key("claim", Text, "Its name: a hypothesis's or a finding's, or such as main: context."),
    required("measure", Text, "The rater's measure in the study, or what else was measured."),
    required("kind", Text, "What it comes from, such as hypothesis, term, paper or finding."),
    optional("analysis", Text, "The regression or other analysis, if it has one."),
    optional("term", Text, "The term of that regression."),
    required("generic_type", Text, "The items used: feature, is_a or all."),
    required("condition", Text, "The condition that it is confined to. Empty if it is of all."),
    required("position", Integer, "Its place among the claims of its kind."),
    required("title", Text, "What is tested, in words. A hypothesis has its own text."),
    required("is_planned", Boolean, "True for hypotheses, findings and drift. The rest explores."),
    required("is_headline", Boolean, "Whether it leads the report if nothing was planned."),
    optional("estimate", Double, "The effect. NULL for a joint test of several differences."),
    *bounds("The lower end of its 95% interval, which is not adjusted."),
    optional("unit", Text, "The unit of the estimate, such as points or log-odds."),
    optional("p_adjusted", Double, "Its p-value, adjusted for the other tests of its family."),
    required("verdict", Text, "supported, contradicted, absent or inconclusive."),
    optional("reason", Text, "Why it is inconclusive."),
    required("sentence", Text, "The claim as the report words it."),
    check("verdict", "verdict in ('supported', 'contradicted', 'absent', 'inconclusive')"),
    check("reason", "(verdict = 'inconclusive') = (reason is not null)"),
    finite("estimate", "ci_low", "ci_high", "p_adjusted"),
    schema="report",
    comment="One row per thing that the report says of a rater, in its measure and main wording.",
)
