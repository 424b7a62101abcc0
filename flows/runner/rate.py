"""Have a study's models rate its items, and return the judgments. Nothing is published."""

import logging
from pathlib import Path

from psycopg.sql import Literal

from engine.study.design import Study
from flows.runner.measure import measure_in_rounds
from flows.runner.options import RunOptions
from flows.runner.register import register_failures, register_models, register_study
from flows.runner.start import open_run
from flows.runner.summary import notes
from flows.runtime.dbt_query import with_mart
from lake.database import Lake
from lake.errors import UserError
from lake.queries import Result, query

log = logging.getLogger("genlake")

_IN_ORDER = """
    select dbt_judgments.* from dbt_judgments join dbt_items using (study, dataset, sentence)
    order by item_number, array_position({}::text[], question)
"""


def rate_items(lake: Lake, path: Path, study: Study) -> Result:
    """Store a new study's missing judgments, and return the rows that `marts.judgments` would get.

    They are in the order of its items and questions. A local model stays loaded.
    """
    with open_run(lake, path, study, RunOptions(), builds_marts=False) as run:
        plan = run.plan
        register_failures(plan, run.id, plan.unavailable)
        plan.check_someone_takes_part()
        for note in notes(plan):
            log.info("%s", note)
        register_study(plan)
        register_models(plan, run.id)
        run.processes.start(dbt=False)

        def flow() -> None:
            if failures := measure_in_rounds(plan, run.id, None, keep_model=True)[1]:
                raise UserError(failures)

        run.processes.run_flow("genlake-rate", run.id, None, flow)
        select = _IN_ORDER.format(Literal(study.file.questions).as_string())
        return query(lake.engine, with_mart(lake, study.name, "judgments") + select, bulk=True)
