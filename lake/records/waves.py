"""Find the waves in which a study's hosted models have been asked."""

from typing import Any

from sqlalchemy import Engine

from lake.queries import query

_ASKED = """
    with answering as (
        select distinct rater_id from core.prompts
        where id in (select prompt_id from core.judgments)
            or id in (select prompt_id from core.batched_prompts)
    )
    select (array_agg(model order by runs.id desc))[1]
    from core.runs
    cross join jsonb_array_elements(settings -> 'models') with ordinality as listed (model, place)
    join core.run_raters on (run_id, rater) = (runs.id, model ->> 'name')
    join answering using (rater_id)
    where study = %s and model ->> 'wave' is not null
    group by rater
    order by max(array[runs.id, place])
"""


def asked_waves(engine: Engine, study: str) -> list[dict[str, Any]]:
    """Return the keys of `[[models]]` of each wave that got any answer, the earliest first.

    The order is that of the last run that had them.
    """
    return [keys for (keys,) in query(engine, _ASKED, [study], bulk=True).rows]
