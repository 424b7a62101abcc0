"""The main job: from a study file to published results."""

import logging
from pathlib import Path
from uuid import UUID

from flows import orchestrator, provenance
from flows.dbt_build import dbt_waiting
from flows.inputs import inputs_of
from flows.plan import Plan, make_plan
from flows.plan_summary import notes
from flows.register import register_models, register_name, register_study
from flows.workers import Workers
from lake import settings
from lake.locks import lock_study
from lake.publish import is_current, mark_inputs
from lake.runs import check_alive, record_failure, record_run
from lake.writes import content_id

log = logging.getLogger("genlake")


def run_study(path: Path, workers: Workers | None = None, *, judge_only: bool = False) -> Plan:
    """With `judge_only`, no rating is asked for and nothing is published."""
    orchestrator.set_defaults()
    workers = workers or Workers()
    plan = make_plan(path, workers.devices())
    versions = provenance.versions(plan)
    with lock_study(plan.engine, plan.study.name) as lock:
        register_name(lock, plan)
        with record_run(
            lock,
            plan.study.name,
            settings=plan.study.model_dump(exclude_none=True),
            versions=versions,
            hardware=provenance.hardware(plan),
        ) as run_id:
            for rater, reason in plan.unavailable.items():
                if not judge_only or rater == plan.study.judge:
                    record_failure(lock, run_id, rater, reason)
            if judge_only:
                register_study(plan)
                register_models(plan, run_id)
                with orchestrator.prefect_server():
                    from flows.study_flow import judge_flow

                    judge_flow(plan.study.name, run_id)
            else:
                _bring_up_to_date(plan, run_id, workers, inputs_of(plan, versions))
    return plan


def _bring_up_to_date(plan: Plan, run_id: int, workers: Workers, inputs: UUID) -> None:
    plan.check_someone_takes_part()
    for note in notes(plan):
        log.info("%s", note)
    study = plan.study.name
    with plan.engine.connect() as connection:
        current = plan.is_complete and is_current(connection, study, inputs)
    # One folder may serve several databases, so its report may be another's.
    report, source = settings.report_folder(study), str(content_id(inputs, str(plan.engine.url)))
    stamp = report / ".genlake-source"
    shown = (report / "index.html").exists() and stamp.exists() and stamp.read_text() == source
    if current and shown:
        log.info("Nothing has changed, so the published results stand")
        register_models(plan, run_id)
        return
    stamp.unlink(missing_ok=True)
    register_study(plan)
    register_models(plan, run_id)
    with dbt_waiting(plan.engine, study), orchestrator.prefect_server(), workers.started():
        from flows.study_flow import study_flow

        study_flow(study, run_id)
    with plan.engine.begin() as connection:
        check_alive(connection, run_id)
        mark_inputs(connection, study, inputs)
    stamp.write_text(source)
