"""The kinds and properties that several items share, and variances that allow for them.

Sentences about one kind, or of one property, are not independent. So wherever kinds or properties
repeat, they are the sample. Under five of them cannot show how they vary. They then count as fixed,
and a result holds for those kinds or properties alone.
"""

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from analysis.resampling.bootstrap import Array

Codes = NDArray[np.intp]
"""A number from 0 for each row, which says its level or group."""
Clusters = Mapping[str, Codes]
"""Each item's kind, its property, or both, under those names. Empty if neither repeats."""

SHARED = ("kind", "property")
FEWEST_CLUSTERS = 5
_STRAY_ITEMS = 0.05
"""Up to this share of the items may repeat a kind or property before those count as repeated."""
_ARTICLES = {"a", "an", "the"}
_NEARLY_ALL = 0.9


def with_kinds(items: pd.DataFrame) -> pd.DataFrame:
    """Add each item's `kind` and `property`, as texts that are equal where items share one.

    They are its `subject` and `predicate`. Without those, the kind is the longest subject of its
    data set that starts its sentence, or else its first telling word, and the property is the rest.
    """
    given = items.reindex(columns=["dataset", "sentence", "subject", "predicate"])
    given = given.astype(object).fillna("").reset_index(drop=True)
    found = np.empty((len(items), 2), object)
    for _, some in given.groupby("dataset"):
        sentences, subjects, predicates = ([*map(_words, some[name])] for name in given.columns[1:])
        known, frame = set(subjects), _common_opening(sentences)
        for at, words, kind, has in zip(some.index, sentences, subjects, predicates, strict=True):
            starts = (words[:n] for n in range(len(words), 0, -1) if words[:n] in known)
            opening = next(starts, words[: len(frame) * (words[: len(frame)] == frame) + 1])
            found[at] = " ".join(kind or opening), " ".join(has or words[len(opening) :] or words)
    return items.assign(kind=found[:, 0], property=found[:, 1])


def _words(text: object) -> tuple[str, ...]:
    words = re.findall(r"[^\s.,;:!?'’\"“”]+", str(text).casefold())
    return tuple(words[1:] if words[1:] and words[0] in _ARTICLES else words)


def _common_opening(sentences: Sequence[tuple[str, ...]]) -> tuple[str, ...]:
    """Return the words with which nearly all sentences begin, which tell no kind from another."""
    opening: tuple[str, ...] = ()
    while True:
        [(longer, count)] = Counter(each[: len(opening) + 1] for each in sentences).most_common(1)
        if longer == opening or count < _NEARLY_ALL * len(sentences):
            return opening
        opening = longer


def repeated(items: pd.DataFrame, fewest: int = FEWEST_CLUSTERS) -> dict[str, Codes]:
    """Return the codes of `kind` and of `property`, each only if these items cluster by it.

    `items` has a row per item. A column that it lacks is not repeated.
    """
    found = {name: pd.factorize(items[name], sort=True)[0] for name in SHARED if name in items}
    if len(found) > 1 and is_same(*found.values()):
        del found["property"]  # each kind has one property of its own, which would count twice
    most = (1 - _STRAY_ITEMS) * len(items)
    return {
        name: codes for name, codes in found.items() if fewest <= codes.max(initial=-1) + 1 < most
    }


def is_same(first: Codes, second: Codes) -> bool:
    """Say whether two groupings part the rows alike."""
    return np.array_equal(pd.factorize(first)[0], pd.factorize(second)[0])


def coded(items: pd.DataFrame) -> pd.DataFrame:
    """Return the items' kinds and properties as numbers, for `repeated_among`."""
    found = {name: pd.factorize(items[name], sort=True)[0] for name in SHARED if name in items}
    return pd.DataFrame(found, items.index)


def repeated_among(codes: pd.DataFrame, items: Any) -> Clusters:
    """Return the clusters of some items, by their labels in the index of what `coded` gave.

    A cluster has the same code whichever items are chosen.
    """
    if codes.columns.empty:
        return {}
    some = codes.take(codes.index.get_indexer(items))
    return {name: some[name].to_numpy() for name in repeated(some)}


def units_in(clusters: Clusters, items: int) -> int:
    """Return how many independent units the items amount to. Unequal clusters count for less."""
    sizes = (np.bincount(codes) for codes in clusters.values())
    return min((max(int(n.sum() ** 2 // (n**2).sum()), 2) for n in sizes), default=items)


def clustered_by(clusters: Clusters) -> str | None:
    """Return "kind", "property", "kind and property", or None."""
    return " and ".join(clusters) or None


def summed(values: Array, codes: Codes) -> Array:
    """Return the sum of `values` [row, column] in each group, as [group, column]."""
    return np.column_stack([np.bincount(codes, column) for column in values.T])


def positive_part(matrix: Array) -> Array:
    """Return a symmetric matrix without its negative eigenvalues, so that it is a covariance."""
    values, axes = np.linalg.eigh(matrix)
    found: Array = (axes * np.maximum(values, 0)[..., None, :]) @ axes.mT
    return found


def crossed_covariance(by_row: Array, each: Sequence[Array]) -> Array:
    """Combine the covariances [..., estimate, estimate] from clustering by each of two groupings.

    The larger counts whole, and the other with what it adds to that of independent rows.
    """
    if len(each) < 2:
        return each[0] if each else by_row
    one, other = each
    is_larger = (np.linalg.trace(one) >= np.linalg.trace(other))[..., None, None]
    added = np.where(is_larger, other, one) - by_row
    added = np.maximum(added, 0) if added.shape[-1] == 1 else positive_part(added)
    return np.asarray(np.where(is_larger, one, other) + added)


def clustered_covariance(influence: Array, groupings: Iterable[Codes]) -> tuple[Array, float]:
    """Return the covariance of the sum of `influence` [row, estimate], and its degrees of freedom.

    Rows may be correlated within each of several crossed groupings. The grouping with the most
    variance counts whole, and each other with what it adds to that of independent rows.
    """
    by_row, each, sizes = influence.T @ influence, [], [float(len(influence))]
    for codes in groupings:
        sums, counts = summed(influence, codes), np.bincount(codes)
        sizes.append(max(counts.sum() ** 2 / (counts**2).sum(), 2))  # unequal groups count for less
        each.append(sums.T @ sums * sizes[-1] / (sizes[-1] - 1))
    largest, *others = sorted(each, key=np.trace, reverse=True) or [by_row]
    return largest + sum(positive_part(other - by_row) for other in others), min(sizes) - 1
