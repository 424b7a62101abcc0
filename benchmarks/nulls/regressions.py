"""The claims about regressions, as a run would publish them."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.random import Generator

from analysis.cells import Cell
from analysis.grain import ALL_MODELS
from analysis.regression.specifications import (
    ACCEPTABILITY,
    BASELINE,
    INTERACTION,
    Regression,
)
from analysis.resampling.bootstrap import Array
from analysis.significance.rule import ALPHA
from benchmarks.nulls import CheckResult
from engine.claims import ClaimList
from experiments.ratings.analyses.all_tables import fit_regressions

PRODUCT = INTERACTION.terms[-1]
TOGETHER = 20
"""Studies that are analysed in one call, as its data sets."""

_KEY = {"dataset": "d", "measure": "written", "generic_type": "all", "wording": "main"}
LAYOUTS = ("four sentences a kind", "8 kinds", "kinds crossed with properties")


def cell(own: pd.DataFrame, world: str = "", rater: str = "model", **others: Any) -> Cell:
    """Wrap a rater's ratings for the analyses. Worlds are kept apart as conditions are."""
    sources, key = {"own": own, **others}, _KEY | {"rater": rater, "condition": world}
    return Cell(key, own[[]], sources, {name: {} for name in sources})


def with_key(unit: Cell, **keys: Any) -> Cell:
    """Return the same cell under other keys."""
    return replace(unit, key=unit.key | keys)


def laid_out(layout: str, items: int) -> pd.DataFrame:
    """Return each item's kind and property, in one of `LAYOUTS`."""
    numbers, side = np.arange(items), int(items**0.5)
    kinds = dict(zip(LAYOUTS, [numbers // 4, numbers % 8, numbers // side], strict=True))[layout]
    has = numbers % side if layout == LAYOUTS[-1] else numbers
    return pd.DataFrame({"sentence": numbers, "kind": kinds, "property": has})


def clustered(layout: pd.DataFrame, count: int, random: Generator, share: float = 0.5) -> Array:
    """Draw [variable, item] of unit variance. This share of it is of the repeated columns."""
    codes = [layout[name].to_numpy() for name in ("kind", "property") if not layout[name].is_unique]
    shared = sum(random.normal(size=(count, each.max() + 1))[:, each] for each in codes)
    own = random.normal(size=(count, len(layout)))
    return np.asarray((share / len(codes)) ** 0.5 * shared + (1 - share) ** 0.5 * own)


def points(latent: Array) -> Array:
    """Round latent values to the scale from -3 to 3."""
    return latent.round().clip(-3, 3)


def rule(acceptability: Array, prevalence: Array, cue: Array) -> pd.DataFrame:
    """Put the three ratings of the paper's rule into a frame."""
    return pd.DataFrame(
        {ACCEPTABILITY: acceptability, "prevalence": prevalence, "cue_validity": cue}
    )


def fitted(study: Callable[[], Iterable[Cell]], regression: Regression) -> dict[str, pd.DataFrame]:
    """Return the tables and claims of a regression in many simulated studies."""
    units = (with_key(unit, dataset=number) for number in range(TOGETHER) for unit in study())
    return fit_regressions(units, [regression], ClaimList(wording="main"))


def each(claim: str, kind: Any, happened: Any) -> Iterator[CheckResult]:
    """Yield the outcome of each study."""
    return (CheckResult(claim, kind, bool(one)) for one in happened)


def in_world(rows: pd.DataFrame, world: str, term: str | None = None) -> pd.DataFrame:
    """Return the rows of one world, and perhaps of one term."""
    return rows[(rows["condition"] == world) & (rows["term"] == term if term else True)]


def supported(
    found: dict[str, pd.DataFrame], world: str, term: str | None = None, *, is_pooled: bool = False
) -> "pd.Series[bool]":
    """Say for each study whether it claims this of any one rater, or else of the models' pool."""
    claims = in_world(found["claims"], world, term)
    claims = claims[(claims["rater"] == ALL_MODELS) == is_pooled]
    return claims["verdict"].eq("supported").groupby(claims["dataset"]).any()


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

    tables = fitted(study, INTERACTION)
    linear = in_world(tables["regression_terms"], "written ratings", PRODUCT)["p_adjusted"] < ALPHA
    yield from each("P × C from a ceiling: the linear fit", "unchecked", linear)
    for world in ("written ratings", "expected ratings", "people's means"):
        found = supported(tables, world, PRODUCT)
        yield from each(f"P × C from a ceiling: both fits, {world}", "false positives", found)
    for world in ("mid-scale", "at a ceiling"):
        found = supported(tables, world, PRODUCT)
        yield from each(f"P × C of −0.5 points, {world}: both fits", "power", found)


def many_models(items: int, random: Generator) -> Iterator[CheckResult]:
    """Try it on twelve models with strong main effects, which share most of an item's quirks."""

    def study() -> Iterator[Cell]:
        p, c, shared = random.normal(size=(3, items))
        for world, planted, models in (("null", 0, 12), ("planted", 0.3, 3)):
            latent = 0.7 * p + 0.5 * c + 0.6 * shared - planted * p * c
            for model in range(models):
                a, *factors = np.array([latent, p, c]) + random.normal(0, 0.35, (3, items))
                yield cell(rule(points(a), *factors), world, str(model))

    found = fitted(study, INTERACTION)
    terms = in_world(found["regression_terms"], "null", PRODUCT).groupby("dataset")
    agree = terms["estimate"].agg(lambda weights: abs(np.sign(weights).sum()) >= 8)
    yield from each("P × C: ten of 12 models share a sign", "unchecked", agree)
    yield from each(
        "P × C: in any of 12 models", "false positives", supported(found, "null", PRODUCT)
    )
    null, planted = (supported(found, w, PRODUCT, is_pooled=True) for w in ("null", "planted"))
    yield from each("P × C: 12 models at once", "false positives", null)
    yield from each("P × C of −0.3 points: 3 models at once", "power", planted)


def group_quirks(items: int, random: Generator) -> Iterator[CheckResult]:
    """Try predictors from other raters, where a rater accepts what it alone finds prevalent."""

    def study() -> Iterator[Cell]:
        quirks = random.normal(size=(2, 4, items))
        p, c = random.normal(size=(2, 1, items)) + quirks
        a = points(1.5 * quirks[0, 0] + random.normal(0, 0.7, items))
        group, others = (rule(a, p[n:].mean(axis=0), c[n:].mean(axis=0)) for n in (0, 1))
        yield cell(rule(a, p[0], c[0]), group=group, others=others)

    found = fitted(study, INTERACTION)
    terms, claims = (in_world(found[n], "", "prevalence") for n in ("regression_terms", "claims"))
    group = terms[terms["predictors_from"] == "group"]["paper_p_value"] < ALPHA
    yield from each("A rater's quirks: its group's P, by `paper_p_value`", "unchecked", group)
    theirs = {"claims": claims[claims["claim"].str.contains("predictors from")]}
    claim = "A rater's quirks: its group's or the others' P"
    yield from each(claim, "false positives", supported(theirs, ""))


def wordings_and_faults(items: int, random: Generator) -> Iterator[CheckResult]:
    """Try a true weight that another wording reverses, and one of ratings that are flagged."""

    def study() -> Iterator[Cell]:
        p, c, *noise = random.normal(size=(4, items))
        for world, other in (("reversed", -0.93), ("alike", 0.93)):
            yield cell(main := rule(points(0.79 * p + noise[0]), p, c), world)
            yield with_key(cell(rule(points(other * p + noise[1]), p, c), world), wording="other")
        yield replace(cell(main, "flagged"), problems={"own": {ACCEPTABILITY: ["low parse rate"]}})

    found = fitted(study, BASELINE)
    claims: dict[str, Any] = {
        "reversed": ("A weight of +.79 that is −.93 in another wording", "false positives"),
        "alike": ("A weight of +.79 that is +.93 in another wording", "power"),
        "flagged": ("The same weight, of ratings flagged as unusable", "false positives"),
    }
    for world, (claim, kind) in claims.items():
        yield from each(claim, kind, supported(found, world, "prevalence"))


SIMULATIONS = {ceiling: 10, many_models: 8, group_quirks: 10, wordings_and_faults: 8}
SHARE_IN_TESTS = 0.07
