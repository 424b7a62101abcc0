"""Check a whole study, and work out every prompt that it needs. No weights are loaded."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from sqlalchemy import Engine

from flows.datasets import built, read_datasets, reviewed
from flows.hosted_plan import plan_hosted
from flows.model_plan import ModelPlan
from flows.study import Study
from flows.study_file import read_study
from inference.errors import ModelError
from lake.database import open_lake
from lake.errors import UserError
from lake.materials import Dataset

log = logging.getLogger("genlake")


@dataclass(frozen=True)
class Plan:
    path: Path
    study: Study
    engine: Engine
    datasets: dict[str, Dataset]
    models: list[ModelPlan]
    unavailable: dict[str, str]
    """The models that could not be planned, and why. The others run without them."""

    @property
    def is_complete(self) -> bool:
        lacking = (work.missing for model in self.models for work in model.work())
        return not (self.unavailable or any(lacking))

    def check_someone_takes_part(self) -> None:
        reasons = dict(self.unavailable)
        for model in self.models:
            if model.unable and len(model.unable) == len(self.study.experiments_for(model.section)):
                reasons[model.section.name] = next(iter(model.unable.values()))
        raters = [model for model in self.study.models if model.rates]
        if raters and all(model.name in reasons for model in raters):
            lines = (f"model {m.name} ({m.id}): {reasons[m.name]}" for m in raters)
            raise UserError(f"{self.path}: " + "\n".join(lines))


def make_plan(path: Path, devices: Sequence[str] | None = None) -> Plan:
    """The cheapest checks come first: the files, then the database, then the models.

    `devices` are those of the workers, if they are not this machine's.
    """
    study = read_study(path)
    asked = {(question.name, question.wording) for question in study.asked_questions()}
    given = read_datasets(path, study)
    for own in study.custom_questions:
        if (own.name, own.wording) not in asked:
            notice = "%s: `questions` or `wordings` leaves out %s (%s), so no model is asked it"
            log.warning(notice, path, own.name, own.wording)
    engine = open_lake()
    datasets = reviewed(engine, study, given, built(engine, study, given))

    models: list[ModelPlan] = []
    unavailable = {}
    for model in study.models:
        if model.is_hosted:
            models.append(plan_hosted(engine, study, model, datasets))
            continue
        from flows.local_plan import plan_local  # imports torch, which takes seconds

        try:
            models.append(plan_local(engine, study, model, path.parent, datasets, devices))
        except ModelError as error:
            unavailable[model.name] = str(error)
    _warn_of_twins([model for model in models if not model.section.is_hosted])
    return Plan(path, study, engine, datasets, models, unavailable)


def _warn_of_twins(models: list[ModelPlan]) -> None:
    first_names: dict[object, str] = {}
    for model in models:
        name = model.section.name
        if (twin := first_names.setdefault(model.rater.id, name)) != name:
            log.warning("%s and %s have the same weights and dtype", twin, name)
