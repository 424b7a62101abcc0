"""The short tables that end a run."""

from typing import TextIO

from sqlalchemy import Engine

from lake import settings
from lake.queries import query
from reporting.formats import write_table

_COLUMNS_TO_TRY = {
    "judgments": "question, written_rating, expected_rating",
    "sentence_scores": "quantifier, p_acceptability, slor",
    "quantifier_scores": "frame, style, quantifier, log_prob",
    "explanations": "prompt, rating, explanation",
}

_MAIN_WORDING = """
    study = %s and (study, wording) in (select study, wording from marts.wordings where is_main)
"""

_UNHEALTHY = "case when health is not null then 'unhealthy ratings' end"

_RATINGS = """
    select
        dataset, rater, question, wording,
        n_asked as asked, n_skipped as skipped, n_written as parsed,
        round(mean_valid_mass::numeric, 2) as "valid mass",
        round(mean_expected::numeric, 2) as "mean expected"
    from marts.question_summaries
    where study = %s
    order by dataset, rater, question, wording
"""

_AGREEMENT = f"""
    select
        dataset, rater, question, measure, n, round(r::numeric, 2) as r,
        nullif(status, 'ok') as note
    from marts.human_agreement
    where {_MAIN_WORDING} and generic_type = 'all' and status != 'no human ratings'
    order by dataset, rater, question, measure
"""

# Feature-describing items, as in the paper, or all items where the data set names none.
_INTERACTION = f"""
    with terms as (
        select
            *,
            round(estimate::numeric, 3) || case when p_adjusted < 0.05 then '*' else '' end
                as weight,
            rank() over (partition by dataset order by generic_type = 'feature' desc,
                generic_type = 'all' desc) as preference
        from report.regression_terms
        where {_MAIN_WORDING} and analysis = 'interaction' and predictors_from = 'own'
            and measure != 'p_acceptability'
    )
    select
        dataset, rater, measure, generic_type as items, n,
        max(weight) filter (where term = 'prevalence') as "P",
        max(weight) filter (where term = 'cue_validity') as "C",
        max(weight) filter (where term = 'prevalence:cue_validity') as "P×C",
        round(r2::numeric, 3) as "R²",
        coalesce(nullif(status, 'ok'), {_UNHEALTHY}) as note
    from terms
    where preference = 1
    group by dataset, rater, measure, generic_type, n, r2, status, health
    order by dataset, rater, measure
"""

_VARIANCE = f"""
    select
        dataset, rater, measure, generic_type as items,
        case analysis when 'psychological' then 'Ch, S' else 'F, O' end as adding,
        n, round(compared_r2::numeric, 2) as "R² before", round(r2::numeric, 2) as after,
        {_UNHEALTHY} as note
    from report.regression_fits
    where {_MAIN_WORDING} and analysis in ('psychological', 'all_factors') and status = 'ok'
    order by dataset, rater, measure, generic_type, analysis desc
"""

_EXPLANATIONS = """
    select
        dataset, rater, count(explanation) as written, count(rating) as rated,
        count(*) filter (where rating <= 0) as rejecting,
        count(*) filter (where rating >= 2) as accepting
    from marts.explanations
    where study = %s
    group by dataset, rater
    order by dataset, rater
"""

_BEST_QUANTIFIERS = """
    select
        dataset, rater, n,
        string_agg(
            replace(quantifier, 'none', 'bare') || ' ' || n_best, ', '
            order by n_best desc, quantifier
        ) as "fits best"
    from marts.best_quantifiers
    where study = %s and generic_type = 'all'
    group by dataset, rater, n
    order by dataset, rater
"""

_LIKELIEST_QUANTIFIERS = """
    select
        dataset, rater, style, frame, rates.n,
        string_agg(quantifier || ' ' || n_likeliest, ', ' order by n_likeliest desc, quantifier)
            as likeliest,
        round(rate::numeric, 2) as universal,
        nullif(rates.status, 'ok') as note
    from marts.overgeneralization as rates
    join marts.quantifier_summaries using (study, dataset, rater, frame, style, label)
    where study = %s and label = '(all)'
    group by dataset, rater, style, frame, rates.n, rate, rates.status
    order by dataset, rater, style, frame
"""

_IMPLIED_PREVALENCE = """
    select
        dataset, rater, style, n,
        round(universal_share_bare::numeric, 2) as "universal share, bare",
        round(universal_share_implied::numeric, 2) as "after the generic",
        round(human_estimate::numeric, 1) as "people's %%"
    from marts.implied_prevalence_summaries
    where study = %s and human_estimate is not null
    order by dataset, rater, style
"""

_STEERING = """
    select
        dataset, rater, fitted_to as "fitted to", factor,
        case when is_headline then sweep.layer end as layer, sweep.n,
        round(sweep.effect::numeric, 3) as effect,
        round(sweep.ci_low::numeric, 3) || ' to ' || round(sweep.ci_high::numeric, 3) as "95%% CI",
        round(sweep.p_random_adjusted::numeric, 3) as "p vs random",
        round(held_out.effect::numeric, 3) || ' at ' || held_out.layer as "held out",
        round(swap.effect::numeric, 3) as swap,
        concat_ws(
            '; ', nullif(sweep.status, 'ok'), sweep.health,
            case when factor = nullif(sweep.peak_factor, 'factuality') then 'sets the layer' end
        ) as note
    from (
        select distinct on (dataset, rater, fitted_to, factor) * from report.steering_effects
        where study = %s and factor !~ '^random_[0-9]+$'
        order by dataset, rater, fitted_to, factor, is_headline desc, layer
    ) as sweep
    left join report.held_out_effects as held_out using (study, dataset, rater, fitted_to, factor)
    left join report.swap_effects as swap using (study, dataset, rater, fitted_to, factor)
    order by dataset, rater, fitted_to, factor
"""

_HEALTH = f"""
    select
        dataset, rater, measure, problems,
        string_agg(question, ', ' order by question) as questions
    from marts.rater_health
    where {_MAIN_WORDING} and generic_type = 'all' and problems is not null
    group by dataset, rater, measure, problems
    order by dataset, rater, measure, problems
"""


def write_findings(engine: Engine, study: str, out: TextIO) -> None:
    filled = [
        name
        for name in _COLUMNS_TO_TRY
        if query(engine, f"select from marts.{name} where study = %s limit 1", [study]).rows
    ]
    if not filled:
        out.write(f"The items are stored, but {study} has no ratings to analyse.\n")
        return
    tables = {
        "Ratings": _RATINGS,
        "Agreement with people": _AGREEMENT,
        "Acceptability from prevalence (P) and cue validity (C); * adjusted p < .05": _INTERACTION,
        "Adding characteristicness and strikingness, then factuality and overreach": _VARIANCE,
        "Caution: findings that rest on these ratings say little": _HEALTH,
        "Explanations": _EXPLANATIONS,
        "The quantifier that makes the predicate most probable": _BEST_QUANTIFIERS,
        "The likeliest quantifier, bare and after the generic": _LIKELIEST_QUANTIFIERS,
        "Implied prevalence": _IMPLIED_PREVALENCE,
        "Steering: the change in expected acceptability, at the headline layer": _STEERING,
    }
    for title, statement in tables.items():
        if (result := query(engine, statement, [study])).rows:
            write_table(result, out, title)
    out.write(
        f"\nThe report: {settings.report_folder(study) / 'index.html'}\n"
        "\nA query to try:\n"
        f'  genlake sql "select sentence, rater, {_COLUMNS_TO_TRY[filled[0]]} '
        f"from marts.{filled[0]} where study = '{study}' order by 1, 2, 3 limit 20\"\n"
    )
