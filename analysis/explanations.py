"""The words that set rejecting explanations apart from accepting ones (Table 6)."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import pairwise
from math import log, sqrt

import pandas as pd

from analysis.cells import Row
from analysis.correlations import ALL_MODELS

PRIOR_WORDS = 500

_LOWEST_PARSE_RATE = 0.9
_ANSWER = re.compile(
    r"(?:\b(?:final|my|overall) )?\b(?:rating|answer)\W{0,3}:\W*\d+"
    r"(?:[*\s=,(–-]*\"?(?:definitely|not sure|accept|reject)[^.\n]*)?",
    re.IGNORECASE,
)
"""The answer and the scale's label for it, but not any reasons on the same line."""
_WORD = re.compile(r"[^\W\d_]+(?:-[^\W\d_]+)*")
_FUNCTION_WORDS = """
    a an the this that these those i me my we us our you your he him his she her it its they them
    their there here who whom whose which what when where why how itself themselves am is are was
    were be been being have has had having do does did doing can could may might must shall should
    will would and or but so yet if then than because as while although though however therefore
    thus also of in on at to for from by with within into onto about over under between through
    during up down out such very just s t d ll m re ve e g etc
"""
"""Negations and quantifiers are not among them: they are what the analysis is after."""
_STOP_WORDS = frozenset(_FUNCTION_WORDS.split())


def terms(explanation: str, own_words: str) -> Counter[str]:
    """Words, and pairs that are neighbours in a clause once the others have been dropped."""
    dropped = _STOP_WORDS | set(_words(own_words))
    found: Counter[str] = Counter()
    for clause in re.split(r"[.!?;:\n]", _ANSWER.sub(".", explanation)):
        words = [word for word in _words(clause) if word not in dropped]
        found.update([*words, *map(" ".join, pairwise(words))])
    return found


def _words(text: str) -> list[str]:
    return _WORD.findall(re.sub(r"\b(?:can['’]t|cannot|won['’]t)|n['’]t\b", " not", text.lower()))


def distinctive_terms(explanations: pd.DataFrame, least: int) -> Iterator[Row]:
    """Takes dataset, rater, generic_type, own_words, explanation and rating, for what was asked."""
    texts = zip(explanations["explanation"].fillna(""), explanations["own_words"], strict=True)
    found = pd.Series([terms(text, own) for text, own in texts], explanations.index, object)
    counted = explanations.assign(terms=found)
    rates = (
        counted["rating"].notna().groupby([counted["dataset"], counted["rater"]]).mean().to_dict()
    )
    pooled = pd.concat([counted, counted.assign(generic_type="all")]).assign(
        model=lambda d: d["rater"]
    )
    pooled = pd.concat([pooled, pooled.assign(rater=ALL_MODELS)])
    for (dataset, rater, generic_type), rows in pooled.groupby(
        ["dataset", "rater", "generic_type"]
    ):
        unsteady = [m for m in rows["model"].unique() if rates[dataset, m] < _LOWEST_PARSE_RATE]
        health = "; ".join(f"{model}, explanations: low parse rate" for model in sorted(unsteady))
        key = {"dataset": dataset, "rater": rater, "generic_type": generic_type}
        for row in _log_odds(rows.dropna(subset="rating"), least):
            yield {**key, "health": health or None, **row}


def _log_odds(rows: pd.DataFrame, least: int) -> list[Row]:
    """Monroe, Colaresi and Quinn's weighted log-odds ratio, with an informative Dirichlet prior."""
    sides = [rows[rows["rating"] <= 0], rows[rows["rating"] >= 2]]
    sizes = {"n_rejecting": len(sides[0]), "n_accepting": len(sides[1])}
    used = Counter(term for found in rows["terms"] for term in found)
    kept = sorted(term for term, explanations in used.items() if explanations >= least)
    if not all(sizes.values()):
        return [{**sizes, "term": "", "status": "needs both rejections and acceptances"}]
    if len(kept) < 2:
        return [{**sizes, "term": "", "status": f"too few terms are in {least} explanations"}]
    everywhere, rejecting, accepting = (_total(some, kept) for some in (rows, *sides))
    totals = [counts.total() for counts in (everywhere, rejecting, accepting)]
    results = []
    for term in kept:
        prior = PRIOR_WORDS * everywhere[term] / totals[0]
        first, second = rejecting[term] + prior, accepting[term] + prior
        odds = (
            first / (totals[1] + PRIOR_WORDS - first),
            second / (totals[2] + PRIOR_WORDS - second),
        )
        ratio = log(odds[0] / odds[1])
        counts = {"times_rejecting": rejecting[term], "times_accepting": accepting[term]}
        z = ratio / sqrt(1 / first + 1 / second)
        results.append({**sizes, **counts, "term": term, "log_odds": ratio, "z": z, "status": "ok"})
    return results


def _total(rows: pd.DataFrame, kept: list[str]) -> Counter[str]:
    total: Counter[str] = Counter()
    for found in rows["terms"]:
        total.update(found)
    return Counter({term: total[term] for term in kept})
