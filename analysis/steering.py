"""Intervals and tests for the effects of pushes and swaps, which dbt has computed by item."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy import stats

from analysis import bootstrap
from analysis.cells import Row
from analysis.least_squares import NEGLIGIBLE
from analysis.trust import adjust_within, benjamini_hochberg

_FEWEST_ITEMS = 3
_FIT = ["dataset", "rater", "fitted_to"]


def push_effects(effects: Sequence[Row]) -> pd.DataFrame:
    """Takes a row per direction and layer, with each item's slope in `slopes`."""
    rows = [row | _mean_slope(row) for row in effects]
    controls = defaultdict(list)
    for row in rows:
        if row["is_random"] and row["status"] == "ok":
            controls[_place(row)].append(row["effect"])
    for row in rows:
        null = controls[_place(row)]
        row["random_directions"] = len(null)
        if null and (spread := float(np.sqrt(np.mean(np.square(null))))) > NEGLIGIBLE:
            row["random_rms"] = spread
            # A direction is as likely as its opposite, so the null's mean is known to be zero.
            if row["status"] == "ok" and not row["is_random"]:
                row["p_random"] = 2 * stats.t.sf(abs(row["effect"]) / spread, len(null))
    table = adjust_within(pd.DataFrame(rows), _FIT, "the directions and layers of this fit")
    return table.assign(p_random_adjusted=benjamini_hochberg(table, _FIT, "p_random"))


def swap_effects(swaps: Sequence[Row]) -> pd.DataFrame:
    """Takes a row per direction, with the changes of the items moved `up` and `down`."""
    rows = [row | _difference(row) for row in swaps]
    return adjust_within(pd.DataFrame(rows), _FIT, "the directions of this fit")


def _place(row: Row) -> tuple[object, ...]:
    return tuple(row[name] for name in [*_FIT, "layer"])


def _mean_slope(row: Row) -> Row:
    slopes = np.array(row["slopes"] or [])
    if status := _lacking(row, len(slopes)):
        return {"n": len(slopes), "status": status}
    low, high = bootstrap.interval(bootstrap.counts(len(slopes)) @ slopes / len(slopes))
    p = stats.ttest_1samp(slopes, 0).pvalue if np.ptp(slopes) > NEGLIGIBLE else None
    return {"n": len(slopes), "effect": slopes.mean(), "ci_low": low, "ci_high": high, "p_value": p}


def _difference(row: Row) -> Row:
    up, down = (np.array(row[name] or []) for name in ("up", "down"))
    n = len(up) + len(down)
    if status := _lacking(row, min(len(up), len(down)), " in each quarter"):
        return {"n": n, "status": status}
    # Reversed, so that the two quarters are resampled independently.
    resampled = bootstrap.counts(len(up)) @ up / len(up)
    resampled -= bootstrap.counts(len(down))[::-1] @ down / len(down)
    low, high = bootstrap.interval(resampled)
    varies = min(np.ptp(up), np.ptp(down)) > NEGLIGIBLE
    return {
        "n": n,
        "effect": up.mean() - down.mean(),
        "change_up": up.mean(),
        "change_down": down.mean(),
        "ci_low": low,
        "ci_high": high,
        "p_value": stats.ttest_ind(up, down, equal_var=False).pvalue if varies else None,
    }


def _lacking(row: Row, n: int, where: str = "") -> str | None:
    if row["status"] != "ok":
        return str(row["status"])
    return f"too few items: needs {_FEWEST_ITEMS}{where}" if n < _FEWEST_ITEMS else None
