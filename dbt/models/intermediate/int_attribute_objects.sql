with cells as (
    select
        *,
        count(*) over (partition by dataset, attribute, text_value) as copies,
        dense_rank() over (
            partition by dataset, attribute, number_value order by text_value
        ) as spelling
    from {{ ref('item_attributes') }}
),

-- Codes such as 01, or 1.1 beside 1.10, stay text. A word gets its commonest case, as in formulas.
typed as (
    select
        dataset,
        sentence,
        attribute,
        case
            when
                bool_and(number_value is not null and spelling = 1 and text_value !~ '^0[0-9]')
                    over (partition by dataset, attribute)
                then to_jsonb(number_value)
            else to_jsonb(first_value(text_value) over alike)
        end as cell
    from cells
    window alike as (
        partition by dataset, attribute, lower(text_value)
        order by copies desc, text_value collate "C" desc  -- noqa: RF02,RF03
    )
)

select
    dataset,
    sentence,
    jsonb_object_agg(attribute, cell) as attributes
from typed
group by dataset, sentence
