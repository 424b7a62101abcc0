"""Commands that read published results."""

import logging
import sys
from enum import StrEnum
from typing import Annotated

import typer

from engine import registry
from flows.cli.options import Folder, StudyName, name_of, the_lake
from lake.errors import UserError

log = logging.getLogger("genlake")

app = typer.Typer()


class QueryFormat(StrEnum):
    """The ways in which `genlake sql` prints a result."""

    table = "table"
    csv = "csv"
    json = "json"


class ExportFormat(StrEnum):
    """The kinds of file that `genlake export` writes."""

    csv = "csv"
    parquet = "parquet"
    latex = "latex"


@app.command()
def sql(
    query: Annotated[str, typer.Argument(help="One SQL statement.")],
    output: Annotated[
        QueryFormat, typer.Option("--format", help="How to print it.")
    ] = QueryFormat.table,
) -> None:
    """Run a query as the read-only role."""
    import psycopg

    from lake import queries
    from lake.admin.reader import NoReaderError, open_reader
    from reporting.formats import write_csv, write_json, write_table

    engine = (lake := the_lake()).engine
    try:
        engine = open_reader(lake)
    except NoReaderError:
        log.warning("There is no read-only role, so this runs in a read-only transaction")
    try:
        result = queries.query(engine, query)
    except psycopg.Error as error:
        is_closed = "permission denied for schema" in str(error)
        hint = "\n`genlake db grant SCHEMA` opens a schema of your own to it" * is_closed
        raise UserError(f"the query failed: {error}{hint}") from None
    if output == QueryFormat.table:
        write_table(result, sys.stdout)
    else:
        (write_csv if output == QueryFormat.csv else write_json)(result, sys.stdout)


@app.command()
def report(study: StudyName, out: Folder) -> None:
    """Write a study's report, index.html and its figures, from the stored results."""
    from reporting.page.writer import write_report

    print(write_report(the_lake().engine, name_of(study), out, registry.report_sections()))


@app.command()
def export(
    study: StudyName,
    out: Folder,
    kind: Annotated[
        ExportFormat, typer.Option("--format", help="How to write them.")
    ] = ExportFormat.csv,
    everything: Annotated[
        bool, typer.Option("--all", help="In LaTeX, also what the report's page does not show.")
    ] = False,
) -> None:
    """Write a study's tables as files: all of them, or in LaTeX those of its report."""
    from reporting.exports.files import export

    engine, sections = the_lake().engine, registry.report_sections()
    for name in export(engine, name_of(study), out, kind, sections, everything=everything):
        print(out / name)
