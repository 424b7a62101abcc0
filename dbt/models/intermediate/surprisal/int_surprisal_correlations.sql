with scores as (
    select
        scores.dataset,
        items.item_number,
        scores.rater,
        scores.p_acceptability,
        scores.slor,
        {{ types_of('scores.generic_type') }} as generic_type
    from {{ ref('sentence_scores') }} as scores
    inner join {{ ref('items') }} as items
        on scores.dataset = items.dataset and scores.sentence = items.sentence
    where scores.quantifier = 'none'
),

people as (
    select * from {{ ref('int_ratings') }}
    where rater = 'human' and question = 'acceptability' and is_main
),

pairs as (
    select
        scores.dataset,
        scores.rater,
        scores.item_number,
        scores.generic_type,
        conditions.condition,
        {{ main_wording() }} as wording,
        {{ main_wording() }} as x_wording,
        'human_agreement' as analysis,
        'human' as predictors_from,
        'acceptability' as y_question,
        'acceptability' as x_question,
        people.rating as x,
        unnest(array['p_acceptability', 'slor']) as measure,
        unnest(array[scores.p_acceptability, scores.slor]) as y,
        case when people.rating is null then 'no human ratings' end as lacking
    from scores
    inner join {{ ref('conditions') }} as conditions on scores.dataset = conditions.dataset
    left join people
        on
            conditions.condition = people.condition
            and (scores.dataset, scores.item_number, scores.generic_type)
            = (people.dataset, people.item_number, people.generic_type)
)

{{ correlate('pairs') }}
