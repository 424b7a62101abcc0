{#- The study's name as a literal. It is empty while parsing, so one parse serves every study. -#}
{% macro this_study() -%}
    '{{ (env_var("GENLAKE_DBT_STUDY", "") if execute else "") | replace("'", "''") }}'
{%- endmacro %}

{% macro main_wording() -%}
    (select min(main.wording) from {{ ref('wordings') }} as main where main.is_main)
{%- endmacro %}

{#- Ignore the schema that a user's model asks for: only the target is tested and published. -#}
{% macro generate_schema_name(custom_schema_name, node) -%}
    {{ target.schema }}
{%- endmacro %}

{#- The raters that a later wave has followed. Results over models count each model once. -#}
{% macro ended_waves() -%}
    (
        select ended.rater from {{ source('core', 'study_raters') }} as ended
        where ended.study = {{ this_study() }} and ended.next_wave is not null
    )
{%- endmacro %}
