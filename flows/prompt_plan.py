"""The questions that a study puts to one model, as its own prompts."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from flows.sections import ModelSection
from flows.study import Study
from inference.chat import chat_format
from inference.ratings import MEASURE_VERSION
from inference.text_format import TextFormat
from ingest.questions import message, missing_phrases
from lake.materials import Dataset, Entry, Question, Rater
from lake.prompts import Prompt


@dataclass(frozen=True, slots=True)
class Trial:
    dataset: str
    purpose: str
    question: Question
    entry: Entry
    prompt: Prompt | None
    skip_reason: str | None


def prompt_trials(
    study: Study,
    section: ModelSection,
    experiments: list[str],
    model: TextFormat,
    rater: Rater,
    datasets: dict[str, Dataset],
) -> Iterator[Trial]:
    for name, dataset in datasets.items():
        for purpose, questions in study.questions_for(section, experiments).items():
            decoding = _decoding(study, section, purpose)
            for question in questions:
                for asked in _trials(model, rater, decoding, dataset, question):
                    yield Trial(name, purpose, question, *asked)


def _decoding(study: Study, section: ModelSection, purpose: str) -> dict[str, Any]:
    if purpose == "explanation":
        tokens = study.explanations.max_reply_tokens
        return {"strategy": "greedy", "max_reply_tokens": tokens, "reasons_first": True}
    return {"strategy": "greedy", "max_reply_tokens": section.max_reply_tokens}


def _trials(
    model: TextFormat, rater: Rater, decoding: dict[str, Any], dataset: Dataset, question: Question
) -> Iterator[tuple[Entry, Prompt | None, str | None]]:
    """Each item with its prompt, or with the reason why it has none."""
    chat, messages = chat_format(model), []
    for entry in dataset.entries:
        if entry.outcome.skip_reason:
            yield entry, None, entry.outcome.skip_reason
        elif lacking := missing_phrases(question, entry.item):
            yield entry, None, f"item has no {' or '.join(lacking)}"
        else:
            messages.append((entry, message(question, entry.item)))
    texts = [chat.render(asked) for _, asked in messages]
    scale = (question.scale_low, question.scale_high)
    for (entry, asked), text, ids in zip(messages, texts, chat.encode(texts), strict=True):
        if refusal := chat.refusal(asked, len(ids) + decoding["max_reply_tokens"]):
            yield entry, None, f"prompt {refusal}"
        else:
            yield entry, Prompt(rater.id, text, len(ids), *scale, decoding, MEASURE_VERSION), None
