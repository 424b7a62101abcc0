"""How well each regression predicts items that it was not fitted to (Tables 7 and 11)."""

from collections.abc import Iterator
from itertools import combinations

import numpy as np
from numpy.typing import NDArray

from analysis import bootstrap
from analysis.bootstrap import Array
from analysis.cells import Cell, Row
from analysis.least_squares import NEGLIGIBLE, NotEstimableError, design
from analysis.specifications import BASELINE, INTERACTION, PSYCHOLOGICAL, A, variables

FOLDS = 10
SPLITS = 5

_PAIRWISE = tuple(map(":".join, combinations(PSYCHOLOGICAL.terms, 2)))
_LADDERS = (
    {"prevalence": ("prevalence",), "baseline": BASELINE.terms, "interaction": INTERACTION.terms},
    {"psychological": PSYCHOLOGICAL.terms, "all_pairwise": (*PSYCHOLOGICAL.terms, *_PAIRWISE)},
)
"""Each step is compared with the one before it, on the same items and folds."""


def held_out_fits(cell: Cell) -> Iterator[Row]:
    for ladder in _LADDERS:
        needed = variables([A, *[*ladder.values()][-1]])
        rated = cell.own.reindex(columns=needed).dropna(axis="columns", how="all")
        complete = rated.dropna()
        before: Row = {}
        for name, terms in ladder.items():
            try:
                if complete.empty and not rated.empty:
                    raise NotEstimableError(f"too few items: needs {FOLDS}", 0)
                rows = design(complete, A, terms)
                row = _estimate(rows.y, rows.columns())
            except NotEstimableError as reason:
                row = reason.row
            if "r2" in row and "r2" in before:
                row |= {"compared_to": before["analysis"], "r2_change": row["r2"] - before["r2"]}
            before = {"analysis": name, "health": cell.health(variables([A, *terms])), **row}
            yield before


def folds(items: int, split: int) -> list[NDArray[np.int64]]:
    return np.array_split(np.random.default_rng([1, split]).permutation(items), FOLDS)


def _estimate(y: Array, x: Array) -> Row:
    if len(y) < FOLDS:
        raise NotEstimableError(f"too few items: needs {FOLDS}", len(y))
    errors = np.mean([_squared_errors(y, x, split) for split in range(SPLITS)], axis=0)
    error, mean, square = (
        bootstrap.counts(len(y)) @ np.column_stack([errors, y, y * y]) / len(y)
    ).T
    variance = np.where(square - mean**2 > NEGLIGIBLE, square - mean**2, np.nan)
    low, high = bootstrap.interval(1 - error / variance)
    r2 = 1 - errors.mean() / y.var()
    return {"n": len(y), "r2": r2, "ci_low": low, "ci_high": high, "status": "ok"}


def _squared_errors(y: Array, x: Array, split: int) -> Array:
    errors, inner, cross = np.empty(len(y)), x.T @ x, x.T @ y
    for fold in folds(len(y), split):
        trained = inner - x[fold].T @ x[fold]
        if np.linalg.matrix_rank(trained, rtol=1e-10, hermitian=True) < len(trained):
            raise NotEstimableError("collinear predictors without one of the folds", len(y))
        weights = np.linalg.solve(trained, cross - x[fold].T @ y[fold])
        errors[fold] = (y[fold] - x[fold] @ weights) ** 2
    return errors
