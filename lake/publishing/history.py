"""Add a study's published claims and means to `report.history`."""

from sqlalchemy import Connection, text

_ADD = """
    insert into report.history (
        study, run_id, published_at, wave, dataset, rater, claim, kind, question, condition,
        measure, n, estimate, ci_low, ci_high, verdict, sentence
    )
    select
        study, run_id, published_at, wave, dataset, rater, claim, kind, question, condition,
        measure, n, estimate, ci_low, ci_high, verdict, sentence
    from (
        select
            study, dataset, rater, claim, kind, null as question, condition, measure,
            null::int as n, estimate, ci_low, ci_high, verdict, sentence
        from report.claims
        union all
        select
            study, dataset, rater,
            'mean: ' || question || coalesce(' (' || nullif(condition, '') || ')', ''), 'mean',
            question, condition, measure, n, mean, ci_low, ci_high, null, null
        from report.means
    ) as said
    join core.publications using (study)
    left join core.study_raters using (study, rater)
    where study = :study
"""
_DATE_THE_RUN = """
    update core.runs set results_at = published_at
    from core.publications where publications.study = :study and run_id = id
"""


def add_to_history(connection: Connection, study: str) -> None:
    """Keep the study's present publication. Call it in the transaction that publishes."""
    for statement in (_ADD, _DATE_THE_RUN):
        connection.execute(text(statement), {"study": study})
