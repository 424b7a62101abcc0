-- Every rating trial of the study is a row of judgments, whether it was answered or skipped.
with counts as (
    select
        (
            select count(*) from {{ source('core', 'trials') }} as trials
            where trials.study = {{ this_study() }} and trials.purpose = 'rating'
        ) as trials,
        (
            select count(*) from {{ ref('judgments') }} as judgments
            where judgments.rater != 'human'
        ) as judgments
)

select * from counts
where trials != judgments
