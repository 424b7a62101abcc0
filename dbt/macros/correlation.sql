{#- Pearson's correlation over the rows that have both x and y, and why there is none. -#}

{% macro correlation(x, y) -%}
    case
        when {{ correlation_status(x, y) }} = 'ok'
            then greatest(-1, least(1, corr({{ x }}, {{ y }})))
    end
{%- endmacro %}

{#- 'ok', or why there is no r. corr() of a constant can be rounding noise, not NULL. -#}
{% macro correlation_status(x, y) -%}
    case
        when regr_count({{ x }}, {{ y }}) < 3 then 'too few items: needs 3'
        when least({{ spread(x, y) }}, {{ spread(y, x) }}) < 1e-9 then 'constant ratings'
        else 'ok'
    end
{%- endmacro %}

{% macro spread(x, paired_with) -%}
    max({{ x }}) filter (where {{ paired_with }} is not null)
    - min({{ x }}) filter (where {{ paired_with }} is not null)
{%- endmacro %}

{#- n times the robust variance of Fisher's z, from a relation with int_model_pairs' moments. -#}
{% macro z_spread(r, moments) -%}
    ({{ moments }}.products - {{ r }} * {{ moments }}.mixed + {{ r }} ^ 2 * {{ moments }}.squares / 4)
    / (1 - {{ r }} ^ 2) ^ 2
{%- endmacro %}
