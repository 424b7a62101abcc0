"""Intervals, tests and health for the correlations that dbt has computed."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from itertools import combinations

import numpy as np
import pandas as pd
from scipy import special

from analysis.cells import Cell, Ratings, Row, place_of, problems_of
from analysis.grain import ALL_MODELS, without
from analysis.regression.least_squares import NEGLIGIBLE
from analysis.resampling import bootstrap
from analysis.resampling.bootstrap import Array
from analysis.resampling.clustered_bootstrap import resamples
from analysis.resampling.clusters import Clusters, clustered_by, coded, repeated_among
from analysis.significance.evidence import jackknifed

_NEARLY_ONE = 1 - 1e-12


def with_uncertainty(study: Ratings, correlations: Iterable[Row]) -> Iterator[Row]:
    """Add health, an interval and a p-value to each row of dbt's int_correlations.

    A row has its pairs in `xs` and `ys`, and their `item_numbers`. Rows in order of `n` are
    fastest, as they share resamples.
    """
    everyone = tuple(study.own["rater"].unique())
    problems = cache(lambda place, raters: problems_of(study, place, raters))
    codes = {k: coded(some.set_index("item_number")) for k, some in study.items.groupby("dataset")}

    for row in correlations:
        xs, ys, analysis = row.pop("xs"), row.pop("ys"), row["analysis"]
        numbers = row.pop("item_numbers")
        own = study.members(row["rater"]) if analysis == "group_agreement" else (row["rater"],)
        group = study.members(study.group_of.get(row["rater"]))
        others = tuple(name for name in group if name != row["rater"])
        sources = {"own": own, "human": (), "group": group, "others": others}
        place = place_of(row)
        x_measure = "expected" if analysis == "written_vs_expected" else row["measure"]
        x_place = place_of(row, measure=x_measure, wording=row["x_wording"])
        x_raters = sources[row["predictors_from"]]
        used = [(place, own, row["y_question"]), (x_place, x_raters, row["x_question"])]
        if analysis.endswith("_cue_validity"):
            used.append((place, x_raters, "cue_validity"))
        if analysis.startswith("prevalence_"):  # every model has a part in the split
            used.append((place, everyone, "prevalence"))
        said = [text for at, raters, name in used for text in problems(at, raters).get(name, [])]
        row["health"] = "; ".join(dict.fromkeys(said)) or None
        if row["status"] == "ok":
            clusters = repeated_among(codes[row["dataset"]], numbers)
            row.update(uncertainty(row["r"], np.array(xs), np.array(ys), clusters))
            if row["predictors_from"] == "group":  # its mean holds the rater's own quirks
                del row["p_value"]
        yield row


def correlate(x: Array, y: Array, x_question: str, clusters: Clusters | None = None) -> Row:
    """Return Pearson's r with its interval and test, for pairs that dbt lacks.

    `clusters` are those of the items that have both x and y.
    """
    both = np.isfinite(x + y)
    x, y, n = x[both], y[both], int(both.sum())
    if n < 3:
        return {"n": n, "status": "too few items: needs 3" if n else f"no ratings of {x_question}"}
    if min(np.ptp(x), np.ptp(y)) < NEGLIGIBLE:
        return {"n": n, "status": "constant ratings"}
    r = float(np.corrcoef(x, y)[0, 1])
    return {"n": n, "r": r, "status": "ok", **uncertainty(r, x, y, clusters or {})}


def uncertainty(r: float, x: Array, y: Array, clusters: Clusters) -> Row:
    """Return a correlation's interval and p-value. Neither is bolder than the classical one.

    The interval is the bootstrap's or, with clusters, the jackknife's on Fisher's z. There is none
    if the ratings are constant but for a few items or one cluster.
    """
    p = special.betainc((len(x) - 2) / 2, 0.5, 1 - r * r)  # the two-sided t test
    row: Row = {"p_value": p, "paper_p_value": p, "clustered_by": clustered_by(clusters)}
    if clusters:
        test = jackknifed(bootstrap.moments(x, y), _fishers_z, clusters).t_test()
        ends = np.tanh(test["ci_low"]), np.tanh(test["ci_high"])
        row["p_value"] = np.maximum(p, test["p_value"])
    else:
        order = np.lexsort((x.round(9), y.round(9)))  # the database returns pairs in any order
        ends = bootstrap.interval(bootstrap.correlations(x[order], y[order]))
    return row | _with_fishers(ends, r, len(x) - 3)


def _fishers_z(sums: Array) -> Array:
    return np.asarray(np.arctanh(bootstrap.pearson(sums).clip(-_NEARLY_ONE, _NEARLY_ONE)))


def _with_fishers(ends: tuple[float, float], r: float, precision: int) -> Row:
    """Widen an interval to hold Fisher's, in which z has a variance of one over `precision`.

    If no item is off both of two ceilings, all resamples agree on a small negative r.
    """
    reach = special.ndtri(0.975) / np.sqrt(precision) if precision > 0 else np.inf
    low, high = np.tanh(
        np.arctanh(np.clip(r, -_NEARLY_ONE, _NEARLY_ONE)) + reach * np.array([-1, 1])
    )
    return {"ci_low": float(np.minimum(ends[0], low)), "ci_high": float(np.maximum(ends[1], high))}


def inter_model(cells: Sequence[Cell], means: Iterable[Row]) -> Iterator[Row]:
    """Yield each row of `marts.inter_model_agreement` as a correlation, with its interval.

    All pairs of models share each resample of the items, or of their clusters.
    """
    models = defaultdict(list)
    for cell in cells:
        if cell.key["rater"] != "human":
            models[place_of(cell.key)].append(cell)
    for mean in means:
        question, found = mean["question"], models[place_of(mean)]
        ratings = pd.concat([cell.own.reindex(columns=[question]) for cell in found], axis=1)
        ratings = ratings.dropna(thresh=2)
        row = {
            **dict(zip(without("rater"), place_of(mean), strict=True)),
            "status": mean["status"],
            "rater": ALL_MODELS,
            "analysis": "inter_model",
            "predictors_from": "own",
            "y_question": question,
            "x_question": question,
            "x_wording": mean["wording"],
            "n": len(ratings),
            "r": mean["mean_r"],
            "health": "; ".join(filter(None, (cell.health([question]) for cell in found))) or None,
        }
        if mean["status"] == "ok":
            pairs = combinations(ratings.to_numpy().T, 2)
            drawn = resamples(len(ratings), clusters := found[0].clusters(ratings.index))
            each = [bootstrap.correlations(x, y, drawn.counts) for x, y in pairs if _varies(x, y)]
            ends = bootstrap.interval(np.mean(each, axis=0), drawn.units if clusters else None)
            row |= _with_fishers(ends, mean["mean_r"], (len(ratings) - 3) * len(each))
            row["clustered_by"] = clustered_by(clusters)
        yield row


def _varies(x: Array, y: Array) -> bool:
    both = np.isfinite(x + y)
    return bool(both.sum() >= 3 and min(np.ptp(x[both]), np.ptp(y[both])) >= NEGLIGIBLE)
