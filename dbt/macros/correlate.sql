{#- Aggregates a relation of paired ratings, x and y of an item_number, to a row per correlation.
    Its `lacking` says why a pair has no x, where that is not just a missing rating. The pairs are
    kept as arrays, so that the intervals rest on exactly the rows that were correlated. -#}
{% macro correlate(pairs) -%}
    select
        {{ grain() }},
        analysis,
        predictors_from,
        y_question,
        x_question,
        x_wording,
        regr_count(y, x) as n,
        {{ correlation('x', 'y') }} as r,
        case when {{ correlation_status('x', 'y') }} = 'ok' then regr_slope(y, x) end as slope,
        case
            when {{ correlation_status('x', 'y') }} = 'ok' then regr_intercept(y, x)
        end as intercept,
        case
            when count(lacking) = count(*) then min(lacking)
            when count(y) = 0 then 'no ratings of ' || y_question
            else {{ correlation_status('x', 'y') }}
        end as status,
        array_agg(item_number) filter (where x + y is not null) as item_numbers,
        array_agg(x) filter (where x + y is not null) as xs,
        array_agg(y) filter (where x + y is not null) as ys
    from {{ pairs }}
    group by {{ grain() }}, analysis, predictors_from, y_question, x_question, x_wording
{%- endmacro %}
