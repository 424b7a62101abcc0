with items as (
    select * from {{ ref('stg_items') }}
)

select
    study,
    dataset,
    item_number,
    sentence,
    subject,
    predicate,
    category,
    feature,
    comparison,
    generic_type,
    label,
    status,
    reason,
    flag,
    review,
    item_id
from items
