"""The commands under `genlake db`, which manage the database."""

from pathlib import Path
from typing import Annotated

import typer

from flows.cli.options import Force, the_lake

app = typer.Typer(help="Start, stop, back up and connect to the database.", no_args_is_help=True)


@app.command()
def start() -> None:
    """Start the database, installing it on first use."""
    the_lake().keep_running()
    print("The database is running. `genlake db url` prints its address")


@app.command()
def stop() -> None:
    """Stop the embedded database, and Prefect's server and dbt. Everything stored is kept."""
    from lake.server import embedded, kept

    if (lake := the_lake()).url:
        kept.stop(lake.home)
        print("GENLAKE_DATABASE_URL names a database of your own, which genlake leaves running")
    else:
        was_running = embedded.stop(lake.home)
        print("The database has stopped" if was_running else "The database is not running")


@app.command()
def take_over(
    force: Annotated[
        bool, typer.Option("--force", help="Even from a server that is known to be running.")
    ] = False,
) -> None:
    """Start the embedded database here, when the machine that held it is gone."""
    from lake.server import embedded

    if (lake := the_lake()).url:
        print("GENLAKE_DATABASE_URL names a database of your own, which no machine holds")
    else:
        embedded.take_over(lake.home, force=force)
        lake.engine.connect().close()
        print("The lake is taken over")


@app.command()
def url(
    readonly: Annotated[
        bool, typer.Option("--readonly", help="Log in as the role that can only read.")
    ] = False,
) -> None:
    """Print the database's URL, password included, for psql, pandas and BI tools."""
    from lake.admin.reader import open_reader
    from lake.database import libpq_url

    (lake := the_lake()).keep_running()
    print(libpq_url(open_reader(lake) if readonly else lake.engine))


@app.command()
def grant(schema: Annotated[str, typer.Argument(help="A schema that you have made.")]) -> None:
    """Let `genlake sql` and BI tools read a schema of your own."""
    from lake.admin.reader import share_schema

    share_schema(the_lake(), schema)
    print(f"The read-only role may now read the schema {schema}")


@app.command()
def dashboard(
    file: Annotated[Path, typer.Argument(help="The .zip file to write.")], force: Force = False
) -> None:
    """Write a dashboard of this lake for Apache Superset to import. It holds no password."""
    from lake.admin.reader import open_reader
    from lake.database import libpq_url
    from reporting.exports.superset import write_dashboard

    lake = the_lake()
    write_dashboard(libpq_url(open_reader(lake)), file, force=force)
    print(f"Import {file} under Dashboards. `genlake db url --readonly` has the password")


@app.command()
def backup(
    file: Annotated[Path, typer.Argument(help="The file to write.")], force: Force = False
) -> None:
    """Write everything in the lake's database to one file."""
    from lake.admin.backup import backup

    backup(the_lake(), file, force=force)
    print(f"The lake is saved in {file}")


@app.command()
def restore(file: Annotated[Path, typer.Argument(help="A file from `genlake db backup`.")]) -> None:
    """Fill an empty lake from a backup."""
    from lake.admin.backup import restore

    restore(the_lake(), file)
    print(f"The lake is restored from {file}")
