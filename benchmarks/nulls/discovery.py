"""The search for missing factors, on items that share subjects and ratings on bounded scales.

A study has two models, each with written and expected ratings, and people. Half of every
variable's variance is its subject's. Acceptability follows four factors and the paper's product.
"""

from collections.abc import Iterator, Mapping

import numpy as np
import pandas as pd
from numpy.random import Generator

from analysis.cells import Cell, Factors
from analysis.regression.specifications import ACCEPTABILITY, PSYCHOLOGICAL
from analysis.resampling.bootstrap import Array
from benchmarks.nulls import CheckResult, Simulation
from engine.claims import ClaimList
from experiments.discovery.analyses import embeddings as discovery_embeddings
from experiments.discovery.analyses.candidates import Candidate, candidate_tests
from experiments.discovery.analyses.claims import confirmations, with_verdicts
from experiments.discovery.analyses.remainder import PredictionTarget, targets
from experiments.discovery.settings import DiscoverySection

ITEMS_FOR_POWER = 160
"""The size of the tests' slice. Candidates are tested on half of the items."""

FACTORS = list(PSYCHOLOGICAL.terms)
_WEIGHTS = np.array([0.55, 0.3, 0.3, 0.0])
_SIZES = [1, 1, 1, 1, 1, 1, 2, 2, 3, 5]
_DIMENSIONS, _NEW_ITEMS = 96, 4000


class World:
    """One simulated study's items, with each one's true factors and acceptability."""

    def __init__(self, items: int, random: Generator) -> None:
        self.random = random
        self.subjects = np.arange(items).repeat(random.choice(_SIZES, items))[:items]
        self.halves = random.integers(1, 3, items)[self.subjects]
        common = self.draw()
        self.true = {name: 0.4 * common + 0.84**0.5 * self.draw() for name in FACTORS}
        product = self.true["prevalence"] * self.true["cue_validity"]
        explained = _WEIGHTS @ np.array([*self.true.values()]) - 0.15 * product
        self.true[ACCEPTABILITY] = explained + 0.55 * self.draw()

    def draw(self) -> Array:
        """Draw a variable of unit variance over the items, half of it shared by a subject."""
        shared, own = self.random.normal(size=(2, len(self.subjects)))
        return np.asarray((shared[self.subjects] + own) / 2**0.5)

    def rated(self, true: Array, reliability: float, mean: float) -> Array:
        """Return noisy ratings of a true variable, on the scale from -3 to 3."""
        noisy = reliability**0.5 * true / true.std() + (1 - reliability) ** 0.5 * self.draw()
        return np.asarray(mean + 1.7 * noisy).clip(-3, 3)

    def targets(
        self, candidates: Mapping[str, Array], reliability: float = 0.8, mean: float = 0
    ) -> list[PredictionTarget]:
        """At a `mean` of 2, over a third of written ratings are at the ceiling."""
        items = pd.DataFrame({"subject": self.subjects, "half": self.halves})
        items = items.assign(sentence=items.index.astype(str), generic_type="feature")
        people = pd.DataFrame({ACCEPTABILITY: self.rated(self.true[ACCEPTABILITY], 0.9, mean)})
        true, cells = self.true | dict(candidates), []
        factors = Factors(0, dict.fromkeys(true, 0), {ACCEPTABILITY: 0})
        for rater in ("one", "other"):
            own = pd.DataFrame({n: self.rated(v, reliability, mean) for n, v in true.items()})
            for measure, ratings in {"expected": own, "written": own.round()}.items():
                key = {"dataset": "d", "rater": rater, "measure": measure, "wording": "paper"}
                key |= {"generic_type": "all", "condition": ""}
                sources = {"own": ratings, "human": people}
                cells.append(Cell(key, items, sources, {"own": {}, "human": {}}, factors=factors))
        return list(targets(cells, FACTORS))

    def tested(self, candidates: Mapping[str, Array], **rating: float) -> pd.DataFrame:
        """Return the rows of these candidates that are claims, with their verdicts."""
        named = [*map(Candidate, candidates)]
        found = self.targets(candidates, **rating)
        tests = candidate_tests(found, named, DiscoverySection().reliability)
        claims = ClaimList(dict.fromkeys(["one", "other", "human"], "written"))
        return confirmations(tests, claims).dropna(subset="claim")


def _any_confirmed(world: str, rows: pd.DataFrame) -> Iterator[CheckResult]:
    if (rows["status"] == "ok").any():
        claim = f"Any candidate of a study is confirmed; {world}"
        yield CheckResult(claim, "false positives", bool(rows["confirmed"].any()))


def nothing_is_missing(items: int, random: Generator) -> Iterator[CheckResult]:
    """Count confirmed candidates when the known factors are all that matter."""
    world = World(items, random)
    skewed = np.exp(world.draw())
    rows = world.tested({"one": world.draw(), "other": world.draw(), "rare": skewed}, mean=2)
    yield from _any_confirmed("all are noise, at a ceiling", rows)
    if (rows["status"] == "ok").any():
        found = rows[rows["status"] == "ok"]
        claim = "Any candidate's unadjusted p; all are noise, at a ceiling"
        yield CheckResult(claim, "unchecked", bool((found["p_value"] < 0.05).any()))
        covered = ((found["ci_low"] < 0) & (found["ci_high"] > 0)).mean()
        yield CheckResult("A candidate's weight", "coverage", covered)


def only_copies(items: int, random: Generator) -> Iterator[CheckResult]:
    """Count confirmed candidates that only restate the known factors."""
    world = World(items, random)
    copy = {"copy": world.true["prevalence"]}
    rows = world.tested(copy, reliability=0.6)
    yield from _any_confirmed("it is prevalence again, both at reliability .6", rows)
    if (rows["status"] == "ok").any():
        claim = "Any candidate's adjusted p without its checks; it is prevalence again"
        yield CheckResult(
            claim, "unchecked", rows["p_value"].min() * rows["p_value"].count() < 0.05
        )
    curved = {"product": world.true["prevalence"] * world.true["cue_validity"]}
    curved["square"] = world.true["prevalence"] ** 2
    rows = world.tested(copy | curved | {"again": world.true[ACCEPTABILITY]}, mean=2)
    yield from _any_confirmed("they are copies and curves of the questions, at a ceiling", rows)


def one_is_missing(items: int, random: Generator) -> Iterator[CheckResult]:
    """Count how often a candidate that truly adds to the factors is confirmed."""
    world = World(items, random)
    world.true[ACCEPTABILITY] = world.true[ACCEPTABILITY] + 0.8 * (planted := world.draw())
    rows = world.tested({"planted": planted, "other": world.draw()}, reliability=0.9)
    if (rows["status"] == "ok").any():
        found = bool(rows["confirmed"][rows["question"] == "planted"].any())
        yield CheckResult(
            "A missing factor with a third of the variance is confirmed", "power", found
        )


def among_noise(items: int, random: Generator) -> Iterator[CheckResult]:
    """Count how often a strong candidate is confirmed beside factors that explain little."""
    world = World(items, random)
    known = 0.3 * world.true["prevalence"] + 0.6 * world.draw()
    world.true[ACCEPTABILITY] = known + 0.75 * (planted := world.draw())
    rows = world.tested({"planted": planted, "other": world.draw()}, reliability=0.9)
    if (rows["status"] == "ok").any():
        found = rows[(rows["question"] == "planted") & (rows["rater"] == "one")]["confirmed"].any()
        yield CheckResult(
            "A weight of .65 is confirmed; the factors are mostly noise", "power", bool(found)
        )


def sentences(items: int, random: Generator) -> Iterator[CheckResult]:
    """An embedding is mostly its subject's, and so tells one subject's quirks from another's."""
    world = World(items + _NEW_ITEMS, random)
    vectors = random.normal(size=(2, len(world.subjects), _DIMENSIONS))
    vectors = (2 * vectors[0][world.subjects] + vectors[1]) / np.arange(1, _DIMENSIONS + 1)
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
    embeddings, plain = (
        {str(n): v for n, v in enumerate(vectors[:items])},
        world.true[ACCEPTABILITY],
    )
    for weight, said in {0: "nothing", 0.3: "a little", 0.8: "much"}.items():
        world.true[ACCEPTABILITY] = plain + weight * vectors[:, 1] / vectors[:, 1].std()
        whole = world.targets({})[0]
        cell = Cell(**vars(whole.cell) | {"items": whole.cell.items[:items]})
        row = discovery_embeddings.unexplained(
            PredictionTarget(cell, "own", FACTORS), embeddings, 0
        )
        if row["status"] != "ok":
            continue
        if weight != 0.3:
            claim = f"The sentences add to the factors; they hold {said}"
            [adds] = with_verdicts(pd.DataFrame([row]), ClaimList())["is_supported"]
            yield CheckResult(claim, "power" if weight else "false positives", adds)
        covered = row["ci_low"] <= _on_new_items(whole, vectors, items) <= row["ci_high"]
        yield CheckResult(f"What the sentences add; they hold {said}", "coverage", covered)


def _on_new_items(whole: PredictionTarget, vectors: Array, items: int) -> float:
    """The true gain of the fits to the study's own items."""
    sample = whole.sample(None)
    y, x, own = sample.y, sample.base, slice(items)
    added = vectors @ discovery_embeddings.ridge(y[own], x[own], vectors[own], sample.subjects[own])
    errors = [
        np.mean((rest - x @ np.linalg.lstsq(x[own], rest[own])[0])[items + max(_SIZES) :] ** 2)
        for rest in (y, y - added)
    ]
    return float((errors[0] - errors[1]) / y.var())


SIMULATIONS: dict[Simulation, int] = {
    nothing_is_missing: 200,
    only_copies: 150,
    one_is_missing: 60,
    among_noise: 60,
    sentences: 150,
}
