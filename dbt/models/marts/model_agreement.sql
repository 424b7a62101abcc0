with ratings as (
    select * from {{ ref('int_ratings') }}
    where rater != 'human'
)

select
    {{ this_study() }}::text as study,
    y.dataset,
    y.rater,
    x.rater as other_rater,
    y.question,
    y.wording,
    y.measure,
    y.generic_type,
    regr_count(y.rating, x.rating) as n,
    {{ correlation('x.rating', 'y.rating') }} as r,
    {{ correlation_status('x.rating', 'y.rating') }} as status
from ratings as y
inner join ratings as x
    on
        (y.dataset, y.item_number, y.generic_type, y.question, y.wording, y.measure)
        = (x.dataset, x.item_number, x.generic_type, x.question, x.wording, x.measure)
        and y.rater collate "C" < x.rater  -- noqa: RF02
group by y.dataset, y.rater, x.rater, y.question, y.wording, y.measure, y.generic_type
