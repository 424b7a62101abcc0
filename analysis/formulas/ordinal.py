"""A formula's ordered logits, with random effects or without.

The first column of `x` is the intercept. The thresholds stand for it, so its estimate is zero.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy.optimize import minimize

from analysis.formulas.curvature import cheapest_layout
from analysis.formulas.fit import Fit, covariances, flaws
from analysis.formulas.grouping import Block
from analysis.formulas.laplace import OrdinalLaplace
from analysis.regression.least_squares import NotEstimableError
from analysis.regression.ordinal import ordered_logit
from analysis.resampling.bootstrap import Array
from analysis.resampling.clusters import Codes

MOST_ROWS = 100_000
_MOST_OPERATIONS = 5e10
"""The multiplications in one factorisation, of which a fit takes a few hundred."""
_MOST_SEARCHES = 3
_FLAT = 1e-4
"""A curvature that is this small, in units of the guessed standard errors, counts as zero."""


def plain(ranks: Codes, x: Array) -> Fit:
    """Fit an ordered logit that has no random effects."""
    weights, cuts, covariance, _ = ordered_logit(ranks, x[:, 1:])
    return Fit(np.r_[0, weights, cuts], np.pad(covariance, (1, 0)))


def mixed(ranks: Codes, x: Array, blocks: Sequence[Block]) -> Fit:
    """Fit an ordered logit that has random effects, by Laplace's approximation.

    The covariance comes from the Hessian in all parameters, so it allows for the uncertainty of
    the variances.
    """
    n, layout = len(ranks), cheapest_layout(blocks)
    if n > MOST_ROWS:
        raise NotEstimableError(f"this family's random effects take at most {MOST_ROWS:,} rows", n)
    if layout.operations > _MOST_OPERATIONS:
        raise NotEstimableError("too many crossed random effects for this family: use gaussian", n)
    loss = OrdinalLaplace(ranks, x[:, 1:], blocks, layout)
    at, inverse, converged = _minimise(loss)
    (estimates, change), theta = loss.estimates(at), at[loss.fixed :]
    covariance = change @ inverse[: loss.fixed, : loss.fixed] @ change.T
    random, problems = covariances(blocks, theta), flaws(blocks, theta, converged)
    return Fit(np.r_[0, estimates], np.pad(covariance, (1, 0)), random=random, problems=problems)


def logistic(ranks: Codes, x: Array, blocks: Sequence[Block]) -> Fit:
    """Fit two answers as an ordered logit, whose one threshold is minus the intercept."""
    fit, width = mixed(ranks, x, blocks), x.shape[1]
    change = np.eye(width, width + 1)
    change[0, -1] = -1 / x[0, 0]
    covariance = change @ fit.covariance @ change.T
    return replace(fit, estimates=change @ fit.estimates, covariance=covariance)


def _minimise(loss: OrdinalLaplace) -> tuple[Array, Array, bool]:
    """Return the best parameters, the Hessian's inverse there, and whether they are a minimum."""
    start, variances = loss.start()
    units = np.sqrt(variances)

    def scaled(at: Array) -> tuple[float, Array]:
        value, gradient = loss(at * units)
        return value, gradient * units

    at, nudge = start / units, 1e-4
    for _ in range(_MOST_SEARCHES):
        found = minimize(scaled, at, jac=True, method="BFGS", options={"gtol": 1e-5})
        hessian = np.array([scaled(found.x + step)[1] for step in nudge * np.eye(len(at))])
        hessian = (hessian - found.jac) / nudge
        curvatures, directions = np.linalg.eigh((hessian + hessian.T) / 2)
        # A singular covariance has many Cholesky factors, so the loss is flat along some of theta.
        is_flat = (np.abs(curvatures) < _FLAT) & (np.abs(directions[: loss.fixed]).max(0) < 0.01)
        kept = directions[:, ~is_flat]
        inverse = kept / np.abs(curvatures[~is_flat]) @ kept.T
        is_saddle = curvatures[~is_flat].min() < 0
        converged = not is_saddle and found.jac @ inverse @ found.jac < 1e-5
        if converged:
            break
        at = found.x + is_saddle * kept[:, 0]  # a variance of zero is level even where it is worst
    best = found.x - converged * inverse @ found.jac
    return best * units, inverse * np.outer(units, units), bool(converged)
