"""The report tables of steering: the effects of pushes, swaps, pairs, mediation and erasure."""

from typing import Any

from sqlalchemy import Boolean, Column, Double, Integer, Text

from lake.tables.base import condition_key, key, optional, required
from lake.tables.report.columns import Columns, health, p_values, report_table, verdict


def _effect(of: str) -> Columns:
    return [
        key("rater", Text, "The model's name in the study."),
        key("fitted_to", Text, "The ratings that the direction is fitted to: expected or written."),
        key("factor", Text, "A question, or random, random_2 and so on."),
        optional("peak_factor", Text, "The factor whose peak is the headline layer."),
        required("n", Integer, "The items that have every rating that it needs."),
        optional("effect", Double, f"{of}, in points of expected acceptability."),
        optional("ci_low", Double, "The lower end of the effect's 95% t interval over items."),
        optional("ci_high", Double, "Its upper end."),
        *p_values("The two-sided p-value of a t test over items"),
        optional("baseline_valid_mass", Double, "The mean valid mass with no push."),
        optional("lowest_valid_mass", Double, "The mean valid mass under the worst dose or swap."),
        health(),
    ]


def _push_effect() -> Columns:
    return [
        *_effect("The mean change for a dose of one"),
        required("random_directions", Integer, "The controls that have an effect at this layer."),
        optional("random_rms", Double, "The root mean square of their effects."),
        optional("p_random", Double, "The larger of unchecked_p_random and p_shuffled, or NULL."),
        optional(
            "unchecked_p_random",
            Double,
            "Against random directions alone, which even a direction fitted to noise often beats.",
        ),
        optional(
            "p_random_adjusted", Double, "Benjamini-Hochberg, among the fit's factors and layers."
        ),
        optional("shuffled_directions", Integer, "Its shuffled controls. NULL if it has none."),
        optional("shuffled_rms", Double, "The root mean square of their effects."),
        optional("p_shuffled", Double, "Two-sided, of an effect this large from shuffled ratings."),
        optional(
            "p_shuffled_adjusted",
            Double,
            "Benjamini-Hochberg, among the fit's factors and layers. The report rests on this.",
        ),
        *verdict(),
    ]


steering_effects = report_table(
    "steering_effects",
    "One row per direction and layer: what pushing along it does to acceptability.",
    "effect",
    *_push_effect(),
    key("layer", Integer, "The block whose output is pushed, counted from 1."),
    required("is_headline", Boolean, "Whether the peak factor's effect is largest at this layer."),
    condition_key(),
)

held_out_effects = report_table(
    "held_out_effects",
    "One row per direction: its effect on items that chose neither the direction nor the layer.",
    "effect",
    *_push_effect(),
    optional("layer", Integer, "The headline layer on the other items."),
    condition_key(),
)

swap_effects = report_table(
    "swap_effects",
    "One row per direction: what exchanging items' positions along it does to acceptability.",
    "effect",
    *_effect("change_up minus change_down"),
    optional("layer", Integer, "The headline layer."),
    optional("change_up", Double, "The mean change of the items that are moved up."),
    optional("change_down", Double, "That of the items that are moved down."),
    condition_key(),
)


def _at_headline(factor: str, *keys: Column[Any]) -> Columns:
    return [
        key("rater", Text, "The model's name in the study."),
        key("factor", Text, factor),
        *keys,
        condition_key(),
        required("fitted_to", Text, "The factors' ratings that are used: expected or written."),
        optional("layer", Integer, "The headline layer."),
        required("n", Integer, "The items that have every rating that it needs."),
        optional("baseline_valid_mass", Double, "The mean valid mass with no change to the state."),
        health(),
    ]


def _with_interval(name: str, what: str, kind: str = "t interval over items") -> Columns:
    start = "ci" if name == "estimate" else name
    return [
        optional(name, Double, what),
        optional(f"{start}_low", Double, f"The lower end of its 95% {kind}."),
        optional(f"{start}_high", Double, "Its upper end."),
    ]


def _against_controls(claim: str, family: str) -> Columns:
    return [
        optional("p_shuffled", Double, f"Of the test that {claim}. NULL if it is untested."),
        optional(
            "p_shuffled_adjusted",
            Double,
            f"Benjamini-Hochberg, among the model's {family}. The report rests on this.",
        ),
        *verdict(),
    ]


joint_effects = report_table(
    "joint_effects",
    "One row per pair of directions that are pushed together: their interaction.",
    "estimate",
    *_at_headline(
        "A question, or random, random_3 and so on.",
        key("second_factor", Text, "The one that is pushed with it."),
    ),
    required("is_random", Boolean, "Whether it is a pair of random directions."),
    *_with_interval("estimate", "How one push's effect changes, in points, per dose of the other."),
    *_with_interval("log_odds", "The same on the log-odds of the rating, rescaled to 0 to 1."),
    *_with_interval("beyond_curve", "What is left of estimate beside any curve of summed pushes."),
    optional("random_rms", Double, "The root mean square of the random pairs' estimates."),
    optional("random_log_odds_rms", Double, "The same for log_odds."),
    optional("shuffled_pairs", Integer, "The controls in which one of the factors is shuffled."),
    optional("shuffled_rms", Double, "The root mean square of their estimates."),
    *_against_controls("all three estimates share a sign and pass those controls", "pairs"),
    optional("lowest_valid_mass", Double, "The mean valid mass under the worst pair of doses."),
)

mediation_effects = report_table(
    "mediation_effects",
    "One row per factor: how much of a push's effect goes when the mediator is held in place.",
    "estimate",
    *_at_headline("The question whose direction is pushed."),
    required("mediator", Text, "The question whose direction is held in the later layers."),
    *_with_interval("total", "The mean change for a dose of one, with nothing held."),
    *_with_interval("remaining", "The same with the mediator held."),
    *_with_interval("estimate", "The share mediated: 1 - remaining / total.", "Fieller interval"),
    *_with_interval("random_remaining", "The effect with a random direction held."),
    *_with_interval("random_share", "The share that goes with that.", "Fieller interval"),
    optional("lowest_valid_mass", Double, "The mean under the worst dose, with the mediator held."),
    optional("p_value", Double, "Of the test that the hold acts, and more than a random one does."),
    optional("p_adjusted", Double, "Benjamini-Hochberg, among the model's factors."),
    *verdict(),
)

erasure_effects = report_table(
    "erasure_effects",
    "One row per factor: how far its weight in acceptability falls when its trace is erased.",
    "estimate",
    *_at_headline("The question whose trace is erased."),
    optional("weight_before", Double, "In points per standard deviation, beside other factors."),
    optional("weight_after", Double, "The same after the erasure."),
    *_with_interval("estimate", "How far it falls, against the sign that it had."),
    optional("shuffled_erasers", Integer, "The controls, which erase shuffled ratings."),
    optional("shuffled_fall", Double, "The mean fall of this factor's weight under them."),
    optional("shuffled_sd", Double, "The standard deviation of those falls."),
    *_against_controls("the weight falls, and further than under those controls", "factors"),
    optional("erased_valid_mass", Double, "The mean valid mass after the erasure."),
    optional("shuffled_valid_mass", Double, "The same under the controls."),
    optional("cv_r_before", Double, "How well held-out states predict the factor's ratings."),
    optional("cv_r_after", Double, "The same after the erasure."),
    optional("trace_left", Double, "The share of their covariance with the factor that is left."),
)
