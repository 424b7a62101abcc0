select
    id as question_id,
    name as question,
    wording,
    instruction,
    scale_low,
    scale_high
from {{ source('core', 'questions') }}
