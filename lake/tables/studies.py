"""What each study consists of at present. A run replaces its study's rows."""

from sqlalchemy import Boolean, ForeignKey, ForeignKeyConstraint, Table, Text

from lake.tables.base import check, key, metadata, optional, required

studies = Table(
    "studies",
    metadata,
    key("name", Text, "The name in the study file."),
    required("path", Text, "The study file that was run last."),
    comment="One row per study.",
)

study_datasets = Table(
    "study_datasets",
    metadata,
    key("study", ForeignKey("studies.name"), "The study."),
    key("dataset", Text, "The study's name for the data set."),
    required("dataset_id", ForeignKey("datasets.id"), "Its present version."),
    comment="One row per data set of a study.",
)

study_raters = Table(
    "study_raters",
    metadata,
    key("study", ForeignKey("studies.name"), "The study."),
    key("rater", Text, "The study's name for the model."),
    required("rater_id", ForeignKey("raters.id"), "The model."),
    optional("rater_group", Text, "The group whose mean ratings it counts towards."),
    comment="One row per model of a study.",
)

study_wordings = Table(
    "study_wordings",
    metadata,
    key("study", ForeignKey("studies.name"), "The study."),
    key("wording", Text, "One of its wordings."),
    key("question_id", ForeignKey("questions.id"), "A question in it, or else in its default."),
    required("is_main", Boolean, "Whether it is the study's first wording."),
    comment="One row per question under each wording that a study analyses.",
)

trials = Table(
    "trials",
    metadata,
    key("study", Text, "The study."),
    key("dataset", Text, "The study's name for the data set."),
    key("rater", Text, "The study's name for the model."),
    key("item_id", ForeignKey("items.id"), "The item."),
    key("question_id", ForeignKey("questions.id"), "The question."),
    optional("prompt_id", ForeignKey("prompts.id"), "The request that answers it."),
    optional("skip_reason", Text, "Why it cannot be asked."),
    required("purpose", Text, "rating, explanation, or check for the judge's questions."),
    ForeignKeyConstraint(["study", "dataset"], ["study_datasets.study", "study_datasets.dataset"]),
    ForeignKeyConstraint(["study", "rater"], ["study_raters.study", "study_raters.rater"]),
    check("purpose", "purpose in ('rating', 'check', 'explanation')"),
    check("skip", "(prompt_id is null) = (skip_reason is not null)"),
    comment="One row per question that a study puts to a model about an item.",
)
