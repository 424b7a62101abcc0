"""Tests whose sample is the items, or the kinds and properties that the items share.

The error is a jackknife's. With clusters, a joint test has Hotelling's reference distribution,
which allows for a covariance that was estimated from few of them.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import special

from analysis.resampling.bootstrap import Array
from analysis.resampling.clusters import Clusters, Codes, crossed_covariance, units_in

_UNUSED = -1


class ClusterInfluence(NamedTuple):
    """What each cluster of one grouping, such as the kinds, does to an estimate."""

    codes: Codes
    """Each item's cluster."""
    parts: Array
    """Values [item, ...] whose sum in a cluster is how far the estimate moves without it."""


@dataclass(frozen=True)
class Evidence:
    """An estimate that is zero if nothing is there. Its last axis is what is tested jointly."""

    estimate: Array
    influence: Array
    """How far the estimate moves when an item is left out, as [item, ...]."""
    item_df: int
    """The degrees of freedom if the items are independent."""
    clusters: Mapping[str, ClusterInfluence] = field(default_factory=dict)

    def of(self, chosen: Sequence[int]) -> "Evidence":
        """Return the evidence on the `chosen` terms alone."""
        clusters = {n: c._replace(parts=c.parts[:, chosen]) for n, c in self.clusters.items()}
        return Evidence(self.estimate[chosen], self.influence[:, chosen], self.item_df, clusters)

    def among(self, used: NDArray[np.bool_]) -> "Evidence":
        """Spread the influence over a row for every item. It is zero for the items not `used`."""

        def spread(values: NDArray[Any], filler: int = 0) -> NDArray[Any]:
            whole = np.full((len(used), *values.shape[1:]), filler, values.dtype)
            whole[used] = values
            return whole

        if used.all():
            return self
        clusters = {
            name: ClusterInfluence(spread(codes, _UNUSED), spread(parts))
            for name, (codes, parts) in self.clusters.items()
        }
        return replace(self, influence=spread(self.influence), clusters=clusters)

    def __add__(self, other: "Evidence") -> "Evidence":
        """Sum two raters' evidence. An item is omitted for both, so shared error counts once."""
        clusters = {}
        for name in {**self.clusters, **other.clusters}:
            one, two = (each._by(name) for each in (self, other))
            codes = np.maximum(one.codes, two.codes)
            clusters[name] = ClusterInfluence(codes, one.parts + two.parts)
        both = self.estimate + other.estimate, self.influence + other.influence
        return Evidence(*both, min(self.item_df, other.item_df), clusters)

    def _by(self, name: str) -> ClusterInfluence:
        alone = ClusterInfluence(np.full(len(self.influence), _UNUSED), self.influence)
        return self.clusters.get(name, alone)

    @cached_property
    def df(self) -> int:
        """The degrees of freedom of a test of one term."""
        codes = {name: each.codes[each.codes != _UNUSED] for name, each in self.clusters.items()}
        return min(self.item_df, units_in(codes, self.item_df + 1) - 1)

    @cached_property
    def variance(self) -> Array:
        """The estimate's covariance matrix, as [..., term, term]."""
        each = []
        for codes, parts in self.clusters.values():
            is_alone = codes == _UNUSED
            moved = cluster_sums(parts, codes)[int(is_alone.any()) :]
            each.append(_squared(moved) * (1 - 1 / len(moved)) + _squared(parts[is_alone]))
        return crossed_covariance(_squared(self.influence), each)

    def f_test(self, estimate: Array | None = None, variance: Array | None = None) -> "FTest":
        """Test that the estimate is zero in all terms. Other values may stand in for its own."""
        estimate = self.estimate if estimate is None else estimate
        variance = self.variance if variance is None else variance
        tested = estimate.shape[-1]
        df, share = self.df, 1.0
        if self.clusters and tested > 1:
            # This also undoes the jackknife's (G − 1) / G, with which a joint test is too bold.
            df -= tested - 1
            share = df / (self.df + 1) if df > 0 else np.nan
        floor = 1e-12 * np.trace(variance, axis1=-2, axis2=-1)[..., None, None] + 1e-300
        scaled = np.linalg.solve(variance + floor * np.eye(tested), estimate[..., None])[..., 0]
        f = (estimate * scaled).sum(axis=-1) / tested * share
        return FTest(f, tested, df, np.asarray(special.fdtrc(tested, max(df, 1), f)))

    @property
    def p_value(self) -> Array:
        """The p-value of the joint test. It is NaN if there are no more clusters than terms."""
        return self.f_test().p_value

    def t_test(self, term: int = 0) -> dict[str, float]:
        """Return one term's std_error, df, p_value, ci_low and ci_high."""
        one = self.of([term])
        estimate, error = one.estimate.item(), float(np.sqrt(one.variance.item()))
        reach = float(special.stdtrit(one.df, 0.975)) * error
        ends = {"ci_low": estimate - reach, "ci_high": estimate + reach}
        return {"std_error": error, "df": one.df, "p_value": float(one.p_value), **ends}


class FTest(NamedTuple):
    """The result of a joint test."""

    f: Array
    df1: int
    df2: int
    p_value: Array


def _squared(moved: Array) -> Array:
    by_unit = np.moveaxis(moved, 0, -1)
    return np.asarray(by_unit @ by_unit.mT)


def cluster_sums(values: Array, codes: Codes) -> Array:
    """Return the sums of `values` [item, ...] in each cluster that has items, in order of code."""
    order = np.argsort(codes, kind="stable")
    return np.add.reduceat(values[order], np.unique(codes[order], return_index=True)[1])


def shared_out(moved: Array, codes: Codes) -> ClusterInfluence:
    """Share out among its items how far an estimate [cluster, term] moves without each cluster."""
    _, places, sizes = np.unique(codes, return_inverse=True, return_counts=True)
    return ClusterInfluence(codes, (moved / sizes[:, None])[places])


def jackknifed(columns: Array, statistic: Callable[[Array], Array], clusters: Clusters) -> Evidence:
    """Return the evidence for a statistic of the sums of `columns` [item, column].

    `statistic` maps sums [case, column] to [case]. The variance is NaN if some case has no value.
    """
    total = columns.sum(axis=0)
    estimate = statistic(total[None])

    def moved(without: Array) -> Array:
        return (estimate - statistic(total - without))[:, None]

    by_cluster = {n: shared_out(moved(cluster_sums(columns, c)), c) for n, c in clusters.items()}
    return Evidence(estimate, moved(columns), len(columns) - 1, by_cluster)
