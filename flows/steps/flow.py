"""The Prefect flows of a run."""

import logging
from collections.abc import Callable
from contextlib import ExitStack
from typing import Any

from flows import registry
from flows.plan import Plan
from flows.runtime.orchestrator import as_task
from flows.steps.findings import publish_findings, refit
from flows.steps.measure import measure, measure_in_rounds
from lake import settings
from lake.errors import UnfinishedError, UserError
from lake.publish import drop_build
from lake.runs import check_alive
from reporting.page import write_report

log = logging.getLogger("genlake")


def judge_flow(plan: Plan, run_id: int) -> None:
    if failures := measure(plan, run_id, judge_only=True):
        raise UserError(failures)


def study_flow(
    plan: Plan,
    run_id: int,
    pool: Any,
    marts: Callable[[], ExitStack],
    measured: Callable[[Plan], None],
) -> None:
    """`measured` is handed the plan of the last round."""

    def transform() -> None:
        marts().close()

    plan, failures = measure_in_rounds(plan, run_id, pool)
    measured(plan)
    study = plan.study
    try:
        _task(plan, run_id, "Building and testing the marts with dbt", transform)
        notice = "Running the analyses and publishing the results"
        _task(plan, run_id, notice, publish_findings, plan.engine, study, run_id)
    finally:
        drop_build(plan.engine, study.name)
    _task(plan, run_id, "Writing the report", _report, plan)
    if failures:
        raise UnfinishedError(study.name, failures)


def regressions_flow(plan: Plan, run_id: int, old: list[str]) -> None:
    notice = "Only the regressions have changed, so the rest of the results stand"
    _task(plan, run_id, notice, refit, plan.engine, plan.study, run_id, old)
    _task(plan, run_id, "Writing the report", _report, plan)


def _report(plan: Plan) -> None:
    folder = settings.report_folder(plan.study.name, plan.lake.home)
    write_report(plan.engine, plan.study.name, folder, registry.sections())


def _task(plan: Plan, run_id: int, notice: str, work: Callable[..., None], *given: object) -> None:
    log.info(notice)
    with plan.engine.connect() as connection:
        check_alive(connection, run_id)
    as_task(work.__name__.lstrip("_"), work, *given)
