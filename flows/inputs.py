"""A hash of all that decides a study's results, so that a run with nothing new can end at once."""

import hashlib
from collections.abc import Mapping
from pathlib import Path
from uuid import UUID

from flows.plan import Plan
from lake import settings
from lake.writes import content_id

_PACKAGES = ["analysis", "flows", "inference", "ingest", "lake", "reporting"]
_SOURCES = {".py", ".sql", ".yml", ".md", ".csv", ".toml", ".html", ".css", ".js"}


def inputs_of(plan: Plan, versions: Mapping[str, str]) -> UUID:
    """Observations never change, so their ids stand for them."""
    models = [
        (
            model.rater.id,
            [trial.prompt.id if trial.prompt else trial.skip_reason for trial in model.trials],
            [trial.probe.id if trial.probe else trial.skip_reason for trial in model.probe_trials],
        )
        for model in plan.models
    ]
    datasets = [dataset.id for dataset in plan.datasets.values()]
    return content_id(plan.study.model_dump(), datasets, models, dict(versions), _code())


def _code() -> str:
    """The version's number would miss an edit, or an install from another commit."""
    folders = [Path(__file__).parents[1] / name for name in _PACKAGES]
    digest = hashlib.sha256()
    for folder in [*folders, settings.bundled("dbt")]:
        for file in sorted(path for path in folder.rglob("*") if path.suffix in _SOURCES):
            digest.update(file.read_bytes())
    return digest.hexdigest()
