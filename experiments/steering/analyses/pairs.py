"""The interaction of two pushes, and whether it is more than the bend of a bounded scale."""

from collections.abc import Sequence
from itertools import groupby

import numpy as np
import pandas as pd
from scipy.special import logit

from analysis.cells import Row
from analysis.regression.least_squares import NEGLIGIBLE
from analysis.resampling.bootstrap import Array
from analysis.significance.adjustment import benjamini_hochberg
from experiments.steering.analyses.effects import against_shuffled, rms
from experiments.steering.analyses.interventions import (
    HIGHEST,
    LOWEST,
    MODEL,
    RESOLUTION,
    by_item,
    mean_of,
    named,
    place,
    with_controls,
)
from experiments.steering.analyses.kinds import only_items

_EDGE = 0.001
"""How near a rescaled rating may come to 0 or 1, where its log-odds are infinite."""
_MOST_DEGREE = 4
_LEAST_LEFT = 0.5
"""The share of an interaction that must be left beyond the curve, which is only approximated."""


def joint_effects(pairs: Sequence[Row]) -> pd.DataFrame:
    """Return the interaction of each pair of pushes, tested against shuffled controls.

    Each item has a rating at every pair of `doses`, which include zero. A control also has
    `shuffled_from`, and its direction's `relative_length`, `fitted_items` and `held_constant`.
    """
    rows = [row | _pair(row, some) for row, some in with_controls(pairs, "factor", "second_factor")]
    random = [row for row in rows if row["is_random"] and row["status"] == "ok"]
    for row in rows:
        if beside := [other for other in random if place(other) == place(row)]:
            row["random_rms"] = rms([other["estimate"] for other in beside])
            row["random_log_odds_rms"] = rms([other["log_odds"] for other in beside])
    table = pd.DataFrame(rows)
    return table.assign(p_shuffled_adjusted=benjamini_hochberg(table, MODEL, "p_shuffled"))


def _pair(row: Row, controls: Sequence[Row]) -> Row:
    if row["status"] != "ok":
        return {"n": 0}
    complete = only_items(row, np.isfinite(by_item(row)).all(axis=1))
    means = {name: mean_of(complete, values) for name, values in interactions(row).items()}
    found = {key: means["estimate"].get(key) for key in ("n", "status")}
    if found["status"] != "ok":
        return found
    for name, mean in means.items():
        found |= named(name, mean)
    return found | {"health": means["estimate"]["health"]} | _test(means, controls)


def interactions(row: Row) -> dict[str, Array]:
    """Return each complete item's weight of the product of the doses.

    It is given in points as `estimate`, in `log_odds` and, with enough doses, `beyond_curve`.
    """
    ratings = by_item(row)
    ratings = ratings[np.isfinite(ratings).all(axis=1)]
    doses = np.array(row["doses"]) - np.mean(row["doses"])
    first, second = (each.ravel() for each in np.meshgrid(doses, doses, indexing="ij"))
    weights = first * second / (doses @ doses) ** 2
    shares = ((ratings - LOWEST) / (HIGHEST - LOWEST)).clip(_EDGE, 1 - _EDGE)
    found = {"estimate": ratings @ weights, "log_odds": logit(shares) @ weights}
    if (degree := min(_MOST_DEGREE, len(doses) - 1)) > 1:
        found["beyond_curve"] = _beyond_curve(ratings, np.column_stack([first, second]), degree)
    return found


def _beyond_curve(ratings: Array, doses: Array, degree: int) -> Array:
    """Return each item's weight of the product, beside a polynomial in the sum of the pushes.

    If two pushes add up and the scale then bends their sum, it bends each one alone too. The
    polynomial stands for any such bend.
    """
    sums = ratings @ doses @ doses.T
    sums /= np.abs(sums).max(axis=1, keepdims=True) + NEGLIGIBLE
    shared = np.column_stack([doses.prod(axis=1), doses, np.ones(len(doses))])
    shared /= (sizes := np.abs(shared).max(axis=0))
    powers = np.cumprod(np.repeat(sums[..., None], degree, axis=-1), axis=-1)[..., 1:]
    terms = np.concatenate([np.broadcast_to(shared, (len(sums), *shared.shape)), powers], axis=-1)
    # The ridge only makes the powers count for nothing where an item does not move.
    inner = terms.mT @ terms + 1e-12 * np.eye(terms.shape[-1])
    found: Array = np.linalg.solve(inner, terms.mT @ ratings[..., None])[:, 0, 0] / sizes[0]
    return found


def _test(means: dict[str, Row], controls: Sequence[Row]) -> Row:
    """Test each estimate over items, and against each factor's shuffled controls in turn.

    The largest of these p-values counts, so none needs adjusting for the others.
    """
    nulls = [
        control | {name: values.mean() for name, values in found.items()}
        for control in sorted(controls, key=lambda control: control["shuffled_from"])
        if len((found := interactions(control))["estimate"])
    ]
    sides = [list(some) for _, some in groupby(nulls, lambda null: null["shuffled_from"])]
    if len(sides) < 2:
        return {}
    row: Row = {"shuffled_pairs": len(nulls), "shuffled_rms": rms([n["estimate"] for n in nulls])}
    if "beyond_curve" not in means:
        return row
    p_values = [mean["p_value"] or 0 for mean in means.values()]
    for name, side in ((name, side) for name in means for side in sides):
        shuffled = {
            "effect": means[name]["effect"],
            "shuffled_effects": [null[name] for null in side],
            "relative_lengths": [null["relative_length"] for null in side],
        }
        p_values.append(against_shuffled(side[0] | shuffled, RESOLUTION)["p_shuffled"])
    estimate, log_odds, beyond_curve = (mean["effect"] for mean in means.values())
    agree = estimate * log_odds > 0 and beyond_curve / estimate > _LEAST_LEFT
    return row | {"p_shuffled": max(p_values) if agree else 1.0}
