with items as (
    select * from {{ ref('items') }}
),

questions as (
    select * from {{ ref('stg_questions') }}
),

checks as (
    select * from {{ ref('stg_trials') }}
    where purpose = 'check'
)

select
    items.study,
    items.dataset,
    items.sentence,
    checks.rater,
    questions.question,
    checks.reply,
    checks.prompt_id,
    checks.written_rating = 1 as approved,
    -- The instruction spells out each answer, as in: 2 = "the comparison is too broad".
    substring(
        questions.instruction, nullif(checks.written_rating, 1) || ' = "([^"]+)"'
    ) as objection,
    coalesce(checks.skip_reason, checks.written_reason) as reason,
    case
        when checks.expected_rating is not null then checks.distribution[1] / checks.valid_mass
    end as approval_probability
from checks
inner join items on checks.dataset = items.dataset and checks.item_id = items.item_id
inner join questions on checks.question_id = questions.question_id
