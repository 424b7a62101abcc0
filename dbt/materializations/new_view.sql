{#- A build starts from an empty schema, so it is spared the swaps and grants of dbt's own view. -#}
{% materialization new_view, adapter='postgres' %}
    {% set view = this.incorporate(type='view') %}
    {% call statement('main') %}
        drop view if exists {{ view }} cascade;
        create view {{ view }} as (
            {{ sql }}
        )
    {% endcall %}
    {% do adapter.commit() %}
    {{ return({'relations': [view]}) }}
{% endmaterialization %}
