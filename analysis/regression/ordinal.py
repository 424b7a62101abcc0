"""Ordered logits without random effects.

They take ratings as ranks and no more, so that a scale's ends bend nothing. The log-odds of a
rating or less is that rating's threshold minus a weighted sum of the predictors.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse, special
from scipy.optimize import linprog

from analysis.cells import Cell, Row
from analysis.regression.least_squares import DesignMatrix, NotEstimableError, design_matrix
from analysis.regression.left_out import items_left_out
from analysis.regression.specifications import INTERACTION, ORDINAL, variables
from analysis.resampling.bootstrap import Array
from analysis.resampling.clusters import clustered_by
from analysis.significance.evidence import Evidence, cluster_sums, shared_out

_MOST_ITERATIONS = 40
_MOST_CATEGORIES = 11
_STEPS = 7
_RIDGE = 0.01


class OrderedLogit(NamedTuple):
    """A fitted ordered logit: P(rank <= k) = expit(thresholds[k] - x @ weights)."""

    weights: Array
    thresholds: Array
    covariance: Array
    """The covariance matrix of the weights and then the thresholds."""
    influence: Array
    """The change in each weight when a row is left out, as [row, weight]."""


def ordinal_terms(cell: Cell) -> list[Row]:
    """Return the terms of the paper's ordered logit: the interaction, on written ratings."""
    outcome, terms = INTERACTION.outcome, INTERACTION.terms
    if cell.key["measure"] != "written" or not cell.is_reported_here([outcome, *variables(terms)]):
        return []
    health = cell.health([outcome, *variables(terms)])
    try:
        rows = _estimate(design_matrix(cell.own, outcome, terms).clustered_in(cell))
    except NotEstimableError as reason:
        rows = [reason.row] * len(terms)
    shared: Row = {"analysis": ORDINAL, "predictors_from": "own", "health": health}
    shared |= {"is_usable": not health, **items_left_out(cell, [outcome, *variables(terms)])}
    return [{**shared, "term": term, **row} for term, row in zip(terms, rows, strict=True)]


def _estimate(rows: DesignMatrix) -> list[Row]:
    if not _are_whole(rows.ratings):
        raise NotEstimableError("the ratings are means, not categories", len(rows.y))
    fitted, found = ordered_logit(rows.ratings, rows.x), []
    clustered = _evidence(rows, rows.ratings, fitted) if rows.clusters else None
    for column, estimate in enumerate(fitted.weights):
        error = np.sqrt(fitted.covariance[column, column])
        test = {"std_error": error, "p_value": 2 * special.ndtr(-abs(estimate / error))}
        row: Row = {f"paper_{name}": value for name, value in test.items()}
        if clustered:
            test = {k: v for k, v in clustered.t_test(column).items() if k in (*test, "df")}
        row |= {"estimate": estimate, "n": len(rows.y), "status": "ok"}
        found.append(row | test | {"clustered_by": clustered_by(rows.clusters)})
    return found


def bounded_weights(rows: DesignMatrix) -> Evidence | None:
    """Return the ordered logit's weights for any ratings, or None if it cannot be fitted."""
    ratings = as_categories(rows.ratings)
    try:
        return _evidence(rows, ratings, ordered_logit(ratings, rows.x))
    except NotEstimableError:
        return None


def _evidence(rows: DesignMatrix, ratings: Array, fitted: OrderedLogit) -> Evidence:
    """Return the fit's weights, with one step of Newton's method without each cluster."""
    (n, width), clusters = rows.x.shape, {}
    if rows.clusters:
        at = np.r_[fitted.thresholds, fitted.weights]
        scores, parts = _Likelihood(ratings, rows.x).derivatives(at)
        by_row = np.sum([one[:, :, None] * other[:, None] for one, other in parts], axis=0)
        for name, codes in rows.clusters.items():
            rest = by_row.sum(axis=0) - cluster_sums(by_row, codes) + 1e-6 * np.eye(len(at))
            moved = np.linalg.solve(rest, cluster_sums(scores, codes)[..., None])
            clusters[name] = shared_out(moved[:, -width:, 0], codes)
    return Evidence(fitted.weights, fitted.influence, n - width - 1, clusters)


def as_categories(ratings: Array) -> Array:
    """Return ratings as few enough values for an ordered logit.

    Means and expected ratings are rounded to equal steps of their range, so that the small
    differences among those at an end count for nothing.
    """
    if _are_whole(ratings) and len(np.unique(ratings)) <= _MOST_CATEGORIES:
        return ratings
    return np.asarray(((ratings - ratings.min()) / np.ptp(ratings) * (_STEPS - 1)).round(9).round())


def _are_whole(ratings: Array) -> bool:
    return bool((ratings == ratings.round()).all())


class _Likelihood:
    """The log-likelihood of ratings, in the thresholds and then the weights of `x`."""

    def __init__(self, ratings: NDArray[Any], x: Array) -> None:
        _, self.ranks, sizes = np.unique(ratings, return_inverse=True, return_counts=True)
        self.cuts = cuts = len(sizes) - 1
        self._upper, self._lower = (
            np.hstack([np.eye(cuts + 1, cuts, -shift)[self.ranks], -x]) for shift in (0, 1)
        )
        self.start = np.r_[special.logit(sizes.cumsum()[:-1] / len(x)), np.zeros(x.shape[1])]

    def _shares(self, at: Array) -> tuple[Array, Array]:
        """Return the probability of each row's rating or less, and that of less."""
        return (
            np.where(self.ranks < self.cuts, special.expit(self._upper @ at), 1),
            np.where(self.ranks > 0, special.expit(self._lower @ at), 0),
        )

    def value(self, at: Array) -> float:
        """Return the log-likelihood."""
        up_to, below = self._shares(at)
        return float(np.log(up_to - below).sum()) if (up_to > below).all() else -np.inf

    def derivatives(self, at: Array) -> tuple[Array, list[tuple[Array, Array]]]:
        """Return each row's scores, and pairs (A, B) whose sum of A'B is the negative curvature."""
        (a, b), upper, lower = self._shares(at), self._upper, self._lower
        slope_a, slope_b = a * (1 - a) / (a - b), b * (1 - b) / (a - b)
        scores = slope_a[:, None] * upper - slope_b[:, None] * lower
        bends = upper * (slope_a * (2 * a - 1))[:, None], lower * (slope_b * (1 - 2 * b))[:, None]
        return scores, list(zip((scores, *bends), (scores, upper, lower), strict=True))

    def maximum(self, ridge: float = 0) -> Array | None:
        """Return the best parameters by Newton's method, or None. `ridge` penalizes the weights."""
        at, penalty = self.start, ridge * (np.arange(len(self.start)) >= self.cuts)
        for _ in range(_MOST_ITERATIONS):
            scores, parts = self.derivatives(at)
            if np.linalg.eigvalsh(curvature := _curvature(parts) + np.diag(penalty)).min() < 1e-6:
                break
            step = np.linalg.solve(curvature, scores.sum(axis=0) - penalty * at)
            if np.abs(step).max() < 1e-8:
                return np.asarray(at)
            least = self.value(at) - penalty @ at**2 / 2 - 1e-9
            while self.value(at + step) - penalty @ (at + step) ** 2 / 2 < least:
                step /= 2
            at = at + step
        return None


def _curvature(parts: list[tuple[Array, Array]]) -> Array:
    found: Array = np.sum([one.T @ other for one, other in parts], axis=0)
    return found


def ordered_logit(ratings: NDArray[Any], x: Array) -> OrderedLogit:
    """Fit ratings to `x` [row, predictor], which has no intercept, or raise `NotEstimableError`.

    statsmodels' OrderedModel gives the same, at many times the cost.
    """
    likelihood = _Likelihood(ratings, x)
    if (at := likelihood.maximum()) is None:
        if is_separated(likelihood.ranks, x):
            raise NotEstimableError("the predictors separate the ratings perfectly", len(x))
        raise NotEstimableError("the ordinal fit did not converge", len(x))
    (scores, parts), cuts = likelihood.derivatives(at), likelihood.cuts
    inverse = np.linalg.inv(_curvature(parts))
    leverage = np.sum([one @ inverse * other for one, other in parts], axis=(0, 2))
    influence = (scores @ inverse)[:, cuts:] / np.maximum(1 - leverage, 0.1)[:, None] ** 0.5
    return OrderedLogit(at[cuts:], at[:cuts], np.roll(inverse, -cuts, (0, 1)), influence)


def added_scores(ratings: NDArray[Any], held: Array, added: Array) -> Array | None:
    """Return each row's score for adding columns to an ordered logit, as [row, added column].

    The scores are net of the weights of `held`, and sum to about zero if the columns add nothing.
    Unlike a fit with them, this works where a cell lies wholly at an end of the scale.
    """
    if (fitted := _Likelihood(ratings, held).maximum(_RIDGE)) is None:
        return None
    size, at = len(fitted), np.r_[fitted, np.zeros(added.shape[1])]
    scores, parts = _Likelihood(ratings, np.hstack([held, added])).derivatives(at)
    curvature = _curvature(parts)
    shared = np.linalg.solve(
        curvature[:size, :size] + _RIDGE * np.eye(size), curvature[:size, size:]
    )
    net: Array = scores[:, size:] - scores[:, :size] @ shared
    return net


def is_separated(ranks: NDArray[np.intp], x: Array) -> bool:
    """Say whether some weights put no item on a threshold's wrong side, and some on the right.

    The likelihood then has no maximum, and an optimiser stops at arbitrary large weights.
    """
    distinct = np.unique(np.column_stack([ranks, x]), axis=0)
    wrong = wrong_sides(distinct[:, 0].astype(int), distinct[:, 1:])
    best = linprog(wrong.sum(axis=0), wrong, np.zeros(wrong.shape[0]), bounds=(-1, 1))
    return bool(best.success and best.fun < -1e-6)


def wrong_sides(ranks: NDArray[np.intp], x: Any) -> Any:
    """Return a sparse matrix with a row for each rating and each threshold next to it.

    Times the weights and thresholds, it gives how far the rating is on the threshold's wrong side.
    """
    x, cut = sparse.csr_array(x), np.eye(ranks.max())
    below, above = ranks < ranks.max(), ranks > 0
    return sparse.block_array([[x[below], -cut[ranks[below]]], [-x[above], cut[ranks[above] - 1]]])
