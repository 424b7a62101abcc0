"""The verdicts on a study's hypotheses and on its formulas' terms, as `report.claims` has them.

A claim passes if its verdict is anything but inconclusive. Random effects are maximal.
"""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from typing import Literal

import numpy as np
import pandas as pd
from numpy.random import Generator

from analysis.formulas.comparisons import Comparison, Difference
from analysis.formulas.observations import PEOPLE_AND_MODELS, Observations, RaterKey
from analysis.formulas.syntax import Family
from benchmarks.designs import (
    BY_CONTEXT,
    BY_CONTEXT_AND_DOMAIN,
    CONTEXTS,
    crossed,
    latin_square,
    observed,
    published,
    varying,
)
from benchmarks.nulls import CheckResult, Simulation
from experiments.ratings.formulas.means import mean_with_interval

_Kind = Literal["false positives", "power"]
_Worlds = tuple[pd.DataFrame, pd.DataFrame]
"""The trials of one study without the effect that is claimed, and with it."""

_KINDS: tuple[_Kind, _Kind] = ("false positives", "power")
_DATASETS = [(_KINDS[0], number) for number in range(10)] + [(_KINDS[1], n) for n in range(3)]
"""The studies that are analysed in one call, as its data sets. Power needs fewer."""
_MOST_ITEMS_IF_SLOW = 64
_WIDE, _SEVEN = (-20.0, 20.0), (1.0, 7.0)
_PEOPLE = 24
_BY_DOMAIN = Comparison((Difference("domain", "social", "animal"),))


def _studies(draw: Callable[[], _Worlds], scale: tuple[float, float] = _WIDE) -> Observations:
    """Draw several studies. The name of each data set starts with the rate that it counts for."""
    trials = pd.concat(
        draw()[_KINDS.index(kind)].assign(dataset=f"{kind} {number}") for kind, number in _DATASETS
    )
    factors = {"context": list(trials["context"].unique())} if "context" in trials else {}
    return observed(trials, factors, **{name: scale for name in "ypq" if name in trials})


def _passed(row: str, claims: pd.DataFrame, *names: str) -> Iterator[CheckResult]:
    """Yield for each study whether any of these claims, or else any claim at all, has a verdict."""
    chosen = claims[claims["claim"].isin(names)] if names else claims
    passes = (chosen["verdict"] != "inconclusive").groupby(chosen["dataset"]).any()
    for kind, number in _DATASETS:
        yield CheckResult(row, kind, passes[f"{kind} {number}"])


def _square(random: Generator, items: int, contexts: list[str] = CONTEXTS) -> pd.DataFrame:
    return latin_square(random, items, _PEOPLE, min(items, 28 + items // 16), contexts)


def _is_told(trials: pd.DataFrame) -> "pd.Series[bool]":
    return trials["context"] == "exception"


def _is_social(trials: pd.DataFrame) -> "pd.Series[bool]":
    return trials["domain"] == "social"


def wordings(items: int, random: Generator) -> Iterator[CheckResult]:
    """Try an effect of +0.79 that is −0.93 in another wording, or +0.6."""
    trials = pd.concat(crossed(items).assign(wording=name) for name in ("main", "other"))
    is_main, is_told = trials["wording"] == "main", _is_told(trials)

    def draw() -> _Worlds:
        y = varying(random, trials, item=1) + random.normal(0, 0.8, len(trials))
        false, true = (
            trials.assign(y=y + is_told * np.where(is_main, 0.79, e)) for e in (-0.93, 0.6)
        )
        return false, true

    claims = published(_studies(draw), "y ~ context", BY_CONTEXT)["claims"]
    return _passed("A formula's effect that reverses in another wording, or holds", claims)


def simple_effects(items: int, random: Generator) -> Iterator[CheckResult]:
    """Try an effect whose mean is zero, and one of −0.75 that is zero in the reference domain."""
    trials = crossed(items)
    is_told = _is_told(trials)

    def draw() -> _Worlds:
        y = varying(random, trials, item=1) + random.normal(0, 0.8, len(trials))
        y -= 1.5 * is_told * _is_social(trials)
        return trials.assign(y=y + 0.75 * is_told), trials.assign(y=y)

    claims = published(_studies(draw), "y ~ context * domain")["claims"]
    return _passed("A main effect beside an interaction", claims, "main: context")


def unreliable_predictors(items: int, random: Generator) -> Iterator[CheckResult]:
    """Try a rated predictor that only goes with another, whose reliability is .85."""

    def draw() -> _Worlds:
        true, own, noise, *errors = random.normal(size=(5, items))
        rated = {"p": true + 0.42 * errors[0], "q": 0.7 * true + 0.71 * own + 0.42 * errors[1]}
        trials, y = pd.DataFrame({"item": range(items), **rated}), 1.1 * true + 0.7 * noise
        return trials.assign(y=y), trials.assign(y=y + 0.7 * own)

    claims = published(_studies(draw), "y ~ p + q", Comparison((Difference("q"),)))["claims"]
    return _passed("A formula's rated predictor, at reliability .85", claims, "H")


def ceiling(items: int, random: Generator) -> Iterator[CheckResult]:
    """Try people's answers in an additive design, one of whose cells is mostly at the top."""

    def draw() -> _Worlds:
        trials = _square(random, items)
        is_social, is_told = _is_social(trials), _is_told(trials)
        y = varying(random, trials, item=0.5, participant=0.7, item_context=0.2)
        y += varying(random, trials, participant_context=0.2) + random.normal(size=len(trials))
        y += 4.4 + 1.4 * is_social + 1.4 * is_told
        false, true = (
            trials.assign(y=each.round().clip(1, 7)) for each in (y, y - is_social * is_told)
        )
        return false, true

    found = published(_studies(draw, _SEVEN), "y ~ context * domain", BY_CONTEXT_AND_DOMAIN)
    row, tests = "An interaction in people's answers at a ceiling", found["effect_tests"]
    yield from _passed(row, found["claims"], "H")
    linear = tests[(tests["term"] == "context:domain") & tests["dataset"].str.startswith("false")]
    yield from (
        CheckResult(f"{row}: the linear fit", "unchecked", p < 0.05) for p in linear["p_value"]
    )


def model_against_people(items: int, random: Generator) -> Iterator[CheckResult]:
    """Try a model that has the population's means, against a sample of people."""

    def draw() -> _Worlds:
        trials = pd.concat([_square(random, items).assign(rater="human"), crossed(items)])
        is_people, is_told = (trials["rater"] == "human").to_numpy(), _is_told(trials).to_numpy()
        y = varying(random, trials, item=0.8, item_context=0.3) + 0.5 * is_told
        y += np.where(is_people, 1, 0.5) * random.normal(size=len(trials))
        y[is_people] += varying(random, trials[is_people], participant=0.8, participant_context=0.4)
        return trials.assign(y=y), trials.assign(y=y + ~is_people * 0.7 * (0.5 + is_told))

    hypothesis = Comparison((*BY_CONTEXT.differences, Difference("rater", "model", "human")))
    found = published(study := _studies(draw), "y ~ rater * context", hypothesis)
    claims = found["claims"][found["claims"]["rater"] == PEOPLE_AND_MODELS]
    terms = "main: rater", "main: rater:context"
    yield from _passed("A model against people: any term with `rater`", claims, *terms)
    yield from _passed("A model against people: the difference of their effects", claims, "H")
    means = found["condition_means"].query("condition == 'context=none, rater=human'")
    answers = study.answers[study.answers["context"] == "none"].rename(columns={"sentence": "item"})
    plain = pd.DataFrame(
        mean_with_interval(some.groupby("item")["rating"].mean(), pd.DataFrame(), some)
        for _, some in answers.groupby("dataset")
    )
    for table, rows in (("condition_means", means), ("means", plain)):
        covers = (rows["ci_low"] <= 0) & (rows["ci_high"] >= 0)
        yield from (CheckResult(f"People's mean in `{table}`", "coverage", each) for each in covers)


def identical_models(items: int, random: Generator) -> Iterator[CheckResult]:
    """Try six models that differ by chance, or of which one has an effect of its own."""
    trials = pd.concat(crossed(items, rater=name) for name in "abcdef")

    def draw() -> _Worlds:
        y = varying(random, trials, item=1, item_context=0.4) + random.normal(0, 0.6, len(trials))
        return trials.assign(y=y), trials.assign(
            y=y + 0.7 * (trials["rater"] == "c") * _is_told(trials)
        )

    claims = published(_studies(draw), "y ~ rater * context")["claims"]
    return _passed("Six models in `rater * context`: any claim", claims)


def _with_kinds(trials: pd.DataFrame, items: int) -> pd.DataFrame:
    """Give the items kinds, of which each has a domain, and seven or eight properties."""
    kinds = max(7, items // 7)
    kind, has = (
        trials["item"] % kinds,
        trials["item"] // kinds if items > 28 else trials["item"] % 8,
    )
    domain = np.take(["animal", "social"], kind % 2)
    return trials.assign(
        subject=kind.map("k{}".format), predicate=has.map("p{}".format), domain=domain
    )


def shared_kinds(items: int, random: Generator) -> Iterator[CheckResult]:
    """Try a model's ratings of several sentences about each kind, and of each property."""
    trials = _with_kinds(crossed(items, [*CONTEXTS, "filler"]), items)

    def draw() -> _Worlds:
        y = varying(random, trials, subject=0.6, predicate=0.4, item=0.5, subject_context=0.3)
        y += varying(random, trials, predicate_context=0.2) + random.normal(0, 0.5, len(trials))
        return trials.assign(y=y), trials.assign(y=y + 1.5 * _is_social(trials) + _is_told(trials))

    found = published(_studies(draw), "y ~ domain + context", _BY_DOMAIN)
    yield from _passed("Kinds repeat: a predictor between kinds", found["claims"], "H")
    yield from _passed(
        "Kinds repeat: any term of a formula", found["claims"].query("kind == 'term'")
    )


def people_and_kinds(items: int, random: Generator) -> Iterator[CheckResult]:
    """Try a predictor between kinds in people's answers, in a linear and an ordinal fit."""
    if items > _MOST_ITEMS_IF_SLOW:
        return

    def draw() -> _Worlds:
        trials = _with_kinds(latin_square(random, items, 20, 14, CONTEXTS[:1]), items)
        y = varying(random, trials, subject=0.6, item=0.4, participant=0.6)
        y += 3.5 + random.normal(size=len(trials))
        false, true = (
            trials.assign(y=(y + e * _is_social(trials)).round().clip(1, 7)) for e in (0, 1.5)
        )
        return false, true

    study, families = _studies(draw, _SEVEN), list[Family](["gaussian", "ordinal"])
    for family in families:
        claims = published(study, "y ~ domain", _BY_DOMAIN, family)["claims"]
        yield from _passed(f"Kinds repeat: people's answers, `{family}`", claims, "H")


def unusable(items: int, random: Generator) -> Iterator[CheckResult]:
    """Try a real effect in ratings that are flagged, and in people who saw only one level."""
    trials = crossed(items, rater="human")

    def draw() -> _Worlds:
        y = varying(random, trials, item=1) + random.normal(size=len(trials)) + _is_told(trials)
        return trials.assign(y=y), trials.assign(y=y)

    def health(key: RaterKey, _: object) -> str | None:
        return "low parse rate" if key.dataset.startswith("false") else None

    study = _studies(draw)
    claims = published(replace(study, health=health), "y ~ context", BY_CONTEXT)["claims"]
    yield from _passed("An effect in ratings that are flagged, or are not", claims)
    rows = study.judgments
    seen = rows[(rows["context"] == "none") | rows["dataset"].str.startswith("power")]
    claims = published(replace(study, judgments=seen), "y ~ context", BY_CONTEXT)["claims"]
    yield from _passed("An effect of a level that people never saw, or did", claims)


def families(items: int, random: Generator) -> Iterator[CheckResult]:
    """Try two answers an item, with no effect and with one of 1.2, which is also `smallest`."""
    if items > _MOST_ITEMS_IF_SLOW:
        return
    trials, half = crossed(items), _is_told(crossed(items)) - 0.5

    def draw(cuts: list[float], effects: tuple[float, float]) -> _Worlds:
        y = varying(random, trials, item=1) + random.logistic(size=len(trials))
        latent = (y + effect * half for effect in effects)
        false, true = (
            trials.assign(y=np.digitize(each, cuts) if cuts else each) for each in latent
        )
        return false, true

    steps: dict[Family, list[float]] = {"gaussian": [], "binomial": [0], "ordinal": [-2, -1, 1, 2]}
    for family, cuts in steps.items():
        for what, effects, verdict in (
            ("an effect", (0, 1.2), "supported"),
            ("none", (1.2, 0), "absent"),
        ):
            study = _studies(partial(draw, cuts, effects), (0, len(cuts)) if cuts else _WIDE)
            claims = published(study, "y ~ context", BY_CONTEXT, family, smallest=1.2)["claims"]
            wanted = "main: context" if verdict == "supported" else "H"
            claims["verdict"] = claims["verdict"].where(
                claims["verdict"] == verdict, "inconclusive"
            )
            yield from _passed(f"Two answers an item, `{family}`: {what}", claims, wanted)


SIMULATIONS: dict[Simulation, int] = {
    wordings: 10,
    simple_effects: 30,
    unreliable_predictors: 30,
    ceiling: 30,
    model_against_people: 30,
    identical_models: 30,
    shared_kinds: 30,
    people_and_kinds: 60,
    unusable: 4,
    families: 20,
}
SHARE_IN_TESTS = 0.1
