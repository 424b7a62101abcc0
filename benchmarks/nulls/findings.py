"""A finding's interval and claim, and the speaker model's λ and its comparison with the rule."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from numpy.random import Generator

from analysis.cells import Row
from analysis.findings.results import effect
from analysis.findings.speaker import compare, endorsement
from analysis.findings.statistics import STATISTICS
from analysis.findings.verdicts import add_verdicts
from analysis.regression.specifications import ACCEPTABILITY
from benchmarks.nulls import CheckResult
from benchmarks.nulls.agreement import published
from benchmarks.nulls.regressions import cell, each
from engine.claims import ClaimList
from engine.study.findings import FindingSection
from experiments.ratings.claims.findings import judged_finding

_KINDS = 4
_FINDING = FindingSection.model_validate(
    {"name": "f", "statistic": "difference", "question": "q", "between": {"a": [0, 1]}}
)


def _difference(items: int, true: float, random: Generator, spread: float, kinds: int = 1) -> Row:
    """Estimate a difference in four answers an item. Each run of `kinds` items is about one kind.

    Kinds vary in level and effect by up to `spread`. Answers are yes or no or, with a small spread,
    a model's probabilities.
    """
    unit = np.repeat(range(items), 4)
    rows = pd.DataFrame({"unit": unit, "kind": unit // kinds, "side": [0, 1] * 2 * items})
    level, slope = random.uniform(-spread, spread, (2, items))[:, rows["kind"]]
    chance = 0.4 + level + (true + slope) * (rows["side"] == 0)
    ratings = random.random(len(rows)) < chance if spread > 0.1 else chance
    return effect(STATISTICS["difference"], rows.assign(rating=ratings, counts=True))


def differences(items: int, random: Generator) -> Iterator[CheckResult]:
    """Try a finding's claims, where people's effect is published as .2, or is estimated and nil."""
    models = {
        "null": _difference(items, 0, random, 0.2),
        "true": _difference(items, 0.2, random, 0.2),
        "tiny": _difference(items, 0.01, random, 0.01),
        "kinds": _difference(items, 0, random, 0.1, kinds=4),
    }

    def said(name: str, people: Row | None = None) -> str:
        keys = {"measure": "written", "is_main": True, "is_fresh": False}
        human = keys | {"rater": "human", "n": 0} | (people or {"status": "none"})
        add_verdicts(human, [row := keys | models[name] | {"rater": name}], 0.2)
        judged_finding(_FINDING, "d", [row], claims := ClaimList())
        [(verdict, sentence)] = claims.frame()[["verdict", "sentence"]].to_numpy()
        return "weaker" if "weaker" in sentence else str(verdict)

    found, true, tiny = ("supported", "contradicted"), said("true"), said("tiny")
    covers = models["true"]["ci_low"] <= 0.2 <= models["true"]["ci_high"]
    yield CheckResult(
        "A difference replicates or reverses", "false positives", said("null") in found
    )
    claim = "A difference replicates, reverses or is weaker, four sentences a kind"
    yield CheckResult(claim, "false positives", said("kinds") in (*found, "weaker"))
    yield CheckResult("A finding's difference", "coverage", covers)
    yield CheckResult("A difference of .2 replicates", "power", true == "supported")
    claim = "People's effect is called absent or weaker"
    yield CheckResult(claim, "false positives", true in ("absent", "weaker"))
    yield CheckResult("A twentieth of people's effect replicates", "false positives", tiny in found)
    yield CheckResult("A twentieth of people's effect is weaker", "power", tiny == "weaker")
    is_decided = said("true", people=models["null"]) != "inconclusive"
    yield CheckResult("A model has a verdict, but people no effect", "false positives", is_decided)


def _speaker_fits(items: int, random: Generator) -> Iterator[tuple[str, Row]]:
    """Fit the speaker model in three worlds, with four kinds a property.

    Cue validity goes with the kind's prevalence among the others'.
    """
    items -= items % _KINDS
    shape = (items // _KINDS, _KINDS)
    prevalence = 100 * random.uniform(0.05, 1, (shape[0], 1)) * random.uniform(0.05, 1, shape)
    usual = np.repeat(prevalence.mean(axis=1), _KINDS)
    prevalence = prevalence.ravel()
    cue = prevalence / usual + random.normal(0, 0.5, items)
    rated = pd.DataFrame({"prevalence": prevalence, "cue_validity": cue, "usual": usual})
    rated["property"] = np.arange(items) // _KINDS
    worlds = {
        "speaker": 6 * endorsement(prevalence, usual, 2.47),
        "rule": prevalence / 40 + cue,
        "noise": 0,
    }
    for world, mean in worlds.items():
        found = compare(rated.assign(**{ACCEPTABILITY: mean + random.normal(size=items)}))
        counts = {"n": items, "n_properties": shape[0]}
        yield "speaker_fits", cell(rated, world).key | counts | found


def speakers(items: int, random: Generator) -> Iterator[CheckResult]:
    """Try the claim that the speaker model predicts better than the rule, or worse."""
    fits = (found := published(lambda: _speaker_fits(items, random)))["speaker_fits"]
    claims = found["claims"].query("verdict == 'supported'")

    def won(world: str, *signs: int) -> list[bool]:
        some = claims[(claims["condition"] == world) & np.sign(claims["estimate"]).isin(signs)]
        return [study in set(some["dataset"]) for study in fits["dataset"].unique()]

    yield from each("The speaker model beats the rule, and is true", "power", won("speaker", 1))
    yield from each("The rule beats a true speaker model", "false positives", won("speaker", -1))
    true = fits[fits["condition"] == "speaker"].dropna(subset="ci_low")
    covers = (true["ci_low"] <= 2.47) & (true["ci_high"] >= 2.47)
    yield from each("The speaker model's λ", "coverage", covers)
    yield from each("The speaker model beats a true rule", "false positives", won("rule", 1))
    yield from each("Either beats the other, on noise", "false positives", won("noise", 1, -1))


SIMULATIONS = {differences: 300, speakers: 10}
SHARE_IN_TESTS = 0.07
