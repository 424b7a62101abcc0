"""Wilcoxon signed-rank tests between quantifiers, on all items and on those of each label."""

from collections.abc import Iterator, Sequence
from itertools import combinations

import numpy as np
import pandas as pd
from scipy.stats import wilcoxon

from analysis.cells import Row
from analysis.trust import adjust_within

ALL_LABELS = "(all)"
_FEWEST_ITEMS = 3


def quantifier_tests(scores: pd.DataFrame, quantifiers: Sequence[str]) -> pd.DataFrame:
    """Takes `marts.quantifier_scores`."""
    rows = []
    for key, some in _by_label(scores, ["dataset", "rater", "style"]):
        wide = some.pivot(index="sentence", columns=["frame", "quantifier"])
        within = [
            (f, a, f, b) for f in ("bare", "implied") for a, b in combinations(quantifiers, 2)
        ]
        for frame, first, other_frame, other in within + [
            ("implied", q, "bare", q) for q in quantifiers
        ]:
            # A premise makes any quantifier more or less likely. Shares leave that out.
            value = "log_prob" if frame == other_frame else "share"
            test = _test(wide[value, frame, first], wide[value, other_frame, other])
            pair = {"quantifier": first, "other_quantifier": other}
            rows.append(key | pair | {"frame": frame, "other_frame": other_frame} | test)
    shared = ["dataset", "rater", "style", "label", "frame", "other_frame"]
    members = "the quantifiers of this data set, model, style, label and pair of frames"
    return adjust_within(pd.DataFrame(rows), shared, members)


def similarity_tests(similarities: pd.DataFrame, quantifiers: Sequence[str]) -> pd.DataFrame:
    """Takes `marts.subject_similarities`."""
    rows = []
    for key, some in _by_label(similarities, ["dataset", "rater", "layer"]):
        # A causal model has one state for all items with the same subject, and it counts once.
        distinct = some.sort_values("sentence").drop_duplicates(["quantifier", "probe_id"])
        wide = distinct.pivot(index="sentence", columns="quantifier", values="similarity")
        for first, other in combinations(quantifiers, 2):
            pair = wide.reindex(columns=[first, other])
            test = _test(pair[first], pair[other])
            rows.append(key | {"quantifier": first, "other_quantifier": other} | test)
    members = "the layers and pairs of quantifiers of this data set, model and label"
    return adjust_within(pd.DataFrame(rows), ["dataset", "rater", "label"], members)


def _by_label(table: pd.DataFrame, keys: list[str]) -> Iterator[tuple[Row, pd.DataFrame]]:
    for values, rows in table.groupby(keys):
        key = dict(zip(keys, values, strict=True))
        yield key | {"label": ALL_LABELS}, rows
        for label, some in rows[rows["label"] != ALL_LABELS].groupby("label"):
            yield key | {"label": label}, some


def _test(first: "pd.Series[float]", other: "pd.Series[float]") -> Row:
    differences = (first.astype(float) - other.astype(float)).dropna().to_numpy()
    if (n := len(differences)) < _FEWEST_ITEMS:
        return {"n": n, "status": f"too few items: needs {_FEWEST_ITEMS}"}
    if not differences.any():
        return {"n": n, "status": "the two never differ"}
    statistic, p = wilcoxon(differences)
    median = np.median(differences)
    return {
        "n": n,
        "median_difference": median,
        "statistic": statistic,
        "p_value": p,
        "status": "ok",
    }
