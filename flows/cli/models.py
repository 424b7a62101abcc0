"""Commands that get a machine ready for a study's models, and prove it."""

import sys
from typing import Annotated, Literal

import typer

from flows.cli.options import Models, StudyFile, the_lake
from inference.errors import ModelError
from lake.errors import UserError

app = typer.Typer()


@app.command()
def fetch(study: StudyFile, models: Models = None) -> None:
    """Download all that a study needs, so that it then runs with no network."""
    lake = the_lake()
    from engine.study.reading import find_study, read_study
    from flows.admin.fetch import fetch_study
    from flows.admin.models import with_models

    path = find_study(study)
    fetch_study(lake, path, with_models(read_study(path), models, path, None), sys.stdout)


@app.command()
def check(
    model: Annotated[
        str,
        typer.Argument(
            metavar="MODEL",
            help="A model on the Hub, a folder, or a size such as qwen2.5-7b for random weights.",
        ),
    ],
    device: Annotated[str, typer.Option(help="As in a study file.")] = "auto",
    dtype: Literal["auto", "float32", "bfloat16", "float16"] = "auto",
    quantize: Literal["int8", "int4"] | None = None,
) -> None:
    """Hold a model's fast paths to a plain one in float32, on this machine's device."""
    from flows.runtime.orchestrator import configure_libraries

    configure_libraries()
    from inference.check.report import check_model

    try:
        is_right = check_model(model, device, dtype, quantize, sys.stdout)
    except ModelError as error:
        raise UserError(f"{model}: {error}") from None
    raise typer.Exit(0 if is_right else 1)
