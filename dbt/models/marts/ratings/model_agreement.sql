-- The variance of Fisher's z, times n, where kinds or properties are the sample.
with clustered as (
    select
        {{ grain('own') }},
        own.question,
        own.other_rater,
        min(clusters.df) as df,
        max({{ z_spread('own.r', 'clusters') }})
        + (count(*) - 1) * greatest(
            min({{ z_spread('own.r', 'clusters') }} - {{ z_spread('own.r', 'own') }}), 0
        ) as spread
    from {{ ref('int_model_pairs') }} as own
    inner join {{ ref('int_model_pair_clusters') }} as clusters
        on {{ same_grain('own', 'clusters', ['question', 'other_rater']) }}
    where abs(own.r) < 1 - 1e-9
    group by {{ grain('own') }}, own.question, own.other_rater
),

pairs as (
    select
        own.*,
        -- Half the interval of Fisher's z, from the largest of its errors.
        case
            when own.n > 3 and abs(own.r) < 1 - 1e-9
                then greatest(
                    (1.96 + 2.4 / (own.n - 3))
                    * sqrt(greatest(1, {{ z_spread('own.r', 'own') }}) / (own.n - 3)),
                    (1.96 + 2.4 / clustered.df + 3.5 / clustered.df ^ 2)
                    * sqrt(abs(clustered.spread) / own.n * (1 + 3 / clustered.df))
                )
        end as reach
    from {{ ref('int_model_pairs') }} as own
    left join clustered on {{ same_grain('own', 'clustered', ['question', 'other_rater']) }}
),

health as (
    select * from {{ ref('rater_health') }}
)

select
    {{ this_study() }}::text as study,
    pairs.dataset,
    pairs.rater,
    pairs.other_rater,
    pairs.question,
    {{ grain('pairs', ['wording'], without=['dataset', 'rater']) }},
    pairs.n,
    pairs.r,
    pairs.status,
    tanh(atanh(pairs.r) - pairs.reach) as ci_low,
    tanh(atanh(pairs.r) + pairs.reach) as ci_high,
    nullif(concat_ws('; ', {{ faults_of('one') }}, {{ faults_of('other') }}), '') as health
from pairs
left join health as one on {{ same_grain('pairs', 'one', ['question']) }}
left join health as other
    on
        {{ same_grain('pairs', 'other', ['question'], without=['rater']) }}
        and pairs.other_rater = other.rater
