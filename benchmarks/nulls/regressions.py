"""The tests behind the report's sentences on regressions."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.random import Generator

from analysis.cells import Cell
from analysis.regression.specifications import ACCEPTABILITY, INTERACTION, PSYCHOLOGICAL, Regression
from analysis.resampling.bootstrap import Array
from analysis.significance.rule import ALPHA
from benchmarks.nulls import CheckResult
from experiments.ratings.analyses.all_tables import fit_regressions
from experiments.ratings.analyses.noise_ceiling import error_variances

PRODUCT = INTERACTION.terms[-1]
_TOGETHER = 20
"""Studies that are analysed in one call, as its data sets."""

_KEY = {"dataset": "d", "measure": "written", "generic_type": "all"}


def cell(own: pd.DataFrame, world: str = "", rater: str = "model", **others: Any) -> Cell:
    """Wrap a rater's ratings for the analyses. Worlds are kept apart as wordings are."""
    sources, key = {"own": own, **others}, _KEY | {"rater": rater, "wording": world}
    return Cell(key, own[[]], sources, {name: {} for name in sources})


def points(latent: Array) -> Array:
    """Round latent values to the scale from -3 to 3."""
    return latent.round().clip(-3, 3)


def rule(acceptability: Array, prevalence: Array, cue: Array) -> pd.DataFrame:
    """Put the three ratings of the paper's rule into a frame."""
    return pd.DataFrame(
        {ACCEPTABILITY: acceptability, "prevalence": prevalence, "cue_validity": cue}
    )


def _fitted(study: Callable[[], Iterable[Cell]], regression: Regression) -> dict[str, pd.DataFrame]:
    units = (
        replace(unit, key=unit.key | {"dataset": number})
        for number in range(_TOGETHER)
        for unit in study()
    )
    return fit_regressions(units, [regression])


def _each(claim: str, kind: Any, happened: Any) -> Iterator[CheckResult]:
    return (CheckResult(claim, kind, bool(each)) for each in happened)


def _where(rows: pd.DataFrame, world: str, term: str | None = None) -> pd.DataFrame:
    return rows[(rows["wording"] == world) & (rows["term"] == term if term else True)]


def ceiling(items: int, random: Generator) -> Iterator[CheckResult]:
    """Try the interaction's test on additive judgments, two thirds of which are at the top."""

    def study() -> list[Cell]:
        p, c, noise = random.normal(size=(3, items))
        latent = 3.25 + 1.2 * p + 0.9 * c + 0.9 * noise
        worlds = {
            "written ratings": points(latent),
            "expected ratings": 3 * np.tanh(latent / 2) + random.normal(0, 0.03, items),
            "people's means": points(latent + random.normal(size=(12, items))).mean(axis=0),
            "mid-scale": points(latent - 3 - 0.5 * p * c),
            "at a ceiling": points(latent - 0.5 * p * c),
        }
        return [cell(rule(ratings, p, c), world) for world, ratings in worlds.items()]

    terms = _fitted(study, INTERACTION)["regression_terms"]
    linear = _where(terms, "written ratings", PRODUCT)["p_adjusted"] < ALPHA
    yield from _each("P × C from a ceiling: the linear fit", "unchecked", linear)
    for world in ("written ratings", "expected ratings", "people's means"):
        found = _where(terms, world, PRODUCT)["is_supported"]
        yield from _each(f"P × C from a ceiling: both fits, {world}", "false positives", found)
    for world in ("mid-scale", "at a ceiling"):
        found = _where(terms, world, PRODUCT)["is_supported"]
        yield from _each(f"P × C of −0.5 points, {world}: both fits", "power", found)


def many_models(items: int, random: Generator) -> Iterator[CheckResult]:
    """Try it on twelve models with strong main effects, which share most of an item's quirks."""

    def study() -> Iterator[Cell]:
        p, c, shared = random.normal(size=(3, items))
        for world, planted, models in (("null", 0, 12), ("planted", 0.3, 3)):
            latent = 0.7 * p + 0.5 * c + 0.6 * shared - planted * p * c
            for model in range(models):
                a, *factors = np.array([latent, p, c]) + random.normal(0, 0.35, (3, items))
                yield cell(rule(points(a), *factors), world, str(model))

    found = _fitted(study, INTERACTION)
    terms = _where(found["regression_terms"], "null", PRODUCT).groupby("dataset")
    agree = terms["estimate"].agg(lambda weights: abs(np.sign(weights).sum()) >= 8)
    yield from _each("P × C: ten of 12 models share a sign", "unchecked", agree)
    yield from _each("P × C: in any of 12 models", "false positives", terms["is_supported"].any())
    null, planted = (_where(found["pooled_tests"], w, PRODUCT) for w in ("null", "planted"))
    yield from _each("P × C: 12 models at once", "false positives", null["is_supported"])
    yield from _each("P × C of −0.3 points: 3 models at once", "power", planted["is_supported"])


def group_quirks(items: int, random: Generator) -> Iterator[CheckResult]:
    """Try predictors from other raters, where a rater accepts what it alone finds prevalent."""

    def study() -> Iterator[Cell]:
        quirks = random.normal(size=(2, 4, items))
        p, c = random.normal(size=(2, 1, items)) + quirks
        a = points(1.5 * quirks[0, 0] + random.normal(0, 0.7, items))
        group, others = (rule(a, p[n:].mean(axis=0), c[n:].mean(axis=0)) for n in (0, 1))
        yield cell(rule(a, p[0], c[0]), group=group, others=others)

    terms = _where(_fitted(study, INTERACTION)["regression_terms"], "", "prevalence")
    group, others = (terms[terms["predictors_from"] == name] for name in ("group", "others"))
    yield from _each("A rater's quirks: its group's P", "unchecked", group["p_adjusted"] < ALPHA)
    yield from _each("A rater's quirks: the others' P", "false positives", others["is_supported"])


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

    def study() -> Iterator[Cell]:
        true, latent = _true_factors(items, random)
        means, errors = _by_people(true, random)
        for kind, planted in (("false positives", 0), ("power", 1.2)):
            outcome = {ACCEPTABILITY: points(latent + planted * (true[2] - 0.7 * true[0]))}
            yield cell(_rated(true, random).assign(**outcome), f"alone {kind}")
            yield replace(cell(means.assign(**outcome), f"people {kind}", "human"), errors=errors)
            for model in "abc":
                own = cell(_rated(true, random).assign(**outcome), f"worded {kind}", model)
                yield replace(own, reworded=[_rated(true, random)])

    found = _fitted(study, PSYCHOLOGICAL)
    fits, added = found["regression_fits"], "Ch and S add, at reliability .8"
    plain = _where(fits, "alone false positives")["p_adjusted"] < ALPHA
    yield from _each(f"{added}: the F test", "unchecked", plain)
    for kind in ("false positives", "power"):
        alone, people, worded = (_where(fits, f"{w} {kind}") for w in ("alone", "people", "worded"))
        stands = alone["is_supported"].astype(bool) & (alone["lowest_reliability"] <= 0.8)
        yield from _each(f"{added}: said to stand that", kind, stands)
        yield from _each(f"{added}: corrected by participants", kind, people["is_supported"])
        any_model = worded.groupby("dataset")["is_supported"].any()
        yield from _each(f"{added}: corrected by a wording, in any of 3 models", kind, any_model)
        pooled = _where(found["pooled_tests"], f"worded {kind}", "(gain)")
        yield from _each(f"{added}: the same, 3 models at once", kind, pooled["is_supported"])


SIMULATIONS = {ceiling: 30, many_models: 15, group_quirks: 20, unreliable: 15}
