"""The Prefect flow. Its tasks take ids and read the rest from the lake, so none is cached."""

import logging
from collections.abc import Sequence

import psycopg
from prefect import flow, task
from prefect.cache_policies import NO_CACHE
from sqlalchemy.exc import OperationalError

from flows.analysis_task import analyse_and_publish
from flows.batches import release_models
from flows.dbt_build import build_marts
from flows.hosted_tasks import ask_missing
from flows.probe_tasks import measure_missing
from flows.rating_tasks import rate_missing
from inference.errors import ModelError, summary
from lake import settings
from lake.database import open_lake
from lake.errors import UnfinishedError, UserError
from lake.publish import drop_build
from lake.runs import check_alive, failures_of, models_of, record_failure

log = logging.getLogger("genlake")


@flow(name="genlake-study", flow_run_name="{study}-{run_id}", persist_result=False)
def study_flow(study: str, run_id: int) -> None:
    _run_models(study, run_id, ["check", "rating", "explanation"])
    try:
        transform(study, run_id)
        analyse_and_publish(run_id)
    finally:
        drop_build(open_lake(), study)
    report(study)
    if failures := _failures(run_id):
        raise UnfinishedError(study, failures)


@flow(name="genlake-judge", flow_run_name="{study}-{run_id}", persist_result=False)
def judge_flow(study: str, run_id: int) -> None:
    _run_models(study, run_id, ["check"])
    if failures := _failures(run_id):
        raise UserError(failures)


def _run_models(study: str, run_id: int, purposes: Sequence[str]) -> None:
    """One model's failure is recorded, and the others go on. The lake's ends the run."""
    with open_lake().connect() as connection:
        models = models_of(connection, run_id)
    for rater, model in models.items():
        try:
            if model.backend == "openai":
                ask_missing(run_id, rater, purposes)
            else:
                _run_local(study, run_id, rater, purposes, steers=model.steers)
        except (UserError, OperationalError, psycopg.OperationalError):
            raise
        except Exception as error:
            foreseen = isinstance(error, ModelError)
            reason = str(error) if foreseen else summary(error)
            log.warning("%s did not finish: %s", rater, reason, exc_info=not foreseen)
            with open_lake().begin() as connection:
                record_failure(connection, run_id, rater, reason)
        release_models()


def _run_local(
    study: str, run_id: int, rater: str, purposes: Sequence[str], *, steers: bool
) -> None:
    rate_missing(study, run_id, rater, purposes)
    if "rating" in purposes:
        measure_missing(study, run_id, rater)
        if steers:
            from flows.steering_tasks import steer_missing  # imports torch

            steer_missing(study, run_id, rater)


def _failures(run_id: int) -> str:
    with open_lake().connect() as connection:
        failures = failures_of(connection, run_id)
    return "\n".join(f"model {rater}: {reason}" for rater, reason in failures.items())


@task(cache_policy=NO_CACHE)
def transform(study: str, run_id: int) -> None:
    log.info("Building and testing the marts with dbt")
    with open_lake().connect() as connection:
        check_alive(connection, run_id)
    build_marts(open_lake(), study)


@task(cache_policy=NO_CACHE)
def report(study: str) -> None:
    from reporting.page import write_report

    log.info("Writing the report")
    write_report(open_lake(), study, settings.report_folder(study))
