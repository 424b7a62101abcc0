"""Items, questions, raters, studies, runs, judgments and regression terms."""

import sqlalchemy as sa
from alembic import op
from sqlalchemy.dialects import postgresql

revision = "0001"
down_revision = None


def upgrade() -> None:
    op.create_table(
        "datasets",
        sa.Column(
            "id",
            sa.Uuid(),
            nullable=False,
            comment="A hash of its items, labels and human ratings.",
        ),
        sa.Column(
            "source",
            sa.Text(),
            nullable=False,
            comment="The name of the file that it was first read from.",
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("datasets_pk")),
        schema="core",
        comment="One row per version of a data set. Editing an item file gives a new row.",
    )
    op.create_table(
        "items",
        sa.Column("id", sa.Uuid(), nullable=False, comment="A hash of the other columns."),
        sa.Column("sentence", sa.Text(), nullable=False, comment="The generic: Ducks lay eggs."),
        sa.Column("subject", sa.Text(), nullable=True, comment="Its subject: Ducks."),
        sa.Column("predicate", sa.Text(), nullable=True, comment="Its predicate: lay eggs."),
        sa.Column("category", sa.Text(), nullable=True, comment="One member of the kind: a duck."),
        sa.Column(
            "feature",
            sa.Text(),
            nullable=True,
            comment="The predicate, said of one member: lays eggs.",
        ),
        sa.Column(
            "comparison", sa.Text(), nullable=True, comment="One member of a broader kind: a bird."
        ),
        sa.Column("generic_type", sa.Text(), nullable=True, comment="is_a or feature."),
        sa.CheckConstraint(
            "generic_type in ('is_a', 'feature')", name=op.f("items_generic_type_ck")
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("items_pk")),
        schema="core",
        comment="One row per sentence with its phrases, however many data sets hold it.",
    )
    op.create_table(
        "questions",
        sa.Column("id", sa.Uuid(), nullable=False, comment="A hash of the other columns."),
        sa.Column("name", sa.Text(), nullable=False, comment="What is rated: prevalence."),
        sa.Column(
            "wording", sa.Text(), nullable=False, comment="The name of this way of asking it."
        ),
        sa.Column(
            "stem",
            sa.Text(),
            nullable=False,
            comment="The question, with placeholders for an item's phrases.",
        ),
        sa.Column(
            "instruction",
            sa.Text(),
            nullable=False,
            comment="How to answer; it follows the stem after a space.",
        ),
        sa.Column("scale_low", sa.Integer(), nullable=False, comment="The lowest answer."),
        sa.Column("scale_high", sa.Integer(), nullable=False, comment="The highest answer."),
        sa.CheckConstraint("scale_low < scale_high", name=op.f("questions_scale_ck")),
        sa.PrimaryKeyConstraint("id", name=op.f("questions_pk")),
        schema="core",
        comment="One row per wording of a question.",
    )
    op.create_table(
        "raters",
        sa.Column(
            "id",
            sa.Uuid(),
            nullable=False,
            comment="A hash of the kind and, for a model, its backend, revision and dtype.",
        ),
        sa.Column("kind", sa.Text(), nullable=False, comment="model, or human for people."),
        sa.Column("backend", sa.Text(), nullable=True, comment="How the model is run: local."),
        sa.Column(
            "model",
            sa.Text(),
            nullable=True,
            comment="The model's name on the Hub, or the folder first seen to hold it.",
        ),
        sa.Column(
            "revision",
            sa.Text(),
            nullable=True,
            comment="The Hub's commit, or a hash of the folder's contents.",
        ),
        sa.Column("dtype", sa.Text(), nullable=True, comment="The precision that it computes in."),
        sa.CheckConstraint(
            "(kind = 'model') = (backend is not null and model is not null)",
            name=op.f("raters_model_ck"),
        ),
        sa.CheckConstraint("kind in ('model', 'human')", name=op.f("raters_kind_ck")),
        sa.PrimaryKeyConstraint("id", name=op.f("raters_pk")),
        schema="core",
        comment="One row per source of ratings: a model at one revision and precision, or people.",
    )
    op.create_table(
        "studies",
        sa.Column("name", sa.Text(), nullable=False, comment="The name in the study file."),
        sa.Column("path", sa.Text(), nullable=False, comment="The study file that was run last."),
        sa.PrimaryKeyConstraint("name", name=op.f("studies_pk")),
        schema="core",
        comment="One row per study.",
    )
    op.create_table(
        "dataset_items",
        sa.Column("dataset_id", sa.Uuid(), nullable=False, comment="The data set."),
        sa.Column("item_id", sa.Uuid(), nullable=False, comment="The item."),
        sa.Column(
            "position",
            sa.Integer(),
            nullable=False,
            comment="The item's place in the data set, from 1.",
        ),
        sa.Column(
            "label", sa.Text(), nullable=True, comment="The data set's own label for the item."
        ),
        sa.Column("status", sa.Text(), nullable=False, comment="ok, repaired or rejected."),
        sa.Column("reason", sa.Text(), nullable=True, comment="Why the status is not ok."),
        sa.CheckConstraint(
            "status = 'ok' or reason is not null", name=op.f("dataset_items_reason_ck")
        ),
        sa.CheckConstraint(
            "status in ('ok', 'repaired', 'rejected')", name=op.f("dataset_items_status_ck")
        ),
        sa.ForeignKeyConstraint(
            ["dataset_id"], ["core.datasets.id"], name=op.f("dataset_items_dataset_id_fk")
        ),
        sa.ForeignKeyConstraint(
            ["item_id"], ["core.items.id"], name=op.f("dataset_items_item_id_fk")
        ),
        sa.PrimaryKeyConstraint("dataset_id", "item_id", name=op.f("dataset_items_pk")),
        sa.UniqueConstraint(
            "dataset_id", "position", name=op.f("dataset_items_dataset_id_position_uq")
        ),
        schema="core",
        comment="One row per item of a data set.",
    )
    op.create_table(
        "prompts",
        sa.Column(
            "id",
            sa.Uuid(),
            nullable=False,
            comment="A hash of all that decides the answer: rater, text, scale, decoding and measure version.",
        ),
        sa.Column("rater_id", sa.Uuid(), nullable=False, comment="The model that is asked."),
        sa.Column(
            "text",
            sa.Text(),
            nullable=False,
            comment="Exactly what the model reads, its chat template included.",
        ),
        sa.Column(
            "tokens",
            sa.Integer(),
            nullable=False,
            comment="The text's length in the model's tokens.",
        ),
        sa.Column("scale_low", sa.Integer(), nullable=False, comment="The lowest answer."),
        sa.Column("scale_high", sa.Integer(), nullable=False, comment="The highest answer."),
        sa.Column(
            "decoding",
            postgresql.JSONB(astext_type=sa.Text()),
            nullable=False,
            comment="The settings under which the reply is generated.",
        ),
        sa.Column(
            "measure_version",
            sa.SmallInteger(),
            nullable=False,
            comment="The version of the code's definition of a judgment.",
        ),
        sa.CheckConstraint("scale_low < scale_high", name=op.f("prompts_scale_ck")),
        sa.ForeignKeyConstraint(["rater_id"], ["core.raters.id"], name=op.f("prompts_rater_id_fk")),
        sa.PrimaryKeyConstraint("id", name=op.f("prompts_pk")),
        schema="core",
        comment="One row per request to a model. Those without a judgment are the work left to do.",
    )
    op.create_table(
        "runs",
        sa.Column(
            "id",
            sa.Integer(),
            sa.Identity(always=False),
            nullable=False,
            comment="Counts up from 1.",
        ),
        sa.Column("study", sa.Text(), nullable=False, comment="The study."),
        sa.Column(
            "status",
            sa.Text(),
            nullable=False,
            comment="running, completed, failed or interrupted.",
        ),
        sa.Column("error", sa.Text(), nullable=True, comment="Why it failed."),
        sa.Column(
            "started_at",
            sa.DateTime(timezone=True),
            server_default=sa.text("now()"),
            nullable=False,
            comment="When it began.",
        ),
        sa.Column(
            "finished_at",
            sa.DateTime(timezone=True),
            nullable=True,
            comment="When it ended, unless it was killed.",
        ),
        sa.Column(
            "backend_pid",
            sa.Integer(),
            nullable=False,
            comment="The database connection that it keeps open while it lives.",
        ),
        sa.Column(
            "settings",
            postgresql.JSONB(astext_type=sa.Text()),
            nullable=False,
            comment="The study file, with every default filled in.",
        ),
        sa.Column(
            "versions",
            postgresql.JSONB(astext_type=sa.Text()),
            nullable=False,
            comment="The versions of Python, Postgres and the libraries.",
        ),
        sa.Column(
            "hardware",
            postgresql.JSONB(astext_type=sa.Text()),
            nullable=False,
            comment="The system, processor, memory and accelerators.",
        ),
        sa.CheckConstraint(
            "status in ('running', 'completed', 'failed', 'interrupted')",
            name=op.f("runs_status_ck"),
        ),
        sa.ForeignKeyConstraint(["study"], ["core.studies.name"], name=op.f("runs_study_fk")),
        sa.PrimaryKeyConstraint("id", name=op.f("runs_pk")),
        schema="core",
        comment="One row per run of a study.",
    )
    op.create_index(op.f("runs_study_ix"), "runs", ["study"], unique=False, schema="core")
    op.create_table(
        "study_datasets",
        sa.Column("study", sa.Text(), nullable=False, comment="The study."),
        sa.Column(
            "dataset", sa.Text(), nullable=False, comment="The study's name for the data set."
        ),
        sa.Column("dataset_id", sa.Uuid(), nullable=False, comment="Its present version."),
        sa.ForeignKeyConstraint(
            ["dataset_id"], ["core.datasets.id"], name=op.f("study_datasets_dataset_id_fk")
        ),
        sa.ForeignKeyConstraint(
            ["study"], ["core.studies.name"], name=op.f("study_datasets_study_fk")
        ),
        sa.PrimaryKeyConstraint("study", "dataset", name=op.f("study_datasets_pk")),
        schema="core",
        comment="One row per data set of a study.",
    )
    op.create_table(
        "study_raters",
        sa.Column("study", sa.Text(), nullable=False, comment="The study."),
        sa.Column("rater", sa.Text(), nullable=False, comment="The study's name for the model."),
        sa.Column("rater_id", sa.Uuid(), nullable=False, comment="The model."),
        sa.Column(
            "rater_group",
            sa.Text(),
            nullable=True,
            comment="The group whose mean ratings it counts towards.",
        ),
        sa.ForeignKeyConstraint(
            ["rater_id"], ["core.raters.id"], name=op.f("study_raters_rater_id_fk")
        ),
        sa.ForeignKeyConstraint(
            ["study"], ["core.studies.name"], name=op.f("study_raters_study_fk")
        ),
        sa.PrimaryKeyConstraint("study", "rater", name=op.f("study_raters_pk")),
        schema="core",
        comment="One row per model of a study.",
    )
    op.create_table(
        "regression_terms",
        sa.Column("study", sa.Text(), nullable=False, comment="The study."),
        sa.Column("dataset", sa.Text(), nullable=False, comment="The data set."),
        sa.Column(
            "rater", sa.Text(), nullable=False, comment="The model's name in the study, or human."
        ),
        sa.Column("measure", sa.Text(), nullable=False, comment="written or expected."),
        sa.Column(
            "predictors_from",
            sa.Text(),
            nullable=False,
            comment="Whose ratings are the predictors: own, human or group.",
        ),
        sa.Column(
            "generic_type",
            sa.Text(),
            nullable=False,
            comment="The items used: feature, is_a or all.",
        ),
        sa.Column(
            "analysis",
            sa.Text(),
            nullable=False,
            comment="The regression: interaction or baseline.",
        ),
        sa.Column(
            "term",
            sa.Text(),
            nullable=False,
            comment="A question, or two joined by a colon for their product.",
        ),
        sa.Column(
            "estimate",
            sa.Double(),
            nullable=True,
            comment="The weight, with all variables z-scored.",
        ),
        sa.Column("std_error", sa.Double(), nullable=True, comment="Its standard error."),
        sa.Column(
            "p_value",
            sa.Double(),
            nullable=True,
            comment="Its two-sided p-value, not adjusted for multiple tests.",
        ),
        sa.Column(
            "n",
            sa.Integer(),
            nullable=False,
            comment="The items that have every variable of the regression.",
        ),
        sa.Column(
            "r2",
            sa.Double(),
            nullable=True,
            comment="The share of variance that the whole regression explains.",
        ),
        sa.Column(
            "status", sa.Text(), nullable=False, comment="ok, or why nothing could be estimated."
        ),
        sa.CheckConstraint(
            "(status = 'ok') = (estimate is not null)", name=op.f("regression_terms_status_ck")
        ),
        sa.CheckConstraint(
            "abs(estimate) < 'infinity' and abs(std_error) < 'infinity' and abs(p_value) < 'infinity' and abs(r2) < 'infinity'",
            name=op.f("regression_terms_finite_ck"),
        ),
        sa.ForeignKeyConstraint(
            ["study"], ["core.studies.name"], name=op.f("regression_terms_study_fk")
        ),
        sa.PrimaryKeyConstraint(
            "study",
            "dataset",
            "rater",
            "measure",
            "predictors_from",
            "generic_type",
            "analysis",
            "term",
            name=op.f("regression_terms_pk"),
        ),
        schema="report",
        comment="One row per term of a regression.",
    )
    op.create_table(
        "human_ratings",
        sa.Column(
            "dataset_id", sa.Uuid(), nullable=False, comment="The data set that reports the rating."
        ),
        sa.Column("item_id", sa.Uuid(), nullable=False, comment="The item."),
        sa.Column(
            "question_id",
            sa.Uuid(),
            nullable=False,
            comment="The question, whose scale the rating is on.",
        ),
        sa.Column("rater_id", sa.Uuid(), nullable=False, comment="Who gave it."),
        sa.Column(
            "rating",
            sa.Double(),
            nullable=False,
            comment="The rating; from an item file, the mean of its participants'.",
        ),
        sa.CheckConstraint("abs(rating) < 'infinity'", name=op.f("human_ratings_finite_ck")),
        sa.ForeignKeyConstraint(
            ["dataset_id", "item_id"],
            ["core.dataset_items.dataset_id", "core.dataset_items.item_id"],
            name=op.f("human_ratings_dataset_id_item_id_fk"),
        ),
        sa.ForeignKeyConstraint(
            ["question_id"], ["core.questions.id"], name=op.f("human_ratings_question_id_fk")
        ),
        sa.ForeignKeyConstraint(
            ["rater_id"], ["core.raters.id"], name=op.f("human_ratings_rater_id_fk")
        ),
        sa.PrimaryKeyConstraint(
            "dataset_id", "item_id", "question_id", "rater_id", name=op.f("human_ratings_pk")
        ),
        schema="core",
        comment="One row per rating that people gave an item on a question.",
    )
    op.create_table(
        "judgments",
        sa.Column("prompt_id", sa.Uuid(), nullable=False, comment="The request."),
        sa.Column("run_id", sa.Integer(), nullable=False, comment="The run that computed it."),
        sa.Column("reply", sa.Text(), nullable=True, comment="The greedy reply."),
        sa.Column(
            "finish_reason",
            sa.Text(),
            nullable=True,
            comment="stop if the model ended its reply, length if the limit did.",
        ),
        sa.Column(
            "written_rating", sa.Integer(), nullable=True, comment="The number in the reply."
        ),
        sa.Column(
            "written_reason", sa.Text(), nullable=True, comment="Why there is no written rating."
        ),
        sa.Column(
            "expected_rating",
            sa.Double(),
            nullable=True,
            comment="The mean of the distribution, divided by valid_mass.",
        ),
        sa.Column(
            "expected_reason", sa.Text(), nullable=True, comment="Why there is no expected rating."
        ),
        sa.Column(
            "valid_mass",
            sa.Double(),
            nullable=True,
            comment="The probability that the reply opens with a valid answer.",
        ),
        sa.Column("modal_rating", sa.Integer(), nullable=True, comment="The likeliest answer."),
        sa.Column(
            "distribution",
            postgresql.ARRAY(sa.Double()),
            nullable=True,
            comment="Each answer's probability, lowest answer first.",
        ),
        sa.CheckConstraint("abs(expected_rating) < 'infinity'", name=op.f("judgments_finite_ck")),
        sa.CheckConstraint(
            "(expected_rating is null) = (expected_reason is not null)",
            name=op.f("judgments_expected_ck"),
        ),
        sa.CheckConstraint(
            "(written_rating is null) = (written_reason is not null)",
            name=op.f("judgments_written_ck"),
        ),
        sa.CheckConstraint(
            "valid_mass between 0 and 1 and 2 > all(distribution)",
            name=op.f("judgments_probabilities_ck"),
        ),
        sa.ForeignKeyConstraint(
            ["prompt_id"], ["core.prompts.id"], name=op.f("judgments_prompt_id_fk")
        ),
        sa.ForeignKeyConstraint(["run_id"], ["core.runs.id"], name=op.f("judgments_run_id_fk")),
        sa.PrimaryKeyConstraint("prompt_id", name=op.f("judgments_pk")),
        schema="core",
        comment="One row per answered prompt.",
    )
    op.create_index(
        op.f("judgments_run_id_ix"), "judgments", ["run_id"], unique=False, schema="core"
    )
    op.create_table(
        "run_raters",
        sa.Column("run_id", sa.Integer(), nullable=False, comment="The run."),
        sa.Column("rater", sa.Text(), nullable=False, comment="The study's name for the model."),
        sa.Column("rater_id", sa.Uuid(), nullable=False, comment="The model."),
        sa.Column(
            "source",
            sa.Text(),
            nullable=False,
            comment="The name or folder that it is loaded from.",
        ),
        sa.Column("device", sa.Text(), nullable=False, comment="Where it runs."),
        sa.Column(
            "batch_tokens",
            sa.Integer(),
            nullable=False,
            comment="The most tokens in a batch.",
        ),
        sa.Column(
            "prompts_missing",
            sa.Integer(),
            nullable=False,
            comment="The prompts that had no judgment when the run began.",
        ),
        sa.Column(
            "tokens_computed",
            sa.BigInteger(),
            nullable=False,
            comment="The tokens that went through the model.",
        ),
        sa.Column(
            "engine",
            sa.Text(),
            nullable=True,
            comment="tree or plain; NULL if the model was not loaded.",
        ),
        sa.Column("engine_reason", sa.Text(), nullable=True, comment="Why it took the plain path."),
        sa.ForeignKeyConstraint(
            ["rater_id"], ["core.raters.id"], name=op.f("run_raters_rater_id_fk")
        ),
        sa.ForeignKeyConstraint(["run_id"], ["core.runs.id"], name=op.f("run_raters_run_id_fk")),
        sa.PrimaryKeyConstraint("run_id", "rater", name=op.f("run_raters_pk")),
        schema="core",
        comment="One row per model of a run.",
    )
    op.create_table(
        "trials",
        sa.Column("study", sa.Text(), nullable=False, comment="The study."),
        sa.Column(
            "dataset", sa.Text(), nullable=False, comment="The study's name for the data set."
        ),
        sa.Column("rater", sa.Text(), nullable=False, comment="The study's name for the model."),
        sa.Column("item_id", sa.Uuid(), nullable=False, comment="The item."),
        sa.Column("question_id", sa.Uuid(), nullable=False, comment="The question."),
        sa.Column("prompt_id", sa.Uuid(), nullable=True, comment="The request that answers it."),
        sa.Column("skip_reason", sa.Text(), nullable=True, comment="Why it cannot be asked."),
        sa.CheckConstraint(
            "(prompt_id is null) = (skip_reason is not null)", name=op.f("trials_skip_ck")
        ),
        sa.ForeignKeyConstraint(["item_id"], ["core.items.id"], name=op.f("trials_item_id_fk")),
        sa.ForeignKeyConstraint(
            ["prompt_id"], ["core.prompts.id"], name=op.f("trials_prompt_id_fk")
        ),
        sa.ForeignKeyConstraint(
            ["question_id"], ["core.questions.id"], name=op.f("trials_question_id_fk")
        ),
        sa.ForeignKeyConstraint(
            ["study", "dataset"],
            ["core.study_datasets.study", "core.study_datasets.dataset"],
            name=op.f("trials_study_dataset_fk"),
        ),
        sa.ForeignKeyConstraint(
            ["study", "rater"],
            ["core.study_raters.study", "core.study_raters.rater"],
            name=op.f("trials_study_rater_fk"),
        ),
        sa.PrimaryKeyConstraint(
            "study", "dataset", "rater", "item_id", "question_id", name=op.f("trials_pk")
        ),
        schema="core",
        comment="One row per question that a study puts to a model about an item.",
    )
