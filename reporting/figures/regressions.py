"""The weights of the factors, the variance that they explain, and the words of explanations."""

from dataclasses import replace

import pandas as pd

from reporting.figures.drawing import (
    GREY,
    HOLLOW,
    Drawn,
    dots,
    label,
    panels,
    series,
    with_interval,
)
from reporting.results import where
from reporting.views import FACTORS, NothingToShowError, View, estimated, reasons, spoken

_FITS = {
    "baseline": "Prevalence, cue validity",
    "psychological": "+ characteristicness, strikingness",
    "all_factors": "+ factuality, overreach",
}
_PARTS = {
    "unique_psychological": "Only the four psychological factors",
    "shared": "Shared",
    "unique_factuality_overreach": "Only factuality and overreach",
}
_WORDS = 12


def interaction(view: View) -> Drawn:
    return _weights(view, "interaction")


def weights(view: View) -> Drawn:
    """Those of the largest regression that could be fitted."""
    fitted = len(view.chosen("regression_terms", analysis="all_factors", status="ok"))
    return _weights(view, "all_factors" if fitted else "psychological")


def _weights(view: View, analysis: str) -> Drawn:
    rows = view.chosen("regression_terms", analysis=analysis)
    found = estimated(rows)
    terms = sorted(found["term"].unique(), key=lambda t: FACTORS.index(t) if t in FACTORS else 99)
    found = with_interval(found, "estimate", found["n"] - len(terms) - 1)
    found = pd.concat(where(found, term=term).assign(panel=spoken(term)) for term in terms)
    caption = f"Standardized weights in one regression per rater, with 95% t intervals. {HOLLOW}"
    return Drawn(
        dots(found, "estimate", "Weight in predicting acceptability"), caption, reasons(rows)
    )


def variance(view: View) -> Drawn:
    rows = view.chosen("regression_fits", analysis=list(_FITS))
    found = estimated(rows)
    found = pd.concat(where(found, analysis=key).assign(panel=text) for key, text in _FITS.items())
    caption = (
        "R² as factors are added, with 95% bootstrap intervals. With few items it is too high: "
        f"report.held_out_fits has the cross-validated figures. {HOLLOW}"
    )
    named = rows.assign(rater=rows["name"] + " (" + rows["analysis"].map(_FITS) + ")")
    return Drawn(
        dots(found, "r2", "Share of the variance in acceptability"), caption, reasons(named)
    )


def shared_variance(view: View) -> Drawn:
    rows = view.chosen("commonality", part=list(_PARTS))
    found = estimated(rows)
    found = pd.concat(where(found, part=key).assign(panel=text) for key, text in _PARTS.items())
    caption = f"The three parts of all six factors' R², with 95% bootstrap intervals. {HOLLOW}"
    figure = dots(found, "estimate", "Share of the variance in acceptability")
    return Drawn(figure, caption, reasons(rows))


def distinctive_words(view: View, count: int) -> dict[str, pd.DataFrame]:
    rows = replace(view, generic_type="all").table("explanation_terms", rater="(all models)")
    if rows.empty:
        raise NothingToShowError("no model has written explanations")
    terms = estimated(rows).astype({"z": float}).sort_values(["z", "term"])
    rejecting, accepting = terms[terms["z"] > 0][::-1], terms[terms["z"] < 0]
    return {"rejection": rejecting.head(count), "acceptance": accepting.head(count)}


def words(view: View) -> Drawn:
    sides = distinctive_words(view, _WORDS)
    figure, grid = panels([f"Before {side}" for side in sides], 0.22 * _WORDS + 0.4, sharex=True)
    for number, (axes, terms) in enumerate(zip(grid, sides.values(), strict=True)):
        axes.axvline(0, color=GREY, linewidth=0.7)
        odds = terms["log_odds"].astype(float)
        style = series(1 - number) | {"linestyle": "", "markersize": 4.5}
        axes.errorbar(odds.abs(), range(len(terms)), xerr=1.96 * odds / terms["z"], **style)
        axes.set_yticks(range(len(terms)), [label(term) for term in terms["term"]])
        axes.set_ylim(_WORDS - 0.5, -0.5)
    figure.supxlabel("Smoothed log-odds ratio, in favour of that side")
    health = pd.concat(sides.values())["health"].dropna().unique()
    caption = (
        "The terms of all models' explanations with the largest z, with ±1.96 standard deviations. "
        "Words are not independent draws, so these intervals are too narrow."
    )
    return Drawn(figure, " ".join([caption, *(f"Caution: {text}." for text in health)]))
