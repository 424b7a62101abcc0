with changes as (
    select
        *,
        expected_rating - baseline_rating as change
    from {{ ref('steered_judgments') }}
)

select
    study,
    dataset,
    rater,
    factor,
    layer,
    fitted_to,
    dose,
    count(change) as n,
    avg(change) as mean_change,
    avg(valid_mass) as mean_valid_mass,
    stddev_samp(change) / sqrt(nullif(count(change), 0)) as std_error
from changes
group by study, dataset, rater, factor, layer, fitted_to, dose
