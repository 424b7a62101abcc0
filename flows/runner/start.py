"""Open a run: read and plan its study, take the study's lock, and record the run."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import dataclass
from pathlib import Path

from engine.datasets import read_datasets
from engine.study.design import Study
from engine.study.reading import read_study
from engine.study.responses import without_ids
from flows.runner import provenance
from flows.runner.failed_starts import recording_failure
from flows.runner.freshness import REFITTED_KEYS, changed_keys
from flows.runner.losses import is_trial_run
from flows.runner.options import RunOptions
from flows.runner.plan import RunPlan, plan_study
from flows.runner.register import register_name
from flows.runner.summary import run_sizes
from flows.runner.unfinished_files import check_unchanged, wait_for_files
from flows.runner.waves import with_waves
from flows.runtime.custom_dbt_models import read_custom_dbt_models
from flows.runtime.orchestrator import set_defaults
from flows.runtime.pools import shared_devices
from flows.runtime.processes import RunProcesses
from lake.database import Lake
from lake.disk import room_for_failure
from lake.locks import lock_study
from lake.records.runs import record_run
from lake.server.postgres import data_folder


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
    with recording_failure(lake, path, study and study.name):
        at_rest = wait_for_files(path) if options.is_scheduled else None
        study = with_waves(lake, study or read_study(path), options.timezone)
        given = read_datasets(lake, path, study)
        if at_rest:
            check_unchanged(path, at_rest)
        study = without_ids(study, given)
        dbt_models = read_custom_dbt_models(path, study.file.dbt_models)

    with RunProcesses(lake, study.name, dbt_models) as processes:
        with recording_failure(lake, path, study.name):
            # The processes take seconds to start, so those that are sure to be needed start now.
            if not (lake.url or data_folder(lake.folder).exists()):  # Postgres is yet to be set up
                processes.start(dbt=False)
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
            **run_sizes(plan),
        }
        with lock_study(lake.engine, study.name) as lock:
            register_name(lock, plan)
            with (
                record_run(lock, study.name, **details) as run_id,
                _on_the_schedules_page(plan, run_id) if options.is_scheduled else nullcontext(),
                room_for_failure(lake.folder),
            ):
                yield ActiveRun(run_id, plan, options, versions, processes)


def _on_the_schedules_page(plan: RunPlan, run_id: int) -> AbstractContextManager[None]:
    """Show the whole run in Prefect, even if it finds nothing to do and starts no flow itself."""
    from flows.runtime.flow_page import is_in_flow, showing_run

    if not is_in_flow():
        return nullcontext()
    return showing_run(plan.engine, plan.study.name, run_id, plan.missing_count)
