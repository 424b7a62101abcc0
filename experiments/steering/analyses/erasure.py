"""How far a factor's weight in acceptability falls when its trace is erased from the states."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy import stats
from statsmodels.regression.linear_model import OLS

from analysis.cells import Row
from analysis.regression.least_squares import NotEstimableError, residualize
from analysis.resampling.bootstrap import Array
from analysis.significance.adjustment import benjamini_hochberg
from experiments.steering.analyses.directions import z_scores
from experiments.steering.analyses.effects import health
from experiments.steering.analyses.interventions import (
    MODEL,
    RESOLUTION,
    by_item,
    place,
    with_controls,
)
from experiments.steering.analyses.kinds import only_items, widened


def erasure_effects(erasures: Sequence[Row], ratings: pd.DataFrame) -> pd.DataFrame:
    """Return the fall in each erased factor's weight, tested against shuffled erasers.

    `ratings` has a row for each model, `sentence` and `factor`, with its `rating`.
    """
    tables = {
        model: some.pivot(index="sentence", columns="factor", values="rating")
        for model, some in ratings.groupby(MODEL)
    }
    rows = []
    for row, controls in with_controls(erasures):
        if row["status"] != "ok":
            rows.append(row | {"n": 0})
            continue
        try:
            rows.append(row | _fall(row, controls, tables[place(row)]))
        except NotEstimableError as reason:
            rows.append(row | reason.row)
    table = pd.DataFrame(rows)
    return table.assign(p_shuffled_adjusted=benjamini_hochberg(table, MODEL, "p_shuffled"))


def _fall(row: Row, controls: Sequence[Row], ratings: pd.DataFrame) -> Row:
    """Estimate one fall, in points of acceptability, so that weights before and after compare."""
    before = by_item(row, "baselines")
    changes = before - np.hstack([by_item(each) for each in (row, *controls)])
    complete = np.isfinite(changes).all(axis=1)
    table = ratings.reindex(row["sentences"]).astype(float).loc[np.asarray(complete), :]
    kept, target, others, _ = z_scores(table, row["factor"])
    before, changes = before[complete, 0][kept], changes[complete][kept]
    row = only_items(only_items(row, complete), kept)
    weight, lowest, highest, _ = _weight(row, before, target, others)
    falls = changes * (sign := np.copysign(1, weight))
    fall, low, high, p_value = _weight(row, falls[:, 0], target, others)
    unclear = "the factor has no clear weight to lose" if lowest <= 0 <= highest else None
    found = {
        "n": len(target),
        "weight_before": weight,
        "weight_after": weight - sign * fall,
        "estimate": fall,
        "ci_low": low,
        "ci_high": high,
        "erased_valid_mass": row["lowest_valid_mass"],
        "health": health(row, len(target), unclear),
    }
    if not controls:
        return found
    concept = residualize(target, others)
    null = concept @ falls[:, 1:] / (concept @ concept)
    found |= {
        "shuffled_erasers": len(null),
        "shuffled_fall": null.mean(),
        "shuffled_valid_mass": np.mean([each["lowest_valid_mass"] for each in controls]),
    }
    if len(null) < 2:
        return found
    # Any eraser takes some weight by chance, so the fall is tested as one more of the controls'.
    spread = max(null.std(ddof=1), RESOLUTION) * np.sqrt(1 + 1 / len(null))
    p_null = 2 * stats.t.sf((fall - null.mean()) / spread, len(null) - 1)
    p = min(max(p_value, p_null), 1) if fall > 0 and not unclear else 1.0
    return found | {"shuffled_sd": null.std(ddof=1), "p_shuffled": p}


def _weight(row: Row, outcome: Array, target: Array, others: Array) -> tuple[float, ...]:
    """Return the target's weight, its 95% interval and its p-value.

    Errors are HC3, as items near a scale's end move less, and allow for the row's `clusters`.
    """
    fitted = OLS(outcome, np.column_stack([target, others]), hasconst=True).fit()
    variance = fitted.HC3_se[:1, None] ** 2
    left_out = fitted.resid / (1 - fitted.get_influence().hat_matrix_diag)
    influence = fitted.model.pinv_wexog[0] * left_out
    variance, freedom = widened(row, influence[:, None], variance, fitted.df_resid)
    weight, error, t = fitted.params[0], np.sqrt(variance.item()), stats.t(freedom)
    margin = t.ppf(0.975) * error
    return weight, weight - margin, weight + margin, 2 * t.sf(abs(weight) / error) if error else 0
