with ratings as (
    select * from {{ ref('int_rule_ratings') }}
),

sources as (
    select
        {{ grain() }},
        item_number,
        rater_group,
        acceptability,
        unnest(array['own', 'human', 'group', 'others']) as predictors_from,
        unnest(array[
            prevalence, human_prevalence, group_prevalence, others_prevalence
        ]) as prevalence,
        unnest(array[
            cue_validity, human_cue_validity, group_cue_validity, others_cue_validity
        ]) as cue_validity
    from ratings
),

analyses as (
    select unnest(array['high_cue_validity', 'low_cue_validity']) as analysis
),

members as (
    select
        sources.*,
        analyses.analysis,
        -- The margin keeps a mean of exactly 1.3 low, whichever way it was rounded.
        (sources.cue_validity > 1.3 + 1e-9) = (analyses.analysis = 'high_cue_validity') as is_member
    from sources
    cross join analyses
    where
        sources.predictors_from = 'own'
        or (sources.predictors_from = 'human' and sources.rater != 'human')
        or (sources.predictors_from in ('group', 'others') and sources.rater_group is not null)
),

all_pairs as (
    select
        *,
        unnest(array['acceptability', 'acceptability', 'cue_validity']) as y_question,
        unnest(array['prevalence', 'cue_validity', 'prevalence']) as x_question,
        unnest(array[acceptability, acceptability, cue_validity]) as y,
        unnest(array[prevalence, cue_validity, prevalence]) as any_x
    from members
),

pairs as (
    select
        *,
        wording as x_wording,
        case when is_member then any_x end as x,
        case
            when cue_validity + any_x is not null then null
            when predictors_from = 'human' then 'no human ratings'
            when predictors_from != 'own' then 'fewer than two models in the group have ratings'
            when cue_validity is null then 'no ratings of cue_validity'
            else 'no ratings of prevalence'
        end as lacking
    from all_pairs
    where predictors_from = 'own' or y_question = 'acceptability'
)

{{ correlate('pairs') }}
