"""The Prefect flow. Its tasks take ids and read the rest from the lake, so none is cached."""

import logging
from typing import Any

from prefect import flow, task
from prefect.cache_policies import NO_CACHE
from sqlalchemy import Row

from flows.analysis_task import analyse_and_publish
from flows.batches import using_model
from flows.dbt_build import build_marts
from flows.probe_tasks import measure_missing
from flows.rating_tasks import rate_missing
from lake.database import open_lake
from lake.publish import drop_build
from lake.runs import models_of

log = logging.getLogger("genlake")


@flow(name="genlake-study", flow_run_name="{study}-{run_id}", persist_result=False)
def study_flow(study: str, run_id: int) -> None:
    for rater, model in _models(run_id).items():
        with using_model(rater):
            rate_missing(study, run_id, rater, ["check", "rating", "explanation"])
            measure_missing(study, run_id, rater)
            if model.steers:
                from flows.steering_tasks import steer_missing  # imports torch

                steer_missing(study, run_id, rater)
    try:
        transform(study)
        analyse_and_publish(run_id)
    finally:
        drop_build(open_lake(), study)


@flow(name="genlake-judge", flow_run_name="{study}-{run_id}", persist_result=False)
def judge_flow(study: str, run_id: int) -> None:
    for rater in _models(run_id):
        with using_model(rater):
            rate_missing(study, run_id, rater, ["check"])


def _models(run_id: int) -> dict[str, Row[Any]]:
    with open_lake().connect() as connection:
        return models_of(connection, run_id)


@task(cache_policy=NO_CACHE)
def transform(study: str) -> None:
    log.info("Building and testing the marts with dbt")
    build_marts(open_lake(), study)
