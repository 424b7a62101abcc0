"""How well each regression predicts items that it was not fitted to (Tables 7 and 11).

R² is cross-validated in ten folds, and averaged over several random splits into folds. Items
that share a kind or a property share a fold. If both repeat, each has five folds, and an item is
predicted from those that are in neither of its two. `paper_r2` has folds of single items.
"""

from collections.abc import Iterator
from itertools import combinations

import numpy as np
from numpy.typing import NDArray

from analysis.cells import Cell, Row
from analysis.regression.least_squares import NEGLIGIBLE, NotEstimableError, design_matrix
from analysis.regression.left_out import items_left_out
from analysis.regression.specifications import (
    ACCEPTABILITY,
    BASELINE,
    INTERACTION,
    PSYCHOLOGICAL,
    variables,
)
from analysis.resampling import variance_shares
from analysis.resampling.bootstrap import Array
from analysis.resampling.clustered_bootstrap import resamples
from analysis.resampling.clusters import Clusters, Codes, units_in
from analysis.significance.evidence import cluster_sums

FOLDS = 10
SPLITS = 5
REFITS = 50
"""The number of resamples that are cross-validated afresh, for each split."""

_PAIRWISE = tuple(map(":".join, combinations(PSYCHOLOGICAL.terms, 2)))
_LADDERS = (
    {"prevalence": ("prevalence",), "baseline": BASELINE.terms, "interaction": INTERACTION.terms},
    {"psychological": PSYCHOLOGICAL.terms, "all_pairwise": (*PSYCHOLOGICAL.terms, *_PAIRWISE)},
)
"""Series of regressions. A step is compared with the one before, on the same items and folds."""


def held_out_fits(cell: Cell) -> Iterator[Row]:
    """Yield each regression's held-out R², and its gain over the step before it."""
    for ladder in _LADDERS:
        needed = variables([ACCEPTABILITY, *[*ladder.values()][-1]])
        if not cell.matches_design_factors(needed):
            continue
        rated = cell.own.reindex(columns=needed).dropna(axis="columns", how="all")
        complete = rated.dropna()
        lost = items_left_out(cell, rated.columns)
        clusters = cell.clusters(complete.index)
        before: Row = {}
        resampled_before = None
        for name, terms in ladder.items():
            if not cell.is_asked(variables([ACCEPTABILITY, *terms])):
                break
            resampled = None
            try:
                if complete.empty and not rated.empty:
                    raise NotEstimableError(f"too few items: needs {FOLDS}", 0)
                rows = design_matrix(complete, ACCEPTABILITY, terms)
                row, resampled = _estimate(rows.y, rows.columns(), clusters)
            except NotEstimableError as reason:
                row = reason.row
            if row["n"]:
                row |= lost
            if resampled and resampled_before:
                change = row["r2"] - before["r2"]
                changes = [a - b for a, b in zip(resampled, resampled_before, strict=True)]
                low, high = variance_shares.interval(changes, change, units_in(clusters, row["n"]))
                row |= {"compared_to": before["analysis"], "r2_change": change}
                row |= {"change_low": low, "change_high": high}
                row["paper_r2_change"] = row["paper_r2"] - before["paper_r2"]
            before = {
                "analysis": name,
                "health": cell.health(variables([ACCEPTABILITY, *terms])),
                **row,
            }
            resampled_before = resampled
            yield before


def folds(items: int, split: int) -> list[NDArray[np.int64]]:
    """Return the indices of each fold's items, in one seeded split."""
    return np.array_split(np.random.default_rng([1, split]).permutation(items), FOLDS)


def _blocks(items: int, split: int, clusters: Clusters) -> tuple[Codes, Array]:
    """Return each item's block, and [block, block]: 1 where the first is predicted from the second.

    A block is a fold or, with two groupings, the items that have the same fold in both.
    """
    places = []
    for number, codes in enumerate(list(clusters.values()) or [np.arange(items)]):
        units = np.unique(codes, return_inverse=True)[1]
        fold_of = np.empty(units.max() + 1, np.intp)
        for at, fold in enumerate(folds(len(fold_of), split + number * SPLITS)):
            fold_of[fold] = at % (FOLDS // max(len(clusters), 1))
        places.append(fold_of[units])
    found, blocks = np.unique(np.column_stack(places), axis=0, return_inverse=True)
    return blocks, (found[:, None] != found).all(axis=2).astype(float)


def _estimate(y: Array, x: Array, clusters: Clusters) -> tuple[Row, list[Array]]:
    """Return the row of held-out R², and three estimates of it in each resample.

    The first keeps the weights as fitted, and so leaves out how they vary. The second fits them
    again, and is too low, as it fits on fewer items. The third is for the true weights, whose
    errors would be midway between the held-out and the fitted ones.
    """
    if len(y) < FOLDS:
        raise NotEstimableError(f"too few items: needs {FOLDS}", len(y))
    errors, drawn = _squared_errors(y, x, clusters), resamples(len(y), clusters)
    fitted = (y - x @ np.linalg.lstsq(x, y)[0]) ** 2
    error, least, mean, square = (
        drawn.counts @ np.column_stack([errors, fitted, y, y * y]) / len(y)
    ).T
    variance = np.where(square - mean**2 > NEGLIGIBLE, square - mean**2, np.nan)
    refitted = refitted_errors(y, x, clusters)
    resampled = [1 - error / variance, 1 - refitted / variance[: REFITS * SPLITS]]
    resampled.append(1 - (error + least) / 2 / variance)
    r2 = 1 - errors.mean() / y.var()
    low, high = variance_shares.interval(resampled, r2, drawn.units)
    paper_r2 = 1 - _squared_errors(y, x, {}).mean() / y.var() if clusters else r2
    row = {"n": len(y), "r2": r2, "paper_r2": paper_r2, "ci_low": low, "ci_high": high}
    return row | {"status": "ok"}, resampled


def refitted_errors(y: Array, x: Array, clusters: Clusters) -> Array:
    """Return each resample's held-out mean squared error. An item's copies share its fold."""
    both, width, found = np.column_stack([y, x]), x.shape[1], []
    products = (both[:, :, None] * both[:, None]).reshape(len(y), -1)
    counts = resamples(len(y), clusters).counts
    for split in range(SPLITS):
        drawn = counts[split * REFITS : (split + 1) * REFITS]
        blocks, trains = _blocks(len(y), split, clusters)
        held = np.array([drawn[:, blocks == b] @ products[blocks == b] for b in range(len(trains))])
        held = held.reshape(len(trains), REFITS, width + 1, width + 1)
        trained = np.tensordot(trains, held, 1)
        # The ridge only gives a solution where the items left do not fix one.
        weights = np.linalg.solve(trained[..., 1:, 1:] + 1e-6 * np.eye(width), trained[..., 1:, :1])
        yy, xy, xx = held[..., :1, :1], held[..., 1:, :1], held[..., 1:, 1:]
        missed = yy + weights.mT @ (xx @ weights - 2 * xy)
        found.append(missed.sum(axis=(0, 2, 3)) / len(y))
    return np.concatenate(found)


def _squared_errors(y: Array, x: Array, clusters: Clusters) -> Array:
    """Return each item's held-out squared error, as a mean over the splits."""
    errors, products = np.zeros(len(y)), x[:, :, None] * np.column_stack([y, x])[:, None]
    for split in range(SPLITS):
        blocks, trains = _blocks(len(y), split, clusters)
        trained = np.tensordot(trains, cluster_sums(products, blocks), 1)
        cross, inner = trained[..., :1], trained[..., 1:]
        if (np.linalg.matrix_rank(inner, rtol=1e-10, hermitian=True) < x.shape[1]).any():
            raise NotEstimableError("collinear predictors without one of the folds", len(y))
        weights = np.linalg.solve(inner, cross)[blocks, :, 0]
        errors += (y - (x * weights).sum(axis=1)) ** 2 / SPLITS
    return errors
