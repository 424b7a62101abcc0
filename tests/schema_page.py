"""docs/schema.md, from the catalogue of a lake that has published a study."""

from itertools import groupby

from lake.queries import query

_COLUMNS = """
    select
        oid::regclass::text, obj_description(oid), attname, format_type(atttypid, null),
        col_description(oid, attnum)
    from pg_class join pg_attribute on attrelid = oid
    where relnamespace::regnamespace::text in ('marts', 'report') and relkind = 'r' and attnum > 0
    order by oid::regclass::text collate "C", attnum
"""
_KEYS = """
    select distinct parent.relname::text collate "C", child.relname::text collate "C"
    from pg_constraint
    join pg_class as parent on parent.oid = confrelid
    join pg_class as child on child.oid = conrelid
    where connamespace = 'core'::regnamespace
    order by 1, 2
"""
_TOP = """# Schema

Generated from the database by `make schema`. Each mart is also a view of the same name in `report`,
without its array columns, unless `report` has a fuller table of that name.

The marts are built from `core`, whose [tables](tables.md#core) refer to each other like this:

```mermaid
erDiagram"""


def schema_page(engine):
    keys = [f'    {parent} ||--o{{ {child} : ""' for parent, child in query(engine, _KEYS).rows]
    lines = [_TOP, *keys, "```"]
    for (table, grain), columns in groupby(query(engine, _COLUMNS).rows, lambda row: row[:2]):
        lines += [f"\n## `{table}`\n\n{_line(grain)}\n", "| Column | Type | Meaning |"]
        lines += ["| --- | --- | --- |"]
        lines += [f"| `{name}` | {kind} | {_line(text)} |" for *_, name, kind, text in columns]
    return "\n".join(lines) + "\n"


def _line(text):
    return " ".join(text.split()).replace("|", "\\|")
