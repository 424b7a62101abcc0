"""The check of a result against the same result in the study's other wordings."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from analysis.cells import Row, records
from analysis.grain import without
from analysis.significance.rule import ALPHA

_NO_SIGN = 1e-9


def with_other_wordings(table: pd.DataFrame, result: list[str]) -> pd.DataFrame:
    """Add `reworded`: a list of the usable rows of the same result in other wordings.

    A result is named by the columns `result`, and by every key but the wording.
    """
    keys = [name for name in (*without("wording"), *result) if name in table]
    found: list[list[Row]] = [[] for _ in range(len(table))]
    if "wording" in table and table["wording"].nunique() > 1:
        rows = records(table)
        for places in table.groupby(keys, dropna=False).indices.values():
            for at in places:
                found[at] = [
                    rows[other] for other in places if other != at and _counts(rows[other])
                ]
    return table.assign(reworded=pd.Series(found, table.index, object))


def _counts(row: Row) -> bool:
    is_healthy = row.get("is_usable") is True or not isinstance(row.get("health"), str)
    return row["status"] == "ok" and is_healthy


def reversals(row: Row, estimate: str = "estimate") -> Iterator[str]:
    """Yield a doubt for each of a row's other wordings in which the effect goes the other way.

    It also counts if the effect is clearly missing there: its interval has zero but not half of it.
    The column `estimate` may hold an array of differences that are tested together.
    """
    ours = np.atleast_1d(row.get(estimate, np.nan)).astype(float)
    for other in row["reworded"]:
        theirs = np.atleast_1d(other.get(estimate, np.nan)).astype(float)
        if ours.shape != theirs.shape:
            continue
        if ours @ theirs <= _NO_SIGN * (ours @ ours) or _is_missing(ours, theirs, other):
            is_reversed = other.get("p_value", 1) < ALPHA and ours @ theirs < 0
            how = "is reversed" if is_reversed else "does not appear"
            yield f"it {how} in the wording “{other['wording']}”{_size(theirs)}"


def _is_missing(ours: np.ndarray, theirs: np.ndarray, other: Row) -> bool:
    low, high = np.array([other.get("ci_low"), other.get("ci_high")], float)
    is_its_interval = len(theirs) == 1 and low <= theirs[0] <= high
    return bool(is_its_interval and low <= 0 <= high and not low <= ours[0] / 2 <= high)


def presences(row: Row, smallest: float) -> Iterator[str]:
    """Yield a doubt of absence for each other wording with a significant effect over `smallest`."""
    for other in row["reworded"]:
        if other.get("p_value", 1) < ALPHA and abs(other["estimate"]) >= smallest:
            size = _size(np.atleast_1d(other["estimate"]))
            yield f"it does appear in the wording “{other['wording']}”{size}"


def _size(estimates: np.ndarray) -> str:
    if len(estimates) > 1:
        return ""
    is_small = _NO_SIGN < abs(estimates[0]) < 0.01
    shown = f"{estimates[0]:+z.2g}" if is_small else f"{estimates[0]:+z.2f}"
    return f" ({shown.replace('-', '−')})"
