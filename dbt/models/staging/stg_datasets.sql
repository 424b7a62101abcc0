select
    study_datasets.dataset,
    datasets.source,
    datasets.citation
from {{ source('core', 'study_datasets') }} as study_datasets
inner join {{ source('core', 'datasets') }} as datasets on study_datasets.dataset_id = datasets.id
where study_datasets.study = {{ this_study() }}
