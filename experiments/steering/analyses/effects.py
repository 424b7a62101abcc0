"""Intervals and tests for the effects of pushes and swaps, which dbt has computed by item."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import stats

from analysis.cells import Row
from analysis.grain import DEFAULTS
from analysis.regression.least_squares import NEGLIGIBLE
from analysis.resampling.bootstrap import Array
from analysis.significance.adjustment import adjust_within, benjamini_hochberg
from experiments.steering.analyses.kinds import widened
from experiments.steering.settings import ENOUGH_ITEMS

_FEWEST_ITEMS = 3
_FIT = ["dataset", "rater", "condition", "fitted_to"]


def push_effects(effects: Sequence[Row]) -> pd.DataFrame:
    """Return the effect of each direction and layer, tested over items and against its controls.

    A row of `effects` has each item's slope in `slopes`. One that has shuffled controls also has
    their `shuffled_effects` and `relative_lengths`, and its direction's `fitted_items` and
    `held_constant`.
    """
    rows = [DEFAULTS | row | mean_slope(row) for row in effects]
    controls = defaultdict(list)
    for row in rows:
        if row["is_random"] and row["status"] == "ok":
            controls[_place(row)].append(row["effect"])
    for row in rows:
        row |= against_shuffled(row)
        null = controls[_place(row)]
        row["random_directions"] = len(null)
        if null and (spread := rms(null)) > NEGLIGIBLE:
            row["random_rms"] = spread
            # A direction is as likely as its opposite, so the null's mean is known to be zero.
            if row["status"] == "ok" and not row["is_random"]:
                row["unchecked_p_random"] = 2 * stats.t.sf(abs(row["effect"]) / spread, len(null))
                # A direction that is fitted to noise beats random ones too, so it must beat both.
                row["p_random"] = np.maximum(
                    row["unchecked_p_random"], row.get("p_shuffled", np.nan)
                )
    table = adjust_within(pd.DataFrame(rows), _FIT, "the directions and layers of this fit")
    table = table.assign(p_random_adjusted=benjamini_hochberg(table, _FIT, "p_random"))
    if "p_shuffled" not in table:
        return table
    # The headline layer is chosen for one factor's effect, and correlated factors share in that
    # luck. So every layer of the sweep counts as a test, with a p-value of one where it has none.
    layers = table.groupby(_FIT)["layer"].transform("nunique")
    adjusted = benjamini_hochberg(table, _FIT, "p_shuffled") * layers
    return table.assign(p_shuffled_adjusted=adjusted.clip(upper=1))


def swap_effects(swaps: Sequence[Row]) -> pd.DataFrame:
    """Return each direction's difference between the changes of the items moved `up` and `down`."""
    rows = [DEFAULTS | row | _difference(row) for row in swaps]
    return adjust_within(pd.DataFrame(rows), _FIT, "the directions of this fit")


def _place(row: Row) -> tuple[object, ...]:
    return tuple(row[name] for name in [*_FIT, "layer"])


def rms(values: ArrayLike) -> float:
    """Return the root mean square."""
    return float(np.sqrt(np.mean(np.square(values))))


def against_shuffled(row: Row, least_spread: float = 0) -> Row:
    """Test an effect by a t test in which the shuffled controls give the spread due to chance."""
    if row["status"] != "ok" or not (null := row.get("shuffled_effects")):
        return {}
    found = {"shuffled_directions": len(null), "shuffled_rms": rms(null)}
    # Scaling to length one magnifies a fit that is short by chance, which gives effects heavy
    # tails. Unscaled, they are sums over items and nearly normal. An effect must pass both ways.
    spread = max(rms(null), rms(np.multiply(null, row["relative_lengths"])), least_spread)
    if spread <= NEGLIGIBLE:
        return found
    # The controls are a sample from the regression's residuals, which are a sample themselves.
    others = len(row["held_constant"].split(", ")) if row["held_constant"] else 0
    freedom = 1 / (1 / len(null) + 1 / (row["fitted_items"] - others - 2))
    return found | {"p_shuffled": 2 * stats.t.sf(abs(row["effect"]) / spread, freedom)}


def mean_slope(row: Row) -> Row:
    """Return the mean of the items' `slopes` as `effect`, with its interval, or else a status."""
    slopes = np.array(row["slopes"] or [])
    if status := _lacking(row, len(slopes)):
        return {"n": len(slopes), "status": status}
    return _over_items(row, slopes.mean(), slopes)


def _difference(row: Row) -> Row:
    up, down = (np.array(row[name] or []) for name in ("up", "down"))
    n = len(up) + len(down)
    if status := _lacking(row, min(len(up), len(down)), " in each quarter"):
        return {"n": n, "status": status}
    changes = {"change_up": up.mean(), "change_down": down.mean()}
    return changes | _over_items(row, up.mean() - down.mean(), up, down)


def _over_items(row: Row, effect: float, *groups: Array) -> Row:
    """Return the t interval and test of one group's mean, or Welch's of two groups' difference.

    Both allow for the row's `clusters`, which list the first group's items first.
    """
    sizes = np.array([len(group) for group in groups])
    variances = np.array([group.var(ddof=1) for group in groups]) / sizes
    error, margin, p = np.sqrt(variances.sum()), 0.0, None
    if error > 0:
        freedom = 1 / ((variances / variances.sum()) ** 2 / (sizes - 1)).sum()
        parts = zip((1, -1), groups, strict=False)
        influence = np.concatenate(
            [sign * (each - each.mean()) / len(each) for sign, each in parts]
        )
        variance, freedom = widened(row, influence[:, None], np.array([[error**2]]), freedom)
        error = np.sqrt(variance.item())
        margin = stats.t.ppf(0.975, freedom) * error
        if min(map(np.ptp, groups)) > NEGLIGIBLE:
            p = 2 * stats.t.sf(abs(effect) / error, freedom)
    return {
        "n": int(sizes.sum()),
        "effect": effect,
        "ci_low": effect - margin,
        "ci_high": effect + margin,
        "p_value": p,
        "health": health(row, int(sizes.sum())),
    }


def health(row: Row, items: int, *more: str | None) -> str | None:
    """Join a row's health, a warning if it has few `items`, and any `more` problems."""
    few = "too few items for a sound interval" if items < ENOUGH_ITEMS else None
    return "; ".join(filter(None, [row.get("health"), few, *more])) or None


def _lacking(row: Row, n: int, where: str = "") -> str | None:
    if row["status"] != "ok":
        return str(row["status"])
    return f"too few items: needs {_FEWEST_ITEMS}{where}" if n < _FEWEST_ITEMS else None
