{#- A build starts from an empty schema, so it is spared the swaps and grants of dbt's own table.
    genlake's models describe only columns that they have. So they are spared the look-ups of
    `persist_docs` too, which cost more than most tables do. -#}
{% materialization new_table, adapter='postgres' %}
    {% set table = this.incorporate(type='table') %}
    {% set is_shipped = not model.path.startswith('own/') %}
    {% call statement('main') %}
        set local work_mem = '256MB';
        set local jit = off;
        {# A join to a table as small as the conditions is taken to leave one row. #}
        set local enable_nestloop = off;
        drop table if exists {{ table }} cascade;
        create unlogged table {{ table }} as (
            {{ sql }}
        );
        {% if is_shipped and config.persist_column_docs() %}
            comment on table {{ table }} is $text${{ model.description }}$text$;
            {% for name, column in model.columns.items() %}
                comment on column {{ table }}.{{ name }} is $text${{ column.description }}$text$;
            {% endfor %}
        {% endif %}
        analyze {{ table }}
    {% endcall %}
    {% if not is_shipped %}
        {% do persist_docs(table, model) %}
    {% endif %}
    {% do adapter.commit() %}
    {{ return({'relations': [table]}) }}
{% endmaterialization %}
