"""Whether one model agrees with people more than another does."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from itertools import combinations

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import stdtr, stdtrit

from analysis.cells import Cell, Row, place_of
from analysis.regression.least_squares import NEGLIGIBLE
from analysis.resampling.bootstrap import Array, moments, pearson
from analysis.resampling.clusters import Clusters, clustered_by
from analysis.significance.evidence import jackknifed

LEAST_ITEMS = 10


def between_models(cells: Iterable[Cell], measures: Mapping[str, str]) -> Iterator[Row]:
    """Yield a row for each pair of models, on each question that people rated too.

    `measures` has each model's measure in the study. If two models' differ, the written ratings of
    one stand against the expected ratings of the other.
    """
    rivals = defaultdict(list)
    for cell in sorted(cells, key=lambda cell: cell.key["rater"]):
        for question in map(str, cell.own):
            if question in cell.sources.get("human", ()) and cell.matches_design_factors(
                [question]
            ):
                rivals[question, place_of(cell.key, measure="")].append(cell)
    for (question, _), models in rivals.items():
        for first, second in combinations(models, 2):
            one, other = first.key, second.key
            is_alike = measures.get(one["rater"], "written") == measures.get(
                other["rater"], "written"
            )
            if one["rater"] != other["rater"] and is_alike == (one["measure"] == other["measure"]):
                yield one | _compared(first, second, question)


def _compared(first: Cell, second: Cell, question: str) -> Row:
    tables = first.sources["human"], first.own, second.own
    ratings = np.array([table[question] for table in tables], float)
    clusters = first.clusters(first.own.index[np.isfinite(ratings).all(axis=0)])
    return {
        "other_rater": second.key["rater"],
        "other_measure": second.key["measure"],
        "question": question,
        "health": "; ".join(filter(None, (c.health([question]) for c in (first, second)))) or None,
        **agreement_difference(ratings[0], ratings[1], ratings[2], clusters),
    }


def agreement_difference(
    people: ArrayLike, first: ArrayLike, second: ArrayLike, clusters: Clusters | None = None
) -> Row:
    """Test the first model's Pearson r with people minus the second's, on the items all rated.

    The row has n, r_first, r_second, difference, ci_low, ci_high, p_value and status. The error is
    the jackknife's, over those items or their `clusters`, so the ratings need not be normal.
    """
    ratings = np.array([people, first, second], float)
    ratings = ratings[:, np.isfinite(ratings).all(axis=0)]
    n = ratings.shape[1]
    if n < LEAST_ITEMS:
        return {"n": n, "status": f"too few items: needs {LEAST_ITEMS}"}
    if np.ptp(ratings, axis=1).min() < NEGLIGIBLE:
        return {"n": n, "status": "constant ratings"}
    z: Array = (ratings - ratings.mean(axis=1, keepdims=True)) / ratings.std(axis=1, keepdims=True)
    r = z[1:] @ z[0] / n
    row = {"n": n, "r_first": float(r[0]), "r_second": float(r[1])}
    squares = n - z**2 * n / (n - 1)  # about the mean, with each item left out in turn
    if squares.min() < NEGLIGIBLE * n:
        return row | {"status": "constant ratings but for one item"}
    without = (n * r[:, None] - z[1:] * z[0] * n / (n - 1)) / np.sqrt(squares[1:] * squares[0])
    error = float(np.sqrt(n - 1) * (without[0] - without[1]).std())
    if error < NEGLIGIBLE:
        return row | {"status": "the two models' ratings are perfectly correlated"}
    df = n - 1
    if clusters:
        columns = np.hstack([moments(z[0], model) for model in z[1:]])
        evidence = jackknifed(columns, lambda s: pearson(s[:, :6]) - pearson(s[:, 6:]), clusters)
        error, df = float(np.sqrt(evidence.variance.item())), evidence.df
        if not error > 0:
            return row | {"status": "the ratings differ only in one kind or property"}
    difference, margin = float(r[0] - r[1]), float(stdtrit(df, 0.975)) * error
    return row | {
        **({"clustered_by": clustered_by(clusters)} if clusters else {}),
        "std_error": error,
        "df": df,
        "difference": difference,
        "ci_low": max(difference - margin, -2),
        "ci_high": min(difference + margin, 2),
        "p_value": float(2 * stdtr(df, -abs(difference) / error)),
        "status": "ok",
    }
