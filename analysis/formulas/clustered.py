"""Errors that allow any pattern of variances and correlations among one group's rows.

They are Bell and McCaffrey's (CR2), with their degrees of freedom. Around a random intercept, in a
balanced design, a difference between two conditions gets exactly the paired t test. Where groups
are crossed, each adds what its variance has beyond that of the smaller groups within it.
"""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.stats import chi2

from analysis.formulas.fit import ExtraVariance, Fit
from analysis.resampling.bootstrap import Array
from analysis.resampling.clusters import Codes, summed

_TOLERATED = 1.2
"""A variance that is too small by this factor lets 7.5% of tests pass."""


def clustered(fit: Fit, y: Array, x: Array, groups: Codes) -> Fit:
    """Return the fit of one random intercept, with its errors clustered by `groups`."""
    sizes = np.bincount(groups)
    ratio = fit.random[0][0, 0] / (fit.residual or np.inf)
    shrinkage = (1 - 1 / np.sqrt(1 + sizes * ratio)) / sizes
    both = np.column_stack([y - x @ fit.estimates, x])
    both = both - (shrinkage[:, None] * summed(both, groups))[groups]  # independent under the fit
    covariance, df = _cr2(both[:, 0], both[:, 1:], groups)
    return replace(fit, covariance=covariance, df=df, unclustered=fit.covariance)


def shared_by_items(
    source: str, residuals: Array, x: Array, groups: Codes, items: Codes
) -> ExtraVariance:
    """Return the variance that items add by sharing the kinds or properties `groups`."""
    (by_group, df), (by_item, _) = (_cr2(residuals, x, codes) for codes in (groups, items))
    return ExtraVariance(source, by_group, by_item, df)


def shared_by_participants(answers: pd.DataFrame, weights: Array, fitted: Array) -> ExtraVariance:
    """Return the variance that people's means add because the same people gave many of them.

    `answers` has participant, item, rating, and the `row` whose mean the answer is part of.
    `weights` [row, estimate] turns those rows into the estimates, and `fitted` is their fit.
    """
    rows, ratings = answers["row"].to_numpy(), answers["rating"].to_numpy(float)
    counts = np.bincount(rows)[rows]
    centres = np.where(counts > 1, np.bincount(rows, ratings)[rows] / counts, fitted[rows])
    errors = (ratings - centres) / np.sqrt(np.maximum(counts * (counts - 1), 1))
    influence = weights[rows] * errors[:, None]
    people, pairs = (
        np.asarray(answers.groupby(keys).ngroup(), np.intp)
        for keys in ("participant", ["participant", "item"])
    )
    by_person, by_pair = summed(influence, people), summed(influence, pairs)

    def df(wanted: Array) -> Array:
        """Count the people on whom each sum rests, less two for the means of their groups."""
        parts = summed(np.abs(weights[rows] @ wanted.T) / counts[:, None], people) ** 2
        counted: Array = parts.sum(axis=0) ** 2 / ((parts**2).sum(axis=0) + 1e-300)
        return np.maximum(counted - 2, 1)

    return ExtraVariance("participant", by_person.T @ by_person, by_pair.T @ by_pair, df)


def _cr2(residuals: Array, x: Array, groups: Codes) -> tuple[Array, Callable[[Array], Array]]:
    """Return the covariance of least-squares estimates, and their sums' degrees of freedom."""
    basis, upper = np.linalg.qr(x)
    back = np.linalg.inv(upper)
    members = sparse.csr_array((np.ones(len(x)), (groups, np.arange(len(x)))))
    inner = np.stack([members @ (basis * column[:, None]) for column in basis.T], axis=1)
    leverage, axes = np.linalg.eigh(inner)
    stretch = 1 / np.sqrt(np.where(leverage < 1 - 1e-8, 1 - leverage, np.inf))

    def scaled(vectors: Array, by: Array) -> Array:
        along = np.einsum("gij,gi->gj", axes, np.broadcast_to(vectors, leverage.shape))
        result: Array = np.einsum("gij,gj->gi", axes, along * by)
        return result

    def df_of(weights: Array) -> float:
        own = scaled(weights, leverage * stretch**2) @ weights
        shared = scaled(weights, leverage * stretch)
        lengths = (shared**2).sum(axis=1)
        total = (own - lengths).sum()
        if total <= 0.999 * weights @ weights:  # it rests on one group, whose spread is unknown
            return np.nan
        squares = (own**2 - 2 * own * lengths).sum() + ((shared.T @ shared) ** 2).sum()
        return float(total**2 / squares)

    scores = scaled(members @ (basis * residuals[:, None]), stretch) @ back.T
    return scores.T @ scores, lambda weights: np.array([df_of(row) for row in weights @ back])


def is_too_sure(fit: Fit, robust: Fit, weights: Array) -> bool:
    """Say whether some of the fit's errors are clearly smaller than the clustered ones."""
    df = robust.df(weights)
    chance = chi2.isf(0.05 / max(len(weights), 1), df) / df
    ratios = (robust.errors(weights) / fit.errors(weights)) ** 2
    return bool((ratios > np.maximum(chance, _TOLERATED)).any())
