"""The table of what each publication said. Runs only ever add to it."""

from sqlalchemy import DateTime, Double, ForeignKey, Integer, Table, Text

from lake.tables.base import key, metadata, optional, required
from lake.tables.report.columns import bounds

history = Table(
    "history",
    metadata,
    key("study", ForeignKey("core.studies.name"), "The study."),
    key("run_id", ForeignKey("core.runs.id"), "The run that published it."),
    key("dataset", Text, "The data set."),
    key("rater", Text, "A model, human, a group, (all models), or (people and models)."),
    key("claim", Text, "As in report.claims, or such as mean: prevalence (context=none)."),
    key("kind", Text, "mean, or the claim's kind, such as hypothesis or drift."),
    required("published_at", DateTime(timezone=True), "When it was published."),
    optional("wave", Text, "The rater's wave, if it is one."),
    optional("question", Text, "A mean's question."),
    required("condition", Text, "The condition that it is confined to, or else empty."),
    required("measure", Text, "The rater's measure then, or what else was measured."),
    optional("n", Integer, "The items behind a mean."),
    optional("estimate", Double, "The mean, or the claim's effect."),
    *bounds("The lower end of its 95% interval."),
    optional("verdict", Text, "A claim's verdict. NULL for a mean."),
    optional("sentence", Text, "The claim as the report worded it."),
    schema="report",
    comment="One row per claim or mean of each publication, which later runs leave as it is. "
    "It stacks rows by run_id, condition: filter or group by each.",
)
