"""Probes, their readings, and the tests between quantifiers"""

import sqlalchemy as sa
from alembic import op
from sqlalchemy.dialects import postgresql

revision = "0004"
down_revision = "0003"


def upgrade() -> None:
    op.create_table(
        "probes",
        sa.Column("id", sa.Uuid(), nullable=False, comment="A hash of the other columns."),
        sa.Column("rater_id", sa.Uuid(), nullable=False, comment="The model."),
        sa.Column(
            "kind",
            sa.Text(),
            nullable=False,
            comment="text to score a span, mask to fill it, or similarity to compare it.",
        ),
        sa.Column(
            "token_ids",
            postgresql.ARRAY(sa.Integer()),
            nullable=False,
            comment="Exactly what the model reads.",
        ),
        sa.Column(
            "span_start",
            sa.Integer(),
            nullable=False,
            comment="The first token that is measured, counted from 0.",
        ),
        sa.Column("span_end", sa.Integer(), nullable=False, comment="The token after the last."),
        sa.Column(
            "target_id", sa.Integer(), nullable=True, comment="The token that fills the mask."
        ),
        sa.Column(
            "reference_ids",
            postgresql.ARRAY(sa.Integer()),
            nullable=True,
            comment="The text that it is compared with.",
        ),
        sa.Column(
            "reference_start",
            sa.Integer(),
            nullable=True,
            comment="The first token of that text's span.",
        ),
        sa.Column(
            "reference_end", sa.Integer(), nullable=True, comment="The token after its last."
        ),
        sa.Column(
            "measure_version",
            sa.SmallInteger(),
            nullable=False,
            comment="The version of the code's definition of a reading.",
        ),
        sa.CheckConstraint(
            "(kind = 'mask') = (target_id is not null)", name=op.f("probes_target_ck")
        ),
        sa.CheckConstraint(
            "(kind = 'similarity') = (reference_ids is not null)", name=op.f("probes_reference_ck")
        ),
        sa.CheckConstraint("kind in ('text', 'mask', 'similarity')", name=op.f("probes_kind_ck")),
        sa.ForeignKeyConstraint(["rater_id"], ["core.raters.id"], name=op.f("probes_rater_id_fk")),
        sa.PrimaryKeyConstraint("id", name=op.f("probes_pk")),
        schema="core",
        comment="One row per text to measure. Those without a reading are the work left to do.",
    )
    op.create_table(
        "study_quantifiers",
        sa.Column("study", sa.Text(), nullable=False, comment="The study."),
        sa.Column("quantifier", sa.Text(), nullable=False, comment="One of its quantifiers."),
        sa.Column(
            "position",
            sa.Integer(),
            nullable=False,
            comment="Its place in the study's list, from 1.",
        ),
        sa.Column(
            "is_universal",
            sa.Boolean(),
            nullable=False,
            comment="Whether it counts as overgeneralization.",
        ),
        sa.Column(
            "frequency",
            sa.Double(),
            nullable=True,
            comment="Its share of all words in wordfreq; NULL for a phrase.",
        ),
        sa.ForeignKeyConstraint(
            ["study"], ["core.studies.name"], name=op.f("study_quantifiers_study_fk")
        ),
        sa.PrimaryKeyConstraint("study", "quantifier", name=op.f("study_quantifiers_pk")),
        schema="core",
        comment="One row per quantifier of a study's masked experiments.",
    )
    op.create_table(
        "quantifier_tests",
        sa.Column("study", sa.Text(), nullable=False, comment="The study."),
        sa.Column("dataset", sa.Text(), nullable=False, comment="The data set."),
        sa.Column("rater", sa.Text(), nullable=False, comment="The model's name in the study."),
        sa.Column(
            "label",
            sa.Text(),
            nullable=False,
            comment="The items used: those with this label, or (all).",
        ),
        sa.Column("quantifier", sa.Text(), nullable=False, comment="The first quantifier."),
        sa.Column(
            "other_quantifier",
            sa.Text(),
            nullable=False,
            comment="The one that it is compared with.",
        ),
        sa.Column("style", sa.Text(), nullable=False, comment="clean or published."),
        sa.Column(
            "frame",
            sa.Text(),
            nullable=False,
            comment="The first quantifier's frame: bare or implied.",
        ),
        sa.Column("other_frame", sa.Text(), nullable=False, comment="The other's."),
        sa.Column("n", sa.Integer(), nullable=False, comment="The items that have both values."),
        sa.Column(
            "median_difference",
            sa.Double(),
            nullable=True,
            comment="Of log_prob within a frame and of share between frames, the first minus the other.",
        ),
        sa.Column(
            "statistic",
            sa.Double(),
            nullable=True,
            comment="Wilcoxon's: the smaller of the two sums of ranks.",
        ),
        sa.Column(
            "p_value",
            sa.Double(),
            nullable=True,
            comment="Its two-sided p-value, not adjusted for multiple tests.",
        ),
        sa.Column(
            "p_adjusted",
            sa.Double(),
            nullable=True,
            comment="The Benjamini-Hochberg adjusted p-value.",
        ),
        sa.Column(
            "family", sa.Text(), nullable=True, comment="The tests among which it is adjusted."
        ),
        sa.Column(
            "status", sa.Text(), nullable=False, comment="ok, or why nothing could be estimated."
        ),
        sa.CheckConstraint(
            "(status = 'ok') = (statistic is not null)", name=op.f("quantifier_tests_status_ck")
        ),
        sa.CheckConstraint(
            "abs(median_difference) < 'infinity' and abs(statistic) < 'infinity' and abs(p_value) < 'infinity' and abs(p_adjusted) < 'infinity'",
            name=op.f("quantifier_tests_finite_ck"),
        ),
        sa.ForeignKeyConstraint(
            ["study"], ["core.studies.name"], name=op.f("quantifier_tests_study_fk")
        ),
        sa.PrimaryKeyConstraint(
            "study",
            "dataset",
            "rater",
            "label",
            "quantifier",
            "other_quantifier",
            "style",
            "frame",
            "other_frame",
            name=op.f("quantifier_tests_pk"),
        ),
        schema="report",
        comment="One row per signed-rank test between two quantifiers, or between one's two frames.",
    )
    op.create_table(
        "similarity_tests",
        sa.Column("study", sa.Text(), nullable=False, comment="The study."),
        sa.Column("dataset", sa.Text(), nullable=False, comment="The data set."),
        sa.Column("rater", sa.Text(), nullable=False, comment="The model's name in the study."),
        sa.Column(
            "label",
            sa.Text(),
            nullable=False,
            comment="The items used: those with this label, or (all).",
        ),
        sa.Column("quantifier", sa.Text(), nullable=False, comment="The first quantifier."),
        sa.Column(
            "other_quantifier",
            sa.Text(),
            nullable=False,
            comment="The one that it is compared with.",
        ),
        sa.Column(
            "layer",
            sa.Integer(),
            nullable=False,
            comment="The block whose output is compared, counted from 1.",
        ),
        sa.Column("n", sa.Integer(), nullable=False, comment="The items that have both values."),
        sa.Column(
            "median_difference",
            sa.Double(),
            nullable=True,
            comment="Of the similarities, the first minus the other.",
        ),
        sa.Column(
            "statistic",
            sa.Double(),
            nullable=True,
            comment="Wilcoxon's: the smaller of the two sums of ranks.",
        ),
        sa.Column(
            "p_value",
            sa.Double(),
            nullable=True,
            comment="Its two-sided p-value, not adjusted for multiple tests.",
        ),
        sa.Column(
            "p_adjusted",
            sa.Double(),
            nullable=True,
            comment="The Benjamini-Hochberg adjusted p-value.",
        ),
        sa.Column(
            "family", sa.Text(), nullable=True, comment="The tests among which it is adjusted."
        ),
        sa.Column(
            "status", sa.Text(), nullable=False, comment="ok, or why nothing could be estimated."
        ),
        sa.CheckConstraint(
            "(status = 'ok') = (statistic is not null)", name=op.f("similarity_tests_status_ck")
        ),
        sa.CheckConstraint(
            "abs(median_difference) < 'infinity' and abs(statistic) < 'infinity' and abs(p_value) < 'infinity' and abs(p_adjusted) < 'infinity'",
            name=op.f("similarity_tests_finite_ck"),
        ),
        sa.ForeignKeyConstraint(
            ["study"], ["core.studies.name"], name=op.f("similarity_tests_study_fk")
        ),
        sa.PrimaryKeyConstraint(
            "study",
            "dataset",
            "rater",
            "label",
            "quantifier",
            "other_quantifier",
            "layer",
            name=op.f("similarity_tests_pk"),
        ),
        schema="report",
        comment="One row per signed-rank test between two quantifiers' similarities to the generic.",
    )
    op.create_table(
        "probe_trials",
        sa.Column("study", sa.Text(), nullable=False, comment="The study."),
        sa.Column(
            "dataset", sa.Text(), nullable=False, comment="The study's name for the data set."
        ),
        sa.Column("rater", sa.Text(), nullable=False, comment="The study's name for the model."),
        sa.Column("item_id", sa.Uuid(), nullable=False, comment="The item."),
        sa.Column(
            "measure", sa.Text(), nullable=False, comment="surprisal, quantifier or similarity."
        ),
        sa.Column(
            "frame",
            sa.Text(),
            nullable=False,
            comment="bare, or implied if the generic comes first as a premise.",
        ),
        sa.Column("style", sa.Text(), nullable=False, comment="clean or published."),
        sa.Column(
            "quantifier",
            sa.Text(),
            nullable=False,
            comment="The quantifier; none for the bare generic's surprisal.",
        ),
        sa.Column(
            "text",
            sa.Text(),
            nullable=True,
            comment="The text, with the model's mask if it has one.",
        ),
        sa.Column("probe_id", sa.Uuid(), nullable=True, comment="The request that measures it."),
        sa.Column("skip_reason", sa.Text(), nullable=True, comment="Why it cannot be measured."),
        sa.Column(
            "words", sa.Integer(), nullable=True, comment="For surprisal, the words of the text."
        ),
        sa.Column(
            "unknown_words",
            sa.Integer(),
            nullable=True,
            comment="Those that wordfreq does not list.",
        ),
        sa.Column(
            "unigram_log_prob",
            sa.Double(),
            nullable=True,
            comment="The sum of their log frequencies.",
        ),
        sa.CheckConstraint(
            "measure in ('surprisal', 'quantifier', 'similarity')",
            name=op.f("probe_trials_measure_ck"),
        ),
        sa.CheckConstraint(
            "(probe_id is null) = (skip_reason is not null)", name=op.f("probe_trials_skip_ck")
        ),
        sa.ForeignKeyConstraint(
            ["item_id"], ["core.items.id"], name=op.f("probe_trials_item_id_fk")
        ),
        sa.ForeignKeyConstraint(
            ["probe_id"], ["core.probes.id"], name=op.f("probe_trials_probe_id_fk")
        ),
        sa.ForeignKeyConstraint(
            ["study", "dataset"],
            ["core.study_datasets.study", "core.study_datasets.dataset"],
            name=op.f("probe_trials_study_dataset_fk"),
        ),
        sa.ForeignKeyConstraint(
            ["study", "rater"],
            ["core.study_raters.study", "core.study_raters.rater"],
            name=op.f("probe_trials_study_rater_fk"),
        ),
        sa.PrimaryKeyConstraint(
            "study",
            "dataset",
            "rater",
            "item_id",
            "measure",
            "frame",
            "style",
            "quantifier",
            name=op.f("probe_trials_pk"),
        ),
        schema="core",
        comment="One row per text that a study makes of an item for a model.",
    )
    op.create_table(
        "readings",
        sa.Column("probe_id", sa.Uuid(), nullable=False, comment="The request."),
        sa.Column("run_id", sa.Integer(), nullable=False, comment="The run that computed it."),
        sa.Column(
            "log_prob",
            sa.Double(),
            nullable=True,
            comment="Of the span's tokens together, or of the target at the mask.",
        ),
        sa.Column(
            "text_log_prob",
            sa.Double(),
            nullable=True,
            comment="Of the whole text, after the start token.",
        ),
        sa.Column(
            "similarities",
            postgresql.ARRAY(sa.Double()),
            nullable=True,
            comment="Spearman's correlation at each layer, from 1.",
        ),
        sa.Column("reason", sa.Text(), nullable=True, comment="Why there is no value."),
        sa.CheckConstraint(
            "abs(log_prob) < 'infinity' and abs(text_log_prob) < 'infinity'",
            name=op.f("readings_finite_ck"),
        ),
        sa.CheckConstraint("2 > all(similarities)", name=op.f("readings_similarities_ck")),
        sa.CheckConstraint(
            "num_nonnulls(log_prob, similarities, reason) = 1", name=op.f("readings_value_ck")
        ),
        sa.ForeignKeyConstraint(
            ["probe_id"], ["core.probes.id"], name=op.f("readings_probe_id_fk")
        ),
        sa.ForeignKeyConstraint(["run_id"], ["core.runs.id"], name=op.f("readings_run_id_fk")),
        sa.PrimaryKeyConstraint("probe_id", name=op.f("readings_pk")),
        schema="core",
        comment="One row per measured probe. Written once, and shared by all studies.",
    )
    op.create_index(op.f("readings_run_id_ix"), "readings", ["run_id"], unique=False, schema="core")
    op.alter_column(
        "run_raters",
        "prompts_missing",
        existing_type=sa.INTEGER(),
        comment="The prompts and probes that were missing when it began.",
        existing_comment="The prompts that had no judgment when the run began.",
        existing_nullable=False,
        schema="core",
    )
    op.alter_column(
        "run_raters",
        "engine",
        existing_type=sa.TEXT(),
        comment="tree, masked or plain; NULL if the model was not loaded.",
        existing_comment="tree or plain; NULL if the model was not loaded.",
        existing_nullable=True,
        schema="core",
    )
    op.alter_column(
        "commonality",
        "measure",
        existing_type=sa.TEXT(),
        comment="written, expected, p_acceptability or slor.",
        existing_comment="written or expected.",
        existing_nullable=False,
        schema="report",
    )
    op.alter_column(
        "correlations",
        "measure",
        existing_type=sa.TEXT(),
        comment="written, expected, p_acceptability or slor.",
        existing_comment="written or expected.",
        existing_nullable=False,
        schema="report",
    )
    op.alter_column(
        "held_out_fits",
        "measure",
        existing_type=sa.TEXT(),
        comment="written, expected, p_acceptability or slor.",
        existing_comment="written or expected.",
        existing_nullable=False,
        schema="report",
    )
    op.alter_column(
        "paper_comparison",
        "measure",
        existing_type=sa.TEXT(),
        comment="written, expected, p_acceptability or slor.",
        existing_comment="written or expected.",
        existing_nullable=False,
        schema="report",
    )
    op.alter_column(
        "regression_fits",
        "measure",
        existing_type=sa.TEXT(),
        comment="written, expected, p_acceptability or slor.",
        existing_comment="written or expected.",
        existing_nullable=False,
        schema="report",
    )
    op.alter_column(
        "regression_terms",
        "measure",
        existing_type=sa.TEXT(),
        comment="written, expected, p_acceptability or slor.",
        existing_comment="written or expected.",
        existing_nullable=False,
        schema="report",
    )
    op.alter_column(
        "residuals",
        "measure",
        existing_type=sa.TEXT(),
        comment="written, expected, p_acceptability or slor.",
        existing_comment="written or expected.",
        existing_nullable=False,
        schema="report",
    )
    op.alter_column(
        "type_contrasts",
        "measure",
        existing_type=sa.TEXT(),
        comment="written, expected, p_acceptability or slor.",
        existing_comment="written or expected.",
        existing_nullable=False,
        schema="report",
    )
