with wordings as (
    select * from {{ ref('stg_wordings') }}
)

select
    study,
    wording,
    is_main,
    question,
    asked_wording,
    stem,
    instruction
from wordings
