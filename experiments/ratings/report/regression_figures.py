"""The weights of the factors, and the variance that they explain."""

import pandas as pd

from experiments.ratings.report.claims import PRODUCT, in_ordered_logit
from reporting.drawing import HOLLOW, Drawing, dots
from reporting.results import where
from reporting.sentences import stars_note
from reporting.views import View, estimated, reasons
from reporting.wording import FACTORS, spoken

_WEIGHT = "Weight in predicting acceptability"
_SHARE = "Share of the variance in acceptability"
_WEIGHTS = "Standardized weights in one linear regression per rater. Bars are 95% t intervals."
_GAINS = {
    "interaction": ("The product of prevalence and cue validity", 2),
    "psychological": ("Characteristicness and strikingness", 4),
    "all_factors": ("Factuality and overreach", 6),
}
"""What each regression adds, and how many of the factors it rests on."""
_PARTS = {
    "unique_psychological": "Only the four psychological factors",
    "shared": "Shared",
    "unique_factuality_overreach": "Only factuality and overreach",
}


def interaction(view: View) -> Drawing:
    """Draw the weights of prevalence, cue validity and their product, in both kinds of fit."""
    rows = view.chosen("regression_terms", analysis="interaction")
    linear = _weights(rows)
    linear = linear.assign(panel=linear["panel"].replace(spoken(PRODUCT), "P × C"))
    bounded = in_ordered_logit(where(linear, term=PRODUCT)).assign(panel="P × C, ordered logit")
    both = pd.concat([linear, bounded], ignore_index=True)
    figure = dots(both, "estimate", _WEIGHT, one_scale=False)
    *weights, logit = figure.axes
    # The linear weights share a scale, and log-odds have their own.
    low, high = zip(*(axes.get_xlim() for axes in weights), strict=True)
    for axes in weights:
        axes.set_xlim(min(low), max(high))
    logit.set_xlabel("log-odds")
    caption = (
        f"{_WEIGHTS} A ceiling or floor can make a product in a linear fit, so the last panel has "
        "the product of prevalence (P) and cue validity (C) in an ordered logit, which takes "
        f"ratings as ranks. {stars_note(rows)} {HOLLOW}"
    )
    unfitted = bounded[bounded["estimate"].isna()].assign(status="no ordered logit was fitted")
    return Drawing(figure, caption, [*reasons(rows), *reasons(unfitted)])


def weights(view: View) -> Drawing:
    """Draw the weights of the largest regression that could be fitted."""
    rows = _on(view, "all_factors").chosen("regression_terms", analysis="all_factors")
    if where(rows, status="ok").empty:
        rows = view.chosen("regression_terms", analysis="psychological")
    figure = dots(_weights(rows), "estimate", _WEIGHT)
    return Drawing(figure, f"{_WEIGHTS} {stars_note(rows)} {HOLLOW}", reasons(rows))


def _weights(rows: pd.DataFrame) -> pd.DataFrame:
    found = estimated(rows)
    terms = sorted(found["term"].unique(), key=lambda t: FACTORS.index(t) if t in FACTORS else 99)
    return pd.concat(where(found, term=term).assign(panel=spoken(term)) for term in terms)


def _on(view: View, analysis: str) -> View:
    return view.on("acceptability", *FACTORS[: _GAINS[analysis][1]])


def variance(view: View) -> Drawing:
    """Draw R² without and with each set of factors, from the very rows of the report's tables."""
    rows = pd.concat(
        _on(view, key).chosen("regression_fits", analysis=key).assign(panel=title)
        for key, (title, _) in _GAINS.items()
    )
    after = estimated(rows).assign(series="With")
    before = after.assign(r2=after["compared_r2"], ci_low=None, ci_high=None, is_starred=False)
    both = pd.concat([before.assign(series="Without"), after], ignore_index=True)
    caption = (
        "R² without and with what each panel names, on the same items, the latter with its 95% "
        "interval. Only the product's own panel has the product. With few items R² is too high: "
        f"report.held_out_fits has the cross-validated figures. {stars_note(rows)} {HOLLOW}"
    )
    named = rows.assign(rater=rows["name"] + " (" + rows["panel"].str.lower() + ")")
    return Drawing(dots(both, "r2", _SHARE), caption, reasons(named))


def shared_variance(view: View) -> Drawing:
    """Draw the unique and shared parts of the six factors' R²."""
    rows = view.chosen("commonality", part=list(_PARTS))
    found = estimated(rows)
    found = pd.concat(where(found, part=key).assign(panel=text) for key, text in _PARTS.items())
    caption = f"The three parts of all six factors' R², with 95% intervals. {HOLLOW}"
    figure = dots(found, "estimate", _SHARE)
    return Drawing(figure, caption, reasons(rows))
