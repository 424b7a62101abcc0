"""The arguments and options that several commands take, and the lake that they open."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

if TYPE_CHECKING:
    from lake.database import Lake

StudyFile = Annotated[
    str,
    typer.Argument(metavar="STUDY.toml", help="A study file, or a shipped study such as findings."),
]
StudyName = Annotated[
    str, typer.Argument(metavar="STUDY", help="The name of a study that has run, or its file.")
]
Folder = Annotated[Path, typer.Option(metavar="DIR", help="The folder to write into.")]
WorkerCount = Annotated[
    str | None,
    typer.Option(
        metavar="N|gpus",
        help="Compute on this many local Dask workers, or one per GPU. With --slurm, on this many "
        "jobs.",
    ),
]
Slurm = Annotated[
    str | None,
    typer.Option(
        metavar="OPTIONS",
        help='Compute in SLURM jobs with these options, as in "partition=gpu gres=gpu:1 time=240".',
    ),
]
Cluster = Annotated[
    str | None,
    typer.Option(metavar="ADDRESS", help="Compute on the workers of this Dask scheduler."),
]
Models = Annotated[
    list[str] | None,
    typer.Option("--model", metavar="ID", help="In place of the study's models. Repeatable."),
]
Limit = Annotated[
    int | None,
    typer.Option(
        min=1, metavar="N", help="Ask models about only this many items of each data set."
    ),
]
Force = Annotated[bool, typer.Option("--force", help="Replace the file if it exists.")]


def the_lake() -> "Lake":
    """Return the lake that the environment names. Call it before importing Prefect or torch."""
    from flows.runtime.orchestrator import set_defaults
    from lake.database import Lake

    set_defaults(lake := Lake.from_environment())
    return lake


def name_of(study: str) -> str:
    """Return the name of a study that is given by its name or by its file."""
    from engine.study.reading import read_study
    from engine.study.sections import composed

    is_file = study.lower().endswith(".toml") and Path(study).is_file()
    return read_study(Path(study)).name if is_file else composed(study)
