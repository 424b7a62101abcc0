"""The claims about correlations, types of generic, shared variance and the speaker model."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from math import isnan
from typing import Any

import pandas as pd

from analysis.cells import Row
from analysis.grain import KEYS
from analysis.significance.rule import Effect
from analysis.significance.wordings import reversals, with_other_wordings
from engine.claims import Claim, ClaimList, effect_of, number
from experiments.ratings.claims import phrases
from experiments.ratings.claims.phrases import Headlines, by_sign
from reporting import apa
from reporting.wording import spoken, spoken_rater

_WITH_PREVALENCE = {
    ("factors", "cue_validity"): "",
    ("factors", "acceptability"): "",
    ("prevalence_agreed", "acceptability"): " where the models agree on prevalence",
    ("prevalence_disputed", "acceptability"): " where the models dispute prevalence",
}
"""The correlations with prevalence that the report tests, with the words for their items."""
_SIDES = {
    "minority_vs_statistical": ("minority characteristic", "majority statistical ones"),
    "minority_vs_statistical_given_prevalence": (
        "minority characteristic",
        "majority statistical ones of the same prevalence",
    ),
    "principled_vs_other": ("principled", "other ones"),
    "striking_vs_other": ("striking", "other ones"),
}
_RULE = "prevalence, cue validity and their product"


def judged_comparisons(
    tables: dict[str, pd.DataFrame], claims: ClaimList, headlines: Headlines
) -> dict[str, pd.DataFrame]:
    """Add the claims of those tables that are not of regressions, and return them with verdicts."""
    correlation = ["analysis", "predictors_from", "y_question", "x_question"]
    if len(rows := tables.get("correlations", pd.DataFrame())):  # SQL gives them in any order
        order = [name for name in (*correlation, *KEYS) if name in rows]
        tables = tables | {"correlations": rows.sort_values(order, ignore_index=True)}
    kinds: dict[str, tuple[list[str], Callable[[Row], Claim | None]]] = {
        "correlations": (correlation, partial(_correlation, headlines)),
        "agreement_differences": (["other_rater", "question"], _agreement_difference),
        "speaker_fits": ([], _speaker),
        "commonality": (["part"], _shared_variance),
        "type_contrasts": (["contrast"], _type_contrast),
    }
    return {
        name: claims.judged(with_other_wordings(tables[name], result), of).drop(columns="reworded")
        for name, (result, of) in kinds.items()
        if name in tables
    }


def _effect(row: Row, estimate: str = "estimate", **more: Any) -> Effect:
    return effect_of(row, estimate, doubts=list(reversals(row, estimate)), **more)


def _with_interval(effect: Effect) -> Effect:
    """Doubt a correlation that has no interval: its t test alone fails on skewed ratings."""
    doubt = "too few items differ from the rest for an interval"
    return replace(effect, doubts=[doubt, *effect.doubts]) if isnan(effect.ci_low) else effect


def _correlation(headlines: Headlines, row: Row) -> Claim | None:
    analysis, question, is_headline = row["analysis"], row["y_question"], False
    sign = by_sign(number(row, "r"), "positively", "negatively")
    if analysis in ("human_agreement", "group_agreement"):
        name = phrases.with_measure(f"agreement with people: {question}", row)
        rated = f"ratings of {spoken(question)}"
        ours = rated if phrases.is_of_ratings(row) else phrases.outcome(row, question)
        topic = f"agreement with people on {spoken(question)}"
        topic += f" (by {ours})" * (not phrases.is_of_ratings(row))
        found = f"{ours} correlated {sign} with people's" + f" {rated}" * (ours != rated)
        if analysis == "group_agreement":  # a group may have the name of a model
            name, topic, found = f"group's {name}", f"the group's {topic}", f"the mean {found}"
        elif phrases.is_of_ratings(row) and row["generic_type"] == "all":
            is_headline = (row["dataset"], question) in headlines.questions
    elif (analysis, question) in _WITH_PREVALENCE and row["x_question"] == "prevalence":
        name, items = (
            f"correlation with prevalence: {question}",
            _WITH_PREVALENCE[analysis, question],
        )
        name += f", {analysis}" * bool(items)
        topic = f"the correlation of {spoken(question)} with prevalence{items}"
        found = f"{spoken(question)} correlated {sign} with prevalence{items}"
    else:
        return None
    if row["status"] != "ok" and not (is_headline and row["n"]):
        return None
    effect, sample = _with_interval(_effect(row, "r")), phrases.statistics(row)
    return Claim(name, "paper", effect, topic, found, "r", "", sample, is_headline=is_headline)


def _agreement_difference(row: Row) -> Claim | None:
    if row["status"] != "ok":
        return None
    other, question = spoken_rater(row["other_rater"]), spoken(row["question"])
    other += " (expected ratings)" * (row["other_measure"] == "expected")
    first, second = (apa.decimal(row[name], is_bounded=True) for name in ("r_first", "r_second"))
    more = by_sign(row["difference"], "more", "less")
    return Claim(
        f"agreement against {row['other_rater']}: {row['question']}",
        "paper",
        _effect(row, "difference"),
        f"the difference from {other} in agreement with people on {question}",
        f"ratings of {question} agreed {more} with people's than those of {other} did "
        f"(r = {first} against {second})",
        symbol="Δr",
        statistics=phrases.statistics(row, phrases.t_test(row, "difference")),
    )


def _speaker(row: Row) -> Claim | None:
    if isnan(difference := number(row, "r2_difference")):
        return None
    better = by_sign(difference, "better", "worse")
    return Claim(
        "speaker model against the rule",
        "paper",
        _effect(row, "r2_difference", ci_low=row["difference_low"], ci_high=row["difference_high"]),
        f"whether the speaker model predicts acceptability better than {_RULE}",
        f"the speaker model predicted the acceptability of held-out properties {better} than "
        f"{_RULE} did",
        symbol="ΔR²",
        statistics=f"{row['n_properties']:,.0f} properties",
    )


def _shared_variance(row: Row) -> Claim | None:
    if row["part"] != "shared" or row["status"] != "ok":
        return None
    both = "factuality and overreach"
    return Claim(
        "shared variance",
        "paper",
        _effect(row),
        f"the variance in acceptability that {both} share with the four other factors",
        by_sign(
            row["estimate"],
            f"{both} shared explained variance in acceptability with the four other factors",
            f"{both} and the four other factors explained more together than apart",
        ),
        symbol="R²",
        statistics=phrases.statistics(row),
    )


def _type_contrast(row: Row) -> Claim | None:
    if row["status"] != "ok":
        return None
    name, effect = f"types of generic: {row['contrast']}", _effect(row)
    if row["contrast"] in _SIDES:
        first, second = _SIDES[row["contrast"]]
        question = "strikingness" if first == "striking" else "characteristicness"
        higher = by_sign(row["estimate"], "higher", "lower")
        topic = f"the difference in {question} between {first} generics and {second}"
        found = f"{first} generics were rated {higher} in {question} than {second}"
        sample = phrases.statistics(row, phrases.t_test(row))
        return Claim(name, "paper", effect, topic, found, "difference", "points", sample)
    units = row["contrast"].removeprefix("rank_by_") + "s"
    theirs = f"people's ratings of principled connection, over {units}"
    return Claim(
        name,
        "paper",
        _with_interval(effect) if units == "items" else effect,
        f"the rank correlation of characteristicness with {theirs}",
        f"characteristicness {by_sign(row['estimate'], 'rose', 'fell')} with {theirs}",
        symbol="ρ",
        statistics=phrases.statistics(row, unit=units),
    )
