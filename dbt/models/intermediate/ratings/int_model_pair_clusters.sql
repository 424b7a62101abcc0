{% set pair = grain(first=['question', 'other_rater', 'shared']) %}

with ratings as (
    select * from {{ ref('int_model_scores') }}
),

by_cluster as (
    select
        {{ grain('y') }},
        y.question,
        x.rater as other_rater,
        clusters.shared,
        count(*) as size,
        sum(x.z * y.z) as products,
        sum(x.z * x.z + y.z * y.z) as squares
    from ratings as y
    inner join {{ ref('int_item_clusters') }} as clusters
        on
            (y.dataset, y.generic_type, y.item_number)
            = (clusters.dataset, clusters.generic_type, clusters.item_number)
    inner join ratings as x
        on
            {{ same_grain('y', 'x', ['item_number', 'question'], without=['rater']) }}
            and y.rater collate "C" < x.rater  -- noqa: RF02
    where x.z + y.z is not null
    group by {{ grain('y') }}, y.question, x.rater, clusters.shared, clusters.cluster_name
)

-- The moments of r's standard error, where a cluster's items count as one.
select
    {{ pair }},
    greatest(sum(size) ^ 2 / sum(size ^ 2) - 1, 2)::float as df,
    sum(products * products) / sum(size) as products,
    sum(products * squares) / sum(size) as mixed,
    sum(squares * squares) / sum(size) as squares
from by_cluster
group by {{ pair }}
