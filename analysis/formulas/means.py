"""A model's mean in each condition, on the outcome's scale."""

from itertools import product
from math import prod

import numpy as np
from scipy.special import expit, logit, roots_hermitenorm
from scipy.stats import norm

from analysis.cells import Row
from analysis.formulas.design import categories
from analysis.formulas.grid import ReferenceGrid
from analysis.formulas.model import FittedFormula
from analysis.resampling.bootstrap import Array
from analysis.resampling.clusters import Codes

MOST_CONDITIONS = 1000
_NODES, _MASSES = roots_hermitenorm(61)


def condition_means(model: FittedFormula, grid: ReferenceGrid) -> list[Row]:
    """Return a row for each combination of categories and factors. Numbers are at their means."""
    sample, n, variables = model.sample, len(model.sample.rows), model.columns.coded
    order = {name: place for place, name in enumerate(sample.factors)}
    crossed = {
        variable.name: categories(sample, variable.name)
        for variable in sorted(variables, key=lambda each: order.get(each.name, len(order)))
        if variables[variable].levels or variable.name in sample.numeric_factors
    }
    if (size := prod(len(one.levels) for one in crossed.values())) > MOST_CONDITIONS:
        return [{"condition": "", "n": n, "status": f"over {MOST_CONDITIONS} conditions"}]
    each = product(*(one.levels for one in crossed.values()))
    conditions = [dict(zip(crossed, levels, strict=True)) for levels in each]
    points = (grid.points(condition.items()) for condition in conditions)
    weights, is_decided = model.basis.weights(np.array([*map(grid.mean, points)]))
    cells = np.zeros(n, np.intp)
    for one in crossed.values():
        cells = cells * len(one.levels) + one.values
    if model.categories is None:
        found = model.of_means.summarise(weights)
    else:
        found = _expected(model, model.categories, weights, _spread(model, cells, size))
    rows = []
    for at, (mean, count) in enumerate(zip(found, np.bincount(cells, minlength=size), strict=True)):
        text = ", ".join(f"{name}={level}" for name, level in conditions[at].items())
        known = {key: mean.get(key) for key in ("estimate", "std_error", "ci_low", "ci_high")}
        result = known | {"status": "ok"} if is_decided[at] else {"status": "no rows decide it"}
        rows.append({"condition": text, "n": int(count), **result})
    return rows


def _spread(model: FittedFormula, cells: Codes, size: int) -> Array:
    """Return the standard deviation of the random effects in each condition."""
    variances = model.random_variances
    counts = np.bincount(cells, minlength=size)
    means = np.bincount(cells, variances, size) / np.maximum(counts, 1)
    spread: Array = np.sqrt(np.maximum(np.where(counts > 0, means, variances.mean()), 0))
    return spread


def _expected(model: FittedFormula, answers: Array, weights: Array, spread: Array) -> list[Row]:
    """Return the mean answer over all items and people, which is not that of the typical one."""
    fit, width = model.fit, weights.shape[1]
    cuts = fit.estimates[width:] if len(fit.estimates) > width else np.zeros(1)
    linear = (weights @ fit.estimates[:width])[:, None] - cuts
    above = expit(linear[..., None] + spread[:, None, None] * _NODES)
    masses, steps = _MASSES / _MASSES.sum(), np.diff(answers) / np.ptp(answers)
    share, slopes = above @ masses @ steps, (above * (1 - above)) @ masses * steps
    gradient = np.hstack([slopes.sum(axis=1)[:, None] * weights, -slopes])
    errors = fit.errors(gradient[:, : len(fit.estimates)])
    with np.errstate(divide="ignore", invalid="ignore"):
        margin = norm.isf(0.025) * errors / (share * (1 - share))  # in log-odds, to stay in range
        shares = share, expit(logit(share) - margin), expit(logit(share) + margin)
    columns = zip(*(answers[0] + np.ptp(answers) * s for s in shares), errors, strict=True)
    return [
        {"estimate": mean, "ci_low": low, "ci_high": high, "std_error": error * np.ptp(answers)}
        for mean, low, high, error in columns
    ]
