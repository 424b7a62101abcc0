"""The plan of a model that runs here, made from its tokenizer and configuration alone."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean
from typing import Any

from sqlalchemy import Engine

from flows.model_plan import ModelPlan, Work, missing_prompts
from flows.model_section import ModelSection
from flows.probe_plan import probe_trials
from flows.prompt_plan import Render, Trial, prompt_trials
from flows.steering_design import designs
from flows.steering_plan import read_progress
from flows.study import Study
from inference import checkpoints, costs, devices
from inference.chat import chat_format
from inference.checkpoints import Checkpoint
from inference.errors import ModelError
from inference.ratings import MEASURE_VERSION
from inference.text_format import TextFormat, load_text_format
from lake import settings
from lake.materials import Dataset, Question, Rater
from lake.probes import measured
from lake.prompts import Prompt


@dataclass(frozen=True, kw_only=True)
class LocalPlan(ModelPlan):
    checkpoint: Checkpoint
    text: TextFormat

    def work(self) -> Iterator[Work]:
        yield from super().work()
        if self.steering:
            yield self._steering_work()

    def _steering_work(self) -> Work:
        """Each push runs the tokens that it can change, through the layers above its own."""
        stored = missing = tokens = effort = 0
        for progress in self.steering:
            stored += len({trial.push_id for trial in progress.trials}) - len(progress.missing)
            if pushes := progress.missing.values():
                lacking, depth = len(pushes) + progress.later, self.text.layers
                above = (progress.size(t) * (1 - t.place.layer / depth) for t in pushes)
                missing += lacking
                tokens += round(fmean(map(progress.size, pushes)) * lacking)
                effort += round(fmean(above) * lacking) + progress.tokens_to_capture
        return Work("steered prompts", stored, missing, 0, tokens, effort)

    def cost(self) -> str | None:
        if not (text := super().cost()):
            return None
        text += f" to compute on {self.device}"
        if (weights := costs.count_weights(self.text)) is None:
            return text
        if self.device == "cpu":
            minutes = costs.cpu_seconds(weights, sum(work.effort for work in self.work())) / 60
            text += f", roughly {max(minutes, 1):,.0f} minute(s)"
        if not self.checkpoint.has_weights:
            gigabytes = costs.stored_bytes(self.text.config, weights) / 1e9
            text += f", after downloading about {gigabytes:.1f} GB from Hugging Face"
        return text


def plan_local(
    engine: Engine,
    study: Study,
    section: ModelSection,
    folder: Path,
    datasets: dict[str, Dataset],
    present_devices: Sequence[str] | None,
) -> LocalPlan:
    device = devices.choose_device(section.device, present_devices)
    checkpoint = _find(section, folder)
    text = load_text_format(checkpoint.folder)
    unable = _unable(text)
    if section.name == study.judge and "ratings" in unable:
        raise ModelError(unable["ratings"])
    wanted = study.experiments_for(section)
    experiments = [name for name in wanted if name not in unable]
    dtype = devices.choose_dtype(section.dtype, device, masked=text.is_masked)
    rater = Rater("model", section.backend, checkpoint.id, checkpoint.revision, dtype)
    render = _renderer(study, section, text, rater)
    trials = list(prompt_trials(study, section, experiments, render, datasets))
    texts = list(probe_trials(study, experiments, text, rater, datasets))
    probes = {trial.probe.id: trial.probe for trial in texts if trial.probe}
    with engine.connect() as connection:
        missing, stored = missing_prompts(connection, trials), measured(connection, probes)
        steered = (
            designs(study, text, rater.id, _features(trials)) if "steering" in experiments else []
        )
        steering = [read_progress(connection, design) for design in steered]
    return LocalPlan(
        section=section,
        rater=rater,
        device=device,
        batch_tokens=section.batch_tokens or devices.default_batch_tokens(device),
        unable={name: unable[name] for name in wanted if name in unable},
        trials=trials,
        missing=missing,
        probe_trials=texts,
        missing_probes={key: probe for key, probe in probes.items() if key not in stored},
        steering=steering,
        checkpoint=checkpoint,
        text=text,
    )


def _renderer(study: Study, section: ModelSection, model: TextFormat, rater: Rater) -> Render:
    def render(messages: Sequence[str], question: Question, purpose: str) -> Iterator[Prompt | str]:
        chat, scale = chat_format(model), (question.scale_low, question.scale_high)
        decoding: dict[str, Any] = {"strategy": "greedy", "max_reply_tokens": section.reply_tokens}
        if purpose == "explanation":
            tokens = study.explanations.max_reply_tokens
            decoding |= {"max_reply_tokens": tokens, "reasons_first": True}
        texts = [chat.render(message) for message in messages]
        for message, text, ids in zip(messages, texts, chat.encode(texts), strict=True):
            if refusal := chat.refusal(message, len(ids) + decoding["max_reply_tokens"]):
                yield f"prompt {refusal}"
            else:
                yield Prompt(rater.id, text, len(ids), *scale, decoding, MEASURE_VERSION)

    return render


def _features(trials: list[Trial]) -> Iterator[tuple[Any, ...]]:
    for trial in trials:
        item, prompt = trial.entry.item, trial.prompt
        if prompt and trial.purpose == "rating" and item.generic_type == "feature":
            yield trial.dataset, item.id, item.sentence, trial.question.id, prompt.id, prompt.text


def _unable(text: TextFormat) -> dict[str, str]:
    unable = {}
    try:
        chat_format(text)
    except ModelError as reason:
        unable = dict.fromkeys(["ratings", "explanations", "steering"], str(reason))
    if text.is_masked:
        unable["surprisal"] = "it is a masked language model, which does not read left to right"
    return unable


def _find(section: ModelSection, folder: Path) -> Checkpoint:
    path = folder / Path(section.id).expanduser()
    if path.is_dir():
        if section.revision:
            raise ModelError("a folder has no revisions. Remove the key `revision`")
        return checkpoints.from_folder(path.resolve(), settings.hash_cache())
    if section.id.startswith((".", "/", "~")):
        raise ModelError(f"there is no folder {path}")
    return checkpoints.from_hub(section.id, section.revision)
