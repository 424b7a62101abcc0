"""How well anything could agree with people's means, given how well people agree.

Participants are split in half at random, many times. The correlation between the halves' means,
stepped up by Spearman and Brown's formula, is the reliability. Its root is the ceiling.
"""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from analysis.cells import Row, subsets
from analysis.regression.least_squares import NEGLIGIBLE
from analysis.resampling import bootstrap
from analysis.resampling.bootstrap import Array
from analysis.resampling.clustered_bootstrap import resamples
from analysis.resampling.clusters import Clusters, repeated

SPLITS = 100


def noise_ceilings(items: pd.DataFrame, answers: pd.DataFrame) -> Iterator[Row]:
    """Yield a ceiling for each data set, question and generic type.

    `answers` has dataset, item_number, question, participant and rating.
    """
    for (dataset, question), rows in answers.groupby(["dataset", "question"]):
        for generic_type, some in subsets(items, str(dataset)):
            if len(within := rows[rows["item_number"].isin(some.index)]):
                key = {"dataset": dataset, "question": question, "generic_type": generic_type}
                clusters = repeated(some[some.index.isin(within["item_number"])])
                yield key | _split_half(_renumbered(within, some.index), clusters)


def error_variances(items: pd.DataFrame, answers: pd.DataFrame) -> dict[str, pd.DataFrame]:
    """Return the error variances of people's means, as [item, question] for each data set.

    They come from how far the means of two halves of the participants differ.
    """
    found: dict[str, dict[str, pd.Series[float]]] = {}
    for (dataset, question), rows in answers.groupby(["dataset", "question"]):
        numbers = next(subsets(items, str(dataset)))[1].index
        renumbered = _renumbered(rows[rows["item_number"].isin(numbers)], numbers)
        sizes = renumbered.groupby("item_number").size()
        if splits := list(_halves(renumbered)):
            means, halves = map(np.array, zip(*splits, strict=True))
            gaps = means[..., 0] - means[..., 1]
            squares = (gaps - np.nanmean(gaps, axis=1, keepdims=True)) ** 2 * halves.prod(axis=2)
            of_one = pd.DataFrame(squares, columns=sizes.index).mean() / sizes
            errors = (of_one.fillna(of_one.mean()) / sizes).set_axis(numbers[sizes.index])
            found.setdefault(str(dataset), {})[str(question)] = errors
    return {dataset: pd.DataFrame(questions) for dataset, questions in found.items()}


def _renumbered(answers: pd.DataFrame, items: "pd.Index[int]") -> pd.DataFrame:
    """Renumber people by what they answered, as their given numbers only follow a file's rows."""
    rows = answers.assign(item_number=items.get_indexer(pd.Index(answers["item_number"])))
    rows = rows.sort_values(["item_number", "rating"])
    said = {
        person: (list(own["item_number"]), list(own["rating"]))
        for person, own in rows.groupby("participant")
    }
    numbers = {person: number for number, person in enumerate(sorted(said, key=said.__getitem__))}
    return rows.assign(participant=rows["participant"].map(numbers))


def _halves(answers: pd.DataFrame) -> Iterator[tuple[Array, Array]]:
    """Yield means and sizes, as [item, half], for each split of the people that tells anything."""
    numbers, item = np.unique(answers["item_number"], return_inverse=True)
    people, person = np.unique(answers["participant"], return_inverse=True)
    ratings, random = answers["rating"].to_numpy(float), np.random.default_rng(2)
    for _ in range(SPLITS):
        cell = 2 * item + (random.permutation(len(people)) % 2)[person]
        sums, sizes = (
            np.bincount(cell, w, 2 * len(numbers)).reshape(-1, 2) for w in (ratings, None)
        )
        both = sizes.min(axis=1) > 0
        means = np.where(both[:, None], sums / np.maximum(sizes, 1), np.nan)
        if both.sum() >= 3 and np.ptp(means[both], axis=0).min() >= NEGLIGIBLE:
            yield means, sizes.astype(float)


def _split_half(answers: pd.DataFrame, clusters: Clusters) -> Row:
    n = answers["item_number"].nunique()
    counts = {"n": n, "participants": answers["participant"].nunique()}
    means = np.array([means for means, _ in _halves(answers)])
    if len(means) < SPLITS / 2:
        return {**counts, "status": "too few participants or items, or constant ratings"}
    z = means - np.nanmean(means, axis=1, keepdims=True)
    z = np.nan_to_num(z / np.sqrt(np.nansum(z * z, axis=1, keepdims=True)))
    # Each item's part in the mean r, and in the variance that r is a share of.
    products, squares = z.prod(axis=2).mean(axis=0), (z * z).mean(axis=(0, 2))
    drawn = resamples(n, clusters)
    with np.errstate(invalid="ignore"):
        resampled = (drawn.counts @ products) / (drawn.counts @ squares)
    r, (low, high) = float(products.sum()), bootstrap.interval(resampled, drawn.units)
    if not min(low, r) > 0:
        return {**counts, "split_half_r": r, "status": "the halves do not agree"}
    ceilings = {"ceiling": r, "ci_low": low, "ci_high": high}
    found = {name: _stepped_up(value) ** 0.5 for name, value in ceilings.items()}
    return {**counts, **found, "split_half_r": r, "reliability": _stepped_up(r), "status": "ok"}


def _stepped_up(r: float) -> float:
    """Return the reliability of the whole from that of a half, by Spearman and Brown's formula."""
    return 2 * r / (1 + r)
