with waves as (
    select
        members.rater as earlier_rater,
        members.next_wave as rater,
        bool_and(measures.measure = 'expected') as is_expected
    from {{ source('core', 'study_raters') }} as members
    inner join {{ ref('rater_measures') }} as measures
        on measures.rater in (members.rater, members.next_wave)
    where members.study = {{ this_study() }} and members.next_wave is not null
    group by members.rater, members.next_wave
),

answers as (
    select * from {{ ref('trials') }}
    where wave is not null
),

-- A prompt that several items share is repeated under one of them, and stands for all.
repeats as (
    select distinct on (answers.prompt_id)
        answers.prompt_id,
        again.expected_rating,
        coalesce(
            again.written_rating, (questions.answers ->> again.written_answer)::double precision
        ) as written_rating
    from {{ ref('stg_trials') }} as again
    inner join {{ ref('stg_questions') }} as questions on again.question_id = questions.question_id
    inner join {{ ref('items') }} as items
        on again.dataset = items.dataset and again.item_id = items.item_id
    inner join answers
        on
            (again.dataset, items.sentence, again.rater, questions.question, again.condition)
            = (
                answers.dataset, answers.sentence, answers.rater, answers.question,
                answers.condition
            )
    where again.purpose = 'repeat' and again.prompt_id is not null and not again.is_missing
    order by answers.prompt_id
)

select  -- noqa: ST06
    later.dataset,
    waves.rater,
    waves.earlier_rater,
    case when waves.is_expected then 'expected' else 'written' end as measure,
    later.question,
    later.condition,
    later.prompt_id::text,
    later.scale_high - later.scale_low as span,
    case when waves.is_expected then earlier.expected_rating else earlier.written_rating end
        as before,  -- noqa: RF04
    case when waves.is_expected then later.expected_rating else later.written_rating end
        as after,  -- noqa: RF04
    case when waves.is_expected then repeats.expected_rating else repeats.written_rating end
        as again,
    repeats.prompt_id is not null as is_repeated
from waves
inner join answers as later on waves.rater = later.rater
inner join answers as earlier
    on
        (waves.earlier_rater, later.dataset, later.item_number, later.question, later.condition)
        = (earlier.rater, earlier.dataset, earlier.item_number, earlier.question, earlier.condition)
left join repeats on later.prompt_id = repeats.prompt_id
