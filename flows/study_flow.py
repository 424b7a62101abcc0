"""The Prefect flow. Its tasks take ids and read the rest from the lake, so none is cached."""

import logging

from prefect import flow, task
from prefect.cache_policies import NO_CACHE

from flows.analysis_task import analyse_and_publish
from flows.dbt_build import build_marts
from flows.rating_tasks import rate_missing
from lake.database import open_lake
from lake.publish import drop_build
from lake.runs import models_of

log = logging.getLogger("genlake")


@flow(name="genlake-study", flow_run_name="{study}-{run_id}", persist_result=False)
def study_flow(study: str, run_id: int) -> None:
    _ask_models(study, run_id, "check", "rating", "explanation")
    try:
        transform(study)
        analyse_and_publish(run_id)
    finally:
        drop_build(open_lake(), study)


@flow(name="genlake-judge", flow_run_name="{study}-{run_id}", persist_result=False)
def judge_flow(study: str, run_id: int) -> None:
    _ask_models(study, run_id, "check")


def _ask_models(study: str, run_id: int, *purposes: str) -> None:
    with open_lake().connect() as connection:
        models = models_of(connection, run_id)
    for rater, model in models.items():
        rate_missing(study, run_id, rater, model.batch_tokens, purposes)


@task(cache_policy=NO_CACHE)
def transform(study: str) -> None:
    log.info("Building and testing the marts with dbt")
    build_marts(open_lake(), study)
