"""Seeded percentile intervals from resampling items.

A resample is a row of counts, how often each item was drawn, so that all of them are one matrix
product. The draws depend on the number of items alone: an interval does not change with what else
the study holds.
"""

from functools import lru_cache

import numpy as np
from numpy.typing import NDArray
from scipy import special

Array = NDArray[np.float64]

RESAMPLES = 1000
_MOST_UNDEFINED = 0.05
_NO_VARIANCE = 1e-10


@lru_cache(maxsize=4)
def counts(items: int) -> Array:
    """Return how often each item is drawn in each resample, as [resample, item]."""
    random = np.random.default_rng([0, items])
    rows = (
        np.bincount(random.integers(items, size=items), minlength=items) for _ in range(RESAMPLES)
    )
    return np.array(list(rows), dtype=float)


def interval(values: Array, items: int | None = None) -> tuple[float, float]:
    """Return the 95% percentile interval, or NaNs if too many resamples have no value.

    Given the number of `items`, it is widened as a t interval is (Hesterberg's expanded
    percentiles).
    """
    defined = values[np.isfinite(values)]
    if len(defined) < (1 - _MOST_UNDEFINED) * len(values):
        return np.nan, np.nan
    tail = 0.025
    if items:
        tail = special.ndtr(np.sqrt(items / (items - 1)) * special.stdtrit(items - 1, tail))
    low, high = np.quantile(defined, [tail, 1 - tail])
    return float(low), float(high)


def correlations(x: Array, y: Array, drawn: Array | None = None) -> Array:
    """Return Pearson's r in each resample, over its items that have both x and y.

    `drawn` may replace the `counts` of the items.
    """
    return pearson((counts(len(x)) if drawn is None else drawn) @ moments(x, y))


def moments(x: Array, y: Array) -> Array:
    """Return the columns [item, 6] from whose sums `pearson` finds r."""
    both = np.isfinite(x + y)
    x, y = (np.where(both, (v - v[both].mean()) / v[both].std(), 0) for v in (x, y))
    return np.column_stack([both, x, y, x * x, y * y, x * y])


def pearson(sums: Array) -> Array:
    """Return r from each row of sums of `moments`, or NaN where x or y is constant."""
    with np.errstate(divide="ignore", invalid="ignore"):
        _, mean_x, mean_y, xx, yy, xy = (sums / sums[:, :1]).T
        var_x, var_y = xx - mean_x**2, yy - mean_y**2
        r = np.clip((xy - mean_x * mean_y) / np.sqrt(var_x * var_y), -1, 1)
    return np.where(np.minimum(var_x, var_y) > _NO_VARIANCE, r, np.nan)


def covariances(columns: Array, drawn: Array) -> Array:
    """Return [resample, column, column], for `columns` [item, column] whose spread is about one."""
    items, width = columns.shape
    first, second = np.triu_indices(width)
    means = drawn @ np.hstack([columns, columns[:, first] * columns[:, second]]) / items
    result = np.empty((len(means), width, width))
    centred = means[:, width:] - means[:, first] * means[:, second]
    result[:, first, second] = result[:, second, first] = centred
    return result


def r_squared(covariance: Array, predictors: list[int]) -> Array:
    """Return the R² of column 0 on the columns `predictors`, in each resample of `covariances`."""
    inner, cross = covariance[:, predictors][:, :, predictors], covariance[:, predictors, :1]
    # The ridge only makes a predictor that is constant in a resample count for nothing.
    weights = np.linalg.solve(inner + 1e-12 * np.eye(len(predictors)), cross)
    total = np.where(covariance[:, 0, 0] > _NO_VARIANCE, covariance[:, 0, 0], np.nan)
    explained: Array = np.clip((cross * weights).sum(axis=(1, 2)) / total, 0, 1)
    return explained
