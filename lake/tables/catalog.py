"""Find every table of `core` and `report`: the shared ones, and each experiment's own.

Packs and purges follow foreign keys, so a table that had not been imported yet would lose its
rows. Code that needs all tables therefore asks here, and never reads `metadata` directly.
"""

from functools import cache
from importlib import import_module
from pathlib import Path

from sqlalchemy import MetaData, Table

from lake.tables.base import metadata
from lake.tables.report.history import history
from lake.tables.runs import publications
from lake.tables.studies import studies, study_history

_CODE = Path(__file__).parents[2]
_DEFINITIONS = ("lake/tables/**/[a-z]*.py", "experiments/*/*tables.py")


@cache
def all_tables() -> MetaData:
    """Import every module that defines tables, and return the tables' metadata."""
    for pattern in _DEFINITIONS:
        for file in sorted(_CODE.glob(pattern)):
            import_module(".".join(file.relative_to(_CODE).with_suffix("").parts))
    return metadata


def study_tables() -> list[Table]:
    """Return the tables that hold a study's present design, each after those that it refers to."""
    core = (table for table in all_tables().sorted_tables if table.schema == "core")
    by_study = (table for table in core if "study" in table.primary_key.c)
    return [table for table in by_study if table not in (publications, study_history)]


def shared_tables() -> list[Table]:
    """Return the tables of materials, observations, decisions and runs, in dependency order."""
    by_study = [*study_tables(), studies, study_history, publications]
    return [t for t in all_tables().sorted_tables if t.schema == "core" and t not in by_study]


def is_observation(table: Table) -> bool:
    """Say whether a table's rows are models' answers, each naming the run that computed it."""
    return "run_id" in table.c and not table.c.run_id.primary_key


def report_tables() -> dict[str, Table]:
    """Return the tables of `report` that Python's analyses fill anew in each run, by name."""
    tables = (table for table in all_tables().sorted_tables if table.schema == "report")
    return {table.name: table for table in tables if table is not history}


def trial_tables() -> dict[Table, Table]:
    """Return each table of trials, with the table of observations that its `info` names."""
    trials = (table for table in study_tables() if "answered_in" in table.info)
    return {table: metadata.tables[f"core.{table.info['answered_in']}"] for table in trials}
