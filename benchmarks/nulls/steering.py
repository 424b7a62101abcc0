"""Steering, in a model whose states vary far more along some axes than along others.

Each factor's prompts stretch those axes in their own way, and one axis dwarfs the rest.
Acceptability is read off the states, more from the axes that vary more, with a skewed gain for each
item. Six factors are rated and held constant, and the first two are steered. The first sets the
headline layer, and the second correlates with it.
"""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd
from numpy.random import Generator
from numpy.typing import NDArray

from analysis.cells import Row
from analysis.resampling.bootstrap import Array
from benchmarks.nulls import CheckResult, Simulation
from experiments.steering.analyses.claims import with_claims
from experiments.steering.analyses.directions import (
    fit_direction,
    random_direction,
    shuffled_directions,
)
from experiments.steering.analyses.effects import push_effects, swap_effects

_WIDTH, _LAYERS, _STEERED, _CONTROLS, _MOST_ITEMS = 48, 4, 2, 20, 200
_AT_ONCE = 10
_Items = NDArray[np.int_]
_FACTORS = list("abcdef")
_SPREADS = np.arange(1, _WIDTH + 1) ** -0.35
_FIT = {"dataset": "d", "rater": "r", "fitted_to": "expected", "status": "ok"}


class _World:
    def __init__(self, items: int, random: Generator, encoded: str = "", each: int = 1) -> None:
        """Draw a model. Its first factor may be encoded along `readout` or an `ordinary` axis.

        Kinds have `each` items, and account for half of the variance of ratings, states and quirks.
        """
        self.kinds, self.kinds_repeat = np.arange(items) // each, each > 1

        def by_item(width: int) -> Array:
            own = random.standard_normal((items, width))
            return (
                (own + random.standard_normal(own.shape)[self.kinds]) / 2**0.5 if each > 1 else own
            )

        ratings = by_item(len(_FACTORS))
        ratings[:, 1] = 0.8 * ratings[:, 0] + 0.6 * ratings[:, 1]
        self.ratings, self.random = pd.DataFrame(ratings, columns=_FACTORS), random
        self.readouts = random.standard_normal((_LAYERS, _WIDTH)) * _SPREADS
        self.readouts[:, 0] = 0
        shared = by_item(_WIDTH)
        layers = 0.7 * shared + 0.7 * random.standard_normal((_LAYERS, items, _WIDTH))
        spreads = _SPREADS * random.lognormal(0, 0.5, (_STEERED, _WIDTH))
        spreads[:, 0] = 5
        self.states = layers * spreads[:, None, None]  # factor, layer, item, axis
        if encoded:
            ordinary = random.standard_normal((_LAYERS, _WIDTH)) * spreads[0]
            axes = self.readouts if encoded == "readout" else ordinary
            axes = axes / np.linalg.norm(axes, axis=1, keepdims=True)
            self.states[0] += 4 * ratings[:, :1] * axes[:, None]
        self.gains = random.exponential(size=items)[self.kinds]
        self.quirks = 0.5 * by_item(_WIDTH) * _SPREADS

    def slopes(self, layer: int, vector: list[float], items: _Items) -> list[float]:
        return list(self.gains[items] * ((self.readouts[layer] + self.quirks[items]) @ vector))

    def row(self, factor: int, layer: int, fitted: slice, pushed: _Items) -> Row:
        found = fit_direction(
            self.states[factor, layer, fitted], self.ratings[fitted], _FACTORS[factor]
        )
        return _FIT | {
            "factor": factor,
            "layer": layer,
            "is_random": False,
            "slopes": self.slopes(layer, found["vector"], pushed),
            "clusters": {"kind": self.kinds[pushed]} if self.kinds_repeat else {},
            "truth": self.readouts[layer] @ found["vector"],
            "fitted_items": found["n"],
            "held_constant": found["held_constant"],
        }

    def controls(self, factor: int, layer: int, fitted: slice, pushed: _Items) -> Row:
        seeds = [[int(self.random.integers(2**32)), k] for k in range(_CONTROLS)]
        shares = len(_FACTORS)
        found = shuffled_directions(
            self.states[factor, layer, fitted], self.ratings[fitted], _FACTORS[factor], seeds
        )
        return {
            "shuffled_effects": [
                np.mean(self.slopes(layer, each["vector"], pushed[k % shares :: shares]))
                for k, each in enumerate(found)
            ],
            "relative_lengths": [each["relative_length"] for each in found],
        }

    def rows(self, factors: int, random: int, *, held_out: bool) -> list[Row]:
        """Return the first factors' rows, tested at the headline layer.

        Held-out items choose no layer.
        """
        pushed = np.arange(min(len(self.ratings), _MOST_ITEMS))
        fitted, pushed = (slice(0, None, 2), pushed[1::2]) if held_out else (slice(None), pushed)
        rows = [self.row(0, layer, fitted, pushed) for layer in range(1 if held_out else _LAYERS)]
        layer = max(rows, key=lambda row: abs(np.mean(row["slopes"])))["layer"]
        rows += [self.row(factor, layer, fitted, pushed) for factor in range(1, factors)]
        for row in (row for row in rows if row["layer"] == layer):
            row |= self.controls(row["factor"], layer, fitted, pushed)
        for _ in range(random):
            vector = random_direction(_WIDTH, [int(self.random.integers(2**32))])
            slopes = self.slopes(layer, vector, pushed)
            rows.append(_FIT | {"layer": layer, "is_random": True, "slopes": slopes})
        return rows


def _effects(worlds: Sequence[_World], factors: int, stage: str, random: int = 0) -> pd.DataFrame:
    """Analyse each world as one rater's study, all in one call, which is faster."""
    rows = [
        row | {"rater": str(rater), "factor": f"f{row.get('factor')}"}
        for rater, world in enumerate(worlds)
        for row in world.rows(factors, random, held_out=stage == "held-out")
    ]
    effects = push_effects(rows).dropna(subset="p_shuffled")
    return with_claims({"held_out_effects": effects}, _FIT["fitted_to"])["held_out_effects"]


def _passes(claim: str, effects: pd.DataFrame, *, real: bool = False) -> Iterator[CheckResult]:
    """Yield for each study whether any push is supported. One that is too small is left out."""
    for _, some in effects[effects["health"].isna()].groupby("rater"):
        yield CheckResult(
            claim, "power" if real else "false positives", bool(some["is_supported"].any())
        )


def _covers(claim: str, effects: pd.DataFrame) -> Iterator[CheckResult]:
    for row in effects[effects["health"].isna()].to_dict("records"):
        yield CheckResult(claim, "coverage", row["ci_low"] <= row["truth"] <= row["ci_high"])


def ratings_are_noise(items: int, random: Generator) -> Iterator[CheckResult]:
    """Try the tests of pushes where no factor is encoded in the states."""
    worlds, null = [_World(items, random) for _ in range(_AT_ONCE)], "the ratings are noise"
    headline, held_out = _effects(worlds, 2, "headline", 10), _effects(worlds, 2, "held-out")
    for p, checked in headline[["unchecked_p_random", "p_random"]].to_numpy():
        yield CheckResult(f"A headline push against ten random ones; {null}", "unchecked", p < 0.05)
        yield CheckResult(f"Its `p_random`; {null}", "false positives", checked < 0.05)
    yield from _passes(f"Any headline push against shuffled controls; {null}", headline)
    yield from _passes(f"Any held-out push against shuffled controls; {null}", held_out)
    yield from _covers("The interval of a held-out push", held_out)


def encoded_but_not_singled_out(items: int, random: Generator) -> Iterator[CheckResult]:
    """Try the held-out test where the factor is encoded along an ordinary axis."""
    worlds = [_World(items, random, "ordinary") for _ in range(_AT_ONCE)]
    claim = "A held-out push against shuffled controls; the factor lies along an ordinary axis"
    yield from _passes(claim, _effects(worlds, 1, "held-out"))


def encoded_and_used(items: int, random: Generator) -> Iterator[CheckResult]:
    """Try the power of the tests where acceptability is read from the factor's axis."""
    worlds = [_World(items, random, "readout") for _ in range(_AT_ONCE)]
    for stage in ("headline", "held-out"):
        claim = f"A {stage} push against shuffled controls; acceptability is read from the factor"
        yield from _passes(claim, _effects(worlds, 1, stage), real=True)


def kinds_repeat(items: int, random: Generator) -> Iterator[CheckResult]:
    """Try the test and the interval of a push where four sentences share each kind."""
    for encoded, world in (("", "the ratings are noise"), ("readout", "the factor is read")):
        effects = _effects(
            [_World(items, random, encoded, 4) for _ in range(_AT_ONCE)], 1, "headline"
        )
        claim = f"A headline push, four sentences a kind; {world}"
        yield from _passes(claim, effects, real=bool(encoded))
        yield from _covers("The interval of a push, four sentences a kind", effects)


def skewed_changes(items: int, random: Generator) -> Iterator[CheckResult]:
    """Try the intervals where most items barely move, as at a scale's end, in twenty studies."""
    items = min(items, _MOST_ITEMS)
    pushes = [
        _FIT | {"layer": 1, "is_random": False, "slopes": list(slopes), "truth": 1}
        for slopes in random.exponential(size=(20, items))
    ]
    yield from _covers("The interval of a push; skewed changes", push_effects(pushes))
    swaps = [
        _FIT | {"up": list(up), "down": list(-0.5 * down), "truth": 1.5}
        for up, down in random.exponential(size=(20, 2, items // 4))
    ]
    yield from _covers("The interval of a swap; skewed changes", swap_effects(swaps))


SIMULATIONS: dict[Simulation, int] = {
    ratings_are_noise: 30,
    encoded_but_not_singled_out: 30,
    encoded_and_used: 10,
    kinds_repeat: 20,
    skewed_changes: 50,
}
