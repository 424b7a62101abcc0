"""The runner: from a study file to published results."""

import logging
from pathlib import Path

from engine.study.design import Study
from flows.runner.freshness import Outdated, mark_up_to_date, what_is_outdated
from flows.runner.losses import stop_before_losses, superseding_answers
from flows.runner.options import RunOptions
from flows.runner.pipeline import run_pipeline
from flows.runner.plan import RunPlan
from flows.runner.register import register_failures, register_models, register_study
from flows.runner.start import open_run
from flows.runner.summary import notes
from lake.database import Lake
from lake.records.runs import record_report

log = logging.getLogger("genlake")


def run_study(
    lake: Lake, path: Path, *, study: Study | None = None, options: RunOptions | None = None
) -> RunPlan:
    """Compute what the study in `path` lacks, analyse it, and publish the results.

    A `study` stands in for what the file says. Returns the plan as it was before the run. Raises
    UnfinishedError if the results were published without a model that failed.
    """
    with open_run(lake, path, study, options or RunOptions(), builds_marts=True) as run:
        plan = run.plan
        register_failures(plan, run.id, plan.unavailable)
        plan.check_someone_takes_part()
        stop_before_losses(plan, run.options)
        for note in notes(plan):
            log.info("%s", note)

        outdated = what_is_outdated(plan, run.versions)
        with superseding_answers(plan, run.options):
            if outdated is Outdated.EVERYTHING:
                register_study(plan)
        register_models(plan, run.id)

        if outdated is Outdated.NOTHING:
            log.info("Nothing has changed, so the published results stand")
            record_report(lake.engine, run.id, lake.report_folder(plan.study.name) / "index.html")
            last_plan = plan
        else:
            last_plan = run_pipeline(run, outdated)
        mark_up_to_date(last_plan, run.versions, run.id)  # which also follows a study that moved
    return plan
