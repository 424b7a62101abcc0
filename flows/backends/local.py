"""A model that runs here. It is pinned from its tokenizer and configuration alone."""

import logging
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import asdict, replace
from functools import partial
from itertools import islice
from os.path import commonprefix
from pathlib import Path
from typing import Any
from uuid import UUID

from flows.backends.batches import batches, held, run_batches
from flows.backends.labels import with_labels
from flows.engine.backend import Ability, Backend, Model, Work
from flows.engine.job import Job
from flows.runtime.machine import processor
from flows.study.models import ModelSection
from inference import checkpoints, costs, devices
from inference.answer_sets import AnswerSet, answer_set
from inference.capacity import default_cpu_tokens, reply_rows
from inference.checkpoints import Checkpoint
from inference.errors import ModelError
from inference.judgments import Judgment
from inference.ratings import MEASURE_VERSION, LocalRater
from inference.reasoning import Reasoner
from inference.templates import prompt_format
from inference.text_format import TextFormat
from inference.versions import NEWEST
from lake import settings
from lake.database import Lake
from lake.materials import Question, Rater
from lake.prompts import Prompt, missing_sizes, read_missing, size
from lake.runs import seconds_per_token
from lake.tables.observations import judgments

log = logging.getLogger("genlake")


def _pin(lake: Lake, section: ModelSection, folder: Path, present: Sequence[str] | None) -> Model:
    device = devices.choose_device(section.device, present)
    if section.device == "auto" and not present and (problem := devices.cuda_problem()):
        log.warning("%s runs on the CPU, because %s", section.name, problem)
    hashes = settings.hash_cache(lake.home)
    checkpoint = checkpoints.find(section.id, section.revision, folder, hashes)
    text = checkpoint.text_format(section.start_token)
    at = partial(_at_version, lake, section, checkpoint, text, device)
    if section.inference_version:
        return at(section.inference_version)
    return replace(at(NEWEST), earlier=[at(version) for version in range(1, NEWEST)])


def _at_version(
    lake: Lake,
    section: ModelSection,
    checkpoint: Checkpoint,
    text: TextFormat,
    device: str,
    version: int,
) -> Model:
    dtype = devices.choose_dtype(section.dtype, device, masked=text.is_masked)
    if section.dtype == "auto" and version > 1:
        dtype = devices.finer_dtype(dtype, text.config)
    mixed = version if devices.is_mixed(dtype, version, masked=text.is_masked) else None
    rater = Rater("model", section.backend, checkpoint.id, checkpoint.revision, dtype, mixed)

    def render(
        asked: Sequence[str],
        question: Question,
        explains: int | None,
        systems: Sequence[str | None] | None = None,
    ) -> Iterator[Prompt | str]:
        chat, words = prompt_format(text, section.template), question.words
        scale = (question.scale_low, question.scale_high)
        decoding: dict[str, Any] = {"strategy": "greedy", "max_reply_tokens": section.reply_tokens}
        if explains:
            decoding |= {"max_reply_tokens": explains, "reasons_first": True}
            decoding |= {"until_answer": True} if version > 1 else {}
        if stop := chat.stop(bool(explains)):
            decoding["stop"] = stop
        # A word may be spelled a byte at a time, and so may the character after it.
        spelled = max(map(len, answer_set(*scale, words).places())) + 3 if words else 0
        after = max(decoding["max_reply_tokens"], spelled)
        turns = list(zip(asked, systems or [None] * len(asked), strict=True))
        texts = [chat.render(message, system) for message, system in turns]
        for (message, system), whole, ids in zip(turns, texts, chat.encode(texts), strict=True):
            if refusal := chat.refusal(f"{system or ''}\0{message}", len(ids) + after):
                yield f"prompt {refusal}"
            else:
                yield Prompt(rater.id, whole, len(ids), *scale, decoding, MEASURE_VERSION, words)

    quote = partial(_quote, lake, rater, checkpoint, text, device)
    usual = devices.default_batch_tokens(device)
    is_capped = device == "cpu" and not text.is_masked
    tokens = section.batch_tokens or (
        default_cpu_tokens(text.config, usual) if is_capped else usual
    )
    rest = (
        partial(_effort, tokens),
        text,
        tokens,
        {"accelerators": devices.accelerator_names()},
        checkpoint.stand_in,
        version,
    )
    return Model(section, rater, device, _lacks(text, section.template), render, quote, *rest)


def _lacks(text: TextFormat, template: str | None) -> dict[Ability, str]:
    lacks: dict[Ability, str] = {}
    try:
        prompt_format(text, template)
    except ModelError as reason:
        lacks["replies"] = str(reason)
    if text.is_masked:
        lacks["left_to_right"] = "it is a masked language model, which does not read left to right"
    return lacks


def _effort(batch_tokens: int, prompts: Collection[Prompt]) -> int:
    """A prompt shares its start with the one before it in its batch."""
    ordered = {prompt.id: prompt for prompt in sorted(prompts, key=lambda prompt: prompt.text)}
    total = 0.0
    for batch in batches({key: size(prompt) for key, prompt in ordered.items()}, batch_tokens):
        before = ""
        for prompt in map(ordered.__getitem__, batch):
            shared = len(commonprefix([before, before := prompt.text]))  # noqa: RUF071
            total += size(prompt) - prompt.tokens * shared / len(prompt.text)
    return round(total)


def _quote(
    lake: Lake,
    rater: Rater,
    checkpoint: Checkpoint,
    text: TextFormat,
    device: str,
    work: Sequence[Work],
) -> str:
    said, effort = f"to compute on {device}", sum(each.effort for each in work)
    with lake.engine.connect() as connection:
        pace = seconds_per_token(connection, rater.id, device, processor())
    weights = costs.count_weights(text)
    if pace:
        said += f", about {_minutes(pace * effort)} at the pace of its earlier runs"
    elif weights and device == "cpu":
        said += f", roughly {_minutes(costs.cpu_seconds(weights, effort))}"
    if weights and not checkpoint.has_weights:
        gigabytes = costs.stored_bytes(text.config, weights) / 1e9
        said += f", after downloading about {gigabytes:.1f} GB from Hugging Face"
    return said


def _minutes(seconds: float) -> str:
    return f"{seconds / 60:,.0f} minutes" if seconds >= 90 else "a minute"


def _answer(job: Job, purposes: Sequence[str]) -> None:
    # A batch holds prompts of one purpose, which share their decoding settings.
    for purpose in purposes:
        sizes = job.read(missing_sizes, job.study.name, job.rater, purpose)
        first = job.read(read_missing, list(sizes)[:1])
        if first and first[0].decoding.get("reasons_first"):
            # Replies take over each other's rows, so a batch holds several times as many.
            turns = 4 if job.pool or job.study.model(job.rater).batch_tokens else 16
            run_batches(job, explain_batch, [sizes], "prompts", turns)
        else:
            run_batches(job, rate_batch, [sizes], "prompts")


def rate_batch(job: Job, prompt_ids: list[UUID]) -> None:
    if not (prompts := job.read(read_missing, prompt_ids)):
        return
    model, decoding = LocalRater(held(job).local), prompts[0].decoding
    results = model.rate(*_asked(prompts), decoding["max_reply_tokens"], decoding.get("stop"))
    rows = map(_row, prompts, results)
    job.store(judgments, rows, model.tokens_computed, model.local.path)


def explain_batch(job: Job, prompt_ids: list[UUID]) -> None:
    """Replies are stored a few at a time, as they end."""
    by_labels = defaultdict(list)
    for prompt in job.read(read_missing, prompt_ids):
        by_labels[tuple(prompt.decoding.get("answer_labels", ()))].append(prompt)
    for labels, prompts in by_labels.items():
        local, decoding, each = held(job).local, prompts[0].decoding, max(map(size, prompts))
        most = job.study.model(job.rater).batch_tokens
        rows = max(most // each, 1) if most else reply_rows(local.model, each)
        ends = decoding["max_reply_tokens"], decoding.get("stop"), "until_answer" in decoding
        writer = Reasoner(local, *ends, labels)
        ended = writer.judgments(*_asked(prompts), rows)
        while some := [_row(prompts[index], found) for index, found in islice(ended, 8)]:
            job.store(judgments, some, writer.tokens_computed, local.path)
            writer.tokens_computed = 0


def _asked(prompts: Sequence[Prompt]) -> tuple[list[str], list[AnswerSet]]:
    scales = [answer_set(each.scale_low, each.scale_high, each.answers) for each in prompts]
    return [prompt.text for prompt in prompts], scales


def _row(prompt: Prompt, judgment: Judgment) -> dict[str, object]:
    return {"prompt_id": prompt.id, **asdict(with_labels(prompt, judgment, hosted=False))}


BACKEND = Backend(_pin, _answer)
