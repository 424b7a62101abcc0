"""The main job: from a study file to published results."""

import logging
from pathlib import Path

from flows import orchestrator, provenance
from flows.plan import Plan, make_plan, notes
from flows.register import register_models, register_name, register_study
from flows.workers import Workers
from lake.locks import lock_study
from lake.runs import record_failure, record_run

log = logging.getLogger("genlake")


def run_study(path: Path, workers: Workers | None = None, *, judge_only: bool = False) -> Plan:
    """With `judge_only`, no rating is asked for and nothing is published."""
    orchestrator.set_defaults()
    workers = workers or Workers()
    plan = make_plan(path, workers.devices())
    with lock_study(plan.engine, plan.study.name) as lock:
        register_name(lock, plan)
        with record_run(
            lock,
            plan.study.name,
            settings=plan.study.model_dump(exclude_none=True),
            versions=provenance.versions(plan),
            hardware=provenance.hardware(plan),
        ) as run_id:
            for rater, reason in plan.unavailable.items():
                if not judge_only or rater == plan.study.judge:
                    record_failure(lock, run_id, rater, reason)
            if not judge_only:
                plan.check_someone_takes_part()
                for note in notes(plan):
                    log.info("%s", note)
            register_study(plan)
            register_models(plan, run_id)
            with orchestrator.prefect_server(), workers.started():
                from flows.study_flow import judge_flow, study_flow

                (judge_flow if judge_only else study_flow)(plan.study.name, run_id)
    return plan
