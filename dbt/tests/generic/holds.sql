{#- Fails on the rows where the condition is false; NULL passes, as in a check constraint. -#}
{% test holds(model, condition) %}
select * from {{ model }}
where not ({{ condition }})
{% endtest %}
