with correlations as (
    select * from {{ ref('correlations') }}
)

select
    study,
    dataset,
    rater,
    y_question as question,
    wording,
    measure,
    generic_type,
    n,
    r,
    status
from correlations
where analysis = 'human_agreement'
