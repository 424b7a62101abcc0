"""A factor's direction in a model's hidden states, with the other factors held constant."""

import numpy as np
import pandas as pd

from analysis.bootstrap import Array
from analysis.cells import Row
from analysis.least_squares import (
    NEGLIGIBLE,
    ROWS_PER_COEFFICIENT,
    NotEstimableError,
    has_full_rank,
)

_FOLDS = 10


def fit_direction(states: Array, ratings: pd.DataFrame, factor: str) -> Row:
    """`states` are those of this factor's prompts, and `ratings` has a column for each factor.

    Items come in a random order, which makes the folds.
    """
    try:
        z = _z_scores(ratings.reset_index(drop=True), factor)
        if not np.isfinite(states := states[z.index]).all():
            raise NotEstimableError("states not finite", len(z))
        if np.ptp(states, axis=0).max() <= 1e-5 * np.abs(states).max():
            raise NotEstimableError("the states do not differ between items", len(z))
    except NotEstimableError as reason:
        return reason.row
    others = np.column_stack([np.ones(len(z)), z.drop(columns=factor)])
    own = z[factor].to_numpy()
    weights = np.linalg.lstsq(np.column_stack([own, others]), states)[0][0]
    return {
        "vector": (weights / np.linalg.norm(weights)).tolist(),
        "n": len(z),
        "held_constant": ", ".join(z.columns.drop(factor)) or None,
        "doubt": _doubt(ratings, factor, len(z)),
        "cv_r": _cross_validated(states, own, others),
        "status": "ok",
    }


def _scarce(ratings: pd.DataFrame, factor: str) -> list[str]:
    """The factors that would cost this one over half of its items."""
    counts = ratings.dropna(subset=factor).count()
    return [name for name in ratings.columns if counts[name] < counts[factor] / 2]


def _doubt(ratings: pd.DataFrame, factor: str, n: int) -> str | None:
    doubts = [f"{name} is not held constant" for name in _scarce(ratings, factor)]
    if n < 0.8 * len(ratings):
        doubts.append(f"the direction is fitted on {n} of {len(ratings)} items")
    return "; ".join(doubts) or None


def _z_scores(ratings: pd.DataFrame, factor: str) -> pd.DataFrame:
    """Of the items that have every rating. Another factor that is constant is left out."""
    needed = ROWS_PER_COEFFICIENT * (ratings.shape[1] + 1)
    if len(ratings) >= needed and not ratings[factor].count():
        raise NotEstimableError(f"no ratings of {factor}", 0)
    rated = ratings.drop(columns=_scarce(ratings, factor)).dropna()
    if (n := len(rated)) < needed:
        raise NotEstimableError(f"too few items: needs {needed}", n)
    varied = rated.loc[:, rated.max() - rated.min() >= NEGLIGIBLE]
    if factor not in varied:
        raise NotEstimableError(f"constant ratings of {factor}", n)
    z = (varied - varied.mean()) / varied.std()
    if not has_full_rank(np.column_stack([np.ones(n), z])):
        raise NotEstimableError("collinear predictors", n)
    return z


def _cross_validated(states: Array, own: Array, others: Array) -> float | None:
    """Held-out items' position along the direction against their rating, net of other factors."""
    positions, ratings = np.zeros((2, len(own)))
    both = np.column_stack([own, states])
    for fold in range(min(_FOLDS, len(own))):
        held = np.arange(len(own)) % _FOLDS == fold
        net = both - others @ np.linalg.lstsq(others[~held], both[~held])[0]
        if np.ptp(net[~held, 0]) < NEGLIGIBLE:
            return None
        direction = net[~held, 0] @ net[~held, 1:]
        positions[held] = net[held, 1:] @ direction / np.linalg.norm(direction)
        ratings[held] = net[held, 0]
    return float(np.corrcoef(positions, ratings)[0, 1])


def typical_distance(states: Array) -> float:
    return float(np.linalg.norm(states - states.mean(axis=0), axis=1).mean())


def random_direction(width: int, seed: list[int]) -> list[float]:
    vector = np.random.default_rng(seed).standard_normal(width)
    return list(map(float, vector / np.linalg.norm(vector)))
