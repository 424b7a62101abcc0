select
    study_wordings.study,
    study_wordings.wording,
    study_wordings.is_main,
    questions.name as question,
    questions.wording as asked_wording,
    questions.stem,
    questions.instruction
from {{ source('core', 'study_wordings') }} as study_wordings
inner join {{ source('core', 'questions') }} as questions
    on study_wordings.question_id = questions.id
where study_wordings.study = {{ this_study() }}
