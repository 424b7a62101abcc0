"""Tests that treat items as the sample, for one rater or for several who rated the same items."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import NDArray
from scipy import special

from analysis.resampling.bootstrap import Array


@dataclass(frozen=True)
class Evidence:
    """An estimate that is zero if nothing is there. Its last axis is what is tested jointly."""

    estimate: Array
    influence: Array
    """How far the estimate moves when an item is left out, as [item, ...]."""
    df: int

    def of(self, chosen: Sequence[int]) -> Self:
        """Return the evidence on the `chosen` terms alone."""
        return replace(self, estimate=self.estimate[chosen], influence=self.influence[:, chosen])

    def among(self, used: NDArray[np.bool_]) -> Self:
        """Spread the influence over a row for every item. It is zero for the items not `used`."""
        influence = np.zeros((len(used), *self.estimate.shape))
        influence[used] = self.influence
        return replace(self, influence=influence)

    def __add__(self, other: Self) -> "Evidence":
        """Sum two raters' evidence. An item is omitted for both, so shared error counts once."""
        both = self.estimate + other.estimate, self.influence + other.influence
        return Evidence(*both, min(self.df, other.df))

    @property
    def variance(self) -> Array:
        """The estimate's covariance matrix, as [..., term, term]."""
        by_item = np.moveaxis(self.influence, 0, -1)
        return np.asarray(by_item @ by_item.swapaxes(-1, -2))

    @property
    def p_value(self) -> Array:
        """The p-value of the joint test that the estimate is zero."""
        return wald_test(self.estimate, self.variance, self.df)


def wald_test(estimate: Array, variance: Array, df: int) -> Array:
    """Return the p-value of an F test that `estimate` [..., term] is zero in all terms."""
    tested = estimate.shape[-1]
    floor = 1e-12 * np.trace(variance, axis1=-2, axis2=-1)[..., None, None] + 1e-300
    scaled = np.linalg.solve(variance + floor * np.eye(tested), estimate[..., None])[..., 0]
    return np.asarray(special.fdtrc(tested, df, (estimate * scaled).sum(axis=-1) / tested))
