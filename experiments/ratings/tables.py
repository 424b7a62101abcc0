"""The table in `core` that says which two waves are tested for drift."""

from sqlalchemy import ForeignKey, Table, Text

from lake.tables.base import key, metadata, required

wave_comparisons = Table(
    "wave_comparisons",
    metadata,
    key("study", ForeignKey("studies.name"), "The study."),
    key("rater", Text, "A wave."),
    required("earlier_rater", Text, "The last wave before it that was not cut short."),
    comment="One row per wave of a study, but for each model's first.",
)
