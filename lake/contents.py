"""List the tables that users query, and describe their columns, from the database's comments."""

from difflib import get_close_matches

from psycopg.sql import SQL, Identifier
from sqlalchemy import Engine

from lake.errors import UserError
from lake.queries import Result, query

STARTING_TABLES = ["report.trials", "report.means", "report.runs", "report.history"]

_TABLES = """
    select nspname || '.' || relname, coalesce(obj_description(pg_class.oid, 'pg_class'), ''),
        exists (select from pg_attribute where attrelid = pg_class.oid and attname = 'study')
    from pg_class join pg_namespace on pg_namespace.oid = relnamespace
    where nspname in ('report', 'marts', 'core') and relkind in ('r', 'v', 'm')
        and has_table_privilege(pg_class.oid, 'select')
    order by nspname desc, relname
"""
_COLUMNS = """
    select attname as column, format_type(atttypid, null) as type,
        col_description(attrelid, attnum) as meaning
    from pg_attribute where attrelid = %s::regclass and attnum > 0 and not attisdropped
    order by attnum
"""


def filled_tables(engine: Engine, study: str | None = None) -> Result:
    """Return the tables in which a study has rows, or any study has, those to start from first.

    A mart is left out if `report` has a table or view of its name.
    """
    known = [name for (name,) in query(engine, "select name from core.studies order by 1").rows]
    if study is not None and study not in known:
        raise UserError(f"no study is named {study}. This lake has {', '.join(known) or 'none'}")
    comments = {name: said for name, said, has_study in query(engine, _TABLES).rows if has_study}
    rows = []
    for name in dict.fromkeys([*STARTING_TABLES, "report.claims", *comments]):
        schema, _, table = name.partition(".")
        is_shown = schema == "report" or (schema == "marts" and f"report.{table}" not in comments)
        if name in comments and is_shown:
            count = SQL("select count(*) from {} where study = any(%s)").format(_identifier(name))
            [(found,)] = query(engine, count.as_string(), [[study] if study else known]).rows
            rows += [(name, found, " ".join(comments[name].split()))] * bool(found)
    return Result(["table", "rows", "what it holds"], rows)


def described(engine: Engine, name: str) -> tuple[str, Result]:
    """Return a table's whole name with its comment, and its columns. The schema may be left out."""
    comments = {table: said for table, said, _ in query(engine, _TABLES).rows}
    wanted = name.strip().lower()
    found = next((t for t in comments if wanted in (t, t.partition(".")[2])), None)
    if not found:
        close = get_close_matches(wanted if "." in wanted else f"report.{wanted}", comments, 1, 0.8)
        hint = f"Did you mean {close[0]}?" if close else "`genlake tables` lists them"
        raise UserError(f"there is no table {name}. {hint}")
    columns = query(engine, _COLUMNS, [_identifier(found).as_string()])
    return f"{found}: {' '.join(comments[found].split())}", columns


def _identifier(name: str) -> Identifier:
    return Identifier(*name.split(".", 1))
