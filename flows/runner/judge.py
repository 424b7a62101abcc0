"""Have a study's judge check its items. No rating is asked for, and nothing is published."""

from pathlib import Path

from engine.stages.prompts import CHECK
from flows.runner.losses import stop_before_losses, superseding_answers
from flows.runner.measure import measure_checks
from flows.runner.options import RunOptions
from flows.runner.plan import RunPlan
from flows.runner.register import register_failures, register_models, register_study
from flows.runner.start import open_run
from lake.database import Lake
from lake.errors import UserError


def judge_items(lake: Lake, path: Path) -> RunPlan:
    """Store the judge's missing checks for the study in `path`, and return the study's plan."""
    with open_run(lake, path, None, RunOptions(), builds_marts=False) as run:
        plan, judge = run.plan, run.plan.study.file.judge
        register_failures(plan, run.id, {k: v for k, v in plan.unavailable.items() if k == judge})
        stop_before_losses(plan, run.options)
        run.processes.start(dbt=False)
        with superseding_answers(plan, run.options):
            register_study(plan)
        register_models(plan, run.id)

        def flow() -> None:
            if failures := measure_checks(plan, run.id):
                raise UserError(failures)

        checks = {
            trial.request.id
            for each in plan.models
            for trial in each.trials
            if trial.columns.get("purpose") == CHECK and trial.request
        }
        missing = checks & {key for each in plan.models for key in each.missing}
        run.processes.run_flow("genlake-judge", run.id, len(missing), flow)
    return plan
