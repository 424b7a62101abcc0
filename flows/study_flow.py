"""The Prefect flow. Its tasks take ids and read the rest from the lake, so none is cached."""

import logging

import pandas as pd
from prefect import flow, task
from prefect.cache_policies import NO_CACHE

from analysis.regressions import regression_terms
from flows.dbt_build import build_marts
from flows.rating_tasks import rate_missing
from lake.database import open_lake
from lake.publish import build_schema, drop_build, publish
from lake.queries import query
from lake.runs import models_of
from lake.tables import report

log = logging.getLogger("genlake")


@flow(name="genlake-study", flow_run_name="{study}-{run_id}", persist_result=False)
def study_flow(study: str, run_id: int) -> None:
    _ask_models(study, run_id)
    try:
        transform(study)
        analyse(study)
    finally:
        drop_build(open_lake(), study)


@flow(name="genlake-judge", flow_run_name="{study}-{run_id}", persist_result=False)
def judge_flow(study: str, run_id: int) -> None:
    _ask_models(study, run_id, "check")


def _ask_models(study: str, run_id: int, purpose: str | None = None) -> None:
    with open_lake().connect() as connection:
        models = models_of(connection, run_id)
    for rater, model in models.items():
        rate_missing(study, run_id, rater, model.batch_tokens, purpose)


@task(cache_policy=NO_CACHE)
def transform(study: str) -> None:
    log.info("Building and testing the marts with dbt")
    build_marts(open_lake(), study)


@task(cache_policy=NO_CACHE)
def analyse(study: str) -> None:
    log.info("Fitting the regressions and publishing the results")
    engine = open_lake()

    def mart(name: str) -> pd.DataFrame:
        result = query(engine, f"select * from {build_schema(study)}.{name}")
        return pd.DataFrame(result.rows, columns=result.columns)

    terms = regression_terms(mart("ratings"), mart("group_ratings"))
    rows = [{str(key): value for key, value in row.items()} for row in terms.to_dict("records")]
    publish(engine, study, {report.regression_terms: rows})
