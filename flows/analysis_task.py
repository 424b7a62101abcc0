"""Hand a study's marts to the analyses, and publish both."""

import logging
from collections.abc import Iterator
from typing import Any

import pandas as pd
from prefect import task
from prefect.cache_policies import NO_CACHE
from sqlalchemy import Engine, Integer, Table

from analysis.cells import Ratings
from analysis.explanations import distinctive_terms
from analysis.findings import analyse
from analysis.noise_ceiling import noise_ceilings
from analysis.paper import beside_the_paper
from analysis.quantifiers import quantifier_tests, similarity_tests
from analysis.steering import push_effects, swap_effects
from flows.study import Study
from lake.database import open_lake
from lake.publish import build_schema, publish
from lake.queries import query, stream
from lake.runs import check_alive, settings_of
from lake.tables import report

log = logging.getLogger("genlake")

_ARRAYS = """
    select
        dataset, {raters}, measure, wording, question,
        array_agg(item_number) as item_numbers, array_agg(rating) as ratings
    from {{0}}.{table}
    where generic_type = 'all'
    group by dataset, {raters}, measure, wording, question
"""
_OWN = _ARRAYS.format(raters="rater, rater_group", table="int_ratings")
_GROUPS = _ARRAYS.format(raters="rater_group", table="int_group_ratings")
_CORRELATIONS = "select * from {0}.int_correlations order by n"
_MODEL_AGREEMENT = "select * from {0}.inter_model_agreement order by generic_type"
_SURPRISAL = """
    select
        dataset, rater,
        array_agg(item_number) as item_numbers, array_agg(p_acceptability) as ratings
    from {0}.sentence_scores join {0}.items using (dataset, sentence)
    where quantifier = 'none'
    group by dataset, rater
"""
_QUANTIFIERS = """
    select dataset, rater, style, frame, quantifier, sentence, label, log_prob, share
    from {0}.quantifier_scores
"""
_SIMILARITIES = """
    select dataset, rater, layer, quantifier, sentence, label, similarity, probe_id
    from {0}.subject_similarities
    where layer is not null
"""
_ANSWERS = """
    select dataset, item_number, question, participant, rating
    from {0}.participant_ratings join {0}.items using (dataset, sentence)
"""
_EXPLANATIONS = """
    select
        dataset, rater, items.generic_type, explanation, rating::double precision,
        concat_ws(' ', sentence, category, feature) as own_words
    from {0}.explanations join {0}.items using (dataset, sentence)
    where prompt_id is not null
"""
_STEERING = {
    "steering_effects": (push_effects, "sweep"),
    "held_out_effects": (push_effects, "held_out"),
    "swap_effects": (swap_effects, "swap"),
}


@task(cache_policy=NO_CACHE)
def analyse_and_publish(run_id: int) -> None:
    log.info("Running the analyses and publishing the results")
    engine = open_lake()
    with engine.connect() as connection:
        check_alive(connection, run_id)
        study = Study.model_validate(settings_of(connection, run_id))
    publish_findings(engine, study, run_id)


def publish_findings(engine: Engine, study: Study, run_id: int) -> None:
    frames = _findings(engine, study)
    tables = {table: _rows(table, frames.get(name)) for name, table in report.TABLES.items()}
    publish(engine, study.name, run_id, tables)


def _findings(engine: Engine, study: Study) -> dict[str, pd.DataFrame]:
    schema = build_schema(study.name)

    def read(statement: str) -> pd.DataFrame:
        result = query(engine, statement.format(schema))
        return pd.DataFrame(result.rows, columns=result.columns)

    items = read("select dataset, item_number, sentence, generic_type, label from {0}.items")
    unhealthy = f"select * from {schema}.rater_health where problems is not null order by rater"
    health = query(engine, unhealthy).records()
    wording = study.analysed_wordings()[0]
    absent = f"select rater, rater_group from {schema}.raters where status = 'not available'"
    ratings = Ratings(
        items,
        read(_OWN),
        read(_GROUPS),
        health,
        wording,
        read(_SURPRISAL),
        dict(query(engine, absent).rows),
    )
    with (
        stream(engine, _CORRELATIONS.format(schema)) as correlations,
        stream(engine, _MODEL_AGREEMENT.format(schema)) as means,
    ):
        frames = analyse(ratings, correlations, means, study.own_regressions())
    for name, (test, stage) in _STEERING.items():
        effects = f"select * from {schema}.int_steering_effects where stage = '{stage}'"
        frames[name] = test(query(engine, effects).records())
    if "correlations" in frames:
        paper = read("select * from {0}.paper_figures")
        frames["paper_comparison"] = beside_the_paper(frames, paper)
    frames["noise_ceilings"] = pd.DataFrame(noise_ceilings(items, read(_ANSWERS)))
    if len(explanations := read(_EXPLANATIONS)):
        terms = distinctive_terms(explanations, study.explanations.min_explanations)
        frames["explanation_terms"] = pd.DataFrame(terms)
    frames["quantifier_tests"] = quantifier_tests(read(_QUANTIFIERS), study.masked.quantifiers)
    frames["similarity_tests"] = similarity_tests(read(_SIMILARITIES), study.masked.quantifiers)
    return frames


def _rows(table: Table, frame: pd.DataFrame | None) -> Iterator[dict[str, Any]]:
    if frame is None:
        return
    names = [column.name for column in table.columns if column.name in frame]
    whole = {name: "Int64" for name in names if isinstance(table.c[name].type, Integer)}
    values = frame[names].astype(whole).astype(object)
    for row in values.where(values.notna(), None).itertuples(index=False):
        yield dict(zip(names, row, strict=True))
