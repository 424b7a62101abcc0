"""The flow that a schedule or a work pool starts: one whole run, from the study file on."""

import logging

from prefect import flow
from prefect.client.schemas.objects import State
from prefect.client.schemas.schedules import CronSchedule
from prefect.deployments.runner import RunnerDeployment
from prefect.exceptions import CancelledRun, FailedRun
from prefect.states import Cancelled, Completed, Failed
from prefect.types.entrypoint import EntrypointType
from pydantic import ValidationError

from engine.study.reading import find_study, read_study
from flows.runner.failed_starts import recording_failure
from flows.runner.options import RunOptions
from flows.runner.run import run_study
from flows.runner.unfinished_files import StillWritingError, wait_for_files
from flows.runtime.flow_page import name_flow_run, sending_logs
from flows.runtime.logs import start_logging
from flows.runtime.messages import plain_message
from flows.runtime.workers import Workers
from lake.database import Lake
from lake.errors import UserError
from lake.locks import is_running

_ENTRYPOINT = "genlake._deployment.run"
"""Where a Prefect worker imports `run` from. This module is not on its path."""


@flow(name="genlake", persist_result=False)
def run(
    study_file: str,
    workers: str | None = None,
    cluster: str | None = None,
    timezone: str = "UTC",
    slurm: str | None = None,
) -> State[None]:
    """Compute what a study lacks, analyse it, and publish the results."""
    log, lake, path = start_logging(), Lake.from_environment(), find_study(study_file)
    logging.getLogger("prefect.flow_runs").addFilter(_is_news)
    name_flow_run(path.stem)  # until the file has been read
    with sending_logs():
        try:
            with recording_failure(lake, path):
                wait_for_files(path)  # the study file may be half written too
                name_flow_run(study := read_study(path).name)
                allowed = Workers(workers, cluster, slurm)
            # Waiting would queue up every firing during a long run, all with nothing to do.
            if is_running(lake.engine, study):
                return Cancelled(name="Skipped", message=f"Another run of {study} is under way")
            options = RunOptions(is_scheduled=True, timezone=timezone, workers=allowed)
            run_study(lake, path, options=options)
        except StillWritingError as error:
            log.warning("This run is skipped: %s", error)
            return Cancelled(name="Skipped", message=str(error))
        except Exception as error:
            if (message := plain_message(error)) is None:
                raise
            message = getattr(error, "stored", None) or message
            log.error("Error: %s", message)
            return Failed(message=message)
        log.info("%s is up to date", study)
    return Completed()


def _is_news(record: logging.LogRecord) -> bool:
    """Drop the traceback that Prefect's engine logs after a flow has returned Failed or Skipped."""
    return not (record.exc_info and isinstance(record.exc_info[1], FailedRun | CancelledRun))


def deployment_of(
    name: str, study_file: str, cron: str | None, timezone: str, workers: Workers
) -> RunnerDeployment:
    """Describe a Prefect deployment of the named study. Raises UserError for a bad schedule."""
    try:  # the zone also dates the waves, so it is checked even without a schedule
        schedule = CronSchedule(cron="0 0 * * *" if cron is None else cron, timezone=timezone)
    except ValidationError as error:
        if error.errors()[0]["loc"] == ("cron",):
            raise UserError(f'--cron: {cron!r} is not a schedule such as "0 3 * * *"') from None
        raise UserError(f"--timezone: {timezone} is not a zone such as Europe/Rome") from None
    deployment = run.to_deployment(
        name.replace("/", " "),  # Prefect joins names with a slash
        schedules=[] if cron is None else [schedule],
        parameters={
            "study_file": study_file,
            "workers": workers.count,
            "cluster": workers.cluster,
            "slurm": workers.slurm,
            "timezone": timezone,
        },
        entrypoint_type=EntrypointType.MODULE_PATH,
    )
    assert isinstance(deployment, RunnerDeployment)
    deployment.entrypoint = _ENTRYPOINT
    return deployment
