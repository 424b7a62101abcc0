select
    trials.dataset,
    trials.item_id,
    trials.question_id,
    trials.rater,
    trials.purpose,
    study_raters.rater_group,
    trials.prompt_id,
    trials.skip_reason,
    judgments.reply,
    judgments.finish_reason,
    judgments.written_rating,
    judgments.written_reason,
    judgments.expected_rating,
    judgments.expected_reason,
    judgments.valid_mass,
    judgments.modal_rating,
    judgments.distribution
from {{ source('core', 'trials') }} as trials
inner join {{ source('core', 'study_raters') }} as study_raters
    on trials.study = study_raters.study and trials.rater = study_raters.rater
left join {{ source('core', 'judgments') }} as judgments on trials.prompt_id = judgments.prompt_id
where trials.study = {{ this_study() }}
