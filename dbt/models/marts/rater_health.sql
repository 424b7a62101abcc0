with summaries as (
    select * from {{ ref('question_summaries') }}
    where n_asked > 0
),

wordings as (
    select * from {{ ref('wordings') }}
),

answers as (
    select
        dataset,
        rater,
        question,
        wording,
        count(*) as times
    from {{ ref('judgments') }}
    where rater != 'human' and written_rating is not null
    group by dataset, rater, question, wording, written_rating
),

commonest as (
    select
        dataset,
        rater,
        question,
        wording,
        max(times)::double precision / sum(times) as commonest_share
    from answers
    group by dataset, rater, question, wording
),

overreach as (
    select * from {{ ref('correlations') }}
    where
        (analysis, generic_type, y_question, x_question)
        = ('factors', 'all', 'acceptability', 'overreach')
),

measures as (
    select unnest(array['written', 'expected']) as measure
),

signs as (
    select
        summaries.study,
        summaries.dataset,
        summaries.rater,
        summaries.question,
        wordings.wording,
        measures.measure,
        summaries.n_asked,
        summaries.mean_valid_mass,
        commonest.commonest_share,
        overreach.r as r_with_acceptability,
        summaries.n_written::double precision / summaries.n_asked as parse_rate,
        -- Two standard errors above zero.
        overreach.r > 2 / sqrt(overreach.n + 2) as rises_with_acceptability
    from summaries
    cross join measures
    inner join wordings
        on summaries.question = wordings.question and summaries.wording = wordings.asked_wording
    left join commonest
        on
            (summaries.dataset, summaries.rater, summaries.question, summaries.wording)
            = (commonest.dataset, commonest.rater, commonest.question, commonest.wording)
    left join overreach
        on
            (summaries.dataset, summaries.rater, summaries.question)
            = (overreach.dataset, overreach.rater, overreach.x_question)
            and (wordings.wording, measures.measure) = (overreach.wording, overreach.measure)
)

select
    *,
    nullif(concat_ws(
        ', ',
        case when measure = 'written' and parse_rate < 0.9 then 'low parse rate' end,
        case when measure = 'written' and commonest_share > 0.9 then 'nearly constant' end,
        case when measure = 'expected' and mean_valid_mass < 0.5 then 'low valid mass' end,
        case when rises_with_acceptability then 'rises with acceptability' end
    ), '') as problems
from signs
