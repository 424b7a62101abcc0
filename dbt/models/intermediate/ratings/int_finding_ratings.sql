select
    judgments.dataset,
    judgments.sentence,
    judgments.rater,
    judgments.question,
    used.wording,
    judgments.conditions,
    judgments.valid_mass,
    items.item_number as item,
    judgments.written_rating as written,
    judgments.expected_rating as expected
from {{ ref('judgments') }} as judgments
inner join {{ ref('items') }} as items using (dataset, sentence)  -- noqa: ST07
left join {{ ref('wordings') }} as used
    on
        judgments.rater != 'human'
        and (judgments.question, judgments.wording) = (used.question, used.asked_wording)
where judgments.rater = 'human' or (judgments.prompt_id is not null and used.wording is not null)
