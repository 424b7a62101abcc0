with ratings as (
    select * from {{ ref('int_rule_ratings') }}
    where rater != 'human'
),

halves as (
    select * from {{ ref('int_prevalence_halves') }}
),

analyses as (
    select unnest(array['prevalence_agreed', 'prevalence_disputed']) as analysis
),

pairs as (
    select
        {{ grain('ratings') }},
        ratings.item_number,
        analyses.analysis,
        'own' as predictors_from,
        'prevalence' as x_question,
        ratings.wording as x_wording,
        unnest(array['acceptability', 'cue_validity']) as y_question,
        unnest(array[ratings.acceptability, ratings.cue_validity]) as y,
        case when halves.half = analyses.analysis then ratings.prevalence end as x,
        case
            when halves.half is null then 'fewer than two models have ratings of prevalence'
        end as lacking
    from ratings
    cross join analyses
    left join halves on {{ same_grain('ratings', 'halves', ['item_number'], without=['rater']) }}
)

{{ correlate('pairs') }}
