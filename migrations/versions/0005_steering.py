"""Directions, pushes and their effects"""

import sqlalchemy as sa
from alembic import op
from sqlalchemy.dialects import postgresql

revision = "0005"
down_revision = "0004"


def upgrade() -> None:
    op.create_table(
        "held_out_effects",
        sa.Column("study", sa.Text(), nullable=False, comment="The study."),
        sa.Column("dataset", sa.Text(), nullable=False, comment="The data set."),
        sa.Column("rater", sa.Text(), nullable=False, comment="The model's name in the study."),
        sa.Column(
            "fitted_to",
            sa.Text(),
            nullable=False,
            comment="The ratings that the direction is fitted to: expected or written.",
        ),
        sa.Column(
            "factor",
            sa.Text(),
            nullable=False,
            comment="A question, or random, random_2 and so on.",
        ),
        sa.Column(
            "peak_factor",
            sa.Text(),
            nullable=True,
            comment="The factor whose peak is the headline layer.",
        ),
        sa.Column(
            "n",
            sa.Integer(),
            nullable=False,
            comment="The items that have every rating that it needs.",
        ),
        sa.Column(
            "effect",
            sa.Double(),
            nullable=True,
            comment="The mean change for a dose of one, in points of expected acceptability.",
        ),
        sa.Column(
            "ci_low",
            sa.Double(),
            nullable=True,
            comment="The lower end of the 95% bootstrap interval of the effect.",
        ),
        sa.Column("ci_high", sa.Double(), nullable=True, comment="Its upper end."),
        sa.Column(
            "p_value",
            sa.Double(),
            nullable=True,
            comment="The two-sided p-value of a t test over items, not adjusted for multiple tests.",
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
            "baseline_valid_mass",
            sa.Double(),
            nullable=True,
            comment="The mean valid mass with no push.",
        ),
        sa.Column(
            "lowest_valid_mass",
            sa.Double(),
            nullable=True,
            comment="The mean valid mass under the worst dose or swap.",
        ),
        sa.Column(
            "health",
            sa.Text(),
            nullable=True,
            comment="What is wrong with the ratings that it rests on, if anything.",
        ),
        sa.Column(
            "random_directions",
            sa.Integer(),
            nullable=False,
            comment="The controls that have an effect at this layer.",
        ),
        sa.Column(
            "random_rms",
            sa.Double(),
            nullable=True,
            comment="The root mean square of their effects.",
        ),
        sa.Column(
            "p_random",
            sa.Double(),
            nullable=True,
            comment="Two-sided, of an effect this large from a random direction.",
        ),
        sa.Column(
            "p_random_adjusted",
            sa.Double(),
            nullable=True,
            comment="Benjamini-Hochberg, among the fit's factors and layers.",
        ),
        sa.Column(
            "layer", sa.Integer(), nullable=True, comment="The headline layer on the other items."
        ),
        sa.Column(
            "status", sa.Text(), nullable=False, comment="ok, or why nothing could be estimated."
        ),
        sa.CheckConstraint(
            "(status = 'ok') = (effect is not null)", name=op.f("held_out_effects_status_ck")
        ),
        sa.CheckConstraint(
            "abs(effect) < 'infinity' and abs(ci_low) < 'infinity' and abs(ci_high) < 'infinity' and abs(p_value) < 'infinity' and abs(p_adjusted) < 'infinity' and abs(baseline_valid_mass) < 'infinity' and abs(lowest_valid_mass) < 'infinity' and abs(random_rms) < 'infinity' and abs(p_random) < 'infinity' and abs(p_random_adjusted) < 'infinity'",
            name=op.f("held_out_effects_finite_ck"),
        ),
        sa.ForeignKeyConstraint(
            ["study"], ["core.studies.name"], name=op.f("held_out_effects_study_fk")
        ),
        sa.PrimaryKeyConstraint(
            "study", "dataset", "rater", "fitted_to", "factor", name=op.f("held_out_effects_pk")
        ),
        schema="report",
        comment="One row per direction: its effect on items that chose neither the direction nor the layer.",
    )
    op.create_table(
        "steering_effects",
        sa.Column("study", sa.Text(), nullable=False, comment="The study."),
        sa.Column("dataset", sa.Text(), nullable=False, comment="The data set."),
        sa.Column("rater", sa.Text(), nullable=False, comment="The model's name in the study."),
        sa.Column(
            "fitted_to",
            sa.Text(),
            nullable=False,
            comment="The ratings that the direction is fitted to: expected or written.",
        ),
        sa.Column(
            "factor",
            sa.Text(),
            nullable=False,
            comment="A question, or random, random_2 and so on.",
        ),
        sa.Column(
            "peak_factor",
            sa.Text(),
            nullable=True,
            comment="The factor whose peak is the headline layer.",
        ),
        sa.Column(
            "n",
            sa.Integer(),
            nullable=False,
            comment="The items that have every rating that it needs.",
        ),
        sa.Column(
            "effect",
            sa.Double(),
            nullable=True,
            comment="The mean change for a dose of one, in points of expected acceptability.",
        ),
        sa.Column(
            "ci_low",
            sa.Double(),
            nullable=True,
            comment="The lower end of the 95% bootstrap interval of the effect.",
        ),
        sa.Column("ci_high", sa.Double(), nullable=True, comment="Its upper end."),
        sa.Column(
            "p_value",
            sa.Double(),
            nullable=True,
            comment="The two-sided p-value of a t test over items, not adjusted for multiple tests.",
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
            "baseline_valid_mass",
            sa.Double(),
            nullable=True,
            comment="The mean valid mass with no push.",
        ),
        sa.Column(
            "lowest_valid_mass",
            sa.Double(),
            nullable=True,
            comment="The mean valid mass under the worst dose or swap.",
        ),
        sa.Column(
            "health",
            sa.Text(),
            nullable=True,
            comment="What is wrong with the ratings that it rests on, if anything.",
        ),
        sa.Column(
            "random_directions",
            sa.Integer(),
            nullable=False,
            comment="The controls that have an effect at this layer.",
        ),
        sa.Column(
            "random_rms",
            sa.Double(),
            nullable=True,
            comment="The root mean square of their effects.",
        ),
        sa.Column(
            "p_random",
            sa.Double(),
            nullable=True,
            comment="Two-sided, of an effect this large from a random direction.",
        ),
        sa.Column(
            "p_random_adjusted",
            sa.Double(),
            nullable=True,
            comment="Benjamini-Hochberg, among the fit's factors and layers.",
        ),
        sa.Column(
            "layer",
            sa.Integer(),
            nullable=False,
            comment="The block whose output is pushed, counted from 1.",
        ),
        sa.Column(
            "is_headline",
            sa.Boolean(),
            nullable=False,
            comment="Whether the peak factor's effect is largest at this layer.",
        ),
        sa.Column(
            "status", sa.Text(), nullable=False, comment="ok, or why nothing could be estimated."
        ),
        sa.CheckConstraint(
            "(status = 'ok') = (effect is not null)", name=op.f("steering_effects_status_ck")
        ),
        sa.CheckConstraint(
            "abs(effect) < 'infinity' and abs(ci_low) < 'infinity' and abs(ci_high) < 'infinity' and abs(p_value) < 'infinity' and abs(p_adjusted) < 'infinity' and abs(baseline_valid_mass) < 'infinity' and abs(lowest_valid_mass) < 'infinity' and abs(random_rms) < 'infinity' and abs(p_random) < 'infinity' and abs(p_random_adjusted) < 'infinity'",
            name=op.f("steering_effects_finite_ck"),
        ),
        sa.ForeignKeyConstraint(
            ["study"], ["core.studies.name"], name=op.f("steering_effects_study_fk")
        ),
        sa.PrimaryKeyConstraint(
            "study",
            "dataset",
            "rater",
            "fitted_to",
            "factor",
            "layer",
            name=op.f("steering_effects_pk"),
        ),
        schema="report",
        comment="One row per direction and layer: what pushing along it does to acceptability.",
    )
    op.create_table(
        "swap_effects",
        sa.Column("study", sa.Text(), nullable=False, comment="The study."),
        sa.Column("dataset", sa.Text(), nullable=False, comment="The data set."),
        sa.Column("rater", sa.Text(), nullable=False, comment="The model's name in the study."),
        sa.Column(
            "fitted_to",
            sa.Text(),
            nullable=False,
            comment="The ratings that the direction is fitted to: expected or written.",
        ),
        sa.Column(
            "factor",
            sa.Text(),
            nullable=False,
            comment="A question, or random, random_2 and so on.",
        ),
        sa.Column(
            "peak_factor",
            sa.Text(),
            nullable=True,
            comment="The factor whose peak is the headline layer.",
        ),
        sa.Column(
            "n",
            sa.Integer(),
            nullable=False,
            comment="The items that have every rating that it needs.",
        ),
        sa.Column(
            "effect",
            sa.Double(),
            nullable=True,
            comment="change_up minus change_down, in points of expected acceptability.",
        ),
        sa.Column(
            "ci_low",
            sa.Double(),
            nullable=True,
            comment="The lower end of the 95% bootstrap interval of the effect.",
        ),
        sa.Column("ci_high", sa.Double(), nullable=True, comment="Its upper end."),
        sa.Column(
            "p_value",
            sa.Double(),
            nullable=True,
            comment="The two-sided p-value of a t test over items, not adjusted for multiple tests.",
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
            "baseline_valid_mass",
            sa.Double(),
            nullable=True,
            comment="The mean valid mass with no push.",
        ),
        sa.Column(
            "lowest_valid_mass",
            sa.Double(),
            nullable=True,
            comment="The mean valid mass under the worst dose or swap.",
        ),
        sa.Column(
            "health",
            sa.Text(),
            nullable=True,
            comment="What is wrong with the ratings that it rests on, if anything.",
        ),
        sa.Column("layer", sa.Integer(), nullable=True, comment="The headline layer."),
        sa.Column(
            "change_up",
            sa.Double(),
            nullable=True,
            comment="The mean change of the items that are moved up.",
        ),
        sa.Column(
            "change_down",
            sa.Double(),
            nullable=True,
            comment="That of the items that are moved down.",
        ),
        sa.Column(
            "status", sa.Text(), nullable=False, comment="ok, or why nothing could be estimated."
        ),
        sa.CheckConstraint(
            "(status = 'ok') = (effect is not null)", name=op.f("swap_effects_status_ck")
        ),
        sa.CheckConstraint(
            "abs(effect) < 'infinity' and abs(ci_low) < 'infinity' and abs(ci_high) < 'infinity' and abs(p_value) < 'infinity' and abs(p_adjusted) < 'infinity' and abs(baseline_valid_mass) < 'infinity' and abs(lowest_valid_mass) < 'infinity' and abs(change_up) < 'infinity' and abs(change_down) < 'infinity'",
            name=op.f("swap_effects_finite_ck"),
        ),
        sa.ForeignKeyConstraint(
            ["study"], ["core.studies.name"], name=op.f("swap_effects_study_fk")
        ),
        sa.PrimaryKeyConstraint(
            "study", "dataset", "rater", "fitted_to", "factor", name=op.f("swap_effects_pk")
        ),
        schema="report",
        comment="One row per direction: what exchanging items' positions along it does to acceptability.",
    )
    op.create_table(
        "directions",
        sa.Column(
            "id",
            sa.Uuid(),
            nullable=False,
            comment="A hash of the layer, the factor, the measure and every prompt that it is fitted on.",
        ),
        sa.Column("rater_id", sa.Uuid(), nullable=False, comment="The model."),
        sa.Column("run_id", sa.Integer(), nullable=False, comment="The run that fitted it."),
        sa.Column(
            "layer",
            sa.Integer(),
            nullable=False,
            comment="The block whose output it lies in, counted from 1.",
        ),
        sa.Column("vector", postgresql.ARRAY(sa.Double()), nullable=True, comment="Of length one."),
        sa.Column(
            "typical_distance",
            sa.Double(),
            nullable=True,
            comment="Of the acceptability prompts' states from their mean.",
        ),
        sa.Column("n", sa.Integer(), nullable=False, comment="The items that it is fitted on."),
        sa.Column(
            "held_constant",
            sa.Text(),
            nullable=True,
            comment="The other factors in its regression.",
        ),
        sa.Column(
            "doubt",
            sa.Text(),
            nullable=True,
            comment="What its regression lacked: many of the items, or a factor.",
        ),
        sa.Column(
            "cv_r",
            sa.Double(),
            nullable=True,
            comment="How well it predicts the ratings of held-out items.",
        ),
        sa.Column("status", sa.Text(), nullable=False, comment="ok, or why there is no direction."),
        sa.CheckConstraint(
            "(status = 'ok') = (vector is not null)", name=op.f("directions_status_ck")
        ),
        sa.CheckConstraint(
            "abs(typical_distance) < 'infinity' and abs(cv_r) < 'infinity'",
            name=op.f("directions_finite_ck"),
        ),
        sa.CheckConstraint("2 > all(vector)", name=op.f("directions_vector_ck")),
        sa.ForeignKeyConstraint(
            ["rater_id"], ["core.raters.id"], name=op.f("directions_rater_id_fk")
        ),
        sa.ForeignKeyConstraint(["run_id"], ["core.runs.id"], name=op.f("directions_run_id_fk")),
        sa.PrimaryKeyConstraint("id", name=op.f("directions_pk")),
        schema="core",
        comment="One row per fitted or random direction. Written once, and shared by all studies.",
    )
    op.create_table(
        "pushes",
        sa.Column(
            "id",
            sa.Uuid(),
            nullable=False,
            comment="A hash of the prompt, the direction, and the dose or the donor.",
        ),
        sa.Column("prompt_id", sa.Uuid(), nullable=False, comment="The acceptability prompt."),
        sa.Column(
            "position",
            sa.Integer(),
            nullable=False,
            comment="The token whose state is changed, counted from 0.",
        ),
        sa.Column(
            "direction_id",
            sa.Uuid(),
            nullable=False,
            comment="The direction, and with it the layer.",
        ),
        sa.Column("dose", sa.Double(), nullable=True, comment="In typical distances."),
        sa.Column(
            "donor_prompt_id",
            sa.Uuid(),
            nullable=True,
            comment="For a swap, whose position it takes.",
        ),
        sa.Column(
            "shift",
            sa.Double(),
            nullable=False,
            comment="How far that moves the state along the direction.",
        ),
        sa.CheckConstraint(
            "abs(dose) < 'infinity' and abs(shift) < 'infinity'", name=op.f("pushes_finite_ck")
        ),
        sa.CheckConstraint("num_nonnulls(dose, donor_prompt_id) = 1", name=op.f("pushes_kind_ck")),
        sa.ForeignKeyConstraint(
            ["direction_id"], ["core.directions.id"], name=op.f("pushes_direction_id_fk")
        ),
        sa.ForeignKeyConstraint(
            ["donor_prompt_id"], ["core.prompts.id"], name=op.f("pushes_donor_prompt_id_fk")
        ),
        sa.ForeignKeyConstraint(
            ["prompt_id"], ["core.prompts.id"], name=op.f("pushes_prompt_id_fk")
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("pushes_pk")),
        schema="core",
        comment="One row per change to a state. Those without a judgment are the work left to do.",
    )
    op.create_table(
        "study_directions",
        sa.Column("study", sa.Text(), nullable=False, comment="The study."),
        sa.Column(
            "dataset", sa.Text(), nullable=False, comment="The study's name for the data set."
        ),
        sa.Column("rater", sa.Text(), nullable=False, comment="The study's name for the model."),
        sa.Column(
            "fitted_on", sa.Text(), nullable=False, comment="all items, or the training half."
        ),
        sa.Column("fitted_to", sa.Text(), nullable=False, comment="expected or written ratings."),
        sa.Column(
            "factor",
            sa.Text(),
            nullable=False,
            comment="A question, or random, random_2 and so on.",
        ),
        sa.Column(
            "layer",
            sa.Integer(),
            nullable=False,
            comment="The block whose output is meant, counted from 1.",
        ),
        sa.Column("direction_id", sa.Uuid(), nullable=False, comment="The direction."),
        sa.Column("is_random", sa.Boolean(), nullable=False, comment="Whether it is a control."),
        sa.Column(
            "is_main",
            sa.Boolean(),
            nullable=False,
            comment="Whether this is the study's first fit, which swaps use.",
        ),
        sa.Column(
            "is_peak",
            sa.Boolean(),
            nullable=False,
            comment="Whether its effect marks the headline layer of its fit.",
        ),
        sa.ForeignKeyConstraint(
            ["direction_id"], ["core.directions.id"], name=op.f("study_directions_direction_id_fk")
        ),
        sa.ForeignKeyConstraint(
            ["study", "dataset"],
            ["core.study_datasets.study", "core.study_datasets.dataset"],
            name=op.f("study_directions_study_dataset_fk"),
        ),
        sa.ForeignKeyConstraint(
            ["study", "rater"],
            ["core.study_raters.study", "core.study_raters.rater"],
            name=op.f("study_directions_study_rater_fk"),
        ),
        sa.PrimaryKeyConstraint(
            "study",
            "dataset",
            "rater",
            "fitted_on",
            "fitted_to",
            "factor",
            "layer",
            name=op.f("study_directions_pk"),
        ),
        schema="core",
        comment="One row per direction of a study.",
    )
    op.create_table(
        "steered_judgments",
        sa.Column("push_id", sa.Uuid(), nullable=False, comment="The request."),
        sa.Column("run_id", sa.Integer(), nullable=False, comment="The run that computed it."),
        sa.Column(
            "expected_rating",
            sa.Double(),
            nullable=True,
            comment="The mean answer, divided by valid_mass.",
        ),
        sa.Column("expected_reason", sa.Text(), nullable=True, comment="Why there is none."),
        sa.Column(
            "valid_mass",
            sa.Double(),
            nullable=True,
            comment="The probability that the reply opens with a valid answer.",
        ),
        sa.CheckConstraint(
            "abs(expected_rating) < 'infinity' and abs(valid_mass) < 'infinity'",
            name=op.f("steered_judgments_finite_ck"),
        ),
        sa.CheckConstraint(
            "(expected_rating is null) = (expected_reason is not null)",
            name=op.f("steered_judgments_expected_ck"),
        ),
        sa.ForeignKeyConstraint(
            ["push_id"], ["core.pushes.id"], name=op.f("steered_judgments_push_id_fk")
        ),
        sa.ForeignKeyConstraint(
            ["run_id"], ["core.runs.id"], name=op.f("steered_judgments_run_id_fk")
        ),
        sa.PrimaryKeyConstraint("push_id", name=op.f("steered_judgments_pk")),
        schema="core",
        comment="One row per answered push. Written once, and shared by all studies.",
    )
    op.create_index(
        op.f("steered_judgments_run_id_ix"),
        "steered_judgments",
        ["run_id"],
        unique=False,
        schema="core",
    )
    op.create_table(
        "steering_trials",
        sa.Column("study", sa.Text(), nullable=False, comment="The study."),
        sa.Column(
            "dataset", sa.Text(), nullable=False, comment="The study's name for the data set."
        ),
        sa.Column("rater", sa.Text(), nullable=False, comment="The study's name for the model."),
        sa.Column(
            "fitted_on", sa.Text(), nullable=False, comment="all items, or the training half."
        ),
        sa.Column("fitted_to", sa.Text(), nullable=False, comment="expected or written ratings."),
        sa.Column(
            "factor",
            sa.Text(),
            nullable=False,
            comment="A question, or random, random_2 and so on.",
        ),
        sa.Column(
            "layer",
            sa.Integer(),
            nullable=False,
            comment="The block whose output is meant, counted from 1.",
        ),
        sa.Column(
            "stage",
            sa.Text(),
            nullable=False,
            comment="sweep, swap, or for training directions, selection or held_out.",
        ),
        sa.Column("item_id", sa.Uuid(), nullable=False, comment="The item."),
        sa.Column(
            "dose",
            sa.Double(),
            nullable=False,
            comment="For a swap, 1 if the item is moved up and -1 if down.",
        ),
        sa.Column(
            "donor_id",
            sa.Uuid(),
            nullable=True,
            comment="For a swap, the item whose position it takes.",
        ),
        sa.Column("push_id", sa.Uuid(), nullable=False, comment="The request that answers it."),
        sa.CheckConstraint(
            "stage in ('sweep', 'swap', 'selection', 'held_out')",
            name=op.f("steering_trials_stage_ck"),
        ),
        sa.ForeignKeyConstraint(
            ["donor_id"], ["core.items.id"], name=op.f("steering_trials_donor_id_fk")
        ),
        sa.ForeignKeyConstraint(
            ["item_id"], ["core.items.id"], name=op.f("steering_trials_item_id_fk")
        ),
        sa.ForeignKeyConstraint(
            ["push_id"], ["core.pushes.id"], name=op.f("steering_trials_push_id_fk")
        ),
        sa.ForeignKeyConstraint(
            ["study", "rater"],
            ["core.study_raters.study", "core.study_raters.rater"],
            name=op.f("steering_trials_study_rater_fk"),
        ),
        sa.PrimaryKeyConstraint(
            "study",
            "dataset",
            "rater",
            "fitted_on",
            "fitted_to",
            "factor",
            "layer",
            "stage",
            "item_id",
            "dose",
            name=op.f("steering_trials_pk"),
        ),
        schema="core",
        comment="One row per push or swap that a study gives an item.",
    )
    op.add_column(
        "run_raters",
        sa.Column(
            "steers",
            sa.Boolean(),
            nullable=True,
            comment="Whether it takes part in the steering experiment.",
        ),
        schema="core",
    )
