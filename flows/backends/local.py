"""A model that runs on this machine or on its workers.

transformers' code for models takes a second to import, so it is imported only if there is work.
"""

import logging
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import lru_cache
from os.path import commonprefix
from pathlib import Path
from typing import Any

from engine.batches import run_batches, split_into_batches
from engine.job import Job
from engine.loaded_model import ONLY_STORED
from engine.model import Ability, Messages, NextTurns, PinnedModel, Work
from engine.stages.texts import measure_locally, scored_text
from engine.study.models import ModelSection
from flows.runtime.machine import processor
from inference.answers.answer_sets import Words
from inference.answers.replies import through_answer_line
from inference.errors import ModelError
from inference.local import checkpoints, devices
from inference.local.capacity import default_cpu_tokens
from inference.local.downloads import download_weights
from inference.local.text.templates import prompt_format
from inference.local.text.text_format import TextFormat
from inference.versions import MEASURE_VERSION
from ingest.items.frames import Parts
from lake.database import Lake
from lake.records.materials import Question, Rater
from lake.records.prompts import Prompt, batch_sizes, missing_sizes, read_missing, read_replies
from lake.records.runs import seconds_per_token
from lake.records.text_requests import TextRequest, sizes

log = logging.getLogger("genlake")

INFERENCE_VERSION = 2
"""The version that computes. It rounds only products, and ends explanations at their answer."""


class PinnedLocalModel(PinnedModel):
    """A Hugging Face model, pinned from its tokenizer and configuration alone."""

    def __init__(
        self, lake: Lake, section: ModelSection, folder: Path, present: Sequence[str] | None
    ) -> None:
        self.section, self.device = section, devices.choose_device(section.device, present)
        if section.device == "auto" and not present and (problem := devices.cuda_problem()):
            log.warning("%s runs on the CPU, because %s", section.name, problem)
        self._lake = lake
        self._checkpoint = checkpoints.find(section.id, section.revision, folder, lake.hash_cache)
        self._text = text = _text_format(self._checkpoint, section.start_token or None)
        text.check_quantize(section.quantize)
        self.lacks = _lacks(text, section.template)
        self.inference_version = section.inference_version or INFERENCE_VERSION
        self.rater = self._identity()
        usual = devices.default_batch_tokens(self.device)
        if self.device == "cpu" and not text.is_masked:
            usual = default_cpu_tokens(text.config, usual)
        self.batch_tokens = section.batch_tokens or usual

    def _identity(self) -> Rater:
        """Return its rater. The version is part of that only where it changes every number."""
        dtype, version = devices.choose_dtype(self.section.dtype, self.device, self.text), None
        if devices.is_mixed(dtype, masked=self.text.is_masked):
            if self.inference_version != 1:
                version = self.inference_version
            elif self.section.dtype == "auto":
                dtype = "bfloat16"
        weights = self._checkpoint
        pinned = weights.id, weights.revision, dtype, version, self.section.quantize
        return Rater("model", self.section.backend, *pinned)

    @property
    def text(self) -> TextFormat:
        """The model's tokenizer and configuration."""
        return self._text

    def render(
        self,
        question: Question,
        messages: Sequence[Messages],
        explanation_tokens: int | None = None,
    ) -> Iterator[Prompt | str]:
        """Put each conversation into the model's template, unless it would not fit."""
        section, words, ends = self.section, question.words, question.ends
        chat = prompt_format(self.text, section.template, has_start=section.start_token != "")
        decoding = self._decoding(question, explanation_tokens, chat.stop(bool(explanation_tokens)))
        # A word may be spelled a byte at a time, and so may the character after it.
        spelled = max(map(len, Words.of(words).places())) + 3 if words else 0
        after = max(decoding["max_reply_tokens"], spelled)
        texts = [chat.render(text, system, earlier) for system, text, earlier in messages]
        rendered: list[Prompt | str] = []
        for (system, text, earlier), whole, ids in zip(
            messages, texts, chat.encode(texts), strict=True
        ):
            refusal = chat.refusal("\0".join([system or "", *earlier, text]), len(ids) + after)
            prompt = Prompt(self.rater.id, whole, len(ids), *ends, decoding, MEASURE_VERSION, words)
            rendered.append(f"prompt {refusal}" if refusal else prompt)
        return self._or_stored_twins(rendered) if "until_answer" in decoding else iter(rendered)

    def _decoding(
        self, question: Question, explanation_tokens: int | None, stop: str | None
    ) -> dict[str, Any]:
        """Return the settings of a reply. They are part of a prompt's id, so they are frozen."""
        most = explanation_tokens or self.section.reply_tokens
        decoding: dict[str, Any] = {"strategy": "greedy", "max_reply_tokens": most}
        if explanation_tokens:
            decoding["reasons_first"] = True
            runs_on = self.inference_version == 1 or question.is_text
            decoding |= {} if runs_on else {"until_answer": True}
        return decoding | {"stop": stop} if stop else decoding

    def _or_stored_twins(self, rendered: list[Prompt | str]) -> Iterator[Prompt | str]:
        """Swap each prompt for one of version 1 whose stored explanation is the very same text.

        The versions differ only where a reply goes on past its answer line.
        """
        prompts = [each for each in rendered if isinstance(each, Prompt)]
        twins = {
            each.id: replace(
                each, decoding={k: v for k, v in each.decoding.items() if k != "until_answer"}
            )
            for each in prompts
        }
        with self._lake.engine.connect() as connection:
            replies = read_replies(connection, [*twins, *(twin.id for twin in twins.values())])
        usable = {
            key: twin
            for key, twin in twins.items()
            if key not in replies and twin.id in replies
            if through_answer_line(replies[twin.id] or "") is None
        }
        return (each if isinstance(each, str) else usable.get(each.id, each) for each in rendered)

    def estimate_effort(self, prompts: Collection[Prompt]) -> int:
        """Count the tokens to compute, given that a prompt shares its start with the one before."""
        ordered = {each.id: each for each in sorted(prompts, key=lambda prompt: prompt.text)}
        lengths, total = batch_sizes(ordered.values()), 0.0
        for batch in split_into_batches(lengths, self.batch_tokens):
            before = ""
            for prompt in map(ordered.__getitem__, batch):
                shared = len(commonprefix([before, before := prompt.text]))  # noqa: RUF071
                if lengths[prompt.id]:
                    total += lengths[prompt.id] - prompt.tokens * shared / len(prompt.text)
        return round(total)

    def describe_cost(self, work: Sequence[Work]) -> str:
        """Name the device, the time that the work should take, and any download."""
        from inference.local import costs

        said, effort = f"to compute on {self.device}", sum(each.effort for each in work)
        with self._lake.engine.connect() as connection:
            pace = seconds_per_token(connection, self.rater.id, self.device, processor())
        weights = costs.count_weights(self.text)
        if pace:
            said += f", about {_minutes(pace * effort)} at the pace of its earlier runs"
        elif weights and self.device == "cpu":
            said += f", roughly {_minutes(costs.cpu_seconds(weights, effort))}"
        if weights and not self._checkpoint.has_weights:
            gigabytes = costs.stored_bytes(self.text.config, weights) / 1e9
            said += f", after downloading about {gigabytes:.1f} GB from Hugging Face"
        return said

    def answer(
        self, job: Job, purposes: Sequence[str], next_turns: NextTurns | None = None
    ) -> None:
        """Compute the missing prompts. A batch holds one purpose, and so one way of decoding."""
        from flows.backends.local_batches import explaining_step, rating_step

        for purpose in purposes:
            missing = job.read(missing_sizes, job.study.name, job.rater, purpose)
            first = job.read(read_missing, list(missing)[:1])
            if not (first and first[0].decoding.get("reasons_first")):
                unit = "conversations" if next_turns else "prompts"
                run_batches(job, rating_step(job, next_turns), [missing], unit)
            elif self.inference_version == 1:
                raise ModelError(ONLY_STORED)
            else:
                # Replies take over each other's rows, so a batch holds several times as many.
                turns = 4 if job.pool or self.section.batch_tokens else 16
                step = explaining_step(self.section.batch_tokens)
                run_batches(job, step, [missing], "prompts", turns)

    def score_request(self, before: str, text: str) -> TextRequest:
        """Tokenize the whole text, and mark the tokens of each word that is scored."""
        return scored_text(self.text, Parts(before, text), by_word=True).request(self.rater.id)

    def show_request(self, request: TextRequest) -> str:
        """Return the request's tokens as the vocabulary spells them."""
        names = self.text.tokenizer.convert_ids_to_tokens(list(request.token_ids))
        return " ".join([*names[: request.span_start], "»", *names[request.span_start :]])

    def text_sizes(self, requests: Collection[TextRequest]) -> tuple[int, int]:
        """Count the texts' tokens. A masked model reads them once for each that it scores."""
        tokens = sum(sizes(requests).values())
        return tokens, tokens

    def measure_texts(self, job: Job, requests: Sequence[TextRequest]) -> None:
        """Measure the texts here or on the job's workers."""
        measure_locally(job, requests)

    def fetch(self) -> None:
        """Download the weights that this machine lacks."""
        download_weights(self._checkpoint)

    def hardware(self) -> Mapping[str, object]:
        """Name this machine's GPUs. Those of workers are added as their results arrive."""
        return {"accelerators": devices.accelerator_names()}

    def pack_files(self) -> Mapping[str, Path | str]:
        """Return its tokenizer, its configuration and the hash of its weights."""
        return self._checkpoint.stand_in()


@lru_cache(maxsize=1)
def _text_format(checkpoint: checkpoints.Checkpoint, start_token: str | None) -> TextFormat:
    """Load a tokenizer, or reuse the last one: `lake.rate` pins a model anew for each call."""
    return checkpoint.text_format(start_token)


def _lacks(text: TextFormat, template: str | None) -> dict[Ability, str]:
    lacks: dict[Ability, str] = {}
    try:
        prompt_format(text, template)
    except ModelError as reason:
        lacks["replies"] = str(reason)
    if text.is_masked:
        lacks["left_to_right"] = "it is a masked language model, which does not read left to right"
    return lacks


def _minutes(seconds: float) -> str:
    return f"{seconds / 60:,.0f} minutes" if seconds >= 90 else "a minute"
