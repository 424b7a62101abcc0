{% macro this_study() -%}
    '{{ env_var("GENLAKE_DBT_STUDY", "") | replace("'", "''") }}'
{%- endmacro %}
