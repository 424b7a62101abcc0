"""Allow for steered items that share a kind or a property, and so tend to move together.

A row of effects may have `clusters`: the kind and property of each of its `sentences`, where those
repeat. Its errors then count kinds or properties as the sample, and are never below those of items.
"""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from analysis.cells import Row
from analysis.resampling.bootstrap import Array
from analysis.resampling.clusters import (
    clustered_covariance,
    coded,
    positive_part,
    repeated_among,
    with_kinds,
)


def kinds_by_dataset(items: pd.DataFrame) -> dict[object, pd.DataFrame]:
    """Return the codes of each sentence's kind and property, from the rows of `marts.items`."""
    by_dataset = with_kinds(items).set_index("sentence").groupby("dataset")
    return {name: coded(some) for name, some in by_dataset}


def with_clusters(rows: Sequence[Row], codes: Mapping[object, pd.DataFrame]) -> list[Row]:
    """Give each row the `clusters` of its `sentences`, from its data set's codes of kinds."""
    return [
        row | {"clusters": repeated_among(codes[row["dataset"]], row["sentences"])}
        if row["sentences"]
        else row
        for row in rows
    ]


def only_items(row: Row, kept: ArrayLike) -> Row:
    """Return the row with the clusters of the kept items alone."""
    clusters = row.get("clusters", {})
    return row | {"clusters": {name: each[np.asarray(kept)] for name, each in clusters.items()}}


def widened(row: Row, influence: Array, covariance: Array, freedom: float) -> tuple[Array, float]:
    """Widen a covariance over independent items, and lower its degrees of freedom, by the clusters.

    `influence` [item, estimate] is what each item adds to the estimates' errors.
    """
    if not (clusters := row.get("clusters")):
        return covariance, freedom
    clustered, fewer = clustered_covariance(influence, clusters.values())
    return covariance + positive_part(clustered - covariance), min(freedom, fewer)
