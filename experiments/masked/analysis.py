"""Tests between quantifiers, by subject and, as in the paper, by sentence, and of labels.

Quantifiers are compared by Wilcoxon's signed-rank test, and labels by t tests over subjects.
"""

from collections.abc import Iterator, Mapping, Sequence
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd
from scipy.stats import wilcoxon

from analysis.cells import Row
from analysis.resampling.bootstrap import Array
from analysis.resampling.by_subject import between_labels, mean_intervals, with_subjects
from analysis.significance.adjustment import adjust_within
from analysis.significance.rule import ALPHA
from engine.claims import Claim, effect_of, number

ALL_LABELS = "(all)"
_FEWEST = 3
_MOST_EXACT = 50
"""The most rows that scipy may test exactly. Beyond it, all columns can go in one call."""

Quantifiers = Mapping[str, Sequence[str]]
"""The quantifiers of each data set, in order."""


def quantifier_tests(scores: pd.DataFrame, quantifiers: Quantifiers) -> pd.DataFrame:
    """Test pairs of quantifiers and of frames, from `marts.quantifier_scores` with a `subject`."""
    names, rows = ["frame", "quantifier", "other_frame", "other_quantifier"], []
    for key, some in _by_label(with_subjects(scores), ["dataset", "rater", "style"]):
        words = quantifiers[key["dataset"]]
        within = [(f, a, f, b) for f in ("bare", "implied") for a, b in combinations(words, 2)]
        pairs = within + [("implied", word, "bare", word) for word in words]
        # A premise makes any quantifier more or less likely. Shares leave that out.
        values = ["log_prob"] * len(within) + ["share"] * len(words)
        firsts = [(value, *pair[:2]) for value, pair in zip(values, pairs, strict=True)]
        others = [(value, *pair[2:]) for value, pair in zip(values, pairs, strict=True)]
        key["has_pseudo_likelihood"] = "pseudo_likelihood" in set(some.get("scoring", []))
        wide = some.pivot(
            index=["subject", "sentence"],
            columns=["frame", "quantifier"],
            values=["log_prob", "share"],
        )
        for pair, test in zip(pairs, _tests(wide, firsts, others), strict=True):
            rows.append(key | dict(zip(names, pair, strict=True)) | test)
    shared = ["dataset", "rater", "style", "label", "frame", "other_frame"]
    members = "the quantifiers of this data set, model, style, label and pair of frames"
    return _adjust_both(pd.DataFrame(rows), shared, members)


def similarity_tests(similarities: pd.DataFrame, quantifiers: Quantifiers) -> pd.DataFrame:
    """Test pairs of quantifiers by layer, from `marts.subject_similarities` with a `subject`."""
    rows = []
    for key, some in _by_label(with_subjects(similarities), ["dataset", "rater"]):
        wide = _distinct(some).pivot(
            index=["subject", "sentence"], columns=["layer", "quantifier"], values="similarity"
        )
        layers, words = sorted(some["layer"].unique()), quantifiers[key["dataset"]]
        pairs = [(layer, a, b) for layer in layers for a, b in combinations(words, 2)]
        tests = _tests(wide, [(n, a) for n, a, _ in pairs], [(n, b) for n, _, b in pairs])
        for (layer, a, b), test in zip(pairs, tests, strict=True):
            rows.append(key | {"layer": layer, "quantifier": a, "other_quantifier": b} | test)
    members = "the layers and pairs of quantifiers of this data set, model and label"
    return _adjust_both(pd.DataFrame(rows), ["dataset", "rater", "label"], members)


def similarity_intervals(similarities: pd.DataFrame) -> pd.DataFrame:
    """Return the means of `marts.similarity_by_layer`, with intervals over subjects."""
    found = [
        mean_intervals(_distinct(some), ["quantifier", "layer"], "similarity").assign(**key)
        for key, some in _by_label(with_subjects(similarities), ["dataset", "rater"])
    ]
    if not found:
        return pd.DataFrame()
    table = pd.concat(found, ignore_index=True).rename(columns={"mean": "mean_similarity"})
    enough = table["n_subjects"] >= _FEWEST
    table.loc[~enough, ["ci_low", "ci_high"]] = np.nan
    return table.assign(status=np.where(enough, "ok", f"too few subjects: needs {_FEWEST}"))


def quantifier_label_tests(scores: pd.DataFrame) -> pd.DataFrame:
    """Test whether a quantifier's log-probability differs between labels."""
    shared = ["dataset", "rater", "style", "frame"]
    members = "the quantifiers and pairs of labels of this data set, model, style and frame"
    return _label_tests(scores, shared, ["quantifier"], "log_prob", members)


def similarity_label_tests(similarities: pd.DataFrame) -> pd.DataFrame:
    """Test whether a quantifier's similarity at a layer differs between labels."""
    shared, each = ["dataset", "rater"], ["quantifier", "layer"]
    members = "the layers, quantifiers and pairs of labels of this data set and model"
    return _label_tests(similarities, shared, each, "similarity", members)


def _label_tests(
    table: pd.DataFrame, shared: list[str], each: list[str], value: str, members: str
) -> pd.DataFrame:
    table = with_subjects(table)
    labelled = table[table["label"].notna() & (table["label"] != ALL_LABELS)]
    found = [
        tests.assign(**dict[str, Any](zip(shared, key, strict=True)))
        for key, rows in labelled.groupby(shared)
        for tests in between_labels(rows, each, value)
    ]
    if not found:
        return pd.DataFrame()
    return adjust_within(pd.concat(found, ignore_index=True), shared, members)


def _by_label(table: pd.DataFrame, keys: list[str]) -> Iterator[tuple[Row, pd.DataFrame]]:
    for values, rows in table.groupby(keys):
        key = dict(zip(keys, values, strict=True))
        yield key | {"label": ALL_LABELS}, rows
        for label, some in rows[rows["label"] != ALL_LABELS].groupby("label"):
            yield key | {"label": label}, some


def _distinct(similarities: pd.DataFrame) -> pd.DataFrame:
    """Count a state once, as a causal model has one for all items with the same subject."""
    return similarities.sort_values("sentence").drop_duplicates(["layer", "quantifier", "probe_id"])


def _tests(wide: pd.DataFrame, firsts: Sequence[Any], others: Sequence[Any]) -> Iterator[Row]:
    """Test each first column against its other, over sentences and over subjects' means."""
    first, other = (wide.reindex(columns=list(side)).to_numpy(float) for side in (firsts, others))
    means = pd.DataFrame(first - other, wide.index).groupby("subject").mean().to_numpy()
    both = zip(_signed_ranks(first - other, "items"), _signed_ranks(means, "subjects"), strict=True)
    for by_item, by_subject in both:
        n = by_subject.pop("n")
        yield by_item | {"n_subjects": n} | {f"subject_{k}": v for k, v in by_subject.items()}


def _signed_ranks(differences: Array, units: str) -> Iterator[Row]:
    differences = differences[~np.isnan(differences).all(axis=1)]
    whole = ~np.isnan(differences).any(axis=0) & differences.any(axis=0)
    together = {}
    if len(differences) > _MOST_EXACT and whole.any():
        results = zip(*wilcoxon(differences[:, whole]), strict=True)
        together = dict(zip(np.flatnonzero(whole).tolist(), results, strict=True))
    for place, column in enumerate(differences.T):
        values = column[~np.isnan(column)]
        if (n := len(values)) < _FEWEST:
            yield {"n": n, "status": f"too few {units}: needs {_FEWEST}"}
        elif not values.any():
            yield {"n": n, "status": "the two never differ"}
        else:
            statistic, p = together.get(place) or wilcoxon(values)
            found = {"median_difference": np.median(values), "statistic": statistic, "p_value": p}
            yield {"n": n, **found, "status": "ok"}


def _adjust_both(tests: pd.DataFrame, shared: list[str], members: str) -> pd.DataFrame:
    """Make the test by subject the default, and keep the paper's, by sentence, under its name."""
    paper = adjust_within(tests, shared, members).reindex(columns=["p_value", "p_adjusted"])
    tests = adjust_within(tests.assign(p_value=tests.get("subject_p_value")), shared, members)
    named = {"subject_p_adjusted": tests["p_adjusted"], "subject_family": tests["family"]}
    return tests.join(paper.add_prefix("paper_")).assign(**named)


def label_claim(row: Row) -> Claim:
    """Return the claim of a row of `similarity_label_tests`. Only those that pass are stated."""
    label, other = f"“{row['label']}”", f"“{row['other_label']}”"
    what = f"the subject's similarity after “{row['quantifier']}” at layer {row['layer']}"
    way = "higher" if number(row, "difference") > 0 else "lower"
    return Claim(
        f"similarity: {row['quantifier']}, layer {row['layer']}, {label} - {other}",
        "label",
        effect_of(row, "difference"),
        f"the difference between {label} and {other} in {what}",
        f"{what} was {way} under the label {label} than under {other}",
        "difference",
        is_stated=number(row, "p_adjusted") < ALPHA,
    )
