"""The words of explanations."""

import pandas as pd

from reporting.drawing import Drawing, label, panels, series
from reporting.views import NothingToShowError, View, estimated

NO_WORD = "no difference in any word is supported"
MOST_WORDS = 12


def tested_terms(view: View) -> pd.DataFrame:
    """Return the tested terms of all models' explanations, or raise NothingToShowError."""
    rows = view.table("explanation_terms", rater="(all models)")
    if (terms := estimated(rows))["is_supported"].isna().all():
        raise NothingToShowError("they have not been tested: run the study again")
    return terms


def distinctive_words(terms: pd.DataFrame, count: int) -> dict[str, pd.DataFrame]:
    """Return the `count` supported terms with the largest z, for rejection and for acceptance."""
    terms = terms[terms["is_starred"]].astype({"z": float}).sort_values(["z", "term"])
    rejecting, accepting = terms[terms["z"] > 0][::-1], terms[terms["z"] < 0]
    return {"rejection": rejecting.head(count), "acceptance": accepting.head(count)}


def cautions(terms: pd.DataFrame) -> list[str]:
    """Return a sentence for each problem with the ratings behind these terms."""
    return [f"Caution: {text}." for text in terms["health"].dropna().unique()]


def words(view: View) -> Drawing:
    """Draw the log-odds of the terms that stand out before rejection and before acceptance."""
    sides = distinctive_words(tested := tested_terms(view), MOST_WORDS)
    if not (lines := max(map(len, sides.values()))):
        raise NothingToShowError(NO_WORD)
    figure, grid = panels([f"Before {side}" for side in sides], 0.22 * lines + 0.4, sharex=True)
    for number, (axes, terms) in enumerate(zip(grid, sides.values(), strict=True)):
        odds = terms["log_odds"].astype(float).abs()
        axes.barh(range(len(terms)), odds, 0.6, color=series(1 - number)["color"])
        axes.set_yticks(range(len(terms)), [label(term) for term in terms["term"]])
        axes.set_ylim(lines - 0.5, -0.5)
        if terms.empty:
            axes.text(0.5, 0.5, "No word passes", ha="center", transform=axes.transAxes)
    figure.supxlabel("Smoothed log-odds ratio, in favour of that side")
    caption = (
        f"Of the {len(tested):,} terms of all models' explanations, {tested['is_starred'].sum():,} "
        "are supported by a permutation test over items. Shown are those of them with the "
        "largest z, in its order."
    )
    return Drawing(figure, " ".join([caption, *cautions(tested)]))
