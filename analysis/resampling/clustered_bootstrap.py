"""Resamples of items that keep together those about one kind, or of one property.

With both groupings, an item's weight is a product of two draws (Owen's pigeonhole bootstrap, 2007).
The finer grouping's draw is shrunk towards one, as the other holds each item's own variance.
"""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from analysis.resampling import bootstrap
from analysis.resampling.bootstrap import Array
from analysis.resampling.clusters import Clusters, units_in


class Resamples(NamedTuple):
    """Seeded resamples of some items."""

    counts: Array
    """Each item's weight, as [resample, item]. A resample's weights sum to the number of items."""
    units: int
    """The number of independent units that were drawn."""

    @property
    def is_clustered(self) -> bool:
        """Whether whole kinds or properties were drawn."""
        return bool(self.units < self.counts.shape[1])


def resamples(items: int, clusters: Clusters) -> Resamples:
    """Return resamples of the clusters or, if there are none, of the items."""
    if not clusters:
        return Resamples(bootstrap.counts(items), items)
    codes = tuple(np.unique(each, return_inverse=True)[1].tobytes() for each in clusters.values())
    return Resamples(_weights(codes), units_in(clusters, items))


@lru_cache(maxsize=3)
def _weights(codes: tuple[bytes, ...]) -> Array:
    groupings = (np.frombuffer(each, np.intp) for each in codes)
    finer, *coarser = sorted(groupings, key=lambda each: (np.bincount(each) ** 2).sum())
    weights = bootstrap.counts(finer.max() + 1)[:, finer]
    for other in coarser:
        shrunk = np.sqrt(1 - len(finer) / (np.bincount(finer) ** 2).sum())
        drawn = bootstrap.counts(other.max() + 1)[::-1, other]  # reversed, to be independent
        weights = drawn * (1 + shrunk * (weights - 1))
    return np.asarray(weights / weights.mean(axis=1, keepdims=True))
