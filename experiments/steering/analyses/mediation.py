"""How much of a push's effect goes when a mediator is held where it was."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy import stats

from analysis.cells import Row
from analysis.resampling.bootstrap import Array
from analysis.significance.adjustment import benjamini_hochberg
from experiments.steering.analyses.interventions import (
    MODEL,
    RESOLUTION,
    by_item,
    mean_of,
    named,
    with_controls,
)
from experiments.steering.analyses.kinds import only_items, widened

NO_TOTAL = "the total effect is indistinguishable from zero"


def mediation_effects(pushes: Sequence[Row]) -> pd.DataFrame:
    """Return each push's total effect, what remains under the hold, and the share that goes.

    A factor's controls are the same pushes with `nothing` held, and with `random` held.
    """
    table = pd.DataFrame(
        row | {"mediator": row["second_factor"]} | _mediation(row, controls)
        for row, controls in with_controls(pushes, "factor")
    )
    return table.assign(p_adjusted=benjamini_hochberg(table, MODEL, "p_value"))


def _mediation(row: Row, controls: Sequence[Row]) -> Row:
    if row["status"] != "ok":
        return {"n": 0}
    held = {control["control"]: control for control in controls}
    slopes = np.array([_slopes(each) for each in (held["nothing"], row, held["random"])])
    complete = np.isfinite(slopes).all(axis=0)
    row, (total, remaining, random) = only_items(row, complete), slopes[:, complete]
    if (whole := mean_of(row, total))["status"] != "ok":
        return whole
    found = {"n": whole["n"], "health": whole["health"]} | named("total", whole)
    found |= named("remaining", mean_of(row, remaining))
    found |= named("random_remaining", mean_of(row, random))
    if whole["ci_low"] <= RESOLUTION and whole["ci_high"] >= -RESOLUTION:
        return found | {"status": NO_TOTAL}
    found |= named("estimate", _share(row, total - remaining, total))
    # The hold must change the effect, and by more than holding a random direction does.
    changes = [mean_of(row, other - remaining) for other in (total, random)]
    agree = changes[0]["effect"] * changes[1]["effect"] > 0
    is_clear = agree and min(abs(each["effect"]) for each in changes) > RESOLUTION
    found["p_value"] = max(each["p_value"] or 0 for each in changes) if is_clear else 1.0
    return found | named("random_share", _share(row, total - random, total))


def _slopes(row: Row) -> Array:
    """Return each item's slope of change on dose, through the origin, as in the sweep."""
    doses = np.array(row["doses"])
    slopes: Array = (by_item(row) - by_item(row, "baselines")) @ doses / (doses @ doses)
    return slopes


def _share(row: Row, part: Array, whole: Array) -> Row:
    """Return the ratio of two means, with Fieller's interval: the ratios that a t test keeps.

    That interval has two ends just if the mean of `whole` differs from zero.
    """
    means = np.array([part.mean(), whole.mean()])
    influence = (np.column_stack([part, whole]) - means) / (n := len(whole))
    covariance, freedom = widened(row, influence, np.cov(part, whole) / n, n - 1)
    errors = stats.t.ppf(0.975, freedom) ** 2 * covariance
    (constant, middle), (_, square) = np.outer(means, means) - errors
    if square <= 0:
        return {"effect": means[0] / means[1], "ci_low": np.nan, "ci_high": np.nan}
    margin = np.sqrt(max(middle**2 - square * constant, 0))
    low, high = (middle - margin) / square, (middle + margin) / square
    return {"effect": means[0] / means[1], "ci_low": low, "ci_high": high}
