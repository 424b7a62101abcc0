"""A study's tables as files: all of them in CSV or Parquet, or a paper's in LaTeX."""

import io
import json
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import psycopg
from sqlalchemy import Engine

from lake.publishing.publish import published_tables
from lake.queries import Result
from reporting.exports.latex import latex_files
from reporting.exports.trials import export_trials
from reporting.folders import write_files
from reporting.formats import write_csv
from reporting.results import Results, open_results
from reporting.section import ReportSection


def export(
    engine: Engine,
    study: str,
    folder: Path,
    kind: str,
    sections: Sequence[ReportSection],
    *,
    everything: bool = False,
) -> list[str]:
    """Write a study's tables as "csv", "parquet", "latex" or "trials". Return the files' names.

    LaTeX has what the page shows, or else `everything`. CSV and Parquet have every table.
    """
    with open_results(engine, study) as results:
        if kind == "trials":
            return export_trials(results, folder)
        if kind == "latex":
            return write_files(folder, kind, latex_files(results, sections, everything=everything))
        return write_files(folder, kind, _tables(results, kind))


def _tables(results: Results, kind: str) -> Iterator[tuple[str, bytes]]:
    """Yield each table's file. Its name has the schema, so none replaces a user's items.csv."""
    for table in published_tables(results.db):
        statement = f"select * from {table} as rows where study = %s order by rows"
        cursor = results.db.execute(statement.encode(), [results.study])
        if rows := cursor.fetchall():
            write = _csv if kind == "csv" else _parquet
            yield f"{table}.{kind}", write(cursor.description or [], rows)


def _csv(columns: list[psycopg.Column], rows: list[tuple[Any, ...]]) -> bytes:
    write_csv(Result([column.name for column in columns], rows), out := io.StringIO())
    return out.getvalue().encode("utf-8-sig")  # Excel needs the mark


def _parquet(columns: list[psycopg.Column], rows: list[tuple[Any, ...]]) -> bytes:
    """Return a Parquet file, typed from the database, as a column may hold nothing but NULL."""
    import pyarrow as pa
    from pyarrow.parquet import write_table

    whole, real = (pa.int64(), int), (pa.float64(), float)
    types: dict[str, Any] = dict.fromkeys(["int2", "int4", "int8"], whole)
    types |= dict.fromkeys(["float8", "numeric"], real)
    types |= {"bool": (pa.bool_(), bool), "float8[]": (pa.list_(pa.float64()), list)}
    types |= {"text[]": (pa.list_(pa.string()), list), "jsonb": (pa.string(), json.dumps)}
    arrays = {}
    for column, values in zip(columns, zip(*rows, strict=True), strict=True):
        kind, convert = types.get(column.type_display.partition("(")[0], (pa.string(), str))
        arrays[column.name] = pa.array([v if v is None else convert(v) for v in values], kind)
    write_table(pa.table(arrays), out := io.BytesIO())
    return out.getvalue()
