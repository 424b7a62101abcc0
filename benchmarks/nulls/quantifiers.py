"""Sentences that share subjects, as the masked paper's 207 share 125."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from numpy.random import Generator

from analysis.significance.adjustment import benjamini_hochberg
from benchmarks.nulls import CheckResult, Simulation
from experiments.masked import analysis

_WORDS = ["some", "all"]
_SUBJECTS_WITH = {1: 76, 2: 35, 3: 6, 4: 5, 5: 1, 8: 1, 10: 1}
"""The number of the paper's subjects that have each number of sentences."""
_LABELS = {"a": 0.4, "b": 0.4, "c": 0.2}
_DRAWS, _LAYERS = 48, 6
"""Independent data sets in one study: each is a layer, so that one call tests them all.
Then the layers of a model, over which its tests are adjusted."""


def similarities(items: int, random: Generator, draws: int = _DRAWS) -> pd.DataFrame:
    """Draw skewed values of mean zero, half of whose variance is their subject's.

    Most subjects keep to one label, and some have several.
    """
    sizes = random.choice(np.repeat([*_SUBJECTS_WITH], [*_SUBJECTS_WITH.values()]), items)
    subject = np.arange(items).repeat(sizes)[:items]
    usual, stray = random.choice([*_LABELS], (2, items), p=[*_LABELS.values()])
    label = np.where(random.random(items) < 0.5, usual[subject], stray)
    shared, noise = random.gamma(4, 0.5, (2, items, len(_WORDS), draws)) - 2
    item, word, layer = np.indices(noise.shape).reshape(3, -1)
    rows = {
        "sentence": item.astype(str),
        "subject": subject[item].astype(str),
        "label": label[item],
        "quantifier": np.array(_WORDS)[word],
        "layer": layer,
        "similarity": (shared[subject] + noise).ravel(),
    }
    return pd.DataFrame(rows).assign(dataset="d", rater="m", probe_id=item)


def _scores(rows: pd.DataFrame) -> pd.DataFrame:
    """Recast each two draws as the two frames of two further quantifiers."""
    frames, values = np.where(rows["layer"] % 2, "implied", "bare"), rows["similarity"]
    words = rows["quantifier"] + (rows["layer"] // 2).astype(str)
    return rows.assign(style="clean", frame=frames, quantifier=words, log_prob=values, share=values)


def _passing(p_values: "pd.Series[float]") -> float:
    return float((p_values.dropna() < 0.05).mean())


def no_difference(items: int, random: Generator) -> Iterator[CheckResult]:
    """Try the tests and intervals where neither quantifiers nor labels differ."""
    rows = similarities(items, random)
    unlabelled = rows[rows["layer"] < 16].assign(label=None)
    scores = _scores(unlabelled[unlabelled["layer"] < 4])
    for name, tests in {
        "scores": analysis.quantifier_tests(scores, {"d": list(scores["quantifier"].unique())}),
        "similarities": analysis.similarity_tests(unlabelled, {"d": _WORDS}),
    }.items():
        claim = f"Two quantifiers' {name} differ"
        yield CheckResult(f"{claim}, by sentence", "unchecked", _passing(tests["paper_p_value"]))
        yield CheckResult(f"{claim}, by subject", "false positives", _passing(tests["p_value"]))
    for name, tests in {
        "score": analysis.quantifier_label_tests(_scores(rows)),
        "similarity": analysis.similarity_label_tests(rows),
    }.items():
        if tests["p_value"].notna().any():
            claim = f"A quantifier's {name} differs between labels"
            yield CheckResult(claim, "false positives", _passing(tests["p_value"]))
    if tests["p_value"].notna().any():
        models = tests.assign(model=tests["layer"] // _LAYERS)
        lowest = benjamini_hochberg(models, ["model"], "p_value").groupby(models["model"]).min()
        yield CheckResult(
            "Any layer is starred between labels", "false positives", _passing(lowest)
        )
    ends = analysis.similarity_intervals(rows).dropna(subset="ci_low")
    covered = ((ends["ci_low"] < 0) & (ends["ci_high"] > 0)).mean()
    yield CheckResult("A mean similarity", "coverage", covered)


def planted_difference(items: int, random: Generator) -> Iterator[CheckResult]:
    """Try the tests where quantifiers, or labels, are a standard deviation apart."""
    rows = similarities(items, random, 16)
    values, deviation = rows["similarity"], 2**0.5
    apart = rows.assign(similarity=values + deviation * (rows["quantifier"] == "all"), label=None)
    found = _passing(analysis.similarity_tests(apart, {"d": _WORDS})["p_value"])
    yield CheckResult("Two quantifiers a standard deviation apart, by subject", "power", found)
    apart = rows.assign(similarity=values + deviation * (rows["label"] == "a"))
    tests = analysis.similarity_label_tests(apart)
    found = tests["p_value"][tests["label"] == "a"].lt(0.05).mean()
    yield CheckResult("Two labels a standard deviation apart", "power", found)


SIMULATIONS: dict[Simulation, int] = {no_difference: 30, planted_difference: 10}
