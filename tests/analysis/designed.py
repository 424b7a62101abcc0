"""Simulated ratings of a designed study, and the claims about them."""

import numpy as np

from benchmarks.designs import observed, varying


def study_of(trials, y, scale=(-20, 20), **others):
    factors = {name: list(trials[name].unique()) for name in ("context", "rate") if name in trials}
    return observed(trials.assign(y=y), factors, y=scale, **others)


def noise(trials, seed=0, **spreads):
    random = np.random.default_rng(seed)
    return varying(random, trials, **{"item": 1} | spreads) + random.normal(0, 0.5, len(trials))


def told(trials):
    return (trials["context"] == "exception").to_numpy()


def social(trials):
    return (trials["domain"] == "social").to_numpy()


def claim(found, name="H", rater=None):
    claims = found["claims"]
    [row] = claims[(claims.claim == name) & (claims.rater == (rater or claims.rater))].itertuples()
    return row
