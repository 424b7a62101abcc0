{% set direction = "dataset, rater, condition, stage, fitted_to, factor, layer" %}
{% set up_then_down = 'order by dose < 0, sentence collate "C"' %}

with directions as (
    select
        *,
        max(layer) filter (where is_peak) over fit as headline_layer,
        max(factor) filter (where is_peak) over fit as peak_factor,
        min(layer) over fit as first_layer,
        bool_or(status = 'ok' and not is_random) over fit as has_a_factor,
        unnest(case
            when fitted_on = 'training' then array['held_out']
            when is_main then array['sweep', 'swap']
            else array['sweep']
        end) as stage
    from {{ ref('stg_directions') }}
    where shuffled_from is null
    window fit as (partition by dataset, rater, condition, fitted_on, fitted_to)
),

trials as (
    select
        *,
        expected_rating - baseline_rating as rise
    from {{ ref('stg_steering_trials') }}
    where stage != 'shuffled'
),

-- An item's slope goes through the origin, as no push makes no change. It needs every dose.
by_item as (
    select
        {{ direction }},
        sentence,
        min(dose) as dose,
        sum(dose * rise) / sum(dose * dose) as slope
    from trials
    group by {{ direction }}, sentence
    having count(rise) = count(*)
),

by_direction as (
    select
        {{ direction }},
        avg(slope) as mean_slope,
        array_agg(sentence {{ up_then_down }}) as sentences,
        array_agg(slope {{ up_then_down }}) as slopes,
        array_agg(slope order by sentence collate "C") filter (where dose > 0) as up,
        array_agg(-slope order by sentence collate "C") filter (where dose < 0) as down
    from by_item
    group by {{ direction }}
),

by_dose as (
    select
        {{ direction }},
        avg(baseline_valid_mass) as baseline_mass,
        avg(valid_mass) as mass
    from trials
    group by {{ direction }}, dose
),

masses as (
    select
        {{ direction }},
        avg(baseline_mass) as baseline_valid_mass,
        min(mass) as lowest_valid_mass
    from by_dose
    group by {{ direction }}
),

shuffled as (
    select
        dataset,
        rater,
        condition,
        fitted_to,
        factor,
        layer,
        case when fitted_on = 'training' then 'held_out' else 'sweep' end as stage,
        array_agg(effect order by control collate "C") as shuffled_effects,
        array_agg(relative_length order by control collate "C") as relative_lengths
    from {{ ref('shuffled_effects') }}
    where status = 'ok'
    group by dataset, rater, condition, fitted_on, fitted_to, factor, layer
)

select  -- noqa: ST06
    directions.dataset,
    directions.rater,
    directions.condition,
    directions.stage,
    directions.fitted_to,
    directions.factor,
    directions.is_random,
    directions.peak_factor,
    {{ main_wording() }} as wording,
    case
        when directions.stage = 'sweep' then directions.layer
        else directions.headline_layer
    end as layer,
    coalesce(directions.layer = directions.headline_layer, false) as is_headline,
    by_direction.mean_slope,
    by_direction.sentences,
    by_direction.slopes,
    by_direction.up,
    by_direction.down,
    shuffled.shuffled_effects,
    shuffled.relative_lengths,
    directions.n as fitted_items,
    directions.held_constant,
    masses.baseline_valid_mass,
    masses.lowest_valid_mass,
    nullif(concat_ws(
        '; ',
        {{ steering_faults('directions', ['directions.factor']) }},
        directions.doubt,
        case
            when
                directions.status = 'ok' and not directions.is_random
                and {{ predicts_nothing('directions.cv_r', 'directions.n') }}
                then 'the direction does not predict held-out ratings'
        end,
        case
            when masses.lowest_valid_mass < 0.8 * masses.baseline_valid_mass
                then 'valid mass falls under the push'
        end
    ), '') as health,
    case
        when directions.status != 'ok' and directions.stage = 'held_out'
            then directions.status || ' in the training half'
        when directions.status != 'ok' then directions.status
        when not directions.has_a_factor then 'no factor has a direction'
        when directions.stage != 'sweep' and directions.headline_layer is null
            then 'no headline layer'
        when directions.stage = 'swap' and masses.stage is null
            then 'too few items, or the two quarters share a rating'
        else 'ok'
    end as status
from directions
left join by_direction using ({{ direction }})  -- noqa: ST07
left join shuffled using ({{ direction }})  -- noqa: ST07
left join masses using ({{ direction }})  -- noqa: ST07
where
    directions.stage = 'sweep'
    or directions.layer = coalesce(directions.headline_layer, directions.first_layer)
