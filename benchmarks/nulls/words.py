"""Explanations whose words say nothing of their verdicts, and then one word that does."""

from collections.abc import Iterator
from itertools import product

import numpy as np
import pandas as pd
from numpy.random import Generator

from analysis.grain import ALL_MODELS
from benchmarks.nulls import CheckResult, Simulation
from engine.claims import ClaimList
from experiments.explanations.analysis import distinctive_terms
from experiments.explanations.from_marts import term_claim

_WORDS = np.array(["".join(letters) for letters in product("kpz", "aeiou", "bdfgklmp")])
_MODELS, _PROMPTS = 2, 3


def explanations(items: int, random: Generator, *, untidy: bool = False) -> pd.DataFrame:
    """Simulate explanations whose words say nothing of their ratings.

    An item has a topic and a verdict that models share. Each model and prompt has different words
    and a different rate of rejection. If `untidy`, many replies are lost, and rejections are
    longer.
    """
    item, model, prompt = np.indices((items, _MODELS, _PROMPTS)).reshape(3, -1)
    cell, voice = item * _MODELS + model, model * _PROMPTS + prompt

    def effect(groups: np.ndarray, spread: float, *width: int) -> np.ndarray:
        return np.asarray(random.normal(0, spread, (groups.max() + 1, *width))[groups])

    leaning = effect(item, 1.5) + effect(cell, 0.7) + effect(model, 1) + effect(voice, 0.5)
    ratings = (2 + leaning + random.normal(0, 0.5, len(item))).round().clip(-3, 3)
    liking = -np.log(np.arange(len(_WORDS)) + 3) + sum(
        effect(groups, spread, len(_WORDS))
        for groups, spread in [(item, 1.5), (cell, 0.7), (model, 0.7), (voice, 0.3)]
    )
    shares = np.exp(liking) / np.exp(liking).sum(axis=1, keepdims=True)
    counts = random.multinomial(8 + 8 * (untidy & (ratings <= 0)), shares)
    rows = pd.DataFrame({"sentence": item, "rater": model, "prompt": prompt, "rating": ratings})
    rows = rows.astype({"rater": str}).assign(dataset="d", generic_type=None, item_words="")
    rows["explanation"] = [" ".join(random.permutation(_WORDS.repeat(row))) for row in counts]
    if not untidy:
        return rows
    rows.loc[effect(item, 1) + random.normal(size=len(item)) > 0.7, "rating"] = np.nan
    return rows[(model > 0) | (item < items // 2)]


def _terms(rows: pd.DataFrame) -> pd.DataFrame:
    found = pd.DataFrame(distinctive_terms(rows, 15))
    return ClaimList().judged(found[found["status"] == "ok"], term_claim)


def _false_words(found: pd.DataFrame, world: str) -> Iterator[CheckResult]:
    for rater, terms in found.groupby("rater"):
        whose = "all models" if rater == ALL_MODELS else "one model"
        any_passes = bool(terms["is_supported"].any())
        yield CheckResult(f"Any word of {whose} stands out{world}", "false positives", any_passes)
        if rater == ALL_MODELS:
            passes = (terms["p_value"] < 0.05).mean()
            yield CheckResult(f"A word's unadjusted p{world}", "false positives", passes)
            past = (terms["z"].abs() > 1.96).mean()
            yield CheckResult(f"A word's z past 1.96{world}", "unchecked", past)


def shared_topics(items: int, random: Generator) -> Iterator[CheckResult]:
    """Try the tests of distinctive words where no word goes with the verdict."""
    yield from _false_words(_terms(explanations(items, random)), "")


def lost_replies(items: int, random: Generator) -> Iterator[CheckResult]:
    """Try the tests of distinctive words with lost replies and longer rejections."""
    found = _terms(explanations(items, random, untidy=True))
    yield from _false_words(found, ", with lost replies and longer rejections")


def shared_kinds(items: int, random: Generator) -> Iterator[CheckResult]:
    """Try them where three sentences about one kind have its words and its verdicts."""
    rows = explanations(items // 3, random)
    copies = (
        rows.assign(sentence=3 * rows["sentence"] + n, kind=rows["sentence"]) for n in range(3)
    )
    found = _terms(rows := pd.concat(copies, ignore_index=True))
    passes = bool(found[found["rater"] == ALL_MODELS]["is_supported"].any())
    yield CheckResult("Any word of all models stands out; kinds repeat", "false positives", passes)
    found_it = _finds_planted(rows, random, 0.9)
    yield CheckResult("A word in nine of ten rejections; kinds repeat", "power", found_it)


def planted_word(items: int, random: Generator) -> Iterator[CheckResult]:
    """Try the power to find one word that goes with rejection."""
    passes = _finds_planted(explanations(items, random), random, 0.5)
    yield CheckResult("A word in half of rejections and a tenth of the rest", "power", passes)


def _finds_planted(rows: pd.DataFrame, random: Generator, share: float) -> bool:
    """Put a word in this share of the rejections and a tenth of the rest, and look for it."""
    says = random.random(len(rows)) < np.where(rows["rating"] <= 0, share, 0.1)
    found = _terms(rows.assign(explanation=rows["explanation"] + np.where(says, ". wrong", "")))
    word = found[(found["rater"] == ALL_MODELS) & (found["term"] == "wrong")]
    return bool(word["is_supported"].any())


SIMULATIONS: dict[Simulation, int] = {
    shared_topics: 150,
    lost_replies: 90,
    shared_kinds: 90,
    planted_word: 20,
}
