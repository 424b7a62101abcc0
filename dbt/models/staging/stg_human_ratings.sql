select
    study_datasets.dataset,
    human_ratings.item_id,
    human_ratings.question_id,
    human_ratings.rating
from {{ source('core', 'study_datasets') }} as study_datasets
inner join {{ source('core', 'human_ratings') }} as human_ratings
    on study_datasets.dataset_id = human_ratings.dataset_id
where study_datasets.study = {{ this_study() }}
