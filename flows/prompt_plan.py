"""The questions that a study puts to one model, as its own prompts."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from flows.model_section import ModelSection
from flows.study import Study
from ingest.questions import message, missing_phrases
from lake.materials import Dataset, Entry, Question
from lake.prompts import Prompt

Render = Callable[[Sequence[str], Question, str], Iterator[Prompt | str]]
"""Turns messages of one question and purpose into prompts, or reasons why they cannot be."""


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
    render: Render,
    datasets: dict[str, Dataset],
) -> Iterator[Trial]:
    for name, dataset in datasets.items():
        for purpose, questions in study.questions_for(section, experiments).items():
            for question in questions:
                for entry, asked in _asked(render, dataset, question, purpose):
                    found = (None, asked) if isinstance(asked, str) else (asked, None)
                    yield Trial(name, purpose, question, entry, *found)


def _asked(
    render: Render, dataset: Dataset, question: Question, purpose: str
) -> Iterator[tuple[Entry, Prompt | str]]:
    entries = []
    for entry in dataset.entries:
        if entry.outcome.skip_reason:
            yield entry, entry.outcome.skip_reason
        elif lacking := missing_phrases(question, entry.item):
            yield entry, f"item has no {' or '.join(lacking)}"
        else:
            entries.append(entry)
    messages = [message(question, entry.item) for entry in entries]
    yield from zip(entries, render(messages, question, purpose), strict=True)
