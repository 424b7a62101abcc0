"""Where in each prompt a model's state is read and pushed: at the last token of the stem.

A question's stem is its text about the item, before the instruction on how to answer.
"""

from collections.abc import Iterable, Iterator, Sequence
from itertools import takewhile
from typing import Any, NamedTuple
from uuid import UUID

from engine.study.design import Study
from experiments.steering.settings import steered_questions
from inference.errors import ModelError
from inference.local.text.text_format import TextFormat
from inference.versions import STEERING_VERSION
from lake.writes import content_id


class PromptStem(NamedTuple):
    """A prompt's id, and the place in its tokens where the question's stem ends."""

    prompt_id: UUID
    stem: tuple[int, ...]
    """The prompt's tokens, up to the last of the question's stem."""
    changed_tokens: int
    """The number of tokens that a push can change: the stem's last, and all after it."""


class StemmedTrial(NamedTuple):
    """One item's prompt for one steered question, with its stem."""

    dataset: str
    item: UUID
    sentence: str
    condition: str
    """The levels of only those factors that this question uses."""
    question: str
    prompt: PromptStem


def find_stems(
    study: Study, rater: str, model: TextFormat, prompts: Iterable[Sequence[Any]]
) -> Iterator[StemmedTrial]:
    """Yield the steered questions' prompts, with their stems, from rows of `rating_prompts`."""
    scripts = (
        study.script_for(q, d.name) for q in steered_questions(study) for d in study.file.datasets
    )
    questions = {script.question.id: script.question for script in scripts}
    # What follows the question in a template, such as "Answer:", may repeat the instruction.
    closing = (study.file.model(rater).template or "").partition("{prompt}")[2].rstrip(" ")
    for dataset, item, sentence, condition, question_id, prompt_id, text in prompts:
        if question := questions.get(question_id):
            asked = _find_stem(model, prompt_id, text, question.instruction, closing)
            yield StemmedTrial(dataset, item, sentence, condition, question.name, asked)


def state_key(rater_id: UUID, asked: PromptStem) -> UUID:
    """Return the key under which a model's states for a prompt's stem are cached."""
    return content_id("State", rater_id, STEERING_VERSION, asked.stem)


def _find_stem(
    model: TextFormat, prompt_id: UUID, text: str, instruction: str, closing: str
) -> PromptStem:
    before, found, _ = text.removesuffix(closing).rpartition(instruction.strip())
    if not found:
        raise ModelError("its chat template rewrites the question, so the stem's end is not found")
    whole, cut = model.encode([text, before.rstrip()])
    shared = takewhile(lambda pair: pair[0] == pair[1], zip(whole, cut, strict=False))
    stem = tuple(token for token, _ in shared)
    return PromptStem(prompt_id, stem, len(whole) - len(stem) + 1)
