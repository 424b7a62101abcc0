"""Simulated designed studies, and the claims that a run would publish of them."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd
from numpy.random import Generator

from analysis.formulas.comparisons import Comparison, Difference, Hypothesis
from analysis.formulas.observations import Observations
from analysis.formulas.results import fit_formulas
from analysis.formulas.syntax import Family, Formula, parse
from analysis.significance.rule import Expectation
from engine.claims import ClaimList
from engine.experiment import Frames
from experiments.ratings.formulas.verdicts import with_verdicts

CONTEXTS = ["none", "exception"]
BY_CONTEXT = Comparison((Difference("context", "exception", "none"),))
BY_CONTEXT_AND_DOMAIN = Comparison(
    (*BY_CONTEXT.differences, Difference("domain", "social", "animal"))
)


def observed(
    trials: pd.DataFrame, factors: Mapping[str, Sequence[str]], **scales: tuple[float, float]
) -> Observations:
    """Make observations from trials, and add people's means.

    `trials` has an item, a rater or a participant, perhaps a dataset and a wording, and a column
    for each factor and question. Its other columns are the items' attributes.
    """
    rows = trials.rename(columns={"item": "sentence"})
    defaults = {"dataset": "d", "rater": "human", "measure": "written", "wording": "main"}
    rows = rows.assign(**{name: value for name, value in defaults.items() if name not in rows})
    keys = ["dataset", "sentence", "rater", "measure", "wording", *factors]
    people = ["participant"] * ("participant" in rows)
    long = rows.melt([*keys, *people], list(scales), "question", "rating")
    means = long.groupby([*keys, "question"], as_index=False, dropna=False)[["rating"]].mean()

    def with_conditions(frame: pd.DataFrame) -> pd.DataFrame:
        levels = frame[list(factors)].to_numpy(object).tolist()
        conditions = [dict(zip(factors, row, strict=True)) for row in levels]
        return frame.assign(conditions=pd.Series(conditions, frame.index, object))

    others = [name for name in rows.columns if name not in [*keys, *people, *scales]]
    items = rows.drop_duplicates(keys[:2])
    cells = items.melt(keys[:2], others, "attribute", "text_value")
    cells["number_value"] = pd.to_numeric(cells["text_value"], errors="coerce")
    answers = with_conditions(long.dropna(subset=people)) if people else pd.DataFrame()
    study = Observations(with_conditions(means), answers, cells, factors, scales, "main")
    return replace(study, items=items) if "subject" in items else study


def published(
    study: Observations,
    formula: str,
    comparison: Comparison | None = None,
    family: Family = "gaussian",
    expect: Expectation = "positive",
    smallest: float | None = None,
) -> Frames:
    """Fit a formula named main with maximal random effects, and return its tables and claims.

    A `comparison` is the contrast of a hypothesis named H.
    """
    hypotheses = (Hypothesis("H", "", comparison, expect, smallest),) if comparison else ()
    wanted = Formula("main", parse(formula), family, is_maximal=True, hypotheses=hypotheses)
    return with_verdicts(fit_formulas([wanted], study), ClaimList(wording="main"))


def crossed(items: int, contexts: Sequence[str] = CONTEXTS, rater: str = "model") -> pd.DataFrame:
    """Return a model's trials: each item in each context. Every other item is social."""
    item, context = np.indices((items, len(contexts))).reshape(2, -1)
    return _trials(item, context, contexts).assign(rater=rater)


def latin_square(
    random: Generator, items: int, people: int, each: int, contexts: Sequence[str] = CONTEXTS
) -> pd.DataFrame:
    """Return participants' trials: `each` of the items, in the one context that a list gives it."""
    person = np.repeat(np.arange(people), each)
    item = np.concatenate([random.choice(items, each, replace=False) for _ in range(people)])
    return _trials(item, (item // 2 + person) % len(contexts), contexts).assign(participant=person)


def _trials(item: np.ndarray, context: np.ndarray, contexts: Sequence[str]) -> pd.DataFrame:
    domain = np.take(["animal", "social"], item % 2)
    return pd.DataFrame({"item": item, "context": np.take(contexts, context), "domain": domain})


def varying(random: Generator, trials: pd.DataFrame, **spreads: float) -> np.ndarray:
    """Draw random effects for each trial. `item_context=0.5` gives each such pair an SD of 0.5."""
    total = np.zeros(len(trials))
    for names, spread in spreads.items():
        groups = trials.groupby(names.split("_")).ngroup().to_numpy()
        total += random.normal(0, spread, groups.max() + 1)[groups]
    return total
