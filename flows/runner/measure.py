"""Compute what each model lacks, stage by stage and round by round."""

import logging
from collections.abc import Callable, Collection

import psycopg
from sqlalchemy.exc import OperationalError

from engine.computing import WorkerPool
from engine.job import Job
from engine.loaded_model import unload_model
from engine.stages.prompts import CHECK
from flows.runner.freshness import fingerprint
from flows.runner.plan import ModelPlan, RunPlan, plan_again
from flows.runner.register import register_failures, register_study
from inference.errors import ModelError, RequestsFailedError, summary
from lake.errors import UserError, keeping_interrupts
from lake.records.runs import failures_of, record_pace

log = logging.getLogger("genlake")


def measure_in_rounds(
    plan: RunPlan, run_id: int, pool: WorkerPool | None, *, keep_model: bool = False
) -> tuple[RunPlan, str]:
    """Measure and plan again, until nothing is pending or a round brings nothing new.

    Returns the last plan, and a line for each model that failed. With `keep_model`, the last
    local model stays loaded.
    """
    going_on: set[str] = set()
    while True:
        for compute in filter(None, (each.compute for each in plan.follow_ups)):
            compute(run_id)
        failures = measure(plan, run_id, pool, going_on, keep_model=keep_model)
        if not plan.pending or fingerprint(again := plan_again(plan), {}) == fingerprint(plan, {}):
            if pool:
                pool.release()
            return plan, failures
        register_failures(again, run_id, again.unavailable)
        register_study(plan := again)


def measure(
    plan: RunPlan,
    run_id: int,
    pool: WorkerPool | None = None,
    going_on: set[str] | None = None,
    *,
    keep_model: bool = False,
) -> str:
    """Take each model through its stages once, and return a line for each model that failed.

    `going_on` names the models of which only single requests have failed, and gains any more.
    They take part although they have failed, so that one bad prompt holds up no other conversation.
    """
    going_on = set() if going_on is None else going_on

    def compute_stages(job: Job, planned: ModelPlan) -> None:
        going_on.discard(job.rater)
        failures = []
        for stage, stage_plan in planned.stages.items():
            try:
                stage.compute(job, planned.model, stage_plan)
            except RequestsFailedError as error:
                failures.append(error)
        going_on.add(job.rater)
        if failures:
            raise failures[0]
        with plan.engine.begin() as connection:
            effort = sum(work.effort for work in planned.work)
            record_pace(connection, run_id, job.rater, effort=effort)

    return _for_each_model(plan, run_id, pool, compute_stages, set(going_on), keep_model=keep_model)


def measure_checks(plan: RunPlan, run_id: int) -> str:
    """Ask only the judge's checks of the items, and return a line if the judge failed."""
    return _for_each_model(plan, run_id, None, lambda job, each: each.model.answer(job, [CHECK]))


def _for_each_model(
    plan: RunPlan,
    run_id: int,
    pool: WorkerPool | None,
    work: Callable[[Job, ModelPlan], None],
    going_on: Collection[str] = (),
    *,
    keep_model: bool = False,
) -> str:
    """Do each model's work. If a model fails the others go on, but the lake's failure ends all."""
    with plan.engine.connect() as connection:
        failed = failures_of(connection, run_id).keys() - going_on  # in an earlier round
    going = (planned for planned in plan.models if planned.name not in failed)
    for planned in sorted(going, key=lambda each: each.name):
        job = Job(plan.lake, run_id, planned.name, pool)
        try:
            with keeping_interrupts():
                work(job, planned)
        except (UserError, OperationalError, psycopg.OperationalError):
            raise
        except Exception as error:
            foreseen = isinstance(error, ModelError)
            reason = str(error) if foreseen else summary(error)
            log.warning("%s did not finish: %s", job.rater, reason, exc_info=not foreseen)
            register_failures(plan, run_id, {job.rater: reason})
        finally:
            if not keep_model:
                unload_model()
    with plan.engine.connect() as connection:
        failures = failures_of(connection, run_id)
    return "\n".join(f"model {rater}: {reason}" for rater, reason in failures.items())
