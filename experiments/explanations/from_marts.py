"""Read a study's explanations from its marts, and compare them in each data set's language."""

import re
from collections.abc import Iterable
from typing import Any

import pandas as pd

from analysis.cells import Row
from analysis.grain import ALL_MODELS
from analysis.resampling.clusters import SHARED, with_kinds
from analysis.significance.rule import ALPHA
from engine.claims import Claim, ClaimList, effect_of, number
from engine.experiment import Frames
from engine.study.design import Study
from experiments.explanations.analysis import distinctive_terms, uncompared, vocabulary
from experiments.explanations.settings import ExplanationsSection
from ingest.languages.language import Language
from lake.publishing.publish import Build
from reporting import apa

_EXPLANATIONS = """
    select
        dataset, sentence, rater, prompt, condition, items.generic_type, explanation,
        subject, predicate, rating::double precision,
        concat_ws(' ', sentence, category, feature) as item_words
    from {0}.explanations join {0}.items using (dataset, sentence)
    where prompt_id is not null
"""


def explanation_terms(build: Build, study: Study) -> Frames:
    """Return `report.explanation_terms`, for each condition and data set, and its `claims`."""
    least = study.file.settings(ExplanationsSection).min_explanations
    texts = build.frame(_EXPLANATIONS)
    items = with_kinds(texts.drop_duplicates(["dataset", "sentence"]))
    texts = texts.merge(items[["dataset", "sentence", *SHARED]])
    texts["is_pooled"] = ~texts["rater"].isin(study.file.ended_waves())
    terms = pd.DataFrame(
        row | {"condition": condition}
        for (condition, name), some in texts.groupby(["condition", "dataset"])
        for row in _terms(some, least, study.language_of(str(name)))
    )
    claims = ClaimList()
    terms = claims.judged(terms.assign(measure="explanations"), term_claim)
    return {"explanation_terms": terms, "claims": claims.frame()}


def term_claim(row: Row) -> Claim:
    """Return the claim about one term. Only those that pass over all models are stated."""
    side = "rejection" if (z := number(row, "z")) > 0 else "acceptance"
    is_shown = (row["rater"], row["generic_type"]) == (ALL_MODELS, "all")
    return Claim(
        f"word: {row['term']}",
        "word",
        effect_of(row, "log_odds"),
        f"whether “{row['term']}” marks one kind of explanation",
        f"“{row['term']}” marked explanations that end in {side}",
        unit="log-odds",
        statistics=f"z = {apa.decimal(z)}",
        is_stated=is_shown and number(row, "p_adjusted") < ALPHA,
    )


def _terms(texts: pd.DataFrame, least: int, spoken: Language) -> Iterable[dict[str, Any]]:
    if spoken.is_english:
        return distinctive_terms(texts, least)
    if not spoken.stop_words:
        return uncompared(texts, spoken.lacks("stop words"))
    instructions = " ".join(entry.instruction or "" for entry in spoken.explanations.values())
    anchors = re.findall(r'\d = "([^"]+)"', instructions)
    words = vocabulary(spoken.stop_words, spoken.answer_labels, anchors)
    return distinctive_terms(texts, least, words)
