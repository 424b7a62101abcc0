"""Turn each model that has a `wave` into a rater for the present wave, and one for each before it.

The result is a study whose waves all have fixed labels, in the order in which they were asked. A
run stores it so, and a pack passes it on. All but a model's last wave have ended.
"""

import logging
import re
from datetime import datetime
from zoneinfo import ZoneInfo

from engine.study.design import Study
from engine.study.hypotheses import HypothesisSection
from engine.study.models import CALENDAR_WAVES, STORED, ModelSection
from engine.study.sections import check_distinct
from lake.database import Lake
from lake.errors import UserError
from lake.records.waves import asked_waves

log = logging.getLogger("genlake")

MOST_WAVES = 100
"""The most waves of one model that a study holds."""
_SAME_MODEL = ["id", "base_url", "reasoning", "extra"]


def now(timezone: str) -> datetime:
    """Return the present time in a zone, which decides when a day, week or month begins."""
    return datetime.now(ZoneInfo(timezone))


def with_waves(lake: Lake, study: Study, timezone: str = "UTC") -> Study:
    """Return the study with a model for each wave. One that has no waves needs no database."""
    listed = study.file.models
    if not any(model.wave for model in listed):
        return study
    stored = asked_waves(lake.engine, study.name)
    asked = [ModelSection.model_validate(keys, context=STORED) for keys in stored]
    models: list[ModelSection] = []
    present: dict[str, str] = {}
    for model in listed:
        if not model.wave:
            models.append(model)
        elif not study.file.next_wave(model):
            in_file = [each for each in listed if each.is_wave_of(model)]
            models += _waves_of(in_file, _asked_of(model, asked, listed), now(timezone))
            present[model.series.casefold()] = models[-1].name
    try:
        check_distinct("models", (model.name for model in models))
    except ValueError as error:
        raise UserError(f"{study.name}: {error}") from None
    hypotheses = [_about_present_waves(each, present) for each in study.file.hypotheses]
    return study.with_keys(models=models, hypotheses=hypotheses)


def _asked_of(
    model: ModelSection, asked: list[ModelSection], listed: list[ModelSection]
) -> list[ModelSection]:
    """Return a model's waves among those `asked`, with any from before it was renamed."""
    names, found = {each.series for each in listed}, dict[str, ModelSection]()
    for each in asked:
        is_the_same = all(getattr(each, key) == getattr(model, key) for key in _SAME_MODEL)
        if each.is_wave_of(model) or (is_the_same and each.series not in names):
            found.pop(label := str(each.wave), None)
            found[label] = each.model_copy(update={"name": f"{model.series}@{label}"})
    return list(found.values())


def _digitless(label: str) -> str:
    return re.sub("[0-9]", "_", label)


def _waves_of(
    listed: list[ModelSection], asked: list[ModelSection], time: datetime
) -> list[ModelSection]:
    """Return one model's waves in order, from those that its file lists and those of the lake."""
    *others, model = listed
    labels, pattern = [str(each.wave) for each in asked], CALENDAR_WAVES.get(str(model.wave))
    label = time.strftime(pattern) if pattern else str(model.wave)
    if label in labels[:-1]:
        if not (pattern and labels[-1] > label and _digitless(labels[-1]) == _digitless(label)):
            raise UserError(
                f"model {model.series}: its wave {label} has ended, so today's answers cannot be "
                f"part of it. Set `wave` to {labels[-1]}, the latest, or to a new label"
            )
        label = labels[-1]  # a schedule in another time zone has begun it already
    unasked = [each.in_wave(str(each.wave)) for each in others if each.wave not in labels]
    # An ended wave keeps the settings that it was asked with. A group has each model once.
    ended = [
        each.model_copy(update={"group": None, "experiments": model.experiments})
        for each in [*unasked, *asked]
        if each.wave != label
    ]
    if pattern and all(_digitless(str(each.wave)) == _digitless(label) for each in ended):
        ended.sort(key=lambda each: str(each.wave))  # one that is brought back may lie between two
    if len(ended) >= MOST_WAVES:
        notice = "%s: a study holds its last %d waves. Earlier ones stay in report.history and core"
        log.warning(notice, model.series, MOST_WAVES)
    return [*ended, model.in_wave(label)][-MOST_WAVES:]


def _about_present_waves(
    hypothesis: HypothesisSection, present: dict[str, str]
) -> HypothesisSection:
    """Return a hypothesis in which a model's name, as a level of `rater`, is its present wave's."""

    def named(level: object) -> object:
        return present.get(str(level).casefold(), level)

    contrast, changed = hypothesis.contrast, dict[str, object]()
    if isinstance(contrast, dict) and "rater" in contrast:
        changed["contrast"] = {**contrast, "rater": [*map(named, contrast["rater"])]}
    if "rater" in hypothesis.at:
        changed["at"] = {**hypothesis.at, "rater": named(hypothesis.at["rater"])}
    return hypothesis.model_copy(update=changed)
