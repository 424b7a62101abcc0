"""All of a study that a preregistration fixes, as plain data.

A plan is stored, and compared with the study in later releases. So it holds values and no prose,
and leaves out what is unset, a default, a path on this machine or a participant's id.
"""

import hashlib
import json
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from engine.datasets import Datasets
from engine.study.design import Study
from engine.study.models import ModelSection
from ingest.placeholders import PHRASES
from lake.records.materials import Dataset, Question

Keys = dict[str, Any]
Plan = dict[str, dict[str, Keys]]
"""The keys of each subject, such as "hypothesis H1", by the part of the plan that it is in."""

ITEMS = "items"
"""The part that has the cells of each item, by its data set and its sentence."""
MODEL_KEYS_OF_A_RUN = ("revision", "dtype")
"""The keys of a model that a run settles if the study leaves them open."""
READING_KEYS = ("attention_checks", "ratings_where", "reverse_keyed", "accepted_changes")
"""The keys of a data set that decide which of people's answers count, and how."""

_MODEL_KEYS = {
    *("id", "backend", "group", "rates", "questions", "experiments", "temperature", "samples"),
    *("seed", "template", "max_reply_tokens", "start_token", "reasoning", "walk", "extra"),
    *("quantize", *MODEL_KEYS_OF_A_RUN),
}
_DESIGN_KEYS = {"experiments", "judge", "limit", "fresh_names", "personas", "pseudo_likelihood"}


def plan_of(path: Path, study: Study, datasets: Datasets) -> Plan:
    """Return the plan of the study in `path`, whose data sets have been built and reviewed."""
    study, settings = study.with_questions([]), study.stored_settings()
    file, main = study.file, study.file.main_datasets()
    plan = {
        "hypotheses": hypotheses_in(settings),
        "analyses": {
            **regressions_in(settings),
            **{f"finding {each.name}": _keys(each) for each in file.findings},
            "the analysis": _filled({"measure": file.measure}),
        },
        "sample": {"the sample": _keys(study.sample)},
        "exclusions": {
            f"data set {name}": _keys(file.dataset(name), include={*READING_KEYS}) for name in main
        },
        "design": {
            "the study": _keys(file, include=_DESIGN_KEYS)
            | {"wordings": study.analysed_wordings()},
            **{f"data set {name}": {"language": file.dataset(name).language} for name in main},
            **{f"factor {name}": {"levels": [*texts.items()]} for name, texts in study.factors()},
            **{
                f"experiment {name}": _keys(each) for name, each in file.experiment_settings.items()
            },
        },
        "prompts": dict(_prompts(study)),
        "models": {f"model {each.series}": _model(path, each) for each in file.models},
        ITEMS: {name: _items(datasets[name]) for name in main},
    }
    plain: Plan = json.loads(json.dumps(plan))
    return plain


def plan_hash(plan: Plan) -> str:
    """Return the SHA-256 of a plan as compact JSON with sorted keys."""
    return hashlib.sha256(
        json.dumps(plan, sort_keys=True, separators=(",", ":")).encode()
    ).hexdigest()


def tests_in(settings: Mapping[str, Any]) -> Plan:
    """Return the hypotheses and regressions of a run's stored settings, as parts of a plan."""
    return {"hypotheses": hypotheses_in(settings), "analyses": regressions_in(settings)}


def hypotheses_in(settings: Mapping[str, Any]) -> dict[str, Keys]:
    """Return the hypotheses of a run's stored settings. A wave stands under its model's name."""
    waved = (model["name"] for model in settings.get("models", []) if model.get("wave"))
    series = {name: name.partition("@")[0] for name in waved}

    def named(value: Any) -> Any:
        if isinstance(value, dict):
            return {key: named(each) for key, each in value.items()}
        return [*map(named, value)] if isinstance(value, list) else series.get(value, value)

    given = settings.get("hypotheses", [])
    return {f"hypothesis {each['name']}": named(_filled(each | {"name": None})) for each in given}


def regressions_in(settings: Mapping[str, Any]) -> dict[str, Keys]:
    """Return the regressions of a run's stored settings, with nothing that changes no test."""
    found = {}
    for each in settings.get("regressions", []):
        unused = {"name": None, "coding": None} | ({"outcome": None} if each.get("formula") else {})
        family = {"family": None} if each.get("family") == "gaussian" else {}
        found[f"regression {each['name']}"] = _filled(each | unused | family)
    return found


def _filled(keys: Mapping[str, Any]) -> Keys:
    return {key: value for key, value in keys.items() if value not in (None, "", [], (), {})}


def _keys(section: BaseModel, **chosen: Any) -> Keys:
    keys = section.model_dump(exclude_defaults=True, exclude_none=True, **chosen)
    return _filled(keys | {"name": None})


def _model(path: Path, model: ModelSection) -> Keys:
    is_folder = model.id.startswith((".", "/", "~")) or (path.parent / model.id).is_dir()
    return _keys(model, include=_MODEL_KEYS - {"id"} if is_folder else _MODEL_KEYS)


def _prompts(study: Study) -> Iterator[tuple[str, Keys]]:
    main = {*study.main_questions(), *study.text_questions()}
    for question in [*study.asked_questions(), *study.text_questions()]:
        wording = f" in the wording {question.wording}" * (question not in main)
        yield from _in_each_language(study, question, f"question {question.name}{wording}")
    yield from ((f"score {each.name}", _keys(each)) for each in study.file.scores)
    for coding in study.file.codings:
        yield f"coding {coding.name}", _keys(coding, exclude={"sheet"})


def _in_each_language(study: Study, question: Question, name: str) -> Iterator[tuple[str, Keys]]:
    for section in (d for d in study.file.datasets if study.is_asked_of(question, d.name)):
        script, spoken = study.script_for(question, section.name), study.language_of(section.name)
        asked = script.question
        keys = {key: getattr(script, key) for key in ("system", "examples", "preamble")}
        keys |= {"stem": asked.stem, "options": script.options, "instruction": asked.instruction}
        keys |= {"scale": None if asked.is_text else asked.ends, "answers": asked.words}
        keys["after"] = script.after and script.after.question.name
        keys["datasets"] = study.question_key(question, "datasets")
        yield name + f" in {spoken.name}" * (not spoken.is_english), _filled(keys)


def _items(dataset: Dataset) -> Keys:
    return {
        entry.item.sentence: _filled(
            {name: getattr(entry.item, name) for name in (*PHRASES, "generic_type")}
            | {"sentence": None, "label": entry.label, **entry.attributes}
        )
        for entry in dataset.entries
        if not entry.outcome.skip_reason
    }
