with ratings as (
    select * from {{ ref('int_ratings') }}
),

people as (
    select * from ratings
    where rater = 'human'
),

raters as (
    select
        dataset,
        item_number,
        generic_type,
        wording,
        question,
        measure,
        rater,
        rating,
        'human_agreement' as analysis
    from ratings
    where rater != 'human'
    union all
    select
        dataset,
        item_number,
        generic_type,
        wording,
        question,
        measure,
        rater_group as rater,
        rating,
        'group_agreement' as analysis
    from {{ ref('int_group_ratings') }}
),

pairs as (
    select
        raters.dataset,
        raters.rater,
        raters.measure,
        raters.wording,
        raters.generic_type,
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
        on
            (raters.dataset, raters.item_number, raters.generic_type)
            = (people.dataset, people.item_number, people.generic_type)
            and (raters.wording, raters.question) = (people.wording, people.question)
)

{{ correlate('pairs') }}
