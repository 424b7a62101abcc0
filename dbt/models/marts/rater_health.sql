with judgments as (
    select
        study,
        dataset,
        rater,
        question,
        wording,
        written_rating,
        valid_mass,
        served_model,
        is_missing,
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
        count(*) filter (where is_missing) as n_missing,
        count(expected_share) as n_expected,
        count(distinct served_model) as n_versions,
        count(written_rating)::double precision
        / nullif(count(*) filter (where not is_missing), 0) as parse_rate,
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
        summaries.n_missing,
        summaries.n_expected,
        summaries.n_versions,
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
        case when n_missing > 0 then 'incomplete' end,
        case when n_versions > 1 then 'several versions of the model' end,
        -- Those that a hosted model lacks are the items on which it is least sure.
        case
            when measure = 'expected' and n_expected between 1 and 0.9 * (n_asked - n_missing)
                then 'few expected ratings'
        end,
        case when measure = 'written' and parse_rate < 0.9 then 'low parse rate' end,
        case when measure = 'written' and commonest_share > 0.9 then 'nearly constant' end,
        case when measure = 'expected' and mean_valid_mass < 0.5 then 'low valid mass' end,
        case when measure = 'expected' and expected_spread < 0.005 then 'nearly constant' end,
        case when rises_with_acceptability then 'rises with acceptability' end
    ), '') as problems
from signs
