with spreads as (
    select
        dataset,
        item_number,
        generic_type,
        measure,
        wording,
        -- Rounded, so that equal spreads tie whatever the order in which they were summed.
        round(stddev_samp(rating)::numeric, 9)::double precision as spread
    from {{ ref('int_ratings') }}
    where question = 'prevalence' and rater != 'human'
    group by dataset, item_number, generic_type, measure, wording
),

medians as (
    select
        dataset,
        generic_type,
        measure,
        wording,
        percentile_cont(0.5) within group (order by spread) as median
    from spreads
    group by dataset, generic_type, measure, wording
)

select
    spreads.*,
    case
        when spreads.spread <= medians.median then 'prevalence_agreed'
        when spreads.spread > medians.median then 'prevalence_disputed'
    end as half
from spreads
inner join medians
    on
        (spreads.dataset, spreads.generic_type, spreads.measure, spreads.wording)
        = (medians.dataset, medians.generic_type, medians.measure, medians.wording)
