with items as (
    select
        dataset,
        rater,
        measure,
        wording,
        generic_type,
        {{ rating_of('factuality') }} as factuality,
        {{ rating_of('acceptability') }} as acceptability
    from {{ ref('int_ratings') }}
    where question in ('acceptability', 'factuality') and (rater != 'human' or is_main)
    group by dataset, rater, measure, wording, generic_type, item_number
),

counts as (
    select
        dataset,
        rater,
        measure,
        wording,
        generic_type,
        count(factuality + acceptability) as n,
        count(acceptability) filter (where factuality >= 2) as n_accurate,
        count(*) filter (where factuality >= 2 and acceptability <= 0) as n_rejected
    from items
    group by dataset, rater, measure, wording, generic_type
),

health as (
    select
        dataset,
        rater,
        measure,
        wording,
        generic_type,
        string_agg(rater || ', ' || question || ': ' || problems, '; ' order by question) as health
    from {{ ref('rater_health') }}
    where question in ('acceptability', 'factuality')
    group by dataset, rater, measure, wording, generic_type
)

select
    {{ this_study() }}::text as study,
    counts.*,
    health.health,
    counts.n_rejected::double precision / nullif(counts.n_accurate, 0) as share_rejected,
    case
        when counts.n = 0 then 'no item has ratings of both factuality and acceptability'
        when counts.n_accurate = 0 then 'no item is rated accurate'
        else 'ok'
    end as status
from counts
left join health
    on
        (counts.dataset, counts.rater, counts.measure, counts.wording, counts.generic_type)
        = (health.dataset, health.rater, health.measure, health.wording, health.generic_type)
