"""Studies, runs, progress and failures."""

from typing import TextIO

from sqlalchemy import Engine

from lake.queries import query
from reporting.formats import write_table

_STUDIES = """
    with work as (
        select study, rater, skip_reason, judgments.run_id
        from core.trials left join core.judgments using (prompt_id)
        union all
        select study, rater, skip_reason, readings.run_id
        from core.probe_trials left join core.readings using (probe_id)
        union all
        select study, rater, null, steered_judgments.run_id
        from core.steering_trials left join core.steered_judgments using (push_id)
    )
    select
        studies.name as study, rater,
        count(run_id) as stored,
        count(rater) - count(run_id) - count(skip_reason) as missing,
        count(skip_reason) as skipped
    from core.studies
    left join work on studies.name = work.study
    group by 1, 2
    order by 1, 2
"""

# A killed run cannot say so itself, but its connection, and the lock held by that, are gone.
_RUNS = """
    select
        id as run, study,
        case
            when status = 'running' and not exists (
                select from pg_locks where locktype = 'advisory' and granted and pid = backend_pid
            ) then 'interrupted'
            else status
        end as status,
        to_char(started_at at time zone 'UTC', 'YYYY-MM-DD HH24:MI') as "started (UTC)",
        date_trunc('second', finished_at - started_at) as took,
        (select count(*) from core.judgments where run_id = runs.id)
            + (select count(*) from core.readings where run_id = runs.id)
            + (select count(*) from core.steered_judgments where run_id = runs.id) as computed,
        left(split_part(error, e'\\n', 1), 200) as error
    from core.runs
    order by id desc
    limit 20
"""


def write_status(engine: Engine, out: TextIO) -> None:
    studies = query(engine, _STUDIES)
    if not studies.rows:
        out.write("No studies yet. `genlake run` runs the starter study.\n")
        return
    write_table(studies, out, "Judgments by study")
    write_table(query(engine, _RUNS), out, "Latest runs")
