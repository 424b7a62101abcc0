"""Intervals and tests for shares of variance.

R² is too high in a sample, and higher again in a resample of it. So an interval reaches from the
resamples as they are to the same with both excesses taken off.
"""

from collections.abc import Iterable

import numpy as np
from scipy import special

from analysis.resampling import bootstrap
from analysis.resampling.bootstrap import Array
from analysis.resampling.clustered_bootstrap import Resamples


def resampled_r2(covariance: Array, predictors: list[int], drawn: Resamples, r2: float) -> Array:
    """Return R² as [2, resample]: as it is, and with both excesses taken off.

    Clusters add to the excess, by as much as the resamples' R² lies above the sample's `r2`.
    """
    plain, items = bootstrap.r_squared(covariance, predictors), drawn.counts.shape[1]
    excess = (items - 1) / (items - 1 - len(predictors))
    if drawn.is_clustered:
        excess = max(excess, (1 - r2) / max(1 - float(np.nanmean(plain)), 1e-12))
    return np.array([plain, 1 - (1 - plain) * excess**2])


def interval(
    resampled: Iterable[Array], estimate: float, units: int, least: float = -np.inf
) -> tuple[float, float]:
    """Return the interval that holds the estimate and the 95% interval of each of `resampled`.

    It reaches no lower than `least`, unless the estimate does.
    """
    ends = np.array(
        [estimate, *(end for row in resampled for end in bootstrap.interval(row, units))]
    )
    return float(np.maximum(ends.min(), min(least, estimate))), float(ends.max())


def p_value(resampled: Array, estimate: float, units: int) -> float:
    """Return one minus the level at which `interval` would just reach zero."""
    beyond = (~(resampled * np.sign(estimate) > 0)).sum(axis=1).max()
    tail = min((beyond + 0.5) / (resampled.shape[1] + 1), 0.5)
    return float(2 * special.stdtr(units - 1, special.ndtri(tail) * np.sqrt(1 - 1 / units)))
