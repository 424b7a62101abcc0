"""Open a run: read and plan its study, take the study's lock, and record the run."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from engine.datasets import read_datasets
from engine.study.design import Study
from engine.study.reading import read_study
from engine.study.responses import without_ids
from flows.runner import provenance
from flows.runner.freshness import REFITTED_KEYS, changed_keys
from flows.runner.losses import is_trial_run
from flows.runner.options import RunOptions
from flows.runner.plan import RunPlan, plan_study
from flows.runner.register import register_name
from flows.runner.unfinished_files import check_unchanged, wait_for_files
from flows.runtime.custom_dbt_models import read_custom_dbt_models
from flows.runtime.orchestrator import set_defaults
from flows.runtime.pools import shared_devices
from flows.runtime.processes import RunProcesses
from lake.database import Lake
from lake.disk import room_for_failure
from lake.locks import lock_study
from lake.records.runs import record_run


@dataclass(frozen=True)
class ActiveRun:
    """A run that is under way, and holds its study's lock."""

    id: int
    plan: RunPlan
    options: RunOptions
    versions: dict[str, str]
    """The versions of the software, and of any custom dbt models, that the results rest on."""
    processes: RunProcesses


@contextmanager
def open_run(
    lake: Lake, path: Path, study: Study | None, options: RunOptions, *, builds_marts: bool
) -> Iterator[ActiveRun]:
    """Yield a run of the study in `path`, or of `study` in its place, and record how it ends."""
    set_defaults(lake)
    at_rest = wait_for_files(path) if options.is_scheduled else None
    study = study or read_study(path)
    given = read_datasets(lake, path, study)
    if at_rest:
        check_unchanged(path, at_rest)
    study = without_ids(study, given)
    dbt_models = read_custom_dbt_models(path, study.file.dbt_models)

    with RunProcesses(lake, study.name, dbt_models) as processes:
        # The processes take seconds to start, so those that are sure to be needed start now.
        if changed := changed_keys(lake, study):
            processes.start(dbt=builds_marts and not changed <= REFITTED_KEYS)
        plan = plan_study(lake, path, study, given, shared_devices(options.workers))
        versions = provenance.versions(plan)
        versions |= {"dbt_models": dbt_models.digest} if dbt_models else {}
        details = {
            "settings": study.stored_settings(),
            "versions": versions,
            "hardware": provenance.hardware(plan),
            "is_trial": is_trial_run(plan, options),
        }
        with lock_study(lake.engine, study.name) as lock:
            register_name(lock, plan)
            with record_run(lock, study.name, **details) as run_id, room_for_failure(lake.folder):
                yield ActiveRun(run_id, plan, options, versions, processes)
