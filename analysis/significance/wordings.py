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

    The column `estimate` may hold an array of differences that are tested together.
    """
    ours = np.atleast_1d(row.get(estimate, np.nan)).astype(float)
    for other in row["reworded"]:
        theirs = np.atleast_1d(other.get(estimate, np.nan)).astype(float)
        if ours.shape == theirs.shape and ours @ theirs <= _NO_SIGN * (ours @ ours):
            how = "is reversed" if other.get("p_value", 1) < ALPHA else "does not appear"
            yield f"it {how} in the wording “{other['wording']}”{_size(theirs)}"


def presences(row: Row, smallest: float) -> Iterator[str]:
    """Yield a doubt of absence for each other wording with a significant effect over `smallest`."""
    for other in row["reworded"]:
        if other.get("p_value", 1) < ALPHA and abs(other["estimate"]) >= smallest:
            size = _size(np.atleast_1d(other["estimate"]))
            yield f"it does appear in the wording “{other['wording']}”{size}"


def _size(estimates: np.ndarray) -> str:
    if len(estimates) > 1:
        return ""
    shown = f"{estimates[0]:+z.2f}" if abs(estimates[0]) >= 0.01 else f"{estimates[0]:+z.2g}"
    return f" ({shown.replace('-', '−')})"
