"""Replace a study's results in one transaction.

dbt builds one study's marts in a schema of its own. Their rows are then copied into lasting tables,
which are never dropped: users' views survive, and readers see the old results or the new.
"""

from collections.abc import Iterable, Mapping
from typing import Any

import psycopg
from psycopg.sql import SQL, Identifier, Literal
from sqlalchemy import Engine, Table, delete

from lake.locks import lock_transaction
from lake.writes import Row, content_id, copy_rows, driver

_MARTS = """
    select relname from pg_class join pg_attribute on attrelid = oid
    where relnamespace = to_regnamespace(%s) and relkind = 'r' and attname = 'study'
"""
_COLUMNS = """
    select attname, format_type(atttypid, atttypmod), col_description(attrelid, attnum)
    from pg_attribute
    where attrelid = %s::regclass and attnum > 0 and not attisdropped
    order by attnum
"""


def build_schema(study: str) -> str:
    return f"genlake_build_{content_id(study).hex[:16]}"


def drop_build(engine: Engine, study: str) -> None:
    with engine.begin() as connection:
        drop = SQL("drop schema if exists {} cascade").format(Identifier(build_schema(study)))
        driver(connection).execute(drop)


def publish(engine: Engine, study: str, reports: Mapping[Table, Iterable[Row]]) -> None:
    build = build_schema(study)
    with engine.begin() as connection:
        lock_transaction(connection, "genlake marts")
        db = driver(connection)
        marts = db.execute(_MARTS, [build])
        columns = {name: _make_room(db, build, name) for (name,) in marts.fetchall()}
    with engine.begin() as connection:
        db = driver(connection)
        for name, names in columns.items():
            mart, listed = Identifier("marts", name), SQL(", ").join(map(Identifier, names))
            db.execute(SQL("delete from {} where study = %s").format(mart), [study])
            fill = SQL("insert into {0} ({1}) select {1} from {2}")
            db.execute(fill.format(mart, listed, Identifier(build, name)))
        for table, rows in reports.items():
            connection.execute(delete(table).where(table.c.study == study))
            copy_rows(connection, table, ({**row, "study": study} for row in rows))


def _make_room(db: psycopg.Connection[Any], build: str, name: str) -> list[str]:
    """Give the lasting table every column of the built one, with dbt's descriptions."""
    built, mart = Identifier(build, name), Identifier("marts", name)
    if db.execute("select to_regclass(%s)", [mart.as_string()]).fetchone() == (None,):
        db.execute(SQL("create table {} (like {})").format(mart, built))
        db.execute(SQL("create index on {} (study)").format(mart))
    present = {row[0]: row[2] for row in db.execute(_COLUMNS, [mart.as_string()])}
    wanted = db.execute(_COLUMNS, [built.as_string()]).fetchall()
    for column, kind, comment in wanted:
        if column not in present:
            db.execute(SQL("alter table {} add {} {}").format(mart, Identifier(column), SQL(kind)))
        if present.get(column) != comment:
            describe = SQL("comment on column {} is {}")
            db.execute(describe.format(Identifier("marts", name, column), Literal(comment)))
    old, new = db.execute(
        "select obj_description(%s::regclass), obj_description(%s::regclass)",
        [mart.as_string(), built.as_string()],
    ).fetchall()[0]
    if old != new:
        db.execute(SQL("comment on table {} is {}").format(mart, Literal(new)))
    return [column for column, _, _ in wanted]
