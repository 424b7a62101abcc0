{% macro this_study() -%}
    '{{ env_var("GENLAKE_DBT_STUDY", "") | replace("'", "''") }}'
{%- endmacro %}

{% macro main_wording() -%}
    (select min(main.wording) from {{ ref('wordings') }} as main where main.is_main)
{%- endmacro %}
