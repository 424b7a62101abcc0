"""Wordings, explanations and the report tables of every analysis"""

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"


def upgrade() -> None:
    op.create_table(
        "study_wordings",
        sa.Column("study", sa.Text(), nullable=False, comment="The study."),
        sa.Column("wording", sa.Text(), nullable=False, comment="One of its wordings."),
        sa.Column(
            "question_id",
            sa.Uuid(),
            nullable=False,
            comment="A question in it, or else in its default.",
        ),
        sa.Column(
            "is_main",
            sa.Boolean(),
            nullable=False,
            comment="Whether it is the study's first wording.",
        ),
        sa.ForeignKeyConstraint(
            ["question_id"], ["core.questions.id"], name=op.f("study_wordings_question_id_fk")
        ),
        sa.ForeignKeyConstraint(
            ["study"], ["core.studies.name"], name=op.f("study_wordings_study_fk")
        ),
        sa.PrimaryKeyConstraint("study", "wording", "question_id", name=op.f("study_wordings_pk")),
        schema="core",
        comment="One row per question under each wording that a study analyses.",
    )
    op.create_table(
        "commonality",
        sa.Column("study", sa.Text(), nullable=False, comment="The study."),
        sa.Column("dataset", sa.Text(), nullable=False, comment="The data set."),
        sa.Column(
            "rater", sa.Text(), nullable=False, comment="The model's name in the study, or human."
        ),
        sa.Column("measure", sa.Text(), nullable=False, comment="written or expected."),
        sa.Column("wording", sa.Text(), nullable=False, comment="One of the study's wordings."),
        sa.Column(
            "generic_type",
            sa.Text(),
            nullable=False,
            comment="The items used: feature, is_a or all.",
        ),
        sa.Column(
            "health",
            sa.Text(),
            nullable=True,
            comment="What is wrong with the ratings that it rests on, if anything.",
        ),
        sa.Column(
            "part",
            sa.Text(),
            nullable=False,
            comment="unique_psychological, shared, unique_factuality_overreach or shared_fraction.",
        ),
        sa.Column(
            "n",
            sa.Integer(),
            nullable=False,
            comment="The items that have every rating that it needs.",
        ),
        sa.Column(
            "estimate",
            sa.Double(),
            nullable=True,
            comment="A share of the variance; shared_fraction is of psychological's R².",
        ),
        sa.Column(
            "ci_low",
            sa.Double(),
            nullable=True,
            comment="The lower end of the 95% bootstrap interval of the estimate.",
        ),
        sa.Column("ci_high", sa.Double(), nullable=True, comment="Its upper end."),
        sa.Column(
            "sign_holds",
            sa.Boolean(),
            nullable=True,
            comment="Whether it has the same sign under every wording. NULL if that cannot be told.",
        ),
        sa.Column(
            "status", sa.Text(), nullable=False, comment="ok, or why nothing could be estimated."
        ),
        sa.CheckConstraint(
            "(status = 'ok') = (estimate is not null)", name=op.f("commonality_status_ck")
        ),
        sa.CheckConstraint(
            "abs(estimate) < 'infinity' and abs(ci_low) < 'infinity' and abs(ci_high) < 'infinity'",
            name=op.f("commonality_finite_ck"),
        ),
        sa.ForeignKeyConstraint(
            ["study"], ["core.studies.name"], name=op.f("commonality_study_fk")
        ),
        sa.PrimaryKeyConstraint(
            "study",
            "dataset",
            "rater",
            "measure",
            "wording",
            "generic_type",
            "part",
            name=op.f("commonality_pk"),
        ),
        schema="report",
        comment="One row per part of the variance in acceptability that the six factors explain.",
    )
    op.create_table(
        "correlations",
        sa.Column("study", sa.Text(), nullable=False, comment="The study."),
        sa.Column("dataset", sa.Text(), nullable=False, comment="The data set."),
        sa.Column(
            "rater",
            sa.Text(),
            nullable=False,
            comment="Whose rating y is: a model, human, a group for group_agreement, or (all models).",
        ),
        sa.Column("measure", sa.Text(), nullable=False, comment="written or expected."),
        sa.Column("wording", sa.Text(), nullable=False, comment="One of the study's wordings."),
        sa.Column(
            "generic_type",
            sa.Text(),
            nullable=False,
            comment="The items used: feature, is_a or all.",
        ),
        sa.Column(
            "health",
            sa.Text(),
            nullable=True,
            comment="What is wrong with the ratings that it rests on, if anything.",
        ),
        sa.Column(
            "analysis",
            sa.Text(),
            nullable=False,
            comment="What is correlated, and on which items. The manual lists them.",
        ),
        sa.Column(
            "predictors_from",
            sa.Text(),
            nullable=False,
            comment="Whose rating x is: own, human or group.",
        ),
        sa.Column("y_question", sa.Text(), nullable=False, comment="The question of y."),
        sa.Column("x_question", sa.Text(), nullable=False, comment="The question of x."),
        sa.Column(
            "x_wording",
            sa.Text(),
            nullable=False,
            comment="The wording of x. It differs from y's only in the analysis wordings.",
        ),
        sa.Column(
            "n",
            sa.Integer(),
            nullable=False,
            comment="The items that have every rating that it needs.",
        ),
        sa.Column("r", sa.Double(), nullable=True, comment="Pearson's correlation."),
        sa.Column(
            "ci_low",
            sa.Double(),
            nullable=True,
            comment="The lower end of the 95% bootstrap interval of r.",
        ),
        sa.Column("ci_high", sa.Double(), nullable=True, comment="Its upper end."),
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
            "sign_holds",
            sa.Boolean(),
            nullable=True,
            comment="Whether r has the same sign under every wording. NULL if that cannot be told.",
        ),
        sa.Column(
            "slope",
            sa.Double(),
            nullable=True,
            comment="Of the least-squares line of y on x, in the units of their scales.",
        ),
        sa.Column("intercept", sa.Double(), nullable=True, comment="Of that line."),
        sa.Column(
            "status", sa.Text(), nullable=False, comment="ok, or why nothing could be estimated."
        ),
        sa.CheckConstraint(
            "(status = 'ok') = (r is not null)", name=op.f("correlations_status_ck")
        ),
        sa.CheckConstraint(
            "abs(r) < 'infinity' and abs(ci_low) < 'infinity' and abs(ci_high) < 'infinity' and abs(p_value) < 'infinity' and abs(p_adjusted) < 'infinity' and abs(slope) < 'infinity' and abs(intercept) < 'infinity'",
            name=op.f("correlations_finite_ck"),
        ),
        sa.ForeignKeyConstraint(
            ["study"], ["core.studies.name"], name=op.f("correlations_study_fk")
        ),
        sa.PrimaryKeyConstraint(
            "study",
            "dataset",
            "rater",
            "measure",
            "wording",
            "generic_type",
            "analysis",
            "predictors_from",
            "y_question",
            "x_question",
            "x_wording",
            name=op.f("correlations_pk"),
        ),
        schema="report",
        comment="One row per correlation: those of marts.correlations, between models, and of residuals.",
    )
    op.create_table(
        "explanation_terms",
        sa.Column("study", sa.Text(), nullable=False, comment="The study."),
        sa.Column("dataset", sa.Text(), nullable=False, comment="The data set."),
        sa.Column(
            "rater",
            sa.Text(),
            nullable=False,
            comment="The model's name in the study, or (all models).",
        ),
        sa.Column(
            "generic_type",
            sa.Text(),
            nullable=False,
            comment="The items used: feature, is_a or all.",
        ),
        sa.Column(
            "term",
            sa.Text(),
            nullable=False,
            comment="The word or phrase. Empty if the status is not ok.",
        ),
        sa.Column(
            "health",
            sa.Text(),
            nullable=True,
            comment="What is wrong with the ratings that it rests on, if anything.",
        ),
        sa.Column(
            "n_rejecting",
            sa.Integer(),
            nullable=False,
            comment="The explanations that end in 0 or less.",
        ),
        sa.Column(
            "n_accepting", sa.Integer(), nullable=False, comment="Those that end in 2 or more."
        ),
        sa.Column(
            "times_rejecting",
            sa.Integer(),
            nullable=True,
            comment="How often the term occurs in the former.",
        ),
        sa.Column(
            "times_accepting",
            sa.Integer(),
            nullable=True,
            comment="How often it occurs in the latter.",
        ),
        sa.Column(
            "log_odds",
            sa.Double(),
            nullable=True,
            comment="The smoothed log-odds ratio. Positive terms mark rejection.",
        ),
        sa.Column(
            "z", sa.Double(), nullable=True, comment="That ratio over its standard deviation."
        ),
        sa.Column(
            "status", sa.Text(), nullable=False, comment="ok, or why nothing could be estimated."
        ),
        sa.CheckConstraint(
            "(status = 'ok') = (z is not null)", name=op.f("explanation_terms_status_ck")
        ),
        sa.CheckConstraint(
            "abs(log_odds) < 'infinity' and abs(z) < 'infinity'",
            name=op.f("explanation_terms_finite_ck"),
        ),
        sa.ForeignKeyConstraint(
            ["study"], ["core.studies.name"], name=op.f("explanation_terms_study_fk")
        ),
        sa.PrimaryKeyConstraint(
            "study", "dataset", "rater", "generic_type", "term", name=op.f("explanation_terms_pk")
        ),
        schema="report",
        comment="One row per word or two-word phrase of the models' explanations.",
    )
    op.create_table(
        "held_out_fits",
        sa.Column("study", sa.Text(), nullable=False, comment="The study."),
        sa.Column("dataset", sa.Text(), nullable=False, comment="The data set."),
        sa.Column(
            "rater", sa.Text(), nullable=False, comment="The model's name in the study, or human."
        ),
        sa.Column("measure", sa.Text(), nullable=False, comment="written or expected."),
        sa.Column("wording", sa.Text(), nullable=False, comment="One of the study's wordings."),
        sa.Column(
            "generic_type",
            sa.Text(),
            nullable=False,
            comment="The items used: feature, is_a or all.",
        ),
        sa.Column(
            "health",
            sa.Text(),
            nullable=True,
            comment="What is wrong with the ratings that it rests on, if anything.",
        ),
        sa.Column(
            "analysis",
            sa.Text(),
            nullable=False,
            comment="prevalence, baseline, interaction, psychological or all_pairwise.",
        ),
        sa.Column(
            "n",
            sa.Integer(),
            nullable=False,
            comment="The items that have every rating that it needs.",
        ),
        sa.Column(
            "r2",
            sa.Double(),
            nullable=True,
            comment="R² on held-out items. It is negative if the mean predicts better.",
        ),
        sa.Column(
            "ci_low",
            sa.Double(),
            nullable=True,
            comment="The lower end of the 95% bootstrap interval of r2.",
        ),
        sa.Column("ci_high", sa.Double(), nullable=True, comment="Its upper end."),
        sa.Column(
            "compared_to",
            sa.Text(),
            nullable=True,
            comment="The next smaller regression, on the same items and folds.",
        ),
        sa.Column("r2_change", sa.Double(), nullable=True, comment="r2 minus that one's."),
        sa.Column(
            "sign_holds",
            sa.Boolean(),
            nullable=True,
            comment="Whether r2_change has the same sign under every wording. NULL if that cannot be told.",
        ),
        sa.Column(
            "status", sa.Text(), nullable=False, comment="ok, or why nothing could be estimated."
        ),
        sa.CheckConstraint(
            "(status = 'ok') = (r2 is not null)", name=op.f("held_out_fits_status_ck")
        ),
        sa.CheckConstraint(
            "abs(r2) < 'infinity' and abs(ci_low) < 'infinity' and abs(ci_high) < 'infinity' and abs(r2_change) < 'infinity'",
            name=op.f("held_out_fits_finite_ck"),
        ),
        sa.ForeignKeyConstraint(
            ["study"], ["core.studies.name"], name=op.f("held_out_fits_study_fk")
        ),
        sa.PrimaryKeyConstraint(
            "study",
            "dataset",
            "rater",
            "measure",
            "wording",
            "generic_type",
            "analysis",
            name=op.f("held_out_fits_pk"),
        ),
        schema="report",
        comment="One row per cross-validated regression of acceptability.",
    )
    op.create_table(
        "noise_ceilings",
        sa.Column("study", sa.Text(), nullable=False, comment="The study."),
        sa.Column("dataset", sa.Text(), nullable=False, comment="The data set."),
        sa.Column("question", sa.Text(), nullable=False, comment="The question."),
        sa.Column(
            "generic_type",
            sa.Text(),
            nullable=False,
            comment="The items used: feature, is_a or all.",
        ),
        sa.Column("n", sa.Integer(), nullable=False, comment="The items that people rated."),
        sa.Column("participants", sa.Integer(), nullable=False, comment="The people who did."),
        sa.Column(
            "split_half_r",
            sa.Double(),
            nullable=True,
            comment="The mean correlation between two random halves of them.",
        ),
        sa.Column(
            "reliability",
            sa.Double(),
            nullable=True,
            comment="That, stepped up to the whole sample by Spearman-Brown.",
        ),
        sa.Column(
            "ceiling",
            sa.Double(),
            nullable=True,
            comment="Its square root: the r that a perfect model can expect.",
        ),
        sa.Column(
            "status", sa.Text(), nullable=False, comment="ok, or why nothing could be estimated."
        ),
        sa.CheckConstraint(
            "(status = 'ok') = (ceiling is not null)", name=op.f("noise_ceilings_status_ck")
        ),
        sa.CheckConstraint(
            "abs(split_half_r) < 'infinity' and abs(reliability) < 'infinity' and abs(ceiling) < 'infinity'",
            name=op.f("noise_ceilings_finite_ck"),
        ),
        sa.ForeignKeyConstraint(
            ["study"], ["core.studies.name"], name=op.f("noise_ceilings_study_fk")
        ),
        sa.PrimaryKeyConstraint(
            "study", "dataset", "question", "generic_type", name=op.f("noise_ceilings_pk")
        ),
        schema="report",
        comment="One row per question that has participants' ratings: how reliable their means are.",
    )
    op.create_table(
        "paper_comparison",
        sa.Column("study", sa.Text(), nullable=False, comment="The study."),
        sa.Column("dataset", sa.Text(), nullable=False, comment="The data set."),
        sa.Column(
            "rater", sa.Text(), nullable=False, comment="A model, a group of models, or human."
        ),
        sa.Column("measure", sa.Text(), nullable=False, comment="written or expected."),
        sa.Column("wording", sa.Text(), nullable=False, comment="One of the study's wordings."),
        sa.Column(
            "generic_type",
            sa.Text(),
            nullable=False,
            comment="The items used: feature, is_a or all.",
        ),
        sa.Column(
            "health",
            sa.Text(),
            nullable=True,
            comment="What is wrong with the ratings that it rests on, if anything.",
        ),
        sa.Column("analysis", sa.Text(), nullable=False, comment="The analysis."),
        sa.Column(
            "predictors_from",
            sa.Text(),
            nullable=False,
            comment="Whose ratings are the predictors: own, human or group.",
        ),
        sa.Column(
            "term",
            sa.Text(),
            nullable=False,
            comment="A term, a question, r2, shared_fraction, or y~x for a correlation.",
        ),
        sa.Column(
            "paper_dataset", sa.Text(), nullable=False, comment="The paper's items: ryu or congen."
        ),
        sa.Column("paper_table", sa.Text(), nullable=False, comment="The paper's table, or text."),
        sa.Column("estimate", sa.Double(), nullable=True, comment="This study's value."),
        sa.Column("n", sa.Integer(), nullable=True, comment="The items behind it."),
        sa.Column(
            "paper_estimate",
            sa.Double(),
            nullable=True,
            comment="The paper's value for the rater of the same name, if any.",
        ),
        sa.Column(
            "paper_raters",
            sa.Integer(),
            nullable=False,
            comment="How many raters of this kind the paper reports.",
        ),
        sa.Column("paper_low", sa.Double(), nullable=False, comment="The lowest of their values."),
        sa.Column("paper_median", sa.Double(), nullable=False, comment="The median."),
        sa.Column("paper_high", sa.Double(), nullable=False, comment="The highest."),
        sa.Column(
            "status", sa.Text(), nullable=False, comment="ok, or why nothing could be estimated."
        ),
        sa.CheckConstraint(
            "(status = 'ok') = (estimate is not null)", name=op.f("paper_comparison_status_ck")
        ),
        sa.CheckConstraint(
            "abs(estimate) < 'infinity' and abs(paper_estimate) < 'infinity' and abs(paper_low) < 'infinity' and abs(paper_median) < 'infinity' and abs(paper_high) < 'infinity'",
            name=op.f("paper_comparison_finite_ck"),
        ),
        sa.ForeignKeyConstraint(
            ["study"], ["core.studies.name"], name=op.f("paper_comparison_study_fk")
        ),
        sa.PrimaryKeyConstraint(
            "study",
            "dataset",
            "rater",
            "measure",
            "wording",
            "generic_type",
            "analysis",
            "predictors_from",
            "term",
            "paper_dataset",
            name=op.f("paper_comparison_pk"),
        ),
        schema="report",
        comment="One row per rater and headline statistic of the generics paper, beside the published figures.",
    )
    op.create_table(
        "regression_fits",
        sa.Column("study", sa.Text(), nullable=False, comment="The study."),
        sa.Column("dataset", sa.Text(), nullable=False, comment="The data set."),
        sa.Column(
            "rater", sa.Text(), nullable=False, comment="The model's name in the study, or human."
        ),
        sa.Column("measure", sa.Text(), nullable=False, comment="written or expected."),
        sa.Column("wording", sa.Text(), nullable=False, comment="One of the study's wordings."),
        sa.Column(
            "generic_type",
            sa.Text(),
            nullable=False,
            comment="The items used: feature, is_a or all.",
        ),
        sa.Column(
            "health",
            sa.Text(),
            nullable=True,
            comment="What is wrong with the ratings that it rests on, if anything.",
        ),
        sa.Column(
            "predictors_from",
            sa.Text(),
            nullable=False,
            comment="Whose ratings are the predictors: own, human or group.",
        ),
        sa.Column("analysis", sa.Text(), nullable=False, comment="The regression."),
        sa.Column(
            "n",
            sa.Integer(),
            nullable=False,
            comment="The items that have every rating that it needs.",
        ),
        sa.Column(
            "r2", sa.Double(), nullable=True, comment="The share of variance that it explains."
        ),
        sa.Column(
            "ci_low",
            sa.Double(),
            nullable=True,
            comment="The lower end of the 95% bootstrap interval of r2.",
        ),
        sa.Column("ci_high", sa.Double(), nullable=True, comment="Its upper end."),
        sa.Column("compared_to", sa.Text(), nullable=True, comment="The smaller regression."),
        sa.Column(
            "compared_r2", sa.Double(), nullable=True, comment="That one's R² on these same items."
        ),
        sa.Column("r2_change", sa.Double(), nullable=True, comment="r2 minus compared_r2."),
        sa.Column("f", sa.Double(), nullable=True, comment="The F statistic of that change."),
        sa.Column(
            "df_added", sa.Integer(), nullable=True, comment="Its numerator's degrees of freedom."
        ),
        sa.Column("df_residual", sa.Integer(), nullable=True, comment="Its denominator's."),
        sa.Column(
            "p_value",
            sa.Double(),
            nullable=True,
            comment="The F test's p-value, not adjusted for multiple tests.",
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
            "(status = 'ok') = (r2 is not null)", name=op.f("regression_fits_status_ck")
        ),
        sa.CheckConstraint(
            "abs(r2) < 'infinity' and abs(ci_low) < 'infinity' and abs(ci_high) < 'infinity' and abs(compared_r2) < 'infinity' and abs(r2_change) < 'infinity' and abs(f) < 'infinity' and abs(p_value) < 'infinity' and abs(p_adjusted) < 'infinity'",
            name=op.f("regression_fits_finite_ck"),
        ),
        sa.ForeignKeyConstraint(
            ["study"], ["core.studies.name"], name=op.f("regression_fits_study_fk")
        ),
        sa.PrimaryKeyConstraint(
            "study",
            "dataset",
            "rater",
            "measure",
            "wording",
            "generic_type",
            "predictors_from",
            "analysis",
            name=op.f("regression_fits_pk"),
        ),
        schema="report",
        comment="One row per linear regression, with its F test against a smaller one.",
    )
    op.create_table(
        "residuals",
        sa.Column("study", sa.Text(), nullable=False, comment="The study."),
        sa.Column("dataset", sa.Text(), nullable=False, comment="The data set."),
        sa.Column(
            "rater", sa.Text(), nullable=False, comment="The model's name in the study, or human."
        ),
        sa.Column("measure", sa.Text(), nullable=False, comment="written or expected."),
        sa.Column("wording", sa.Text(), nullable=False, comment="One of the study's wordings."),
        sa.Column(
            "generic_type",
            sa.Text(),
            nullable=False,
            comment="The items used: feature, is_a or all.",
        ),
        sa.Column(
            "health",
            sa.Text(),
            nullable=True,
            comment="What is wrong with the ratings that it rests on, if anything.",
        ),
        sa.Column("sentence", sa.Text(), nullable=False, comment="The generic."),
        sa.Column("rating", sa.Double(), nullable=True, comment="Its acceptability."),
        sa.Column(
            "predicted",
            sa.Double(),
            nullable=True,
            comment="What the rule predicts from prevalence and cue validity.",
        ),
        sa.Column("residual", sa.Double(), nullable=True, comment="rating minus predicted."),
        sa.Column(
            "status", sa.Text(), nullable=False, comment="ok, or why nothing could be estimated."
        ),
        sa.CheckConstraint(
            "(status = 'ok') = (residual is not null)", name=op.f("residuals_status_ck")
        ),
        sa.CheckConstraint(
            "abs(rating) < 'infinity' and abs(predicted) < 'infinity' and abs(residual) < 'infinity'",
            name=op.f("residuals_finite_ck"),
        ),
        sa.ForeignKeyConstraint(["study"], ["core.studies.name"], name=op.f("residuals_study_fk")),
        sa.PrimaryKeyConstraint(
            "study",
            "dataset",
            "rater",
            "measure",
            "wording",
            "generic_type",
            "sentence",
            name=op.f("residuals_pk"),
        ),
        schema="report",
        comment="One row per item and rater: how far its acceptability is from the rater's own rule.",
    )
    op.create_table(
        "type_contrasts",
        sa.Column("study", sa.Text(), nullable=False, comment="The study."),
        sa.Column("dataset", sa.Text(), nullable=False, comment="The data set."),
        sa.Column(
            "rater", sa.Text(), nullable=False, comment="The model's name in the study, or human."
        ),
        sa.Column("measure", sa.Text(), nullable=False, comment="written or expected."),
        sa.Column("wording", sa.Text(), nullable=False, comment="One of the study's wordings."),
        sa.Column(
            "generic_type",
            sa.Text(),
            nullable=False,
            comment="The items used: feature, is_a or all.",
        ),
        sa.Column(
            "health",
            sa.Text(),
            nullable=True,
            comment="What is wrong with the ratings that it rests on, if anything.",
        ),
        sa.Column(
            "contrast",
            sa.Text(),
            nullable=False,
            comment="Which types are compared, or rank_by_item or rank_by_type.",
        ),
        sa.Column(
            "n",
            sa.Integer(),
            nullable=False,
            comment="The items used; for rank_by_type, the types.",
        ),
        sa.Column(
            "estimate",
            sa.Double(),
            nullable=True,
            comment="A difference in points, or Spearman's correlation with people.",
        ),
        sa.Column(
            "std_error", sa.Double(), nullable=True, comment="The difference's standard error."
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
            "sign_holds",
            sa.Boolean(),
            nullable=True,
            comment="Whether the estimate has the same sign under every wording. NULL if that cannot be told.",
        ),
        sa.Column(
            "status", sa.Text(), nullable=False, comment="ok, or why nothing could be estimated."
        ),
        sa.CheckConstraint(
            "(status = 'ok') = (estimate is not null)", name=op.f("type_contrasts_status_ck")
        ),
        sa.CheckConstraint(
            "abs(estimate) < 'infinity' and abs(std_error) < 'infinity' and abs(p_value) < 'infinity' and abs(p_adjusted) < 'infinity'",
            name=op.f("type_contrasts_finite_ck"),
        ),
        sa.ForeignKeyConstraint(
            ["study"], ["core.studies.name"], name=op.f("type_contrasts_study_fk")
        ),
        sa.PrimaryKeyConstraint(
            "study",
            "dataset",
            "rater",
            "measure",
            "wording",
            "generic_type",
            "contrast",
            name=op.f("type_contrasts_pk"),
        ),
        schema="report",
        comment="One row per test of characteristicness or strikingness against Prasada et al.'s types.",
    )
    op.alter_column(
        "trials",
        "purpose",
        existing_type=sa.TEXT(),
        comment="rating, explanation, or check for the judge's questions.",
        existing_comment="rating, or check for the judge's questions about the item itself.",
        existing_nullable=False,
        schema="core",
    )
    op.add_column(
        "regression_terms",
        sa.Column("wording", sa.Text(), nullable=True, comment="One of the study's wordings."),
        schema="report",
    )
    op.add_column(
        "regression_terms",
        sa.Column(
            "health",
            sa.Text(),
            nullable=True,
            comment="What is wrong with the ratings that it rests on, if anything.",
        ),
        schema="report",
    )
    op.add_column(
        "regression_terms",
        sa.Column(
            "p_adjusted",
            sa.Double(),
            nullable=True,
            comment="The Benjamini-Hochberg adjusted p-value.",
        ),
        schema="report",
    )
    op.add_column(
        "regression_terms",
        sa.Column(
            "family", sa.Text(), nullable=True, comment="The tests among which it is adjusted."
        ),
        schema="report",
    )
    op.add_column(
        "regression_terms",
        sa.Column("vif", sa.Double(), nullable=True, comment="Its variance inflation factor."),
        schema="report",
    )
    op.add_column(
        "regression_terms",
        sa.Column(
            "sign_holds",
            sa.Boolean(),
            nullable=True,
            comment="Whether the weight has the same sign under every wording. NULL if that cannot be told.",
        ),
        schema="report",
    )
    op.alter_column(
        "regression_terms",
        "analysis",
        existing_type=sa.TEXT(),
        comment="The regression.",
        existing_comment="The regression: interaction or baseline.",
        existing_nullable=False,
        schema="report",
    )
    op.alter_column(
        "regression_terms",
        "estimate",
        existing_type=sa.DOUBLE_PRECISION(precision=53),
        comment="The weight, with all variables z-scored; log-odds if ordinal.",
        existing_comment="The weight, with all variables z-scored.",
        existing_nullable=True,
        schema="report",
    )
    op.alter_column(
        "regression_terms",
        "n",
        existing_type=sa.INTEGER(),
        comment="The items that have every rating that it needs.",
        existing_comment="The items that have every variable of the regression.",
        existing_nullable=False,
        schema="report",
    )

    # Until now, a study had one wording.
    op.execute("update report.regression_terms set wording = 'paper'")
    op.alter_column("regression_terms", "wording", nullable=False, schema="report")
    op.drop_constraint(op.f("regression_terms_pk"), "regression_terms", schema="report")
    op.create_primary_key(
        op.f("regression_terms_pk"),
        "regression_terms",
        [
            "study",
            "dataset",
            "rater",
            "measure",
            "wording",
            "generic_type",
            "predictors_from",
            "analysis",
            "term",
        ],
        schema="report",
    )
    numbers = ("estimate", "std_error", "p_value", "p_adjusted", "vif", "r2")
    for schema, table, name, condition in [
        (
            "report",
            "regression_terms",
            "finite",
            " and ".join(f"abs({c}) < 'infinity'" for c in numbers),
        ),
        ("core", "trials", "purpose", "purpose in ('rating', 'check', 'explanation')"),
    ]:
        op.drop_constraint(op.f(f"{table}_{name}_ck"), table, schema=schema)
        op.create_check_constraint(op.f(f"{table}_{name}_ck"), table, condition, schema=schema)
