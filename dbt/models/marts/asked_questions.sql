with asked as (
    select distinct
        question_id,
        purpose
    from {{ ref('stg_trials') }}
    where prompt_id is not null
)

select
    {{ this_study() }}::text as study,
    asked.purpose,
    questions.name as question,
    questions.wording,
    questions.stem,
    questions.instruction
from asked
inner join {{ source('core', 'questions') }} as questions on asked.question_id = questions.id
