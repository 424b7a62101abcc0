{#- Not read while parsing, so that one parse serves every study. -#}
{% macro this_study() -%}
    '{{ (env_var("GENLAKE_DBT_STUDY", "") if execute else "") | replace("'", "''") }}'
{%- endmacro %}

{% macro main_wording() -%}
    (select min(main.wording) from {{ ref('wordings') }} as main where main.is_main)
{%- endmacro %}

{#- Whatever schema a user's model asks for, since only this one is tested and then published. -#}
{% macro generate_schema_name(custom_schema_name, node) -%}
    {{ target.schema }}
{%- endmacro %}
