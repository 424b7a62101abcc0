"""Whether a predictor adds to the others, or only makes up for the error in their ratings.

The other predictors' weights are fitted free of that error: with the ratings in other wordings as
instruments, or less the error variance that participants show. A score test then asks whether what
is left goes with the predictor. Unless participants show a predictor's error, lower and lower
reliabilities are tried too: wordings may share error, which an instrument does not remove.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from analysis.cells import Cell
from analysis.regression.least_squares import NEGLIGIBLE, DesignMatrix, residualize
from analysis.resampling.bootstrap import Array
from analysis.significance.evidence import ClusterInfluence, Evidence
from analysis.significance.rule import ALPHA

ASSUMED_RELIABILITY = 0.8
"""A result counts only if it stands when ratings whose error is unknown are this unreliable."""

_TRIED = np.arange(100, 29, -5) / 100
_BETWEEN = np.arange(100, 29, -1) / 100


@dataclass(frozen=True)
class Replicates:
    """What is known of the error in a design's predictors. Arrays are [item, term]."""

    instruments: Array
    """The z-scored ratings in other wordings, or the predictor itself if it needs or has none."""
    errors: Array
    """The error variances of people's means, in z-scores. Zero where they are unknown."""
    reliabilities: dict[str, float]
    """The reliability of each term that has replicates."""
    by_participants: list[str]
    """The terms whose error is in `errors`."""


def replicates(cell: Cell | None, rows: DesignMatrix) -> Replicates:
    """Gather what other wordings, or the participants, show of the error in each predictor.

    `cell` is None if the predictors are not its own ratings, so that nothing is known of them.
    """
    instruments, errors = rows.x.copy(), np.zeros(rows.x.shape)
    found: dict[str, float] = {}
    by_participants: list[str] = []
    if cell is None or (not cell.reworded and cell.errors.empty):
        return Replicates(instruments, errors, found, by_participants)
    own, variances, *reworded = (
        table.reindex(index=rows.items, columns=rows.terms).to_numpy(float).T
        for table in (cell.own, cell.errors, *cell.reworded)
    )
    for column, term in enumerate(rows.terms):
        others = [_z(each[column]) for each in reworded if _is_replicate(each[column], own[column])]
        if np.isfinite(variances[column]).mean() > 0.5:
            errors[:, column] = np.nan_to_num(variances[column]) / own[column].var(ddof=1)
            found[term] = max(0.0, 1 - errors[:, column].mean())
            by_participants.append(term)
        elif others:
            instruments[:, column] = np.nan_to_num(others).mean(axis=0)
            found[term] = float(np.mean([_r(own[column], other) for other in others]))
    return Replicates(instruments, errors, found, by_participants)


def _is_replicate(other: Array, own: Array) -> bool:
    """Say whether `other` is a second measurement: the same ratings again show no error."""
    rated = np.isfinite(other)
    spreads = (np.ptp(values[rated]) for values in (own, other, other - own))
    return bool(rated.mean() > 0.5 and min(spreads) > NEGLIGIBLE)


def _z(values: Array) -> Array:
    return np.asarray((values - np.nanmean(values)) / np.nanstd(values, ddof=1))


def _r(own: Array, other: Array) -> float:
    return float(np.corrcoef(own[np.isfinite(other)], other[np.isfinite(other)])[0, 1])


def corrected_weights(rows: DesignMatrix, known: Replicates) -> Array | None:
    """Return each term's weight free of the known error, or None if that cannot be fitted."""
    moments = known.instruments.T @ (rows.x - rows.x.mean(axis=0)) - np.diag(known.errors.sum(0))
    if not known.reliabilities or not _is_sound(moments, bool(known.errors.any())):
        return None
    return np.asarray(np.linalg.solve(moments, known.instruments.T @ rows.y))


def _is_sound(moments: Array, is_symmetric: bool) -> bool:
    least = np.linalg.eigvalsh(moments) if is_symmetric else np.linalg.svdvals(moments)
    return bool(least.min() > 1e-6)


def score_test(rows: DesignMatrix, known: Replicates, tested: Sequence[int]) -> Evidence:
    """Test the columns `tested` against what the other predictors leave, free of their error.

    The estimate is [which predictors are taken to be unreliable, their reliability, tested term].
    With an instrument, that reliability is the true share of what the wordings have in common.
    """
    n, held = len(rows.y), [c for c in range(len(rows.terms)) if c not in tested]
    x, z, w = (
        v - v.mean(axis=0) for v in (rows.x[:, held], known.instruments[:, held], rows.x[:, tested])
    )
    names = [rows.terms[column] for column in held]
    unknown = [":" not in name and name not in known.by_participants for name in names]
    which = np.vstack([np.ones(len(held)), np.eye(len(held))]) * unknown  # all, and each alone
    lost = (which[:, None] * (1 - _TRIED)[:, None]).reshape(-1, len(held))
    errors = known.errors[:, held]
    removed = errors.sum(axis=0) + lost * (x * z).sum(axis=0)
    moments = z.T @ x - removed[:, None] * np.eye(len(held))
    inverse = np.linalg.inv(moments + 1e-9 * np.eye(len(held)))
    b = inverse @ (z.T @ rows.y)
    g = (inverse.swapaxes(1, 2) @ (x.T @ w)).transpose(1, 0, 2)  # [held, case, tested]
    both = b.T[..., None] * g
    left = (rows.y[:, None] - x @ b.T)[..., None] * (w[:, None] - np.tensordot(z, g, 1))
    left -= np.tensordot(np.hstack([errors, x * z]), np.vstack([both, lost.T[..., None] * both]), 1)
    left = left.reshape(n, len(which), len(_TRIED), len(tested))
    estimate, df = left.mean(axis=0), n - len(rows.terms) - 1
    if rows.clusters:
        return _net_of_the_effect(rows, tested, left, residualize(w, x))
    influence = (left - estimate) / df
    if not np.array_equal(x, z):  # instruments leave too little power to spare in the search
        influence[:, :, 1:] = _net_of_the_effect(rows, tested, left, residualize(w, x)).influence[
            :, :, 1:
        ]
    return Evidence(estimate, influence, df)


def _net_of_the_effect(
    rows: DesignMatrix, tested: Sequence[int], left: Array, net: Array
) -> Evidence:
    """Return the evidence in the scores `left`, of tested columns that are `net` of the others.

    A true effect swells the scores' spread, among few clusters enough to hide itself, so it is
    taken off. What the plain fit's jackknife adds to its scores' spread is added here too.
    """
    linear, n, inner = rows.evidence.of(tested), len(left), net.T @ net
    effects = np.linalg.solve(inner, left.sum(axis=0)[..., None])[..., 0]
    scores = left - np.tensordot(net, effects, (1, 2))[..., None] * net[:, None, None]
    scores -= (net * residualize(rows.y, rows.columns())[:, None])[:, None, None]

    def moved(plainly: Array) -> Array:
        return np.asarray((scores + (plainly @ inner)[:, None, None]) / n)

    clusters = {k: ClusterInfluence(c.codes, moved(c.parts)) for k, c in linear.clusters.items()}
    return Evidence(left.mean(axis=0), moved(linear.influence), linear.item_df, clusters)


def score_test_results(left: Evidence) -> tuple[float, float]:
    """Return the p-value that allows for the known error, and the lowest reliability.

    The latter is how much unknown error the other predictors may have before the test fails.
    """
    estimate, variance = (_interpolated(each) for each in (left.estimate, left.variance))
    p = left.f_test(estimate, variance).p_value.max(axis=0)
    holds = (p < ALPHA) & (estimate @ estimate[0, 0] > 0).all(axis=0)
    return float(p[0]), float(_BETWEEN[np.logical_and.accumulate(holds)].min(initial=1))


def _interpolated(values: Array) -> Array:
    shares = np.maximum(0, 1 - np.abs(_BETWEEN[:, None] - _TRIED) / (_TRIED[0] - _TRIED[1]))
    return np.asarray(np.einsum("bt,wt...->wb...", shares, values))
