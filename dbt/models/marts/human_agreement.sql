with ratings as (
    select * from {{ ref('ratings') }}
),

people as (
    select * from ratings
    where rater = 'human'
),

pairs as (
    select
        ratings.study,
        ratings.dataset,
        ratings.rater,
        ratings.question,
        ratings.wording,
        ratings.measure,
        ratings.rating as model_rating,
        people.rating as human_rating,
        -- Each item counts towards its own type, if it has one, and towards all.
        unnest(array_remove(array['all', ratings.generic_type], null)) as generic_type
    from ratings
    left join people
        on
            ratings.dataset = people.dataset
            and ratings.sentence = people.sentence
            and ratings.question = people.question
    where ratings.rater != 'human'
)

select
    study,
    dataset,
    rater,
    question,
    wording,
    measure,
    generic_type,
    regr_count(model_rating, human_rating) as n,
    {{ correlation('model_rating', 'human_rating') }} as r,
    case
        when count(human_rating) = 0 then 'no human ratings'
        when count(model_rating) = 0 then 'no model ratings'
        else {{ correlation_status('model_rating', 'human_rating') }}
    end as status
from pairs
group by study, dataset, rater, question, wording, measure, generic_type
