"""Read a study's rows of a mart without building anything, by the SQL that dbt compiles for it.

A build of even a dozen models takes longer than the rating of a few sentences. dbt's tests of
the data do not run.
"""

from functools import cache

from psycopg.sql import Literal

from flows.runtime.dbt_build import DbtSession
from lake.database import Lake
from lake.errors import UserError

_ANY_STUDY = "genlake any study"


def with_mart(lake: Lake, study: str, mart: str) -> str:
    """Return a `with` clause that gives the mart, and each model under it, as `dbt_` + its name."""
    return _compiled(lake, mart).replace(f"'{_ANY_STUDY}'", Literal(study).as_string())


@cache
def _compiled(lake: Lake, mart: str) -> str:
    with DbtSession(lake, _ANY_STUDY) as dbt:
        dbt.begin("compile", f"--select=+{mart}", "--indirect-selection=empty")
        if not (answer := dbt.answer())["success"]:
            raise UserError(f"dbt failed: {answer['said'].strip()}")
    models = answer["nodes"]  # in the order in which they depend on each other
    clause = ",\n".join(f"{each['relation']} as (\n{each['sql']}\n)" for each in models)
    for each in models:
        clause = clause.replace(each["relation"], f"dbt_{each['name']}")
    return f"with {clause}\n"
