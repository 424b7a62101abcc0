"""Decide what a run must redo, so that one with nothing new can end at once.

A finished run leaves a fingerprint of all that decided its results: settings, items, requests,
library versions and genlake's code. One copy is kept with the publication. Another is kept beside
the report, because a report may be deleted, or written from another database.
"""

from collections.abc import Mapping
from enum import Enum, auto
from importlib import import_module
from pathlib import Path
from uuid import UUID

from sqlalchemy import Connection

from engine import registry
from engine.study.design import Study
from flows.runner.plan import RunPlan
from lake.database import Lake
from lake.publishing.publish import is_current, last_publication, mark_inputs
from lake.records.preregistrations import registration_ids
from lake.records.runs import check_alive
from lake.settings import bundled, code_hash
from lake.writes import content_id

REFITTED_KEYS = {"regressions", "hypotheses"}
"""The keys of a study file that can change without a new build of its marts."""
_FOLDERS = ["analysis", "dbt", "engine", "flows", "inference", "ingest", "lake", "reporting"]


class Outdated(Enum):
    """The part of a study's published results that no longer follows from its files."""

    NOTHING = auto()
    REGRESSIONS = auto()
    """The rows of the study file's `[[regressions]]` and `[[hypotheses]]`, and no others."""
    EVERYTHING = auto()


def what_is_outdated(plan: RunPlan, versions: Mapping[str, str]) -> Outdated:
    """Compare a plan with what made the study's published results and its report."""
    published = last_publication(plan.engine, plan.study.name)
    if not (plan.is_complete and published and _is_intact(plan, published["inputs"])):
        return Outdated.EVERYTHING
    if published["inputs"] == fingerprint(plan, versions):
        return Outdated.NOTHING
    fitted = {key: published["settings"].get(key, []) for key in REFITTED_KEYS}
    if published["inputs"] == fingerprint(plan, versions, **fitted):
        return Outdated.REGRESSIONS
    return Outdated.EVERYTHING


def changed_keys(lake: Lake, study: Study) -> set[str]:
    """Name the study's keys that differ from the published ones. This needs no plan."""
    published = last_publication(lake.engine, study.name).get("settings", {})
    return {key for key, value in study.stored_settings().items() if value != published.get(key)}


def mark_outdated(connection: Connection, plan: RunPlan) -> None:
    """Forget the study's fingerprint, so that a run that is cut off is followed by a whole one."""
    mark_inputs(connection, plan.study.name, None)
    _stamp_file(plan).unlink(missing_ok=True)


def mark_up_to_date(plan: RunPlan, versions: Mapping[str, str], run_id: int) -> None:
    """Record that the published results and the report follow from this plan."""
    inputs = fingerprint(plan, versions)
    with plan.engine.begin() as connection:
        check_alive(connection, run_id)
        mark_inputs(connection, plan.study.name, inputs)
    _stamp_file(plan).write_text(_stamp(plan, inputs))


def fingerprint(plan: RunPlan, versions: Mapping[str, str], **other_keys: object) -> UUID:
    """Hash all that decides a plan's results, with `other_keys` in place of the study file's.

    Observations never change, so the ids of their requests stand for them.
    """
    models = [
        (each.model.rater.id, [t.request.id if t.request else t.skip_reason for t in each.trials])
        for each in plan.models
    ]
    datasets = [
        (each.id, each.columns, [e.attributes for e in each.entries], sorted(each.counts.items()))
        for each in plan.datasets.values()
    ]
    added: list[object] = [list(each.rows.values()) for each in plan.follow_ups]
    with plan.engine.connect() as connection:
        added.append(registration_ids(connection, plan.study.name))
    settings = plan.study.stored_settings() | other_keys
    return content_id(settings, datasets, models, added, dict(versions), code_hash(code_folders()))


def code_folders() -> list[Path]:
    """Return the folders of all code that results rest on, with each experiment's."""
    modules = map(import_module, registry.EXPERIMENTS.values())
    return [*map(bundled, _FOLDERS), *(Path(str(module.__file__)).parent for module in modules)]


def _is_intact(plan: RunPlan, inputs: UUID | None) -> bool:
    """Say whether the published rows and the report are still those that these inputs made."""
    file = _stamp_file(plan)
    if not (inputs and file.exists() and file.with_name("index.html").exists()):
        return False
    with plan.engine.connect() as connection:
        has_rows = is_current(connection, plan.study.name, inputs)
    return has_rows and file.read_text() == _stamp(plan, inputs)


def _stamp(plan: RunPlan, inputs: UUID | None) -> str:
    return f"{inputs} {content_id(str(plan.engine.url))}"


def _stamp_file(plan: RunPlan) -> Path:
    return plan.lake.report_folder(plan.study.name) / ".genlake-source"
