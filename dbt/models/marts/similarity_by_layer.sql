with similarities as (
    select
        *,
        {{ labels_of('label') }} as label_used
    from {{ ref('subject_similarities') }}
)

select
    study,
    dataset,
    rater,
    label_used as label,
    quantifier,
    layer,
    count(*) as n,
    avg(similarity) as mean_similarity,
    stddev_samp(similarity) / sqrt(count(*)) as std_error,
    coalesce(min(reason), 'ok') as status
from similarities
group by study, dataset, rater, label_used, quantifier, layer
