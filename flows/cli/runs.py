"""Commands that run a study, or show how far it has come."""

import sys
from shlex import quote
from typing import Annotated

import typer

from engine import registry
from flows.cli.options import Cluster, Limit, Models, Slurm, StudyFile, WorkerCount, the_lake
from flows.runtime.workers import Workers
from lake.errors import UnfinishedError

app = typer.Typer()

_CRON = typer.Option(metavar="EXPR", help='When to run, such as "0 3 * * *".')
Timezone = Annotated[str, typer.Option(help="The zone of those times.")]


@app.command()
def run(
    study: StudyFile = "demo",
    workers: WorkerCount = None,
    cluster: Cluster = None,
    slurm: Slurm = None,
    models: Models = None,
    limit: Limit = None,
    replace: Annotated[
        bool,
        typer.Option("--replace", help="Let --limit or --model replace a whole study's results."),
    ] = False,
    delete_missing_answers: Annotated[
        bool,
        typer.Option(
            "--delete-missing-answers",
            help="Delete for good people's stored answers that the study's files no longer hold.",
        ),
    ] = False,
) -> None:
    """Run a study: compute what is missing, analyse it, and publish the results."""
    lake = the_lake()
    from engine.study.reading import find_study, read_study
    from flows.admin.models import options_for, with_models
    from flows.runner.failed_starts import recording_failure
    from flows.runner.run import run_study

    def show() -> None:
        from reporting.terminal.summary import write_summary

        write_summary(lake, chosen.name, sys.stdout, registry.report_sections())

    with recording_failure(lake, path := find_study(study)):
        whole = read_study(path)
        chosen = with_models(whole, models, path, limit)
    allowed = {"replace": replace, "delete_missing_answers": delete_missing_answers}
    options = options_for(whole, chosen, workers=Workers(workers, cluster, slurm), **allowed)
    try:
        run_study(lake, path, study=chosen, options=options)
    except UnfinishedError:
        show()
        raise
    show()


@app.command()
def serve(
    study: StudyFile,
    cron: Annotated[str, _CRON],
    timezone: Timezone = "UTC",
    port: Annotated[
        int | None, typer.Option(min=0, max=65535, help="For Prefect's UI. 4200, if that is free.")
    ] = None,
    workers: WorkerCount = None,
    cluster: Cluster = None,
    slurm: Slurm = None,
) -> None:
    """Run a study on a schedule, through Prefect. Each run rereads the study and its files."""
    from engine.study.reading import find_study
    from flows.scheduling.serve import serve_study

    serve_study(
        the_lake(), find_study(study), cron, timezone, port, Workers(workers, cluster, slurm)
    )


@app.command()
def deploy(
    study: StudyFile,
    pool: Annotated[str, typer.Option(metavar="NAME", help="A work pool on your Prefect server.")],
    cron: Annotated[str | None, _CRON] = None,
    timezone: Timezone = "UTC",
    workers: WorkerCount = None,
    cluster: Cluster = None,
    slurm: Slurm = None,
) -> None:
    """Deploy a study to a Prefect work pool, whose workers run it on a schedule or on demand."""
    from flows.runtime.orchestrator import configure_libraries

    configure_libraries()  # but not PREFECT_HOME, as the user's profile may name their server
    from flows.scheduling.work_pool import deploy_study

    name = deploy_study(study, pool, cron, timezone, Workers(workers, cluster, slurm))
    when = f"It runs at {cron!r} ({timezone})" if cron else "It has no schedule"
    print(f"Deployed to the work pool {pool}. {when}. To run it now:")
    print(f"  prefect deployment run {quote(name)}")


@app.command()
def plan(
    study: StudyFile,
    cluster: Cluster = None,
    slurm: Slurm = None,
    models: Models = None,
    limit: Limit = None,
) -> None:
    """Check a study, and show its prompts, what is stored, what is missing and its tokens."""
    from engine.study.reading import find_study, read_study
    from flows.admin.models import options_for, with_models
    from flows.runner.losses import stop_notes
    from flows.runner.plan import make_plan
    from flows.runner.summary import dataset_table, examples, notes, work_table
    from flows.runtime.custom_dbt_models import read_custom_dbt_models
    from flows.runtime.pools import shared_devices
    from reporting.formats import printable, write_table

    lake = the_lake()
    whole = read_study(path := find_study(study))
    chosen = with_models(whole, models, path, limit)
    read_custom_dbt_models(path, chosen.file.dbt_models)
    devices = shared_devices(Workers(cluster=cluster, slurm=slurm))
    planned = make_plan(lake, path, study=chosen, devices=devices)
    planned.check_someone_takes_part()
    for example in examples(planned):
        print(*map(printable, example.split("\n")), "", sep="\n")
    write_table(dataset_table(planned), sys.stdout, f"Data sets of {planned.study.name}")
    if planned.models:
        write_table(work_table(planned), sys.stdout, "Judgments")
    stops = stop_notes(planned, options_for(whole, chosen))
    print("", *notes(planned), *stops, sep="\n")


@app.command()
def status() -> None:
    """Show studies, runs, progress and failures."""
    from reporting.terminal.status import write_status

    write_status(the_lake().engine, sys.stdout)
