"""The short tables that end a run."""

from typing import TextIO

from sqlalchemy import Engine

from lake.queries import query
from reporting.formats import write_table

_LOW_VALID_MASS = 0.5

_RATINGS = """
    select
        dataset, rater, question,
        n_asked as asked, n_skipped as skipped, n_written as parsed,
        round(mean_valid_mass::numeric, 2) as "valid mass",
        round(mean_expected::numeric, 2) as "mean expected"
    from marts.question_summaries
    where study = %s
    order by dataset, rater, question
"""

_AGREEMENT = """
    select
        dataset, rater, question, measure, n, round(r::numeric, 2) as r,
        nullif(status, 'ok') as note
    from marts.human_agreement
    where study = %s and generic_type = 'all' and status != 'no human ratings'
    order by dataset, rater, question, measure
"""

# Feature-describing items, as in the paper, or all items where the data set names none.
_INTERACTION = """
    with terms as (
        select
            *,
            round(estimate::numeric, 3) || case when p_value < 0.05 then '*' else '' end as weight,
            rank() over (partition by dataset order by generic_type = 'feature' desc,
                generic_type = 'all' desc) as preference
        from report.regression_terms
        where study = %s and analysis = 'interaction' and predictors_from = 'own'
    )
    select
        dataset, rater, measure, generic_type as items, n,
        max(weight) filter (where term = 'prevalence') as "P",
        max(weight) filter (where term = 'cue_validity') as "C",
        max(weight) filter (where term = 'prevalence:cue_validity') as "P×C",
        round(r2::numeric, 3) as "R²",
        nullif(status, 'ok') as note
    from terms
    where preference = 1
    group by dataset, rater, measure, generic_type, n, r2, status
    order by dataset, rater, measure
"""

_UNSTEADY = """
    select distinct rater from marts.question_summaries
    where study = %s and mean_valid_mass < %s
    order by rater
"""


def write_findings(engine: Engine, study: str, out: TextIO) -> None:
    if not query(engine, "select from marts.judgments where study = %s limit 1", [study]).rows:
        out.write(
            f"The items are stored, but {study} has no models and no human ratings to analyse.\n"
        )
        return
    tables = {
        "Ratings": _RATINGS,
        "Agreement with people": _AGREEMENT,
        "Acceptability from prevalence (P) and cue validity (C); * p < .05": _INTERACTION,
    }
    for title, statement in tables.items():
        if (result := query(engine, statement, [study])).rows:
            write_table(result, out, title)
    for (rater,) in query(engine, _UNSTEADY, [study, _LOW_VALID_MASS]).rows:
        out.write(
            f"\nCaution: on some questions {rater} mostly does not answer with a number "
            f"(valid mass below {_LOW_VALID_MASS}), so its expected ratings say little.\n"
        )
    out.write(
        "\nA query to try:\n"
        '  genlake sql "select sentence, rater, question, written_rating, expected_rating '
        f"from marts.judgments where study = '{study}' order by 1, 2, 3 limit 20\"\n"
    )
