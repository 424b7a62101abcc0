"""What one model of a study will be asked, and how much of that is still missing."""

from collections import Counter
from collections.abc import Container, Iterator
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean
from typing import Any, NamedTuple
from uuid import UUID

from sqlalchemy import Engine

from flows.probe_plan import ProbeTrial, probe_trials
from flows.prompt_plan import Trial, prompt_trials
from flows.sections import ModelSection
from flows.steering_design import designs
from flows.steering_plan import Progress, read_progress
from flows.study import Study
from inference import checkpoints, costs, devices
from inference.chat import chat_format
from inference.checkpoints import Checkpoint
from inference.errors import ModelError
from inference.text_format import TextFormat, load_text_format
from lake import settings
from lake.materials import Dataset, Rater
from lake.probes import Probe, measured, sizes
from lake.prompts import Prompt, answered, size


class Work(NamedTuple):
    unit: str
    stored: int
    missing: int
    skipped: int
    tokens: int
    """Of what is missing."""
    effort: int
    """The same with the replies' tokens, as passes of one token through the whole model."""


@dataclass(frozen=True)
class ModelPlan:
    section: ModelSection
    checkpoint: Checkpoint
    text: TextFormat
    rater: Rater
    device: str
    trials: list[Trial]
    missing: dict[UUID, Prompt]
    probe_trials: list[ProbeTrial]
    missing_probes: dict[UUID, Probe]
    steering: list[Progress]
    unable: dict[str, str]
    """The study's experiments that it cannot do, and why."""

    @property
    def batch_tokens(self) -> int:
        return self.section.batch_tokens or devices.default_batch_tokens(self.device)

    def work(self) -> Iterator[Work]:
        if self.trials:
            asked = [trial.prompt.id if trial.prompt else None for trial in self.trials]
            tokens = sum(prompt.tokens for prompt in self.missing.values())
            effort = sum(map(size, self.missing.values()))
            yield _work("prompts", asked, self.missing, tokens, effort)
        if self.probe_trials:
            asked = [trial.probe.id if trial.probe else None for trial in self.probe_trials]
            tokens = sum(sizes(self.missing_probes.values()).values())
            yield _work("texts", asked, self.missing_probes, tokens, tokens)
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

    def skips(self) -> Counter[tuple[str, str]]:
        """How many items are left out of what, and why. Rejected items are not counted."""
        named: list[tuple[str, Trial | ProbeTrial]] = [(t.question.name, t) for t in self.trials]
        named += [(trial.measure, trial) for trial in self.probe_trials]
        items = {
            (what, trial.skip_reason, trial.dataset, trial.entry.item.sentence)
            for what, trial in named
            if trial.skip_reason and not trial.entry.outcome.skip_reason
        }
        return Counter((what, reason) for what, reason, _, _ in sorted(items))

    def cost(self) -> str | None:
        """None if nothing is missing."""
        if not (missing := [work for work in self.work() if work.missing]):
            return None
        text = ", ".join(f"{work.missing:,} {work.unit}" for work in missing)
        text += f" to compute on {self.device}"
        if (weights := costs.count_weights(self.text)) is None:
            return text
        if self.device == "cpu":
            minutes = costs.cpu_seconds(weights, sum(work.effort for work in missing)) / 60
            text += f", roughly {max(minutes, 1):,.0f} minute(s)"
        if not self.checkpoint.has_weights:
            gigabytes = costs.stored_bytes(self.text.config, weights) / 1e9
            text += f", after downloading about {gigabytes:.1f} GB from Hugging Face"
        return text


def _work(
    unit: str, asked: list[UUID | None], missing: Container[UUID], tokens: int, effort: int
) -> Work:
    skipped, lacking = asked.count(None), sum(request in missing for request in asked)
    return Work(unit, len(asked) - skipped - lacking, lacking, skipped, tokens, effort)


def plan_model(
    engine: Engine,
    study: Study,
    section: ModelSection,
    folder: Path,
    datasets: dict[str, Dataset],
) -> ModelPlan:
    device = devices.choose_device(section.device)
    checkpoint = _find(section, folder)
    text = load_text_format(checkpoint.folder)
    unable = _unable(text)
    if section.name == study.judge and "ratings" in unable:
        raise ModelError(unable["ratings"])
    wanted: list[str] = list(study.experiments) if section.rates else []
    experiments = [name for name in wanted if name not in unable]
    dtype = devices.choose_dtype(section.dtype, device, masked=text.is_masked)
    rater = Rater("model", section.backend, checkpoint.id, checkpoint.revision, dtype)
    trials = list(prompt_trials(study, section, experiments, text, rater, datasets))
    prompts = {trial.prompt.id: trial.prompt for trial in trials if trial.prompt}
    texts = list(probe_trials(study, experiments, text, rater, datasets))
    probes = {trial.probe.id: trial.probe for trial in texts if trial.probe}
    with engine.connect() as connection:
        stored = answered(connection, prompts) | measured(connection, probes)
        steered = (
            designs(study, text, rater.id, _features(trials)) if "steering" in experiments else []
        )
        steering = [read_progress(connection, design) for design in steered]
    return ModelPlan(
        section,
        checkpoint,
        text,
        rater,
        device,
        trials,
        {key: prompt for key, prompt in prompts.items() if key not in stored},
        texts,
        {key: probe for key, probe in probes.items() if key not in stored},
        steering,
        {name: unable[name] for name in wanted if name in unable},
    )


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
