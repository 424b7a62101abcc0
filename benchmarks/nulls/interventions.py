"""Pairs, mediation and erasure, in models whose states vary far more along some axes than others.

Directions, their shuffled controls and erasers are fitted as in a run. Each item responds with a
skewed gain of its own.
"""

from collections.abc import Callable, Iterator
from typing import Literal

import numpy as np
import pandas as pd
from numpy.random import Generator
from scipy.special import expit

from analysis.cells import Row
from analysis.resampling.bootstrap import Array
from benchmarks.nulls import CheckResult, Simulation
from experiments.steering.analyses.claims import with_claims
from experiments.steering.analyses.directions import fit_direction, shuffled_directions
from experiments.steering.analyses.erasers import fit_eraser
from experiments.steering.analyses.erasure import erasure_effects
from experiments.steering.analyses.mediation import mediation_effects
from experiments.steering.analyses.pairs import joint_effects

_WIDTH, _CONTROLS, _MOST_ITEMS, _AT_ONCE = 48, 20, 200, 5
_FACTORS = list("abcdef")
_SPREADS = np.arange(1, _WIDTH + 1) ** -0.35
_ROW = {"dataset": "d", "condition": "", "control": "", "status": "ok", "is_random": False}
_ROW |= {"fitted_to": "expected"}
_KINDS: list[Literal["false positives", "power"]] = ["false positives", "power"]
_GRIDS: list[list[float]] = [[-1, -0.5, 0, 0.5, 1], [-1, 0, 1]]

Scale = Callable[[Array], Array]
_BOUNDED: dict[str, Scale] = {
    "a logistic scale": lambda latent: 6 * expit(latent) - 3,
    "a scale that levels off before its ends": lambda latent: 1 + 1.5 * np.tanh(latent),
    "a scale that is cut off": lambda latent: (1.5 * latent).clip(-3, 3),
}


class _Pair:
    """Two factors, each along an axis that acceptability is read from, unless one is `noise`."""

    def __init__(self, items: int, random: Generator, *, noise: bool = False) -> None:
        ratings = pd.DataFrame(random.standard_normal((items, len(_FACTORS))), columns=_FACTORS)
        self.axes = np.linalg.qr(random.standard_normal((_WIDTH, 2)) * _SPREADS[:, None]).Q.T
        self.random, self.real, self.shuffled = random, [], []
        for name, axis, size in zip("ab", self.axes, (2, 0 if noise else 2), strict=True):
            states = random.standard_normal((items, _WIDTH)) * _SPREADS
            states += size * np.outer(ratings[name], axis)
            seeds = [[int(random.integers(2**32)), k] for k in range(_CONTROLS)]
            self.real.append(fit_direction(states, ratings, name)["vector"])
            self.shuffled.append(shuffled_directions(states, ratings, name, seeds))
        self.pushed = min(items, _MOST_ITEMS)
        self.starts = random.normal(random.uniform(0.5, 1.5), 0.7, self.pushed)
        self.gains = random.gamma(4, 0.25, (self.pushed, 2)) * random.uniform(0.3, 1, 2)

    def rows(self, scale: Scale, doses: list[float], product: float, bends: float) -> list[Row]:
        """Simulate a pair and its controls.

        `product` is the interaction of the two factors, and `bends` that of any two directions.
        """
        grid = np.array([(first, second) for first in doses for second in doses])
        anywhere = bends * self.random.standard_normal((_WIDTH, _WIDTH))
        anywhere *= np.outer(_SPREADS, _SPREADS)

        def row(vectors: list[list[float]], items: slice) -> Row:
            along = (shifts := grid @ vectors) @ self.axes.T
            gains = self.gains[items]
            more = product * along.prod(axis=1) + (shifts @ anywhere * shifts).sum(axis=1)
            ratings = scale(self.starts[items, None] + gains @ along.T + gains[:, :1] * more)
            found = {"ratings": ratings + self.random.normal(0, 0.003, ratings.shape)}
            return _ROW | found | {"doses": doses, "sentences": gains}

        rows = [row(self.real, slice(None))]
        for side, controls in enumerate(self.shuffled):
            for k, control in enumerate(controls):
                vectors = [control["vector"], self.real[1 - side]][:: 1 - 2 * side]
                named = {"control": "shuffled", "shuffled_from": side, "fitted_items": control["n"]}
                rows.append(control | row(vectors, slice(k % 6, None, 6)) | named)
        return [row | {"factor": "a", "second_factor": "b"} for row in rows]


def _judged(name: str, rows: pd.DataFrame, **others: pd.DataFrame) -> pd.DataFrame:
    """Return a table with its verdicts, without the studies that are too small for any."""
    tables = {key: each.astype({"rater": str}) for key, each in (others | {name: rows}).items()}
    found = with_claims(tables, "expected")[name]
    return found[~found["health"].astype(str).str.contains("too few items")]


def _pairs(worlds: list[_Pair], scale: Scale, product: float = 0, bends: float = 0) -> pd.DataFrame:
    """Analyse each world as one rater's study. The worlds take the grids of doses in turn."""
    found = joint_effects(
        [
            row | {"rater": rater}
            for rater, world in enumerate(worlds)
            for row in world.rows(scale, _GRIDS[rater % 2], product, bends)
        ]
    )
    return _judged("joint_effects", found)


def pairs(items: int, random: Generator) -> Iterator[CheckResult]:
    """Try the test of an interaction between two pushes, on bounded scales."""
    worlds = [_Pair(items, random) for _ in range(2 * _AT_ONCE)]
    for name, scale in _BOUNDED.items():
        null = f"the pushes add up under {name}"
        for row in _pairs(worlds, scale).to_dict("records"):
            yield CheckResult(f"An interaction; {null}", "false positives", row["is_supported"])
            if "levels off" in name:
                excluded = not row["log_odds_low"] <= 0 <= row["log_odds_high"]
                yield CheckResult(f"Its interval on log-odds alone; {null}", "unchecked", excluded)
    logistic = _BOUNDED["a logistic scale"]
    for passes in _pairs(worlds, logistic, product=-0.4)["is_supported"]:
        yield CheckResult("An interaction of −0.4 in log-odds", "power", passes)
    worlds = [_Pair(items, random, noise=True) for _ in worlds]
    claim = "An interaction; one factor's ratings are noise, and any two directions interact"
    for passes in _pairs(worlds, logistic, bends=0.5)["is_supported"]:
        yield CheckResult(claim, "false positives", passes)


def shares(items: int, random: Generator) -> Iterator[CheckResult]:
    """Try the share mediated, in twenty studies. A push of one dose moves an item by its slope."""
    items = min(items, _MOST_ITEMS)

    def effects(direct: Array, mediated: Array) -> pd.DataFrame:
        shared = {"factor": "a", "second_factor": "m", "doses": [1], "sentences": range(items)}
        total = direct + mediated
        rows = [
            _ROW | shared | {"rater": rater, "control": control, "ratings": slopes[rater]}
            for control, slopes in (("", direct), ("nothing", total), ("random", total))
            for rater in range(len(direct))
        ]
        return mediation_effects([row | {"baselines": np.zeros(items)} for row in rows])

    direct, mediated = random.exponential(size=(2, 20, items))
    for row in effects(0.3 * direct, 0.7 * mediated).to_dict("records"):
        covered = row["ci_low"] <= 0.7 <= row["ci_high"]
        yield CheckResult("The share mediated; skewed changes", "coverage", covered)
    for status in effects(*random.standard_normal((2, 20, items)))["status"]:
        yield CheckResult("A share is given; the total is zero", "false positives", status == "ok")
    for kind, share in zip(_KINDS, (0, 0.3), strict=True):
        found = effects(direct, share * mediated + random.normal(0, 0.3, direct.shape))
        push: Row = {"effect": 1, "p_shuffled_adjusted": 0, "status": "ok", "is_headline": True}
        pushes = found[["dataset", "rater", "condition", "fitted_to", "factor", "is_random"]]
        judged = _judged("mediation_effects", found, steering_effects=pushes.assign(**push))
        yield from (
            CheckResult("A push is mediated", kind, each) for each in judged["is_supported"]
        )


def _erasure(items: int, random: Generator, *, is_read: bool) -> tuple[list[Row], pd.DataFrame]:
    """Simulate an erasure of a factor that acts through the states, or by a path around them."""
    table = pd.DataFrame(random.standard_normal((items, len(_FACTORS))), columns=_FACTORS)
    readout = random.standard_normal(_WIDTH) * _SPREADS
    readout /= np.linalg.norm(readout)
    states = random.standard_normal((items, _WIDTH)) * _SPREADS
    states += 2 * is_read * np.outer(table["a"], readout)
    around = 2 * (not is_read) * table["a"].to_numpy()
    tested = np.arange(items)[1::2][:_MOST_ITEMS]
    gains, rows = random.gamma(4, 0.25, len(tested)), []
    for k in range(_CONTROLS + 1):
        seed = [int(random.integers(2**32)), k] if k else None
        eraser = fit_eraser(states[::2], table[::2], "a", seed)
        moved = (eraser["centre"] - states[tested] @ eraser["reader"]) * (
            readout @ eraser["writer"]
        )
        before = gains * (states[tested] @ readout) + around[tested]
        found = {"baselines": before, "ratings": before + gains * moved, "sentences": tested}
        rows.append(_ROW | found | {"factor": "a", "control": k, "lowest_valid_mass": 1})
    ratings = table.melt(var_name="factor", value_name="rating", ignore_index=False)
    return rows, ratings.reset_index(names="sentence").assign(dataset="d", condition="")


def erasures(items: int, random: Generator) -> Iterator[CheckResult]:
    """Try the test and the interval of a weight's fall after erasure."""
    for is_read in (False, True):
        studies = [_erasure(items, random, is_read=is_read) for _ in range(_AT_ONCE)]
        found = erasure_effects(
            [row | {"rater": n} for n, (rows, _) in enumerate(studies) for row in rows],
            pd.concat(ratings.assign(rater=n) for n, (_, ratings) in enumerate(studies)),
        )
        for row in _judged("erasure_effects", found).to_dict("records"):
            claim, passed = "A weight falls after erasure", row["is_supported"]
            if is_read:
                yield CheckResult(f"{claim}; acceptability is read from the trace", "power", passed)
                continue
            null = "the factor acts by another path"
            yield CheckResult(f"{claim}; {null}", "false positives", passed)
            covered = row["ci_low"] <= 0 <= row["ci_high"]
            yield CheckResult(f"The interval of that fall; {null}", "coverage", covered)


SIMULATIONS: dict[Simulation, int] = {pairs: 30, shares: 30, erasures: 60}
