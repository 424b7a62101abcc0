with ratings as (
    select * from {{ ref('int_ratings') }}
),

people as (
    select * from ratings
    where rater = 'human'
),

raters as (
    select
        {{ grain(first=['item_number', 'question'], without=['rater']) }},
        rater,
        rating,
        'human_agreement' as analysis
    from ratings
    where rater != 'human'
    union all
    select
        {{ grain(first=['item_number', 'question'], without=['rater']) }},
        rater_group as rater,
        rating,
        'group_agreement' as analysis
    from {{ ref('int_group_ratings') }}
),

pairs as (
    select
        {{ grain('raters') }},
        raters.item_number,
        raters.analysis,
        'human' as predictors_from,
        raters.question as y_question,
        raters.question as x_question,
        raters.wording as x_wording,
        raters.rating as y,
        people.rating as x,
        case
            when people.rating is null then 'no human ratings'
            when raters.rating is null and raters.analysis = 'group_agreement'
                then 'fewer than two models in the group have ratings'
        end as lacking
    from raters
    left join people
        on {{ same_grain('raters', 'people', ['item_number', 'question'], ['rater', 'measure']) }}
)

{{ correlate('pairs') }}
