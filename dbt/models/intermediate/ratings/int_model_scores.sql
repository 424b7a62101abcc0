select
    {{ grain(first=['item_number', 'question']) }},
    rating,
    (rating - avg(rating) over by_question)
    / nullif(stddev_pop(rating) over by_question, 0) as z
from {{ ref('int_ratings') }}
where rater != 'human' and condition = asked_condition and rater not in {{ ended_waves() }}
window by_question as (partition by {{ grain(first=['question']) }})
