"""Tessler and Goodman's speaker model, beside the rule of prevalence and cue validity.

A generic is endorsed as far as the kind's prevalence stands out among other kinds':
S = p^λ / (p^λ + E^λ), where E is the property's mean prevalence over all its kinds.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import optimize, special

from analysis.cells import Cell, Row
from analysis.regression.left_out import items_left_out
from analysis.regression.specifications import ACCEPTABILITY
from analysis.resampling.bootstrap import Array
from analysis.resampling.clusters import repeated
from analysis.resampling.jackknife import interval

PUBLISHED_LAMBDA = 2.47
FEWEST_KINDS, FEWEST_PROPERTIES = 3, 4
MOST_FOLDS = 20
_P, _C = "prevalence", "cue_validity"
_LOG_LAMBDAS = np.linspace(np.log(0.1), np.log(30), 24)


class _SpeakerFit(NamedTuple):
    log_lambda: float
    intercept: float
    slope: float

    def predict(self, kind: Array, usual: Array) -> Array:
        """Return the predicted acceptability of each item."""
        return self.intercept + self.slope * endorsement(kind, usual, np.exp(self.log_lambda))


def endorsement(kind: Array, usual: Array, power: float | Array) -> Array:
    """Return S, from a kind's prevalence p, the property's `usual` prevalence E, and λ.

    S is zero for a kind that never has the property, whatever the other kinds have.
    """
    with np.errstate(divide="ignore", invalid="ignore"):
        return np.where(kind == 0, 0, special.expit(power * np.log(kind / usual)))


def speaker_fits(cell: Cell) -> Iterator[Row]:
    """Yield one row, if the rater gave prevalence for several kinds of several properties."""
    rated = cell.own.reindex(columns=[ACCEPTABILITY, _P, _C])
    needed = [ACCEPTABILITY, _P, *[_C] * bool(rated[_C].notna().any())]
    if cell.key["generic_type"] != "all" or "predicate" not in cell.items:
        return
    rated["kind"] = cell.items.get("kind")
    rated["property"] = cell.items["predicate"].astype("string").str.casefold()
    kinds = rated.groupby("property")[_P]
    has_kinds = kinds.transform("count") >= FEWEST_KINDS
    rated = rated.assign(usual=kinds.transform("mean"))[has_kinds]
    rated = rated.dropna(subset=needed)
    if rated["property"].nunique() >= FEWEST_PROPERTIES and cell.matches_design_factors(needed):
        counts: Row = {"n": len(rated), "n_properties": rated["property"].nunique()}
        few = {f"whose property has under {FEWEST_KINDS} kinds": ~has_kinds.to_numpy(bool)}
        counts |= items_left_out(cell, needed, further=few)
        yield counts | {"health": cell.health(needed)} | compare(rated)


def compare(rated: pd.DataFrame) -> Row:
    """Fit the speaker model, and compare its held-out R² with the rule's.

    `rated` has the three questions, `property` and `usual`. A property's items share a fold.
    If it has a `kind` that repeats, the comparison's error allows for that too.
    """
    y, kind, cue, usual = (rated[name].to_numpy(float) for name in (ACCEPTABILITY, _P, _C, "usual"))
    if not (whole := _fit(kind, usual, y)).slope:
        return {"status": "acceptability does not rise with relative prevalence"}
    folds = pd.factorize(rated["property"], sort=True)[0] % MOST_FOLDS
    held = [folds == fold for fold in range(folds.max() + 1)]
    fits = [_fit(kind[~out], usual[~out], y[~out]) for out in held]
    missed = np.choose(folds, [y - fit.predict(kind, usual) for fit in fits]) ** 2
    total = _squares(y - y.mean())
    row: Row = {
        "estimate": np.exp(whole.log_lambda),
        "r2": 1 - _squares(y - whole.predict(kind, usual)) / total,
        "held_out_r2": 1 - missed.sum() / total,
        "status": "ok",
    }
    logs = np.array([fit.log_lambda for fit in [whole, *fits]])
    if _LOG_LAMBDAS[0] + 0.01 < logs.min() and logs.max() < _LOG_LAMBDAS[-1] - 0.01:
        row["ci_low"], row["ci_high"] = np.exp(interval(logs, len(held)))
    if np.isnan(cue).any():
        return row
    x = np.column_stack([np.ones(len(y)), kind, cue, kind * cue])
    by_rule = np.choose(folds, [y - x @ np.linalg.lstsq(x[~out], y[~out])[0] for out in held]) ** 2
    gains = (by_rule - missed) / total
    variance, df = len(held) * np.bincount(folds, gains).var(ddof=1), len(held) - 1
    if (kinds := repeated(rated).get("kind")) is not None:
        by_kind, count = np.bincount(kinds, gains - gains.mean()).astype(float), kinds.max() + 1
        variance += max(_squares(by_kind) * count / (count - 1) - len(y) * gains.var(ddof=1), 0)
        df = min(df, count - 1)
    # The folds' fits share items, which can double the variance of their errors' sum.
    error = np.sqrt(2 * variance)
    reach = special.stdtrit(df, 0.975) * error
    return row | {
        "rule_held_out_r2": 1 - by_rule.sum() / total,
        "r2_difference": gains.sum(),
        "difference_low": gains.sum() - reach,
        "difference_high": gains.sum() + reach,
        "p_value": 2 * special.stdtr(df, -abs(gains.sum()) / max(error, 1e-12)),
    }


def _fit(kind: Array, usual: Array, y: Array) -> _SpeakerFit:
    """Fit a + b S by least squares, where b is not negative."""
    centred = y - y.mean()

    def lines(log_lambdas: Array | float) -> tuple[Array, Array, Array]:
        s = endorsement(kind, usual, np.exp(np.atleast_1d(log_lambdas))[:, None])
        product, spread = np.maximum(s @ centred, 0), len(y) * s.var(axis=1)
        slopes = np.where(np.minimum(spread, product) > 1e-12, product / (spread + 1e-300), 0)
        return slopes * product, y.mean() - slopes * s.mean(axis=1), slopes

    best = int(lines(_LOG_LAMBDAS)[0].argmax())
    around = _LOG_LAMBDAS[np.clip([best - 1, best + 1], 0, len(_LOG_LAMBDAS) - 1)]
    found = optimize.minimize_scalar(lambda at: -lines(at)[0][0], bounds=tuple(around)).x
    return _SpeakerFit(float(found), *(float(each[0]) for each in lines(found)[1:]))


def _squares(errors: Array) -> float:
    return float(errors @ errors)
