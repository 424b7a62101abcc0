with judgments as (
    select
        dataset,
        rater,
        question,
        wording,
        valid_mass,
        (written_rating = modal_rating)::int as is_mode,
        {{ types_of('generic_type') }} as generic_type
    from {{ ref('judgments') }}
    where rater != 'human'
),

shares as (
    select
        dataset,
        rater,
        question,
        wording,
        generic_type,
        avg(is_mode)::double precision as share_mode,
        avg(valid_mass) as mean_valid_mass
    from judgments
    group by dataset, rater, question, wording, generic_type
),

wordings as (
    select * from {{ ref('wordings') }}
),

correlations as (
    select * from {{ ref('correlations') }}
    where analysis = 'written_vs_expected'
)

select
    correlations.study,
    shares.dataset,
    shares.rater,
    shares.question,
    wordings.wording,
    shares.generic_type,
    correlations.n,
    correlations.r,
    correlations.status,
    shares.share_mode,
    shares.mean_valid_mass
from shares
inner join wordings
    on shares.question = wordings.question and shares.wording = wordings.asked_wording
inner join correlations
    on
        (shares.dataset, shares.rater, shares.generic_type)
        = (correlations.dataset, correlations.rater, correlations.generic_type)
        and (shares.question, wordings.wording) = (correlations.y_question, correlations.wording)
