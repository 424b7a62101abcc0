"""The command `genlake dbt`, which runs dbt by hand on a study's data."""

from pathlib import Path
from typing import Annotated

import typer

from flows.cli.options import name_of, the_lake
from lake.errors import UserError

app = typer.Typer()

_REGISTERED = """
    select name, path, (
        select settings ->> 'dbt_models' from core.runs where study = name and has_plan
        order by id desc limit 1
    )
    from core.studies where exists (select from core.study_datasets where study = name)
    order by name
"""


@app.command(context_settings={"allow_extra_args": True, "ignore_unknown_options": True})
def dbt(
    context: typer.Context,
    study: Annotated[
        str, typer.Option(metavar="NAME", help="The name of a study that has run, or its file.")
    ],
) -> None:
    """Run dbt on a study's data, as in: genlake dbt --study ducks build. It publishes nothing."""
    lake = the_lake()
    from engine.study.reading import read_study
    from flows.runtime.custom_dbt_models import read_custom_dbt_models
    from flows.runtime.dbt_by_hand import run_dbt
    from lake.queries import query

    known = {name: rest for name, *rest in query(lake.engine, _REGISTERED).rows}
    if (name := name_of(study)) not in known:
        raise UserError(
            f"no study named {name} has run. This lake has {', '.join(known) or 'none'}"
        )
    path, folder = known[name]
    if (path := Path(path if name == study else study)).is_file():
        folder = read_study(path).file.dbt_models
    custom = read_custom_dbt_models(path, folder)
    raise typer.Exit(run_dbt(lake, name, custom, context.args or ["--help"]))
