"""The Prefect flow that brings a study's results up to date: measure, build, analyse, report."""

import logging
from collections.abc import Callable
from contextlib import nullcontext
from functools import partial
from importlib import import_module

from engine import registry
from engine.computing import WorkerPool
from engine.tasks import as_task
from flows.runner.freshness import Outdated, mark_outdated
from flows.runner.measure import measure_in_rounds
from flows.runner.plan import RunPlan
from flows.runner.start import ActiveRun
from flows.runtime.pools import pool_of
from lake.errors import UnfinishedError
from lake.publishing.publish import drop_build
from lake.records.runs import check_alive, record_report

log = logging.getLogger("genlake")

_SLOW_IMPORTS = [
    "flows.runner.preregistered",
    "flows.runner.publishing",
    "reporting.page.writer",
    "statsmodels.regression.linear_model",
    "matplotlib.backends.backend_pdf",
    "matplotlib.backends.backend_svg",
    "fontTools.subset",
]
"""The modules that the steps after the build need, which are imported while dbt works."""


def run_pipeline(run: ActiveRun, outdated: Outdated) -> RunPlan:
    """Redo what is outdated, as one Prefect flow, and return the plan of its last round."""
    plan, is_whole = run.plan, outdated is Outdated.EVERYTHING
    with plan.engine.begin() as connection:
        mark_outdated(connection, plan)
    run.processes.start(dbt=is_whole)
    stores_all_trials = all(stage.tables for model in plan.models for stage in model.stages)
    if is_whole and plan.is_complete and stores_all_trials:
        run.processes.start_build(_unused_marts(plan))  # so dbt need not wait for Prefect
    with pool_of(plan.lake, plan.study, run.options.workers) if is_whole else nullcontext() as pool:
        flow = _flow(run, outdated, pool)
        return run.processes.run_flow("genlake-study", run.id, plan.missing_count, flow)


def _flow(run: ActiveRun, outdated: Outdated, pool: WorkerPool | None) -> Callable[[], RunPlan]:
    engine, name = run.plan.engine, run.plan.study.name

    def task(notice: str, work: Callable[..., object], *arguments: object) -> None:
        log.info(notice)
        with engine.connect() as connection:
            check_alive(connection, run.id)
        as_task(work.__name__, work, *arguments)

    def build_marts(plan: RunPlan) -> None:
        with run.processes.start_build(_unused_marts(plan)):
            for module in _SLOW_IMPORTS:
                import_module(module)

    def flow() -> RunPlan:
        plan, failures = run.plan, ""
        if outdated is Outdated.EVERYTHING:
            plan, failures = measure_in_rounds(plan, run.id, pool)
        try:
            if outdated is Outdated.EVERYTHING:
                task("Building and testing the marts with dbt", build_marts, plan)
            from flows.runner.preregistered import against_preregistration
            from flows.runner.publishing import analyse_and_publish, refit_regressions

            arguments = engine, plan.study, run.id, partial(against_preregistration, plan)
            if outdated is Outdated.EVERYTHING:
                notice = "Running the analyses and publishing the results"
                task(notice, analyse_and_publish, *arguments)
            else:
                notice = "Only the regressions have changed, so the rest of the results stand"
                task(notice, refit_regressions, *arguments)
        finally:
            drop_build(engine, name)
        from reporting.page.writer import write_report

        folder = plan.lake.report_folder(name)
        task("Writing the report", write_report, engine, name, folder, registry.report_sections())
        record_report(engine, run.id, folder / "index.html")
        if failures:
            raise UnfinishedError(name, failures)
        return plan

    return flow


def _unused_marts(plan: RunPlan) -> list[str]:
    """Name the experiments whose dbt models nothing in this study needs."""
    used = plan.study.file.experiments
    return [e.name for e in registry.experiments() if e.name not in used and not e.shares_marts]
