"""Models explain before they rate, and the words of rejections are set against the others."""

import re
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

from pydantic import Field

from flows.engine.experiment import Asking, Experiment, Frames
from flows.experiments.prompts import PROMPTS
from flows.study import Study
from flows.study.sections import Section
from ingest.languages import Language
from ingest.questions import explanation_prompts
from lake.publish import Build

if TYPE_CHECKING:
    import pandas as pd

_EXPLANATIONS = """
    select
        dataset, sentence, rater, prompt, condition, items.generic_type, explanation,
        rating::double precision, concat_ws(' ', sentence, category, feature) as own_words
    from {0}.explanations join {0}.items using (dataset, sentence)
    where prompt_id is not null
"""


class ExplanationsSection(Section):
    max_reply_tokens: int = Field(
        default=400, ge=1, le=1536, description="Where an explanation is cut off; at most 1,536."
    )
    min_explanations: int = Field(
        default=15, ge=1, description="How many explanations must hold a term for it to be scored."
    )


def _analyse(build: Build, study: Study) -> Frames:
    import pandas as pd

    texts, least = build.frame(_EXPLANATIONS), study.settings(ExplanationsSection).min_explanations
    rows = (
        row | {"condition": condition}
        for (condition, dataset), some in texts.groupby(["condition", "dataset"])
        for row in _terms(some, least, study.language_of(str(dataset)))
    )
    return {"explanation_terms": pd.DataFrame(rows)}


def _terms(texts: "pd.DataFrame", least: int, spoken: Language) -> Iterable[dict[str, Any]]:
    from analysis.explanations import distinctive_terms, uncompared, vocabulary

    if spoken.is_english:
        return distinctive_terms(texts, least)
    if not spoken.stop_words:
        return uncompared(texts, spoken.lacks("stop words"))
    instructions = " ".join(entry.instruction or "" for entry in spoken.explanations.values())
    anchors = re.findall(r'\d = "([^"]+)"', instructions)
    words = vocabulary(spoken.stop_words, spoken.answer_labels, anchors)
    return distinctive_terms(texts, least, words)


EXPERIMENT = Experiment(
    name="explanations",
    settings=ExplanationsSection,
    needs=("replies",),
    stages=(PROMPTS,),
    asks=Asking(
        "explanation",
        lambda _: explanation_prompts(),
        lambda study: study.settings(ExplanationsSection).max_reply_tokens,
    ),
    analyse=_analyse,
    section="reporting.sections.explanations",
)
