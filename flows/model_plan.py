"""What one model of a study will be asked, and how much of that is still missing."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from uuid import UUID

from sqlalchemy import Engine

from flows.sections import ModelSection
from flows.study import Study
from inference import checkpoints, costs, devices
from inference.chat import ChatFormat, load_chat_format
from inference.checkpoints import Checkpoint
from inference.errors import ModelError
from inference.ratings import MEASURE_VERSION
from ingest.questions import message, missing_phrases
from lake import settings
from lake.materials import Dataset, Item, Question, Rater
from lake.prompts import Prompt, answered, size


@dataclass(frozen=True, slots=True)
class Trial:
    dataset: str
    purpose: str
    question: Question
    item: Item
    prompt: Prompt | None
    skip_reason: str | None


@dataclass(frozen=True)
class ModelPlan:
    section: ModelSection
    checkpoint: Checkpoint
    chat: ChatFormat
    rater: Rater
    device: str
    trials: list[Trial]
    missing: dict[UUID, Prompt]

    @property
    def batch_tokens(self) -> int:
        return self.section.batch_tokens or devices.default_batch_tokens(self.device)

    def cost(self) -> str:
        text = f"{len(self.missing):,} prompts to answer on {self.device}"
        if (weights := costs.count_weights(self.chat.config)) is None:
            return text
        if self.device == "cpu":
            tokens = sum(map(size, self.missing.values()))
            minutes = costs.cpu_seconds(weights, tokens) / 60
            text += f", roughly {max(minutes, 1):,.0f} minute(s)"
        if not self.checkpoint.has_weights:
            gigabytes = costs.stored_bytes(self.chat.config, weights) / 1e9
            text += f", after downloading about {gigabytes:.1f} GB from Hugging Face"
        return text


def plan_model(
    engine: Engine,
    study: Study,
    section: ModelSection,
    folder: Path,
    datasets: dict[str, Dataset],
) -> ModelPlan:
    device = devices.choose_device(section.device)
    checkpoint = _find(section, folder)
    chat = load_chat_format(checkpoint.folder)
    dtype = devices.choose_dtype(section.dtype, device)
    rater = Rater("model", section.backend, checkpoint.id, checkpoint.revision, dtype)
    trials = [
        Trial(name, purpose, question, *asked)
        for name, dataset in datasets.items()
        for purpose, questions in study.questions_for(section).items()
        for question in questions
        for asked in _trials(chat, rater, _decoding(study, section, purpose), dataset, question)
    ]
    prompts = {trial.prompt.id: trial.prompt for trial in trials if trial.prompt}
    with engine.connect() as connection:
        stored = answered(connection, prompts)
    missing = {key: prompt for key, prompt in prompts.items() if key not in stored}
    return ModelPlan(section, checkpoint, chat, rater, device, trials, missing)


def _find(section: ModelSection, folder: Path) -> Checkpoint:
    path = folder / Path(section.id).expanduser()
    if path.is_dir():
        if section.revision:
            raise ModelError("a folder has no revisions. Remove the key `revision`")
        return checkpoints.from_folder(path.resolve(), settings.hash_cache())
    if section.id.startswith((".", "/", "~")):
        raise ModelError(f"there is no folder {path}")
    return checkpoints.from_hub(section.id, section.revision)


def _decoding(study: Study, section: ModelSection, purpose: str) -> dict[str, Any]:
    if purpose == "explanation":
        tokens = study.explanations.max_reply_tokens
        return {"strategy": "greedy", "max_reply_tokens": tokens, "reasons_first": True}
    return {"strategy": "greedy", "max_reply_tokens": section.max_reply_tokens}


def _trials(
    chat: ChatFormat, rater: Rater, decoding: dict[str, Any], dataset: Dataset, question: Question
) -> Iterator[tuple[Item, Prompt | None, str | None]]:
    """Each item with its prompt, or with the reason why it has none."""
    messages = {}
    for entry in dataset.entries:
        if entry.outcome.status == "rejected":
            yield entry.item, None, f"item rejected: {entry.outcome.reason}"
        elif lacking := missing_phrases(question, entry.item):
            yield entry.item, None, f"item has no {' or '.join(lacking)}"
        else:
            messages[entry.item] = message(question, entry.item)
    texts = [chat.render(asked) for asked in messages.values()]
    scale = (question.scale_low, question.scale_high)
    for (item, asked), text, ids in zip(messages.items(), texts, chat.encode(texts), strict=True):
        if refusal := chat.refusal(asked, len(ids) + decoding["max_reply_tokens"]):
            yield item, None, f"prompt {refusal}"
        else:
            yield item, Prompt(rater.id, text, len(ids), *scale, decoding, MEASURE_VERSION), None
