"""The interaction as an ordered logit, which takes written ratings as ranks and no more."""

import warnings

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import linprog
from statsmodels.miscmodels.ordinal_model import OrderedModel

from analysis.bootstrap import Array
from analysis.cells import Cell, Row
from analysis.least_squares import Design, NotEstimableError, design
from analysis.specifications import INTERACTION, ORDINAL, variables

_MOST_ITERATIONS = 500


def ordinal_terms(cell: Cell) -> list[Row]:
    if cell.key["measure"] != "written":
        return []
    outcome, terms = INTERACTION.outcome, INTERACTION.terms
    health = cell.health([outcome, *variables(terms)])
    try:
        rows = _estimate(design(cell.own, outcome, terms))
    except NotEstimableError as reason:
        rows = [reason.row] * len(terms)
    shared = {"analysis": ORDINAL, "predictors_from": "own", "health": health}
    return [{**shared, "term": term, **row} for term, row in zip(terms, rows, strict=True)]


def _estimate(rows: Design) -> list[Row]:
    n, width = rows.x.shape
    if (rows.ratings != rows.ratings.round()).any():
        raise NotEstimableError("the ratings are means, not categories", n)
    ranks = np.unique(rows.ratings, return_inverse=True)[1]
    if _is_separated(ranks, rows.x):
        raise NotEstimableError("the predictors separate the ratings perfectly", n)
    with warnings.catch_warnings(action="ignore"):  # each is checked below
        model = OrderedModel(ranks, rows.x, distr="logit")
        fitted = model.fit(method="bfgs", maxiter=_MOST_ITERATIONS, gtol=1e-7, disp=False)
        curvature = -model.hessian(fitted.params)
        flat = np.abs(model.score(fitted.params)).max() / n < 1e-5
    if not (flat and np.isfinite(curvature).all() and np.linalg.eigvalsh(curvature).min() > 1e-6):
        raise NotEstimableError("the ordinal fit did not converge", n)
    columns = zip(fitted.params[:width], fitted.bse, fitted.pvalues, strict=False)
    return [
        {"estimate": estimate, "std_error": error, "p_value": p, "n": n, "status": "ok"}
        for estimate, error, p in columns
    ]


def _is_separated(ranks: NDArray[np.intp], x: Array) -> bool:
    """Whether some weights put no item on the wrong side of a threshold, and some on the right.

    The likelihood then has no maximum, and an optimiser stops at arbitrary large weights.
    """
    distinct = np.unique(np.column_stack([ranks, x]), axis=0)
    rank, x = distinct[:, 0].astype(int), distinct[:, 1:]
    thresholds = np.eye(rank.max())
    below, above = rank < rank.max(), rank > 0
    wrong_side = np.vstack(
        [
            np.hstack([x[below], -thresholds[rank[below]]]),
            np.hstack([-x[above], thresholds[rank[above] - 1]]),
        ]
    )
    best = linprog(wrong_side.sum(axis=0), wrong_side, np.zeros(len(wrong_side)), bounds=(-1, 1))
    return bool(best.success and best.fun < -1e-6)
