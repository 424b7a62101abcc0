"""The intervals of shares of variance, and of the noise ceiling."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cache

import numpy as np
import pandas as pd
from numpy.random import Generator

from analysis.cells import Cell, Row
from analysis.regression.fits import regress
from analysis.regression.specifications import ACCEPTABILITY, ALL_FACTORS, INTERACTION, Regression
from analysis.resampling.bootstrap import Array
from benchmarks.nulls import CheckResult
from benchmarks.nulls.agreement import published
from benchmarks.nulls.regressions import LAYOUTS, cell, clustered, each, laid_out, points, supported
from experiments.ratings.analyses import held_out
from experiments.ratings.analyses.commonality import commonality
from experiments.ratings.analyses.noise_ceiling import noise_ceilings

_SIX = Regression("six", ACCEPTABILITY, ALL_FACTORS.terms)
_WORLDS: dict[str, list[float]] = {
    "nothing is explained": [0, 0, 0, 0, 0, 0],
    "a unique part is zero": [0.6, 0.4, 0, 0, 0, 0],
    "much is explained, at a ceiling": [1, 0.6, 0.5, 0, 0.9, -0.5],
}


_MUCH = [*_WORLDS][-1]
_CASES = [*((world, "") for world in _WORLDS), (_MUCH, LAYOUTS[0]), (_MUCH, LAYOUTS[2])]
"""Each world in which the intervals are tried, with any layout of kinds and properties."""


def _cell(world: str, layout: str, items: int, random: Generator) -> Cell:
    if not layout:
        return cell(_ratings(world, random.normal(size=(7, items))), world)
    listed = laid_out(layout, items)
    return replace(cell(_ratings(world, clustered(listed, 7, random)), layout), items=listed)


def _ratings(world: str, drawn: Array) -> pd.DataFrame:
    """Make ratings of seven standard normal variables, [variable, item]."""
    factors = drawn[:6].T.copy()
    factors[:, 4] = 0.6 * factors[:, 0] + 0.8 * factors[:, 4]
    latent = factors @ _WORLDS[world] + 2 * ("ceiling" in world) + drawn[6]
    return pd.DataFrame(factors, columns=list(_SIX.terms)).assign(**{ACCEPTABILITY: points(latent)})


@cache
def _population(world: str) -> pd.DataFrame:
    return _ratings(world, np.random.default_rng(0).normal(size=(7, 200_000)))


@cache
def _truths(world: str) -> dict[str, float]:
    x, y = (
        _population(world)[list(_SIX.terms)].to_numpy(),
        _population(world)[ACCEPTABILITY].to_numpy(),
    )

    def r2(chosen: slice) -> float:
        fitted = np.linalg.lstsq(np.column_stack([np.ones(len(y)), x[:, chosen]]), y)
        return float(1 - fitted[1][0] / len(y) / y.var())

    four, two, six = r2(slice(4)), r2(slice(4, 6)), r2(slice(6))
    parts = {"unique_psychological": six - two, "unique_factuality_overreach": six - four}
    truths = parts | {"r2": six, "shared": four + two - six}
    return {name: round(value, 3) for name, value in truths.items()}


def variance(items: int, random: Generator) -> Iterator[CheckResult]:
    """Try the intervals of R² and of its unique and shared parts, and the claims about them."""
    outcomes = []

    def study() -> Iterator[tuple[str, Row]]:
        for world, layout in _CASES:
            unit, truths = _cell(world, layout, items, random), _truths(world)
            [(fit, _)], parts = regress(unit, [_SIX]), commonality(unit)
            rows = [("R² of six factors", "r2", fit), ("Shared variance", "shared", parts[1])]
            for name, part, row in [*rows, ("F and O's unique part", parts[2]["part"], parts[2])]:
                covers = row["ci_low"] <= truths[part] <= row["ci_high"]
                outcomes.append(CheckResult(f"{name}: {layout or world}", "coverage", covers))
            yield "commonality", unit.key | parts[1]
            if world != _MUCH:
                [(fit, terms)] = regress(unit, [INTERACTION])
                yield "regression_fits", unit.key | fit
                yield from (("regression_terms", unit.key | term) for term in terms)

    found, (nothing, some, _) = published(study), _WORLDS
    yield from outcomes
    yield from each("R² is above chance", "false positives", supported(found, nothing, "(fit)"))
    yield from each("R² of .32 is above chance", "power", supported(found, some, "(fit)"))
    shared = {"claims": found["claims"][found["claims"]["claim"].str.startswith("shared")]}
    yield from each("Some variance is shared", "false positives", supported(shared, nothing))
    for world in (_MUCH, LAYOUTS[0]):
        yield from each(f"Some variance is shared: {world}", "power", supported(shared, world))


def _terms(ratings: pd.DataFrame) -> np.ndarray:
    p, c = ratings["prevalence"].to_numpy(), ratings["cue_validity"].to_numpy()
    return np.column_stack([np.ones(len(p)), p, c, p * c])


def held_out_r2(items: int, random: Generator) -> Iterator[CheckResult]:
    """Try held-out R²'s intervals. The truth is how this sample's weights predict new items."""
    for world, layout in _CASES:
        unit, new = _cell(world, layout, items, random), _population(world)[:20_000]
        sample = unit.own[[ACCEPTABILITY, "prevalence", "cue_validity"]]
        rows = held_out.held_out_fits(replace(unit, sources={"own": sample}))
        row = next(row for row in rows if row["analysis"] == "interaction")
        errors = [
            np.mean(
                (
                    new[ACCEPTABILITY]
                    - _terms(new)[:, :k] @ np.linalg.lstsq(x, sample[ACCEPTABILITY])[0]
                )
                ** 2
            )
            for k, x in ((k, _terms(sample)[:, :k]) for k in (3, 4))
        ]
        before, after = 1 - np.array(errors) / new[ACCEPTABILITY].var()
        yield CheckResult(
            f"Held-out R²: {layout or world}", "coverage", row["ci_low"] <= after <= row["ci_high"]
        )
        covers = row["change_low"] <= after - before <= row["change_high"]
        yield CheckResult("Its change with the product", "coverage", covers)


def noise_ceiling(items: int, random: Generator) -> Iterator[CheckResult]:
    """Try the noise ceiling on eight people, who each have a bias."""
    numbers = np.arange(items)
    listed = pd.DataFrame({"item_number": numbers, "sentence": numbers, "generic_type": None})
    keys = {"item_number": numbers.repeat(8), "participant": np.tile(np.arange(8), items)}
    for spread in (0, 0.6):
        said = random.normal(0, spread, (items, 1)) + random.normal(size=8)
        said = (said + random.normal(size=(items, 8))).ravel()
        answers = pd.DataFrame(keys | {"dataset": "d", "question": ACCEPTABILITY, "rating": said})
        [row] = noise_ceilings(listed.assign(dataset="d"), answers)
        is_ok = row["status"] == "ok"
        yield CheckResult(
            "The noise ceiling is ok", "power" if spread else "false positives", is_ok
        )
        if spread and is_ok:
            truth = spread / (spread**2 + 1 / 8) ** 0.5
            yield CheckResult(
                "The noise ceiling", "coverage", row["ci_low"] <= truth <= row["ci_high"]
            )


SIMULATIONS = {variance: 10, held_out_r2: 200, noise_ceiling: 300}
SHARE_IN_TESTS = 0.07
