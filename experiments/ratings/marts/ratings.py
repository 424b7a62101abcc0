"""Read a study's ratings from its marts, and hand them to the analyses."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace

import pandas as pd

from analysis.cells import Ratings, Row, cells, records
from analysis.resampling.clusters import with_kinds
from engine.experiment import Frames, joined
from engine.study.design import Study
from experiments.ratings.analyses.all_tables import analyse, fit_regressions
from experiments.ratings.analyses.noise_ceiling import error_variances, noise_ceilings
from experiments.ratings.marts import reading
from experiments.ratings.marts.findings import finding_results
from experiments.ratings.marts.formulas import with_formulas
from experiments.ratings.marts.reading import in_main_datasets, under_conditions
from lake.publishing.publish import Build
from lake.queries import stream

_RATINGS = """
    select
        dataset, rater, rater_group, measure, question, wording as asked_wording, condition,
        array_agg(item_number) as item_numbers, array_agg(rating) as ratings
    from {0}.ratings join {0}.items using (study, dataset, sentence) where study = {study}
    group by dataset, rater, rater_group, measure, question, wording, condition
"""
_ITEM_COLUMNS = ["dataset", "item_number", "sentence", "predicate", "generic_type", "label"]


def read_ratings(build: Build, study: Study) -> Ratings:
    """Return each rater's ratings, without the groups' means or surprisal. Needs no dbt build."""
    conditions = reading.read_mart(build, "conditions").sort_values("position")
    bits = {(r["dataset"], r["condition"]): r["factor_bits"] for r in records(conditions)}
    items = with_kinds(in_main_datasets(study, reading.read_mart(build, "items")))
    items = items[[*_ITEM_COLUMNS, "status", "kind", "property"]]
    asked = in_main_datasets(study, build.frame(_RATINGS))
    factors: dict[tuple[str, bool], dict[str, int]] = defaultdict(dict)
    for row in records(asked):
        of_rater = factors[row["dataset"], row["rater"] == "human"]
        of_rater[row["question"]] = bits[row["dataset"], row["condition"]]
    ratings = under_conditions(conditions, reading.under_wordings(build, asked))
    answers = under_conditions(conditions, in_main_datasets(study, reading.read_answers(build)))
    health = under_conditions(conditions, reading.read_health(build))
    return Ratings(
        items,
        ratings,
        ratings[:0].drop(columns="rater"),
        records(health.assign(problems=health["faults"]).dropna(subset="problems")),
        study.analysed_wordings()[0],
        ends=list(_ceilings_and_floors(health)),
        errors={
            (dataset, str(condition)): errors
            for condition, some in answers.groupby("condition")
            for dataset, errors in error_variances(items, some).items()
        },
        conditions=bits,
        factors=factors,
        only_asked=not study.file.every_analysis,
    )


def _ceilings_and_floors(health: pd.DataFrame) -> Iterator[Row]:
    """Yield the rows at an end of their scale, unless their ratings are nearly constant anyway."""
    for row in records(health):
        ends = [end for end in ("ceiling", "floor") if row[f"has_{end}"]]
        if ends and "nearly_constant" not in (row["problem_codes"] or []):
            yield row | {"problems": ", ".join(ends)}


def analyse_ratings(build: Build, study: Study) -> Frames:
    """Return the tables of the paper's analyses, the study's regressions and its findings."""
    if not (datasets := study.file.main_datasets()):
        return finding_results(build, study)
    absent = build.records("select * from {0}.raters where status = 'not available'")
    ratings = replace(
        read_ratings(build, study),
        groups=in_main_datasets(study, build.frame("select * from {0}.int_group_arrays")),
        surprisal=build.frame("select * from {0}.int_surprisal_arrays"),
        absent={row["rater"]: row["rater_group"] for row in absent},
    )
    means = build.records("select * from {0}.inter_model_agreement order by generic_type")
    means = [row for row in means if row["dataset"] in datasets]
    pairs = build.statement("select * from {0}.int_correlations order by n")
    with stream(build.engine, pairs) as rows:
        correlations = (row for row in rows if row["dataset"] in datasets)
        frames = analyse(ratings, correlations, means, reading.new_claims(build, study))
    answers = in_main_datasets(study, reading.read_answers(build))
    frames["noise_ceilings"] = pd.DataFrame(
        row | {"condition": condition}
        for condition, some in answers.groupby("condition")
        for row in noise_ceilings(ratings.items, some)
    )
    return joined(frames, _study_regressions(build, study, ratings), finding_results(build, study))


def fit_study_regressions(build: Build, study: Study) -> Frames:
    """Return the tables of the study file's `[[regressions]]` alone. Needs no dbt build."""
    return _study_regressions(build, study, read_ratings(build, study))


def _study_regressions(build: Build, study: Study, ratings: Ratings) -> Frames:
    frames = Frames()
    if wanted := study.term_regressions():
        frames = fit_regressions(cells(ratings), wanted, reading.new_claims(build, study))
    return with_formulas(build, study, frames)
