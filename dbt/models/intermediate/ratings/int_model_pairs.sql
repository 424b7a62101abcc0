with ratings as (
    select * from {{ ref('int_model_scores') }}
)

select
    {{ grain('y') }},
    x.rater as other_rater,
    y.question,
    regr_count(y.rating, x.rating) as n,
    {{ correlation('x.rating', 'y.rating') }} as r,
    {{ correlation_status('x.rating', 'y.rating') }} as status,
    -- The moments of r's standard error where ratings are not normal.
    avg(x.z * y.z * x.z * y.z) as products,
    avg(x.z * y.z * (x.z * x.z + y.z * y.z)) as mixed,
    avg((x.z * x.z + y.z * y.z) * (x.z * x.z + y.z * y.z)) as squares
from ratings as y
inner join ratings as x
    on
        {{ same_grain('y', 'x', ['item_number', 'question'], without=['rater']) }}
        and y.rater collate "C" < x.rater  -- noqa: RF02
group by {{ grain('y') }}, x.rater, y.question
