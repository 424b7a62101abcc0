"""The command line. Each command imports what it needs, so that --help stays instant."""

import atexit
import gc
import io
import logging
import signal
import sys
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from flows.logs import start_logging
from flows.workers import Workers
from lake.errors import UnfinishedError, UserError

log = logging.getLogger("genlake")

app = typer.Typer(
    help="A data lake for studying how language models judge generic sentences.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
db = typer.Typer(help="Start, stop, back up and connect to the database.", no_args_is_help=True)
app.add_typer(db, name="db")
items = typer.Typer(
    help="Turn sentences into items, and have people review them.", no_args_is_help=True
)
app.add_typer(items, name="items")

StudyFile = Annotated[
    str,
    typer.Argument(metavar="STUDY.toml", help="A study file, or starter, quick, masked or paper."),
]
StudyName = Annotated[
    str, typer.Argument(metavar="STUDY", help="The name of a study that has run, or its file.")
]
Folder = Annotated[Path, typer.Option(metavar="DIR", help="The folder to write into.")]
WorkerCount = Annotated[
    str | None,
    typer.Option(metavar="N|gpus", help="Compute on this many local Dask workers, or one per GPU."),
]
Cluster = Annotated[
    str | None,
    typer.Option(metavar="ADDRESS", help="Compute on the workers of this Dask scheduler."),
]
Force = Annotated[bool, typer.Option("--force", help="Replace the file if it exists.")]


class Format(StrEnum):
    table = "table"
    csv = "csv"
    json = "json"


class Export(StrEnum):
    csv = "csv"
    parquet = "parquet"
    latex = "latex"


@app.command()
def run(study: StudyFile = "starter", workers: WorkerCount = None, cluster: Cluster = None) -> None:
    """Run a study: compute what is missing, analyse it, and publish the results."""
    from flows.run import run_study
    from flows.study_file import find_study
    from lake.database import open_lake
    from reporting.findings import write_findings

    try:
        name = run_study(find_study(study), Workers(workers, cluster)).study.name
    except UnfinishedError as error:
        write_findings(open_lake(), error.study, sys.stdout)
        raise
    write_findings(open_lake(), name, sys.stdout)


@app.command()
def serve(
    study: StudyFile,
    cron: Annotated[str, typer.Option(metavar="EXPR", help='When to run, such as "0 3 * * *".')],
    timezone: Annotated[str, typer.Option(help="The zone of those times.")] = "UTC",
    port: Annotated[
        int | None, typer.Option(min=0, max=65535, help="For Prefect's UI. 4200, if that is free.")
    ] = None,
    workers: WorkerCount = None,
    cluster: Cluster = None,
) -> None:
    """Run a study on a schedule, through Prefect. Each run rereads the study and its files."""
    from flows.serve import serve_study
    from flows.study_file import find_study

    serve_study(find_study(study), cron, timezone, port, Workers(workers, cluster))


@app.command()
def plan(study: StudyFile, cluster: Cluster = None) -> None:
    """Check a study, and show what is stored, what is missing and the tokens it will take."""
    from flows.orchestrator import set_defaults
    from flows.plan import make_plan
    from flows.plan_summary import dataset_table, notes, work_table
    from flows.study_file import find_study
    from reporting.formats import write_table

    set_defaults()
    planned = make_plan(find_study(study), Workers(cluster=cluster).devices())
    planned.check_someone_takes_part()
    write_table(dataset_table(planned), sys.stdout, f"Data sets of {planned.study.name}")
    if planned.models:
        write_table(work_table(planned), sys.stdout, "Judgments")
    print("", *notes(planned), sep="\n")


@app.command()
def sql(
    query: Annotated[str, typer.Argument(help="One SQL statement.")],
    output: Annotated[Format, typer.Option("--format", help="How to print it.")] = Format.table,
) -> None:
    """Run a query as the read-only role."""
    import psycopg

    from lake import queries
    from lake.database import open_lake
    from lake.reader import NoReaderError, open_reader
    from reporting.formats import write_csv, write_json, write_table

    engine = open_lake()
    try:
        engine = open_reader(engine)
    except NoReaderError:
        log.warning("There is no read-only role, so this runs in a read-only transaction")
    try:
        result = queries.query(engine, query)
    except psycopg.Error as error:
        raise UserError(f"the query failed: {error}") from None
    if output == Format.table:
        write_table(result, sys.stdout)
    else:
        (write_csv if output == Format.csv else write_json)(result, sys.stdout)


@app.command()
def report(study: StudyName, out: Folder) -> None:
    """Write a study's report, index.html and its figures, from the stored results."""
    from lake.database import open_lake
    from reporting.page import write_report

    print(write_report(open_lake(), _name_of(study), out))


@app.command()
def export(
    study: StudyName,
    out: Folder,
    kind: Annotated[Export, typer.Option("--format", help="How to write them.")] = Export.csv,
) -> None:
    """Write a study's tables as files: all of them, or in LaTeX those for a paper."""
    from lake.database import open_lake
    from reporting.export import export

    for name in export(open_lake(), _name_of(study), out, kind):
        print(out / name)


def _name_of(study: str) -> str:
    if not (study.lower().endswith(".toml") and Path(study).is_file()):
        return study
    from flows.study_file import read_study

    return read_study(Path(study)).name


@app.command()
def status() -> None:
    """Show studies, runs, progress and failures."""
    from lake.database import open_lake
    from reporting.status import write_status

    write_status(open_lake(), sys.stdout)


@items.command()
def build(
    sentences: Annotated[
        str, typer.Argument(metavar="FILE", help="An item file, a named source or a study file.")
    ],
    out: Annotated[
        Path | None, typer.Option(help="A .csv or .xlsx file. Without it, CSV is printed.")
    ] = None,
    dataset: Annotated[str | None, typer.Option(help="Which of a study's data sets.")] = None,
    force: Force = False,
) -> None:
    """Fill in what items lack. For a study, also ask its judge and apply its reviews."""
    from flows.item_commands import build_items

    build_items(sentences, out, dataset, force=force)


@items.command()
def review_export(
    study: StudyFile,
    out: Annotated[Path, typer.Option(help="The sheet to write: .xlsx or .csv.")],
    everything: Annotated[
        bool, typer.Option("--all", help="Every item, not only those flagged or rejected.")
    ] = False,
    reviewer: Annotated[
        str | None, typer.Option(help="Leave out what this reviewer has decided.")
    ] = None,
    disagreements: Annotated[
        bool, typer.Option("--disagreements", help="The reviewers' options, for an adjudicator.")
    ] = False,
    force: Force = False,
) -> None:
    """Write a sheet of items for people to review."""
    from flows import review_commands
    from flows.item_commands import check_output
    from flows.study_file import find_study

    check_output(out, find_study(study), force=force)
    if disagreements and (everything or reviewer):
        raise UserError("--disagreements cannot be combined with --all or --reviewer")
    if disagreements:
        review_commands.export_disagreements(study, out)
    else:
        review_commands.export_review(study, out, reviewer, everything=everything)


@items.command()
def review_import(
    study: StudyFile,
    sheet: Annotated[Path, typer.Argument(help="A filled-in review or adjudication sheet.")],
    reviewer: Annotated[str, typer.Option(help="Who filled it in.")],
) -> None:
    """Store one person's decisions. The study's next run uses them."""
    from flows.review_commands import import_review

    import_review(study, sheet, reviewer)


@db.command()
def start() -> None:
    """Start the database, installing it on first use."""
    from lake.database import open_lake

    open_lake()
    print("The database is running. `genlake db url` prints its address")


@db.command()
def stop() -> None:
    """Stop the embedded database. Everything in it is kept."""
    from lake import server, settings

    if settings.database_url():
        print("GENLAKE_DATABASE_URL names a database of your own, which genlake leaves running")
    else:
        print("The database has stopped" if server.stop() else "The database is not running")


@db.command()
def url(
    readonly: Annotated[
        bool, typer.Option("--readonly", help="Log in as the role that can only read.")
    ] = False,
) -> None:
    """Print the database's URL, password included, for psql, pandas and BI tools."""
    from lake.database import libpq_url, open_lake
    from lake.reader import open_reader

    print(libpq_url(open_reader(open_lake()) if readonly else open_lake()))


@db.command()
def backup(
    file: Annotated[Path, typer.Argument(help="The file to write.")], force: Force = False
) -> None:
    """Write everything in the lake's database to one file."""
    from lake.backup import backup
    from lake.database import open_lake

    backup(open_lake(), file, force=force)
    print(f"The lake is saved in {file}")


@db.command()
def restore(file: Annotated[Path, typer.Argument(help="A file from `genlake db backup`.")]) -> None:
    """Fill an empty lake from a backup."""
    from lake.backup import restore
    from lake.database import open_lake

    restore(open_lake(), file)
    print(f"The lake is restored from {file}")


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # a locale may lack an item's letters
    start_logging()
    atexit.register(gc.freeze)  # or Python's last collection takes a quarter of a short command
    for ending in (signal.SIGTERM, signal.SIGHUP):
        if signal.getsignal(ending) is signal.SIG_DFL:  # nohup ignores SIGHUP
            signal.signal(ending, signal.default_int_handler)  # clean up as after Ctrl-C
    try:
        app()
    except Exception as error:
        if (message := _plain_message(error)) is None:
            raise
        print(f"Error: {message}", file=sys.stderr)
        sys.exit(2)


def _plain_message(error: Exception) -> str | None:
    """None for a fault of ours, which deserves its traceback."""
    import psycopg

    if isinstance(error, UserError):
        return str(error)
    cause = getattr(error, "orig", error)  # SQLAlchemy wraps the driver's errors
    if isinstance(cause, psycopg.OperationalError):
        first_line = str(cause).strip().partition("\n")[0]
        return f"the database failed: {first_line}. Finished batches are kept"
    return None
