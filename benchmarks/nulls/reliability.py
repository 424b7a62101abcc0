"""The claims about what a factor adds, where the other factors are rated with error."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd
from numpy.random import Generator

from analysis.cells import Cell
from analysis.regression.pooled import GAIN
from analysis.regression.specifications import (
    ACCEPTABILITY,
    INTERACTION,
    PSYCHOLOGICAL,
)
from analysis.resampling.bootstrap import Array
from analysis.significance.rule import ALPHA
from benchmarks.nulls import CheckResult
from benchmarks.nulls.regressions import cell, each, fitted, in_world, points, rule, supported
from experiments.ratings.analyses.noise_ceiling import error_variances


def _true_factors(items: int, random: Generator) -> tuple[Array, Array]:
    """Draw factors and an outcome. Characteristicness goes with prevalence, and adds nothing."""
    true = random.normal(size=(4, items))
    true[2] = 0.7 * true[0] + 0.71 * true[2]
    return true, 1.1 * true[0] + 0.5 * true[1] + random.normal(0, 0.7, items)


def _rated(true: Array, random: Generator, error: float = 0.5) -> pd.DataFrame:
    """Add noise to the true factors. The default error gives a reliability of .8."""
    noisy = true + random.normal(0, error, true.shape)
    return pd.DataFrame(noisy.T, columns=list(PSYCHOLOGICAL.terms))


def _by_people(true: Array, random: Generator) -> tuple[pd.DataFrame, pd.DataFrame]:
    people = [_rated(true, random, 0.5 * 6**0.5).assign(participant=n) for n in range(6)]
    wide = pd.concat(people).rename_axis(index="item_number", columns="question")
    answers = wide.reset_index().melt(["item_number", "participant"], value_name="rating")
    numbers = people[0].index
    items = pd.DataFrame({"item_number": numbers, "sentence": numbers, "generic_type": None})
    errors = error_variances(items.assign(dataset="d"), answers.assign(dataset="d"))["d"]
    return wide.groupby("item_number").mean(), errors


def unreliable(items: int, random: Generator) -> Iterator[CheckResult]:
    """Try the tests of added factors, where the factors are rated with error."""
    error = (1 / 0.85 - 1) ** 0.5

    def study() -> Iterator[Cell]:
        true, latent = _true_factors(items, random)
        means, errors = _by_people(true, random)
        for kind, planted in (("false positives", 0), ("power", 1.2)):
            outcome = {ACCEPTABILITY: points(latent + planted * (true[2] - 0.7 * true[0]))}
            yield cell(_rated(true, random, error).assign(**outcome), f"alone {kind}")
            yield replace(cell(means.assign(**outcome), f"people {kind}", "human"), errors=errors)
            shared = _rated(true, random, error).to_numpy().T
            for world, common, models in (("worded", true, "abc"), ("shared", shared, "a")):
                for model in models:
                    one, other = (
                        _rated(common, random, 0.5 - 0.2 * (world == "shared")) for _ in "12"
                    )
                    own = cell(one.assign(**outcome), f"{world} {kind}", model)
                    yield replace(own, reworded=[other])

    found = fitted(study, PSYCHOLOGICAL)
    plain = in_world(found["regression_fits"], "alone false positives")["p_adjusted"] < ALPHA
    yield from each("Ch and S add, at reliability .85: the F test", "unchecked", plain)
    worlds = {
        "alone": ".85: one wording",
        "shared": ".85: two wordings that share that error",
        "people": ".8: corrected by participants",
        "worded": ".8: corrected by a wording, in any of 3 models",
    }
    for kind in ("false positives", "power"):
        for world, how in worlds.items():
            said = supported(found, f"{world} {kind}", GAIN)
            yield from each(f"Ch and S add, at reliability {how}", kind, said)
        pooled = supported(found, f"worded {kind}", GAIN, is_pooled=True)
        yield from each("Ch and S add, at reliability .8: the same, 3 models at once", kind, pooled)
        weight = supported(found, f"alone {kind}", "characteristicness")
        yield from each("Ch's weight, at reliability .85: one wording", kind, weight)


def unreliable_rule(items: int, random: Generator) -> Iterator[CheckResult]:
    """Try the rule's weight of a cue validity that only goes with prevalence, rated with error."""

    def study() -> Iterator[Cell]:
        (p, _, c, _), noise = _true_factors(items, random)[0], random.normal(0, 0.7, items)
        rated = np.array([p, c]) + random.normal(0, (1 / 0.85 - 1) ** 0.5, (2, items))
        for kind, planted in (("false positives", 0), ("power", 1.2)):
            yield cell(rule(points(1.1 * p + planted * c + noise), *rated), kind)

    found = fitted(study, INTERACTION)
    for kind in ("false positives", "power"):
        said = supported(found, kind, "cue_validity")
        yield from each("C's weight in the rule, at reliability .85", kind, said)


SIMULATIONS = {unreliable: 10, unreliable_rule: 10}
SHARE_IN_TESTS = 0.07
