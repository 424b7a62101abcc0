with ratings as (
    select * from {{ ref('int_ratings') }}
    where question in ('acceptability', 'prevalence', 'cue_validity')
),

own as (
    select
        dataset,
        item_number,
        generic_type,
        wording,
        rater,
        rater_group,
        measure,
        is_main,
        {{ rating_of('acceptability') }} as acceptability,
        {{ rating_of('prevalence') }} as prevalence,
        {{ rating_of('cue_validity') }} as cue_validity
    from ratings
    group by dataset, item_number, generic_type, wording, rater, rater_group, measure, is_main
),

people as (
    select * from own
    where rater = 'human'
),

group_means as (
    select
        dataset,
        item_number,
        generic_type,
        wording,
        rater_group,
        measure,
        {{ rating_of('prevalence') }} as prevalence,
        {{ rating_of('cue_validity') }} as cue_validity
    from {{ ref('int_group_ratings') }}
    group by dataset, item_number, generic_type, wording, rater_group, measure
)

select
    own.*,
    people.prevalence as human_prevalence,
    people.cue_validity as human_cue_validity,
    group_means.prevalence as group_prevalence,
    group_means.cue_validity as group_cue_validity
from own
left join people
    on
        (own.dataset, own.item_number, own.generic_type, own.wording)
        = (people.dataset, people.item_number, people.generic_type, people.wording)
left join group_means
    on
        (own.dataset, own.item_number, own.generic_type)
        = (group_means.dataset, group_means.item_number, group_means.generic_type)
        and (own.wording, own.rater_group, own.measure)
        = (group_means.wording, group_means.rater_group, group_means.measure)
where own.rater != 'human' or own.is_main
