"""What pushes along each direction do, by layer and by dose."""

import pandas as pd
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator

from experiments.steering.settings import SteeringSection
from reporting.drawing import GREY, Drawing, band, legend, panels, series, with_interval
from reporting.results import where
from reporting.views import NothingToShowError, View, estimated, reasons
from reporting.wording import FACTORS, spoken

_RANDOM = r"random(?:_\d+)?"
_CAUTION = (
    "Nearly any direction has some effect, so an interval that excludes zero is no finding: the "
    "test is against shuffled controls. A dotted line rests on unhealthy ratings, a doubtful "
    "direction or few items."
)


def main_effects(view: View) -> pd.DataFrame:
    """Return the effects of the directions that are fitted to the first of `fitted_to`."""
    first = view.results.experiment_settings("steering", SteeringSection).fitted_to[0]
    if (rows := view.table("steering_effects", fitted_to=first)).empty:
        raise NothingToShowError(_why_unsteered(view))
    return rows.assign(is_random=rows["factor"].str.fullmatch(_RANDOM))


def _why_unsteered(view: View) -> str:
    for each in view.results.settings.custom_questions:
        if each.name == "acceptability" and each.datasets and view.dataset not in each.datasets:
            return "acceptability is not asked of these items"
    return "no model was steered on these items"


def by_layer(view: View) -> Drawing:
    """Draw each direction's effect at each layer, with a panel for each model."""
    rows = main_effects(view)
    figure = _lines(estimated(rows), "layer", "effect", "Layer")
    caption = "The slope of the change on the dose, with 95% t intervals."
    return Drawing(figure, f"{caption} {_CAUTION}", _left_out(rows))


def by_dose(view: View) -> Drawing:
    """Draw the change in acceptability at each dose, at each model's headline layer."""
    rows = main_effects(view)
    keys = ["rater", "fitted_to", "factor", "layer"]
    peaks = where(estimated(rows), is_headline=True)[[*keys, "is_random", "health"]]
    if (doses := peaks.merge(view.table("dose_responses"), on=keys)).empty:
        raise NothingToShowError("there is no headline layer")
    doses = with_interval(doses, "mean_change", doses["n"] - 1)
    doses["rater"] += ", layer " + doses["layer"].astype(str)
    figure = _lines(doses, "dose", "mean_change", "Dose, in typical distances")
    caption = "The mean change at the headline layer, with 95% t intervals over items."
    return Drawing(figure, f"{caption} {_CAUTION}", _left_out(rows))


def _left_out(rows: pd.DataFrame) -> list[str]:
    named = rows[~rows["is_random"]]
    return reasons(named.assign(rater=named["rater"] + "'s " + named["factor"].map(spoken)))


def _lines(rows: pd.DataFrame, x: str, y: str, x_axis: str) -> Figure:
    raters, present = list(rows["rater"].unique()), set(rows[~rows["is_random"]]["factor"])
    factors = [*FACTORS, *sorted(present - set(FACTORS))]
    figure, grid = panels(raters, 2.5 if len(raters) < 3 else 2.0, 3, sharey=True)
    for axes, rater in zip(grid, raters, strict=True):
        axes.axhline(0, color="black", linewidth=0.5)
        for factor, some in where(rows, rater=rater).sort_values(x).groupby("factor"):
            if factor in present:
                dashes = ":" if some["health"].notna().any() else "-"
                band(axes, some, x, y, series(factors.index(str(factor))) | {"linestyle": dashes})
            else:
                axes.plot(some[x], some[y], color=GREY, linewidth=0.8, marker=".", markersize=2)
        axes.xaxis.set_major_locator(MaxNLocator(6, integer=x == "layer", min_n_ticks=1))
    figure.supxlabel(x_axis)
    figure.supylabel("Change in expected acceptability")
    shown = [factor for factor in factors if factor in present]
    keys = [Line2D([], [], **series(factors.index(factor))) for factor in shown]
    legend(figure, [*map(spoken, shown), "random"], [*keys, Line2D([], [], color=GREY)])
    return figure
