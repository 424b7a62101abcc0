"""Fitted models and tests. A run replaces its study's rows."""

from typing import Any

from sqlalchemy import Boolean, Column, Double, ForeignKey, Integer, Table, Text

from lake.tables.base import check, finite, key, metadata, optional, required

Columns = list[Column[Any]]


def _table(name: str, comment: str, estimate: str, *columns: Column[Any]) -> Table:
    return Table(
        name,
        metadata,
        key("study", ForeignKey("core.studies.name"), "The study."),
        key("dataset", Text, "The data set."),
        *columns,
        required("status", Text, "ok, or why nothing could be estimated."),
        check("status", f"(status = 'ok') = ({estimate} is not null)"),
        finite(*(column.name for column in columns if isinstance(column.type, Double))),
        schema="report",
        comment=comment,
    )


def _items_used() -> Column[Any]:
    return key("generic_type", Text, "The items used: feature, is_a or all.")


def _health() -> Column[Any]:
    return optional("health", Text, "What is wrong with the ratings that it rests on, if anything.")


def _cell(rater: str = "The model's name in the study, or human.") -> Columns:
    return [
        key("rater", Text, rater),
        key("measure", Text, "written, expected, p_acceptability or slor."),
        key("wording", Text, "One of the study's wordings."),
        _items_used(),
        _health(),
    ]


def _predictors() -> Column[Any]:
    return key("predictors_from", Text, "Whose ratings are the predictors: own, human or group.")


def _n() -> Column[Any]:
    return required("n", Integer, "The items that have every rating that it needs.")


def _interval(of: str) -> Columns:
    return [
        optional("ci_low", Double, f"The lower end of the 95% bootstrap interval of {of}."),
        optional("ci_high", Double, "Its upper end."),
    ]


def _test(what: str = "Its two-sided p-value") -> Columns:
    return [
        optional("p_value", Double, f"{what}, not adjusted for multiple tests."),
        optional("p_adjusted", Double, "The Benjamini-Hochberg adjusted p-value."),
        optional("family", Text, "The tests among which it is adjusted."),
    ]


def _sign(of: str) -> Column[Any]:
    return optional(
        "sign_holds",
        Boolean,
        f"Whether {of} has the same sign under every wording. NULL if that cannot be told.",
    )


regression_terms = _table(
    "regression_terms",
    "One row per term of a regression.",
    "estimate",
    *_cell(),
    _predictors(),
    key("analysis", Text, "The regression."),
    key("term", Text, "A question, or two joined by a colon for their product."),
    optional("estimate", Double, "The weight, with all variables z-scored; log-odds if ordinal."),
    optional("std_error", Double, "Its standard error."),
    *_test(),
    optional("vif", Double, "Its variance inflation factor."),
    _sign("the weight"),
    _n(),
    optional("r2", Double, "The share of variance that the whole regression explains."),
)

regression_fits = _table(
    "regression_fits",
    "One row per linear regression, with its F test against a smaller one.",
    "r2",
    *_cell(),
    _predictors(),
    key("analysis", Text, "The regression."),
    _n(),
    optional("r2", Double, "The share of variance that it explains."),
    *_interval("r2"),
    optional("compared_to", Text, "The smaller regression."),
    optional("compared_r2", Double, "That one's R² on these same items."),
    optional("r2_change", Double, "r2 minus compared_r2."),
    optional("f", Double, "The F statistic of that change."),
    optional("df_added", Integer, "Its numerator's degrees of freedom."),
    optional("df_residual", Integer, "Its denominator's."),
    *_test("The F test's p-value"),
)

held_out_fits = _table(
    "held_out_fits",
    "One row per cross-validated regression of acceptability.",
    "r2",
    *_cell(),
    key("analysis", Text, "prevalence, baseline, interaction, psychological or all_pairwise."),
    _n(),
    optional("r2", Double, "R² on held-out items. It is negative if the mean predicts better."),
    *_interval("r2"),
    optional("compared_to", Text, "The next smaller regression, on the same items and folds."),
    optional("r2_change", Double, "r2 minus that one's."),
    _sign("r2_change"),
)

commonality = _table(
    "commonality",
    "One row per part of the variance in acceptability that the six factors explain.",
    "estimate",
    *_cell(),
    key(
        "part",
        Text,
        "unique_psychological, shared, unique_factuality_overreach or shared_fraction.",
    ),
    _n(),
    optional(
        "estimate", Double, "A share of the variance; shared_fraction is of psychological's R²."
    ),
    *_interval("the estimate"),
    _sign("it"),
)

type_contrasts = _table(
    "type_contrasts",
    "One row per test of characteristicness or strikingness against Prasada et al.'s types.",
    "estimate",
    *_cell(),
    key("contrast", Text, "Which types are compared, or rank_by_item or rank_by_type."),
    required("n", Integer, "The items used; for rank_by_type, the types."),
    optional("estimate", Double, "A difference in points, or Spearman's correlation with people."),
    optional("std_error", Double, "The difference's standard error."),
    *_test(),
    _sign("the estimate"),
)

correlations = _table(
    "correlations",
    "One row per correlation: those of marts.correlations, between models, and of residuals.",
    "r",
    *_cell("Whose rating y is: a model, human, a group for group_agreement, or (all models)."),
    key("analysis", Text, "What is correlated, and on which items. The manual lists them."),
    key("predictors_from", Text, "Whose rating x is: own, human or group."),
    key("y_question", Text, "The question of y."),
    key("x_question", Text, "The question of x."),
    key("x_wording", Text, "The wording of x. It differs from y's only in the analysis wordings."),
    _n(),
    optional("r", Double, "Pearson's correlation."),
    *_interval("r"),
    *_test(),
    _sign("r"),
    optional("slope", Double, "Of the least-squares line of y on x, in the units of their scales."),
    optional("intercept", Double, "Of that line."),
)

residuals = _table(
    "residuals",
    "One row per item and rater: how far its acceptability is from the rater's own rule.",
    "residual",
    *_cell(),
    key("sentence", Text, "The generic."),
    optional("rating", Double, "Its acceptability."),
    optional("predicted", Double, "What the rule predicts from prevalence and cue validity."),
    optional("residual", Double, "rating minus predicted."),
)

noise_ceilings = _table(
    "noise_ceilings",
    "One row per question that has participants' ratings: how reliable their means are.",
    "ceiling",
    key("question", Text, "The question."),
    _items_used(),
    required("n", Integer, "The items that people rated."),
    required("participants", Integer, "The people who did."),
    optional("split_half_r", Double, "The mean correlation between two random halves of them."),
    optional("reliability", Double, "That, stepped up to the whole sample by Spearman-Brown."),
    optional("ceiling", Double, "Its square root: the r that a perfect model can expect."),
)

explanation_terms = _table(
    "explanation_terms",
    "One row per word or two-word phrase of the models' explanations.",
    "z",
    key("rater", Text, "The model's name in the study, or (all models)."),
    _items_used(),
    key("term", Text, "The word or phrase. Empty if the status is not ok."),
    _health(),
    required("n_rejecting", Integer, "The explanations that end in 0 or less."),
    required("n_accepting", Integer, "Those that end in 2 or more."),
    optional("times_rejecting", Integer, "How often the term occurs in the former."),
    optional("times_accepting", Integer, "How often it occurs in the latter."),
    optional("log_odds", Double, "The smoothed log-odds ratio. Positive terms mark rejection."),
    optional("z", Double, "That ratio over its standard deviation."),
)


def _signed_ranks(of: str) -> Columns:
    return [
        required("n", Integer, "The items that have both values."),
        optional("median_difference", Double, f"Of {of}, the first minus the other."),
        optional("statistic", Double, "Wilcoxon's: the smaller of the two sums of ranks."),
        *_test(),
    ]


def _pair() -> Columns:
    return [
        key("rater", Text, "The model's name in the study."),
        key("label", Text, "The items used: those with this label, or (all)."),
        key("quantifier", Text, "The first quantifier."),
        key("other_quantifier", Text, "The one that it is compared with."),
    ]


quantifier_tests = _table(
    "quantifier_tests",
    "One row per signed-rank test between two quantifiers, or between one's two frames.",
    "statistic",
    *_pair(),
    key("style", Text, "clean or published."),
    key("frame", Text, "The first quantifier's frame: bare or implied."),
    key("other_frame", Text, "The other's."),
    *_signed_ranks("log_prob within a frame and of share between frames"),
)

similarity_tests = _table(
    "similarity_tests",
    "One row per signed-rank test between two quantifiers' similarities to the generic.",
    "statistic",
    *_pair(),
    key("layer", Integer, "The block whose output is compared, counted from 1."),
    *_signed_ranks("the similarities"),
)


def _effect(of: str) -> Columns:
    return [
        key("rater", Text, "The model's name in the study."),
        key("fitted_to", Text, "The ratings that the direction is fitted to: expected or written."),
        key("factor", Text, "A question, or random, random_2 and so on."),
        optional("peak_factor", Text, "The factor whose peak is the headline layer."),
        required("n", Integer, "The items that have every rating that it needs."),
        optional("effect", Double, f"{of}, in points of expected acceptability."),
        *_interval("the effect"),
        *_test("The two-sided p-value of a t test over items"),
        optional("baseline_valid_mass", Double, "The mean valid mass with no push."),
        optional("lowest_valid_mass", Double, "The mean valid mass under the worst dose or swap."),
        _health(),
    ]


def _push_effect() -> Columns:
    return [
        *_effect("The mean change for a dose of one"),
        required("random_directions", Integer, "The controls that have an effect at this layer."),
        optional("random_rms", Double, "The root mean square of their effects."),
        optional("p_random", Double, "Two-sided, of an effect this large from a random direction."),
        optional(
            "p_random_adjusted", Double, "Benjamini-Hochberg, among the fit's factors and layers."
        ),
    ]


steering_effects = _table(
    "steering_effects",
    "One row per direction and layer: what pushing along it does to acceptability.",
    "effect",
    *_push_effect(),
    key("layer", Integer, "The block whose output is pushed, counted from 1."),
    required("is_headline", Boolean, "Whether the peak factor's effect is largest at this layer."),
)

held_out_effects = _table(
    "held_out_effects",
    "One row per direction: its effect on items that chose neither the direction nor the layer.",
    "effect",
    *_push_effect(),
    optional("layer", Integer, "The headline layer on the other items."),
)

swap_effects = _table(
    "swap_effects",
    "One row per direction: what exchanging items' positions along it does to acceptability.",
    "effect",
    *_effect("change_up minus change_down"),
    optional("layer", Integer, "The headline layer."),
    optional("change_up", Double, "The mean change of the items that are moved up."),
    optional("change_down", Double, "That of the items that are moved down."),
)

paper_comparison = _table(
    "paper_comparison",
    "One row per rater and headline statistic of the generics paper, beside the published figures.",
    "estimate",
    *_cell("A model, a group of models, or human."),
    key("analysis", Text, "The analysis."),
    _predictors(),
    key("term", Text, "A term, a question, r2, shared_fraction, or y~x for a correlation."),
    key("paper_dataset", Text, "The paper's items: ryu or congen."),
    required("paper_table", Text, "The paper's table, or text."),
    optional("estimate", Double, "This study's value."),
    optional("n", Integer, "The items behind it."),
    optional("paper_estimate", Double, "The paper's value for the rater of the same name, if any."),
    required("paper_raters", Integer, "How many raters of this kind the paper reports."),
    required("paper_low", Double, "The lowest of their values."),
    required("paper_median", Double, "The median."),
    required("paper_high", Double, "The highest."),
)

TABLES = {table.name: table for table in metadata.tables.values() if table.schema == "report"}
