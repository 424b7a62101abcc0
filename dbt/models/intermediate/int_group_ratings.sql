with ratings as (
    select * from {{ ref('int_ratings') }}
)

select
    dataset,
    item_number,
    generic_type,
    rater_group,
    measure,
    wording,
    question,
    -- The mean of one model is that model's rating, which would pass for a second result.
    case when count(rating) > 1 then avg(rating) end as rating
from ratings
where rater_group is not null
group by dataset, item_number, generic_type, rater_group, measure, wording, question
