-- noqa: disable=RF02
with ratings as (
    select * from {{ ref('int_ratings') }}
    where rater != 'human' or is_main
),

-- Two ratings of one item by one rater, which differ in the question, measure or wording alone.
pairs as (
    select
        {{ grain('y') }},
        y.item_number,
        'own' as predictors_from,
        y.question as y_question,
        x.question as x_question,
        x.wording as x_wording,
        y.rating as y,
        x.rating as x,
        case
            when y.question != x.question then 'factors'
            when y.measure != x.measure then 'written_vs_expected'
            else 'wordings'
        end as analysis,
        case when x.rating is null then 'no ratings of ' || x.question end as lacking
    from ratings as y
    inner join ratings as x
        on {{ same_grain('y', 'x', ['item_number'], without=['measure', 'wording']) }}
    where
        (y.measure = x.measure and y.wording = x.wording and y.question collate "C" < x.question)
        or (y.question = x.question and y.wording = x.wording and y.measure > x.measure)
        or (
            y.question = x.question and y.measure = x.measure and y.asked_wording != x.asked_wording
            and (y.is_main, y.wording collate "C") < (x.is_main, x.wording)
        )
)

{{ correlate('pairs') }}
