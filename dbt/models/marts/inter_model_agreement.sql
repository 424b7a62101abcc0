with pairs as (
    select * from {{ ref('model_agreement') }}
),

asked as (
    select distinct
        study,
        dataset,
        question,
        wording,
        measure,
        generic_type
    from {{ ref('human_agreement') }}
    where measure in ('written', 'expected')
)

select
    asked.study,
    asked.dataset,
    asked.question,
    asked.wording,
    asked.measure,
    asked.generic_type,
    count(pairs.r) as n_pairs,
    avg(pairs.r) as mean_r,
    case
        when count(pairs.r) > 0 then 'ok'
        else coalesce(min(pairs.status), 'needs two models')
    end as status
from asked
left join pairs
    on
        (asked.dataset, asked.question, asked.wording, asked.measure, asked.generic_type)
        = (pairs.dataset, pairs.question, pairs.wording, pairs.measure, pairs.generic_type)
group by
    asked.study, asked.dataset, asked.question, asked.wording, asked.measure, asked.generic_type
