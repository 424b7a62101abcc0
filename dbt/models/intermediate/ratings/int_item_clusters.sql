{% set fewest_clusters = 5 %}
{% set stray_items = 0.05 %}

-- The kinds and properties that repeat, by the thresholds of analysis/resampling/clusters.py.
with items as (
    select
        dataset,
        item_number,
        subject,
        predicate,
        regexp_replace(lower(sentence), '^(a|an|the) |[.!?]$', '', 'g') as words,
        {{ types_of('generic_type') }} as generic_type
    from {{ ref('items') }}
),

named as (
    select
        dataset,
        item_number,
        generic_type,
        unnest(array['kind', 'property']) as shared,
        unnest(array[
            coalesce(lower(subject), split_part(words, ' ', 1)),
            coalesce(lower(predicate), substr(words, strpos(words, ' ') + 1))
        ]) as cluster_name
    from items
),

repeated as (
    select
        dataset,
        generic_type,
        shared
    from named
    group by dataset, generic_type, shared
    having
        count(distinct cluster_name) >= {{ fewest_clusters }}
        and count(distinct cluster_name) < (1 - {{ stray_items }}) * count(*)
)

select named.*
from named
inner join repeated using (dataset, generic_type, shared)  -- noqa: ST07
