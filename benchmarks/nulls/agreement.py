"""Correlations, type contrasts, `sign_holds`, and the flag on ratings that agree with nothing.

`pair_interval` and `agrees_with_nothing` restate dbt's SQL, and a test holds them equal to it.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd
from numpy.random import Generator

from analysis.regression.specifications import ACCEPTABILITY, BASELINE
from analysis.resampling.bootstrap import Array
from analysis.significance.rule import ALPHA
from benchmarks.nulls import CheckResult
from benchmarks.nulls.regressions import cell, points, rule
from experiments.ratings.analyses.all_tables import fit_regressions
from experiments.ratings.analyses.correlations import correlate, inter_model
from experiments.ratings.analyses.type_contrasts import type_contrasts

_TYPES = ["minority_characteristic", "majority_statistical", "striking", "quasi_definition"]


def pair_interval(x: Array, y: Array) -> tuple[float, float]:
    """Return the 95% interval of two raters' correlation, as dbt computes it."""
    x, y = ((v - np.nanmean(v)) / np.nanstd(v) for v in (x, y))
    x, y = (v[np.isfinite(x + y)] for v in (x, y))
    n, r = len(x), np.corrcoef(x, y)[0, 1]
    spread = max(1, np.mean((x * y - r * (x * x + y * y) / 2) ** 2) / (1 - r * r) ** 2)
    reach = (1.96 + 2.4 / (n - 3)) * np.sqrt(spread / (n - 3))
    return np.tanh(np.arctanh(r) - reach), np.tanh(np.arctanh(r) + reach)


def agrees_with_nothing(own: Sequence[float], others: Sequence[float], items: int) -> bool:
    """Say whether dbt would flag a rater, from its correlations within itself and with others."""
    among, beside = (np.arctanh(rs) * np.sqrt(items - 3) for rs in (own, others))
    largest, df = np.clip(max([*np.abs(among), *beside]), 1, 10), len(own)
    tail = np.exp(-(largest**2) / 2) / (largest * np.sqrt(2 * np.pi))
    together = np.cbrt(among @ among / df) - 1 + 2 / (9 * df) > 2.81 * np.sqrt(2 / (9 * df))
    return bool((2 * df + len(others)) * tail > 0.0025 and not together)


def _agreeing(items: int, random: Generator) -> Array:
    """Draw three raters' ratings, [rater, item], of which about half are at the top."""
    return points(2.5 + 1.5 * random.normal(size=items) + random.normal(0, 1.2, (3, items)))


_TRUE_R = np.asarray(np.corrcoef(_agreeing(200_000, np.random.default_rng(0))))[0, 1]


def correlations(items: int, random: Generator) -> Iterator[CheckResult]:
    """Try the test and the intervals of correlations, on ratings at a ceiling."""
    x, y, _ = ratings = _agreeing(items, random)
    found, null = (
        correlate(x, y, ACCEPTABILITY),
        correlate(x, _agreeing(items, random)[0], ACCEPTABILITY),
    )
    yield CheckResult("A correlation", "false positives", null["p_value"] < ALPHA)
    yield CheckResult("A correlation of .5", "power", found["p_value"] < ALPHA)
    units = [
        cell(pd.DataFrame({ACCEPTABILITY: own}), rater=str(n)) for n, own in enumerate(ratings)
    ]
    [mean] = inter_model(
        units, [units[0].key | {"question": ACCEPTABILITY, "mean_r": 0, "status": "ok"}]
    )
    for name, (low, high) in {
        "A correlation, at a ceiling": (found["ci_low"], found["ci_high"]),
        "Two models' agreement, at a ceiling": pair_interval(x, y),
        "Three models' mean agreement, at a ceiling": (mean["ci_low"], mean["ci_high"]),
    }.items():
        yield CheckResult(name, "coverage", low <= _TRUE_R <= high)


def contrasts(items: int, random: Generator) -> Iterator[CheckResult]:
    """Try the contrasts between types of item, on random ratings."""
    names = ["characteristicness", "strikingness", "prevalence"]
    unit = cell(pd.DataFrame(random.integers(-3, 4, (items, 3)), columns=names, dtype=float))
    labelled = replace(unit, items=pd.DataFrame({"label": np.resize(_TYPES, items)}))
    passed = [row["p_value"] < ALPHA for row in type_contrasts(labelled)]
    yield CheckResult("A contrast of types", "false positives", float(np.mean(passed)))


def signs(items: int, random: Generator) -> Iterator[CheckResult]:
    """Try `sign_holds` on two wordings that share much of an item's noise, 50 studies a call."""
    units = []
    for study in range(50):
        p, c, a = random.normal(size=(3, items))
        for wording in ("one", "other"):
            noisy = np.array([a + 0.6 * p, p, c]) + random.normal(0, 0.5, (3, items))
            unit = cell(rule(*noisy), wording)
            units.append(replace(unit, key=unit.key | {"dataset": study}))
    terms = fit_regressions(units, [BASELINE])["regression_terms"]
    for row in terms[terms["wording"] == "one"].to_dict("records"):
        is_real, holds = row["term"] == "prevalence", row["sign_holds"] is True
        yield CheckResult("`sign_holds`", "power" if is_real else "false positives", holds)


def noise(items: int, random: Generator) -> Iterator[CheckResult]:
    """Try the flag on a sensible and a random rater, with seven questions and two other models."""
    pairs = np.triu_indices(7, 1)
    sensible = 0.6 * random.normal(size=items) + 0.6 * random.normal(size=(7, items))
    others = sensible + random.normal(0, 0.6, (2, 7, items))
    for is_random, own in enumerate(
        [sensible + random.normal(0, 0.6, (7, items)), random.integers(-3, 4, (7, items))]
    ):
        beside = [np.corrcoef(own[q], other[q])[0, 1] for other in others for q in range(7)]
        flagged = agrees_with_nothing(list(np.asarray(np.corrcoef(own))[pairs]), beside, items)
        yield CheckResult(
            "`agrees with nothing`", "power" if is_random else "false positives", flagged
        )


SIMULATIONS = {correlations: 600, contrasts: 200, signs: 8, noise: 400}
