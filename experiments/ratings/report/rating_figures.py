"""Agreement with people, and ratings against prevalence."""

from collections import defaultdict
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from scipy.special import stdtrit

from analysis.resampling.bootstrap import Array
from analysis.resampling.clusters import coded, repeated_among, with_kinds
from analysis.significance.evidence import Evidence, jackknifed
from experiments.ratings.report.agreement import correlations, places
from experiments.ratings.report.claims import PRODUCT
from reporting.drawing import GREY, HOLLOW, Drawing, dots, legend, panels, series
from reporting.results import where
from reporting.sentences import stars_note
from reporting.views import NotAskedError, NothingToShowError, View, estimated, no_room, reasons
from reporting.wording import PSYCHOLOGICAL, RULE, qualified, spoken, spoken_rater

_Ratings = dict[Any, pd.DataFrame]
"""A table with a row per item and a column per question, by rater and measure."""

_HIGH_CUE_VALIDITY = 1.3
_END = 3
_MEASURES = ["written", "expected"]
_HALVES = ["high_cue_validity", "low_cue_validity"]
_SOURCES = {
    "own": ("", "its own ratings"),
    "human": (", as people rate it", "people's mean ratings"),
    "others": (
        ", as the group's other models rate it",
        "the mean ratings of the other models in its group, without its own",
    ),
}
"""The words for the axis and for the caption, by whose ratings the predictors are."""
_LINES = (
    "Lines are least-squares fits. Their 95% bands allow for repeated kinds and properties. "
    "Whole-number ratings are jittered upwards or downwards. † rests on unhealthy ratings."
)


def agreement(view: View) -> Drawing:
    """Draw each model's correlation with people, with a panel per question and condition."""
    rows = view.on_measure(correlations(view))
    groups = view.table("correlations", analysis="group_agreement", status="ok")
    groups = groups[groups["measure"] == groups["rater"].map(view.measures).fillna("written")]
    groups = groups.assign(rater=groups["rater"].map("Mean of {}".format)).sort_values("rater")
    found = pd.concat([estimated(rows), groups])
    shown, more = places(view, found)
    found = pd.concat(
        place.in_condition(where(found, y_question=question)).assign(
            panel=qualified(spoken(question), place.condition)
        )
        for question, place in shown
    )
    found = found.assign(name=found["rater"].map(spoken_rater), series=found["measure"])
    measures = [measure for measure in _MEASURES if measure in set(found["measure"])]
    figure = dots(found, "r", "Correlation with people's mean rating", kinds=measures)
    ceilings = view.table("noise_ceilings", status="ok")
    for axes, (question, place) in zip(figure.axes, shown, strict=True):
        for row in place.in_condition(where(ceilings, question=question)).to_dict("records"):
            axes.axvline(row["ceiling"], color=GREY, linestyle="--", linewidth=1)
            if pd.notna(row["ci_low"]):
                axes.axvspan(row["ci_low"], row["ci_high"], color=GREY, alpha=0.2, linewidth=0)
    caption = (
        f"Pearson's r for {' and '.join(measures)} ratings over {view.items_used}, "
        f"with 95% intervals. {stars_note(rows)} {HOLLOW}"
    )
    if len(ceilings):
        caption += " A dashed line is the most that people's own disagreement allows."
        caption += " Its band is a 95% interval." * bool(ceilings["ci_low"].count())
    caption += f" {no_room(more)}" * bool(more)
    whose = rows["rater"] + "'s " + rows["measure"] + " " + rows["y_question"].map(spoken)
    named = rows.assign(rater=[*map(qualified, whose, rows["condition"])])
    return Drawing(figure, caption, reasons(named))


def feature_agreement(view: View) -> Drawing:
    """Draw the agreement on feature-describing items: the generics paper's Table 3."""
    types = view.table("items", status=["ok", "repaired"])["generic_type"]
    if types.eq("feature").nunique() < 2:
        raise NotAskedError("it needs both feature-describing items and others")
    return agreement(replace(view, generic_type="feature"))


def rule(view: View, source: str = "own") -> Drawing:
    """Draw acceptability against prevalence, at high and low cue validity.

    These are the generics paper's Figures 3 and 5. `source` says whose ratings the two predictors
    are: "own", "human" or "others".
    """
    axis, whose = _SOURCES[source]
    lines = view.on_measure(view.table("correlations", predictors_from=source, analysis=_HALVES))
    lines = where(lines, y_question="acceptability", x_question="prevalence")
    products = view.table("regression_terms", analysis="interaction", term=PRODUCT)
    products = view.on_measure(where(products, predictors_from=source))
    ratings = _ratings(view, list(RULE))
    rated = {
        rater: _rule_items(view, ratings, rater, source)
        for rater in (view.results.raters if source == "own" else lines["rater"].unique())
    }
    if not (rated := {rater: items for rater, items in rated.items() if len(items)}):
        raise NotAskedError("it needs ratings of acceptability, and the source's of the predictors")
    codes = _kinds(view)
    figure, grid = _against_prevalence(view, list(rated), pd.concat([lines, products]))
    for axes, (rater, items) in zip(grid, rated.items(), strict=True):
        high = items["cue_validity"] > _HIGH_CUE_VALIDITY + 1e-9  # dbt's margin for rounding
        many = len(items) > (200 if len(rated) < 3 else 80)
        for number, some in enumerate((items[high], items[~high])):
            x, y = some["prevalence"], some["acceptability"]
            _cloud(axes, x, y, number, whole=_is_whole(view, rater), many=many)
            if len(where(lines, rater=rater, analysis=_HALVES[number], status="ok")):
                _line(axes, x, y, number, codes)
        _note(axes, _product(where(products, rater=rater, status="ok")))
    figure.supxlabel(f"Prevalence (%){axis}")
    figure.supylabel("Acceptability")
    legend(figure, [f"Cue validity above {_HIGH_CUE_VALIDITY}", "Lower cue validity"])
    caption = (
        f"Each rater's acceptability on {view.items_used}. Prevalence and cue validity are "
        f"{whose}. {_LINES} P × C is the standardized weight of their product, and then its "
        f"log-odds in an ordered logit, which allows for the ends of the scale. "
        f"{stars_note(products)}"
    )
    lines = where(lines, rater=list(rated))
    named = lines["rater"].map(spoken_rater) + " at " + lines["analysis"].map(spoken)
    return Drawing(figure, caption, reasons(lines.assign(rater=named)))


def psychological_correlations(view: View) -> pd.DataFrame:
    """Return the correlations of characteristicness and strikingness with prevalence."""
    rows = view.chosen("correlations", analysis="factors")
    # A pair is stored in the order of the alphabet.
    first = where(rows, y_question="characteristicness", x_question="prevalence")
    second = where(rows, y_question="prevalence", x_question="strikingness")
    rows = pd.concat([first, second], keys=PSYCHOLOGICAL, names=["factor"]).reset_index("factor")
    return rows[(rows["rater"] != "human") | (rows["n"] > 0)]


def psychological(view: View) -> Drawing:
    """Draw characteristicness and strikingness against prevalence: the paper's Figure 6."""
    rows = psychological_correlations(view)
    if not rows["n"].any():
        raise NothingToShowError("no one has rated prevalence and either of them")
    raters = [rater for rater in view.results.raters if where(rows, rater=rater)["n"].any()]
    ratings = _ratings(view, ["prevalence", *PSYCHOLOGICAL])
    codes = _kinds(view)
    figure, grid = _against_prevalence(view, raters, rows)
    for axes, rater in zip(grid, raters, strict=True):
        items = ratings[rater, view.measures[rater]]
        many, said = len(items) > (100 if len(raters) < 3 else 40), []
        for number, factor in enumerate(PSYCHOLOGICAL):
            some = items[["prevalence", factor]].dropna()
            x, y = some["prevalence"], some[factor]
            _cloud(axes, x, y, number, whole=_is_whole(view, rater), many=many)
            for r in where(rows, rater=rater, factor=factor, status="ok")["r"]:
                _line(axes, x, y, number, codes)
                said.append(f"{('Ch', 'S')[number]} r = {_signed(r)}")
        _note(axes, ", ".join(said))
    figure.supxlabel("Prevalence (%)")
    figure.supylabel("Rating")
    legend(figure, ["Characteristicness (Ch)", "Strikingness (S)"])
    caption = (
        f"Each rater's own ratings of {view.items_used}, with each factor's correlation with "
        f"prevalence. {_LINES}"
    )
    pairs = rows[["rater", "factor"]].itertuples(index=False)
    rows = rows[[factor in view.asked[rater == "human"] for rater, factor in pairs]]
    named = rows["rater"].map(spoken_rater) + " on " + rows["factor"]
    return Drawing(figure, caption, reasons(rows.assign(rater=named)))


def _ratings(view: View, questions: list[str]) -> _Ratings:
    """Return both measures, as a model's predictors from others are on its own measure."""
    rows = view.on(*questions).ratings()
    if view.generic_type != "all":
        rows = where(rows, generic_type=view.generic_type)
    wide = rows.pivot(index=["rater", "measure", "sentence"], columns="question", values="rating")
    wide = wide.reindex(columns=questions).astype(float)
    found: _Ratings = defaultdict(lambda: pd.DataFrame(columns=questions, dtype=float))
    for key, some in wide.groupby(["rater", "measure"]):
        found[key] = some.droplevel(["rater", "measure"])
    return found


def _kinds(view: View) -> pd.DataFrame:
    """Return the codes of each item's kind and property, by its sentence."""
    return coded(with_kinds(view.table("items")).set_index("sentence"))


def _rule_items(view: View, ratings: _Ratings, rater: str, source: str) -> pd.DataFrame:
    measure = view.measures[rater]
    rated = theirs = ratings[rater, measure]
    if source == "human":
        theirs = ratings["human", "written"]
    elif source == "others":
        groups = view.results.table("raters").set_index("rater")["rater_group"]
        others = groups.index[groups == groups[rater]].drop(rater)
        theirs = pd.concat([rated[:0], *(ratings[name, measure] for name in others)])
        theirs = theirs.groupby(level=0).mean()
    return theirs.assign(acceptability=rated["acceptability"]).dropna()


def _against_prevalence(
    view: View, raters: list[str], results: pd.DataFrame
) -> tuple[Figure, list[Axes]]:
    flagged = set(results.dropna(subset="health")["rater"])
    titles = [view.name(rater) + " †" * (rater in flagged) for rater in raters]
    figure, grid = panels(titles, 2.4 if len(raters) < 3 else 1.9, 3, sharex=True, sharey=True)
    # Below the scale is room for a note.
    grid[0].set(xlim=(-4, 104), ylim=(-4.2, 3.4), yticks=range(-3, 4), xticks=range(0, 101, 25))
    return figure, grid


def _is_whole(view: View, rater: str) -> bool:
    """Say whether a rater's ratings are whole numbers, which need jitter to be seen."""
    return rater != "human" and view.measures[rater] == "written"


def _cloud(
    axes: Axes, x: "pd.Series[float]", y: "pd.Series[float]", number: int, whole: bool, many: bool
) -> None:
    shown = y + whole * np.random.default_rng(number).uniform(-0.2, 0.2, len(y))
    look: dict[str, Any] = {"alpha": 0.25 if many else 0.7, "linewidths": 0, "rasterized": many}
    # Below the bands, a panel's two clouds become one image.
    axes.scatter(x, shown, 5 if many else 16, zorder=0.9, **look, **series(number))


def _line(
    axes: Axes, x: "pd.Series[float]", y: "pd.Series[float]", number: int, codes: pd.DataFrame
) -> None:
    (slope, intercept), n = np.polyfit(x, y, 1), len(x)
    spread = np.sqrt(((y - intercept - slope * x) ** 2).sum() / (n - 2))
    along = np.linspace(x.min(), x.max(), 30)
    along = along[np.abs(intercept + slope * along) <= _END]
    leverage = 1 / n + (along - x.mean()) ** 2 / ((x - x.mean()) ** 2).sum()
    line, half = intercept + slope * along, stdtrit(n - 2, 0.975) * spread * np.sqrt(leverage)
    if clusters := repeated_among(codes, x.index):
        columns = np.column_stack([np.ones(n), x, y, x * x, x * y])
        half = np.array(
            [_reach(jackknifed(columns, partial(_height, at), clusters)) for at in along]
        )
    colour = series(number)["color"]
    ends = np.clip([line - half, line + half], -_END, _END)
    axes.fill_between(along, *ends, color=colour, alpha=0.18, linewidth=0)
    axes.plot(along, line, color=colour, linestyle="-" if number == 0 else "--")


def _height(at: float, sums: Array) -> Array:
    """Return the least-squares line's value at one x, from sums of 1, x, y, x² and xy."""
    _, x, y, xx, xy = (sums / sums[:, :1]).T
    return np.asarray(y + (at - x) * (xy - x * y) / np.maximum(xx - x * x, 1e-9))


def _reach(height: Evidence) -> float:
    return float(height.t_test()["ci_high"] - height.estimate.item())


def _product(rows: pd.DataFrame) -> str:
    if rows.empty:
        return ""
    linear, bounded = (_signed(rows[name].iloc[0]) for name in ("estimate", "bounded_estimate"))
    return f"P × C {linear}, logit {bounded}" + " *" * bool(rows["is_starred"].any())


def _signed(value: float | None) -> str:
    return "not fitted" if pd.isna(value) else f"{value:z.2f}".replace("-", "−")


def _note(axes: Axes, text: str) -> None:
    axes.text(0.98, 0.02, text, ha="right", transform=axes.transAxes, in_layout=False)
