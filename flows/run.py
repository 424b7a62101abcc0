"""The main job: from a study file to published results."""

import logging
from pathlib import Path

from flows import orchestrator, provenance
from flows.plan import Plan, make_plan, notes
from flows.register import register_models, register_study
from lake.locks import lock_study
from lake.runs import record_run

log = logging.getLogger("genlake")


def run_study(path: Path, *, judge_only: bool = False) -> Plan:
    """With `judge_only`, no rating is asked for and nothing is published."""
    orchestrator.set_defaults()
    plan = make_plan(path)
    for note in [] if judge_only else notes(plan):
        log.info("%s", note)
    with lock_study(plan.engine, plan.study.name) as lock:
        register_study(plan)
        with record_run(
            lock,
            plan.study.name,
            settings=plan.study.model_dump(exclude_none=True),
            versions=provenance.versions(plan),
            hardware=provenance.hardware(plan),
        ) as run_id:
            register_models(plan, run_id)
            with orchestrator.prefect_server():
                from flows.study_flow import judge_flow, study_flow

                (judge_flow if judge_only else study_flow)(plan.study.name, run_id)
    return plan
