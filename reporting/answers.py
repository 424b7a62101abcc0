"""The generics paper's three questions, answered in sentences from a study's own numbers."""

from collections.abc import Callable, Iterator

import pandas as pd

from reporting.figures.regressions import distinctive_words
from reporting.figures.steering import main_effects
from reporting.results import where
from reporting.views import FACTORS, NothingToShowError, View, estimated, listed, spoken

_ALPHA = 0.05
_AGAINST_ACCEPTANCE = "overreach"

Sentences = Callable[[View], Iterator[str]]


def answer(view: View, parts: dict[Sentences, str]) -> list[str]:
    """A paragraph for each part, which says why if it has nothing to tell."""
    paragraphs = []
    for part, otherwise in parts.items():
        try:
            paragraphs.append(" ".join(part(view)))
        except NothingToShowError as reason:
            paragraphs.append(f"{otherwise} ({reason}).")
    return paragraphs


def _trusted(rows: pd.DataFrame) -> tuple[pd.DataFrame, list[str]]:
    """Models with unhealthy ratings are left out, unless they are all that there is."""
    found = estimated(rows)
    poor = found.dropna(subset="health")["rater"].unique()
    healthy = found[~found["rater"].isin(poor)]
    remarks = []
    if len(healthy[healthy["rater"] != "human"]) and len(poor):
        found = healthy
        remarks.append(f"This leaves out {listed(list(poor))}, for unhealthy ratings.")
    elif len(poor):
        remarks.append(f"Treat {listed(list(poor))} with caution: these ratings are unhealthy.")
    failed = rows[~rows["rater"].isin(estimated(rows)["rater"]) & (rows["rater"] != "human")]
    for status, some in failed.groupby("status"):
        remarks.append(
            f"There is no estimate for {listed(list(some['rater'].unique()))} ({status})."
        )
    return found, remarks


def _for_each(rows: pd.DataFrame, column: str, form: str = "{:.0%}") -> str:
    """55% for people and 31% to 60% for the 6 models."""
    people, models = where(rows, rater="human"), rows[rows["rater"] != "human"]
    parts = [f"{form.format(value)} for people" for value in people[column]]
    if len(models):
        ends = dict.fromkeys(map(form.format, (models[column].min(), models[column].max())))
        parts.append(f"{' to '.join(ends)} for {_who(models)}")
    return " and ".join(parts).replace("-0%", "0%")


def _who(models: pd.DataFrame) -> str:
    return str(models["name"].iloc[0]) if len(models) == 1 else f"the {len(models)} models"


def _verdict(rows: pd.DataFrame, holds: "pd.Series[bool]") -> str:
    """for people and 4 of the 6 models; for people, but not for smol."""
    yes: list[str] = []
    no: list[str] = []
    models, count = rows[rows["rater"] != "human"], holds[rows["rater"] != "human"].sum()
    for own in holds[rows["rater"] == "human"]:
        (yes if own else no).append("people")
    if len(models):
        how_many = (
            f"{'all' if count == len(models) else count or 'any'} of " if len(models) > 1 else ""
        )
        (yes if count else no).append(how_many + _who(models))
    if not yes:
        return f"not significant for {' or '.join(no)}"
    return f"significant for {' and '.join(yes)}" + (
        f", but not for {' or '.join(no)}" if no else ""
    )


def _significant(rows: pd.DataFrame) -> "pd.Series[bool]":
    return rows["p_adjusted"].astype(float) < _ALPHA


def _items_behind(fits: pd.DataFrame) -> str:
    if fits["n"].nunique() == 1:
        return f"This rests on {fits['n'].max():,} items."
    return f"The items behind this number {_for_each(fits, 'n', '{:,}')}."


def _rule(view: View) -> Iterator[str]:
    fits, remarks = _trusted(view.chosen("regression_fits", analysis="interaction"))
    yield (
        "The share of variance in acceptability that prevalence, cue validity and their product "
        f"explain is {_for_each(fits, 'r2')}."
    )
    raters = list(fits["rater"])
    held_out = view.chosen("held_out_fits", analysis="interaction", status="ok", rater=raters)
    if len(held_out):
        yield f"On held-out items it is {_for_each(held_out, 'r2')}."
    yield _items_behind(fits)
    terms = view.chosen(
        "regression_terms", analysis="interaction", term="prevalence:cue_validity", rater=raters
    )
    holds = _verdict(terms, _significant(terms) & (terms["estimate"] < 0))
    yield f"The paper's interaction (cue validity counts most at low prevalence) is {holds}."
    if len(opposed := terms[_significant(terms) & (terms["estimate"] > 0)]):
        yield f"Its opposite is significant for {listed(list(opposed['name']))}."
    yield from remarks


def _adding(view: View, analysis: str, factors: str) -> Iterator[str]:
    fits, remarks = _trusted(view.chosen("regression_fits", analysis=analysis))
    yield f"Adding {factors} explains a further {_for_each(fits, 'r2_change')}."
    yield f"This gain is {_verdict(fits, _significant(fits))}."
    yield _items_behind(fits)
    yield from remarks


def _psychological(view: View) -> Iterator[str]:
    return _adding(view, "psychological", "characteristicness and strikingness to the first two")


def _words(view: View) -> Iterator[str]:
    sides = distinctive_words(view, 5)
    for side, terms in sides.items():
        words = listed([f"“{term}”" for term in terms["term"]])
        yield f"Explanations that end in {side} stand out by {words or 'no word'}."
    for text in pd.concat(sides.values())["health"].dropna().unique():
        yield f"Caution: {text}."


def _model_derived(view: View) -> Iterator[str]:
    yield from _adding(
        view, "all_factors", "factuality and overreach to the four psychological factors"
    )


def _shared(view: View) -> Iterator[str]:
    parts, remarks = _trusted(view.chosen("commonality", part="shared_fraction"))
    yield (
        "Of what the four psychological factors explain, factuality and overreach also explain "
        f"{_for_each(parts, 'estimate')}."
    )
    yield from remarks


def _steering(view: View) -> Iterator[str]:
    rows = main_effects(view)
    peaks = where(estimated(rows), is_headline=True, is_random=False)
    for rater, some in peaks.groupby("rater", sort=False):
        top = max(some.to_dict("records"), key=lambda row: abs(row["effect"]))
        yield (
            f"In {rater}, at layer {top['layer']}, {spoken(top['factor'])} has the largest effect: "
            f"over the doses given, expected acceptability has a slope of {top['effect']:+.2f} "
            "points per typical distance."
        )
        known = where(some, factor=FACTORS)
        agrees = (known["effect"] < 0) == (known["factor"] == _AGAINST_ACCEPTANCE)
        if len(known):
            yield f"The sign is the predicted one for {agrees.sum()} of {len(known)} factors."
        clear = some[some["p_random_adjusted"].astype(float) < _ALPHA]["factor"].map(spoken)
        controls, beyond = top["random_directions"], listed(list(clear)) or "none"
        yield f"Effects significantly beyond those of {controls} random direction(s): {beyond}."
        if doubtful := list(some.dropna(subset="health")["factor"].map(spoken)):
            yield f"Unhealthy ratings or a doubtful direction are behind {listed(doubtful)}."
    for rater in rows["rater"][~rows["rater"].isin(peaks["rater"])].unique():
        yield f"{rater} has no result ({'; '.join(where(rows, rater=rater)['status'].unique())})."


QUESTIONS: dict[str, dict[Sentences, str]] = {
    "How far do the factors of human studies explain acceptability?": {
        _rule: "The rule of prevalence and cue validity could not be fitted",
        _psychological: "Characteristicness and strikingness could not be added",
    },
    "What else do models point to, and how does it relate to those factors?": {
        _words: "The words of explanations could not be compared",
        _model_derived: "Factuality and overreach could not be added",
        _shared: "The variance could not be split between the two kinds of factor",
    },
    "Does shifting a model along a factor's direction change its judgments as predicted?": {
        _steering: "Steering has no result"
    },
}
