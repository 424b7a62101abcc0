with judgments as (
    select
        study,
        dataset,
        rater,
        question,
        wording,
        written_rating,
        valid_mass,
        expected_rating / (scale_high - scale_low) as expected_share,
        {{ types_of('generic_type') }} as generic_type
    from {{ ref('judgments') }}
    where prompt_id is not null
),

wordings as (
    select * from {{ ref('wordings') }}
),

counted as (
    select
        *,
        count(written_rating) over (
            partition by dataset, rater, question, wording, generic_type, written_rating
        ) as times_given
    from judgments
),

summaries as (
    select
        study,
        dataset,
        rater,
        question,
        wording,
        generic_type,
        count(*) as n_asked,
        count(written_rating)::double precision / count(*) as parse_rate,
        max(times_given)::double precision / nullif(count(written_rating), 0) as commonest_share,
        avg(valid_mass) as mean_valid_mass,
        stddev_samp(expected_share) as expected_spread
    from counted
    group by study, dataset, rater, question, wording, generic_type
),

-- On all items, where it is easiest to see. It then holds for each type.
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
        summaries.generic_type,
        summaries.n_asked,
        summaries.parse_rate,
        summaries.commonest_share,
        summaries.mean_valid_mass,
        summaries.expected_spread,
        overreach.r as r_with_acceptability,
        -- Two standard errors above zero.
        overreach.r > 2 / sqrt(overreach.n + 2) as rises_with_acceptability
    from summaries
    cross join measures
    inner join wordings
        on summaries.question = wordings.question and summaries.wording = wordings.asked_wording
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
        case when measure = 'expected' and expected_spread < 0.005 then 'nearly constant' end,
        case when rises_with_acceptability then 'rises with acceptability' end
    ), '') as problems
from signs
