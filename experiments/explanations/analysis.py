"""The words that set rejecting explanations apart from accepting ones (Table 6).

Terms are ranked by Monroe, Colaresi and Quinn's weighted log-odds ratio. Explanations of one item
are not independent, so p-values come from permuting verdicts among whole items. They are widened
where items share kinds or properties.
"""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from itertools import compress, count, pairwise
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy.sparse import csr_array
from scipy.special import stdtr

from analysis.cells import Row
from analysis.grain import ALL_MODELS
from analysis.resampling.bootstrap import Array
from analysis.resampling.clusters import Codes, repeated, units_in
from analysis.resampling.permutation import upper_tails
from analysis.significance.adjustment import adjust_within

PRIOR_WORDS = 500
"""The weight of the Dirichlet prior, in words."""

_LOWEST_PARSE_RATE = 0.9
_TERMS_AT_ONCE = 1000
_FAMILY = ["dataset", "rater", "generic_type"]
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
"""The English stop words. Negations and quantifiers are kept: the analysis is after them."""
_STOP_WORDS = frozenset(_FUNCTION_WORDS.split())


class Vocabulary(NamedTuple):
    """How a language's explanations are split into words, and what is dropped from them."""

    stop_words: frozenset[str]
    answer: re.Pattern[str]
    words: Callable[[str], list[str]]


def _english_words(text: str) -> list[str]:
    return _WORD.findall(re.sub(r"\b(?:can['’]t|cannot|won['’]t)|n['’]t\b", " not", text.lower()))


ENGLISH = Vocabulary(_STOP_WORDS, _ANSWER, _english_words)


def vocabulary(
    stop_words: frozenset[str], labels: Iterable[str], anchors: Iterable[str]
) -> Vocabulary:
    """Return the vocabulary of a language other than English.

    `labels` stand before an answer, and `anchors` are the names of the scale's points.
    """
    before, after = ("|".join(map(re.escape, each)) for each in (labels, anchors))
    answer = rf"(?:{before})\W{{0,3}}[:\uff1a]\W*\d+(?:[^\w\n]*(?:{after}))?"
    return Vocabulary(stop_words, re.compile(answer, re.IGNORECASE), _marked_words)


def _marked_words(text: str) -> list[str]:
    """Split text into words. Many scripts write vowels as marks, which are no letters to `re`."""
    kept = (c if c == "-" or unicodedata.category(c)[0] in "LM" else " " for c in text.lower())
    return [word for each in "".join(kept).split() if (word := each.strip("-"))]


def terms(explanation: str, item_words: str, language: Vocabulary = ENGLISH) -> Counter[str]:
    """Count words, and pairs that are neighbours in a clause.

    The answer, stop words and the `item_words` are dropped first.
    """
    dropped = language.stop_words | set(language.words(item_words))
    found: Counter[str] = Counter()
    for clause in re.split(r"[.!?;:\n\u0964\u061f]", language.answer.sub(".", explanation)):
        words = [word for word in language.words(clause) if word not in dropped]
        found.update([*words, *map(" ".join, pairwise(words))])
    return found


def distinctive_terms(
    explanations: pd.DataFrame, least: int, language: Vocabulary = ENGLISH
) -> Iterator[Row]:
    """Yield a row for each term in at least `least` explanations, by rater and generic type.

    `explanations` has dataset, rater, generic_type, item_words, explanation and rating. `sentence`
    names the item, or else `item_words` does. `prompt` tells a model's prompts apart, and any
    `kind` and `property` say which items share one.
    """
    asked = explanations.assign(
        item=explanations.get("sentence", explanations["item_words"]),
        prompt=explanations.get("prompt", ""),
        model=explanations["rater"],
        rating=explanations["rating"].astype(float),
        row=range(len(explanations)),
    )
    texts = zip(asked["explanation"].fillna(""), asked["item_words"], strict=True)
    counts, names = _count((terms(*pair, language) for pair in texts), least)
    rates = asked["rating"].notna().groupby([asked["dataset"], asked["rater"]]).mean().to_dict()
    pooled = pd.concat([asked, asked.assign(generic_type="all")])
    pooled = _with_all_models(pooled)
    for (dataset, rater, generic_type), rows in pooled.groupby(_FAMILY):
        unsteady = [m for m in rows["model"].unique() if rates[dataset, m] < _LOWEST_PARSE_RATE]
        health = "; ".join(f"{model}, explanations: low parse rate" for model in sorted(unsteady))
        key: Row = {"dataset": dataset, "rater": rater, "generic_type": generic_type}
        rated = rows.dropna(subset="rating").sort_values(["item", "model", "prompt"])
        found = _compare(rated, counts[rated["row"].to_numpy()], names, least)
        if "p_value" in found:
            members = "the terms of this data set, rater and generic type"
            found = adjust_within(found.assign(**key), _FAMILY, members)
        columns = list(found.columns)
        for values in found.itertuples(index=False, name=None):
            yield {**key, "health": health or None, **dict(zip(columns, values, strict=True))}


def _with_all_models(rows: pd.DataFrame) -> pd.DataFrame:
    """Add the rows once more as all models', but for any whose `is_pooled` is false."""
    pooled = rows[rows["is_pooled"].to_numpy()] if "is_pooled" in rows else rows
    return pd.concat([rows, pooled.assign(rater=ALL_MODELS)], ignore_index=True)


def uncompared(explanations: pd.DataFrame, status: str) -> Iterator[Row]:
    """Yield a row for each model, and one for all, that says why no words are compared."""
    pooled = _with_all_models(explanations)
    for (dataset, rater), rows in pooled.groupby(["dataset", "rater"]):
        sizes = _sizes(*_sides(rows["rating"].astype(float)))
        key = {"dataset": dataset, "rater": rater, "generic_type": "all"}
        yield {**key, **sizes, "term": "", "status": status}


def _sides(ratings: "pd.Series[float]") -> tuple[Any, Any]:
    return (ratings <= 0).to_numpy(), (ratings >= 2).to_numpy()


def _sizes(rejects: Any, accepts: Any) -> dict[str, int]:
    return {"n_rejecting": int(rejects.sum()), "n_accepting": int(accepts.sum())}


def _count(explanations: Iterable[Counter[str]], least: int) -> tuple[Any, Any]:
    """Return sparse counts [explanation, term], and the terms that enough explanations hold."""
    numbers: dict[str, int] = defaultdict(count().__next__)
    columns: list[int] = []
    times: list[int] = []
    ends = [0]
    for found in explanations:
        columns += map(numbers.__getitem__, found)
        times += found.values()
        ends.append(len(columns))
    counts = csr_array((times, columns, ends), (len(ends) - 1, len(numbers)), dtype=int)
    names = sorted(compress(numbers, np.bincount(counts.indices) >= least))
    return counts[:, [numbers[term] for term in names]], np.array(names, object)


def _compare(rated: pd.DataFrame, counts: Any, names: Any, least: int) -> pd.DataFrame:
    rejects, accepts = _sides(rated["rating"])
    sizes = _sizes(rejects, accepts)
    kept = np.flatnonzero(np.bincount(counts.indices) >= max(least, 1))
    if not all(sizes.values()):
        status = "needs both rejections and acceptances"
    elif len(kept) < 2:
        status = f"too few terms are in {least} explanations"
    else:
        counts, sided = counts[:, kept], rejects | accepts
        found = _log_odds(counts.sum(axis=0), rejects @ counts, accepts @ counts)
        sides = np.where(found["z"] < 0, -1.0, 1.0)
        p_values = _p_values(rated[sided], counts[sided], sides)
        return found.assign(**sizes, term=names[kept], p_value=p_values, status="ok")
    return pd.DataFrame([{**sizes, "term": "", "status": status}])


def _log_odds(everywhere: Array, rejecting: Array, accepting: Array) -> pd.DataFrame:
    """Return the weighted log-odds ratio of each term, with an informative Dirichlet prior."""
    prior = PRIOR_WORDS * everywhere / everywhere.sum()
    first, second = rejecting + prior, accepting + prior
    ratio = np.log(first / (first.sum() - first) / (second / (second.sum() - second)))
    counts = {"times_rejecting": rejecting, "times_accepting": accepting}
    return pd.DataFrame({**counts, "log_odds": ratio, "z": ratio / np.sqrt(1 / first + 1 / second)})


def _p_values(sided: pd.DataFrame, counts: Any, sides: Array) -> Array:
    """Return twice the tail on each term's side, when items keep their words and swap verdicts.

    Words and verdicts are both taken less what is usual for their voice: a model under a prompt. An
    item's words are summed and its verdicts averaged. So where explanations are missing, the one
    varies less as the other varies more, which errs towards large p-values.
    """
    voice = sided.groupby(["model", "prompt"]).ngroup().to_numpy()
    rejects = (sided["rating"] <= 0).astype(float)
    verdicts = (rejects - rejects.groupby(voice).transform("mean")).to_numpy()
    lengths = counts.sum(axis=1)
    telling = (verdicts != 0) & (lengths > 0)  # a voice that always gives one verdict has none
    if not telling.any():
        return np.ones(len(sides))
    counts, lengths, verdicts = counts[telling], lengths[telling], verdicts[telling]
    items, voices = _members(sided["item"][telling]), _members(voice[telling])
    usual = (voices @ counts).toarray() / (voices @ lengths)[:, None]
    # Over the root of its length, a long explanation's excess varies as much as a short one's.
    used = (items.multiply(lengths**-0.5) @ counts).tocsc()
    written = items.multiply(lengths**0.5) @ voices.T
    outcome = items @ verdicts / items.sum(axis=1)
    tails, shared = [], repeated(sided[telling].groupby("item").first()).values()
    for some in np.array_split(np.arange(len(sides)), 1 + len(sides) // _TERMS_AT_ONCE):
        excess = used[:, some].toarray() - written @ usual[:, some]
        excess *= sides[some]
        least = _tails_by_cluster(shared, excess, outcome)
        tails.append(upper_tails(excess, outcome, len(sides), least))
    return np.minimum(2 * np.concatenate(tails), 1)


def _tails_by_cluster(shared: Iterable[Codes], excess: Array, outcome: Array) -> Array:
    """Return each term's upper tail in a t test over kinds or properties, or 0 if none repeat."""
    products = (excess - excess.mean(axis=0)) * (outcome - outcome.mean())[:, None]
    centred, tails = products - products.mean(axis=0), np.zeros(excess.shape[1])
    for codes in shared:
        units = units_in({"cluster": codes}, len(codes))
        variances = ((_members(codes) @ centred) ** 2).sum(axis=0) * units / (units - 1)
        t = products.sum(axis=0) / np.sqrt(variances + 1e-300)
        tails = np.maximum(tails, stdtr(units - 1, -t))
    return tails


def _members(groups: Any) -> Any:
    """Return a sparse matrix that sums rows by group, in the order of the groups' names."""
    numbers = pd.factorize(groups, sort=True)[0]
    return csr_array((np.ones(len(numbers)), (numbers, np.arange(len(numbers)))))
