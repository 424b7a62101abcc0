"""Check a whole study, and work out every prompt that it needs. Nothing here takes long."""

import logging
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from sqlalchemy import Engine

from flows.datasets import built, read_datasets, reviewed
from flows.study import Study
from flows.study_file import read_study
from inference.errors import ModelError
from lake.database import open_lake
from lake.errors import UserError
from lake.materials import Dataset
from lake.queries import Result

if TYPE_CHECKING:
    from flows.model_plan import ModelPlan

log = logging.getLogger("genlake")


@dataclass(frozen=True)
class Plan:
    path: Path
    study: Study
    engine: Engine
    datasets: dict[str, Dataset]
    models: "list[ModelPlan]"


def make_plan(path: Path) -> Plan:
    """The cheapest checks come first: the files, then the database, then the models."""
    study = read_study(path)
    asked = {(question.name, question.wording) for question in study.asked_questions()}
    given = read_datasets(path, study)
    for own in study.custom_questions:
        if (own.name, own.wording) not in asked:
            notice = "%s: `questions` or `wordings` leaves out %s (%s), so no model is asked it"
            log.warning(notice, path, own.name, own.wording)
    engine = open_lake()
    datasets = reviewed(engine, study, given, built(engine, study, given))

    models = []
    for model in study.models:
        from flows.model_plan import plan_model  # imports torch, which takes seconds

        try:
            models.append(plan_model(engine, study, model, path.parent, datasets))
        except ModelError as error:
            raise UserError(f"{path}: model {model.name} ({model.id}): {error}") from None
    _warn_of_twins(models)
    return Plan(path, study, engine, datasets, models)


def _warn_of_twins(models: "list[ModelPlan]") -> None:
    first_names: dict[object, str] = {}
    for model in models:
        name = model.section.name
        if (twin := first_names.setdefault(model.rater.id, name)) != name:
            log.warning("%s and %s have the same weights and dtype", twin, name)


def work_table(plan: Plan) -> Result:
    columns = ["model", "device", "dtype", "stored", "missing", "skipped", "prompt tokens"]
    rows = []
    for model in plan.models:
        asked = [trial.prompt.id for trial in model.trials if trial.prompt]
        missing = sum(prompt in model.missing for prompt in asked)
        stored, skipped = len(asked) - missing, len(model.trials) - len(asked)
        tokens = sum(prompt.tokens for prompt in model.missing.values())
        place = (model.section.name, model.device, model.rater.dtype)
        rows.append((*place, stored, missing, skipped, tokens))
    return Result(columns, rows)


def dataset_table(plan: Plan) -> Result:
    rows = [(name, *_counts(dataset)) for name, dataset in plan.datasets.items()]
    return Result(["dataset", "items", "rejected", "flagged", "human ratings"], rows)


def _counts(dataset: Dataset) -> tuple[int, int, int, int]:
    rejected = sum(entry.outcome.status == "rejected" for entry in dataset.entries)
    flagged = sum(bool(entry.outcome.flag) for entry in dataset.entries)
    ratings = sum(len(entry.human_ratings) for entry in dataset.entries)
    return len(dataset.entries) - rejected, rejected, flagged, ratings


def notes(plan: Plan) -> list[str]:
    """What the user should know before a run starts: skips, downloads and time."""
    lines = []
    for name, dataset in plan.datasets.items():
        kept, rejected, flagged, _ = _counts(dataset)
        if rejected:
            lines.append(f"{name}: {rejected:,} sentence(s) are rejected; marts.items says why")
        if flagged:
            lines.append(
                f"{name}: {flagged:,} of {kept:,} items are flagged for review, and are used as "
                "they stand. `genlake items review-export` lists them"
            )
    for model in plan.models:
        name = model.section.name
        skips = Counter(
            (trial.question.name, trial.skip_reason)
            for trial in model.trials
            if trial.skip_reason and not trial.skip_reason.startswith("item rejected")
        )
        for (question, reason), count in skips.items():
            lines.append(f"{name}: skips {question} for {count:,} item(s): {reason}")
        if model.missing:
            lines.append(f"{name}: {model.cost()}")
    if plan.models and not any(model.missing for model in plan.models):
        lines.append("Every judgment is stored, so no model needs to be loaded")
    return lines
