"""`genlake serve`: a Prefect deployment of one study, run from this machine."""

import asyncio
import logging
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path
from threading import Event, Thread
from typing import TYPE_CHECKING, cast
from uuid import UUID

from engine.datasets import read_datasets
from engine.study.models import CALENDAR_WAVES
from engine.study.reading import read_study
from flows.runner.plan import plan_study
from flows.runner.summary import notes
from flows.runner.waves import with_waves
from flows.runtime import orchestrator
from flows.runtime.pools import shared_devices
from flows.runtime.workers import Workers
from lake.database import Lake

if TYPE_CHECKING:
    from prefect.client.orchestration import SyncPrefectClient
    from prefect.client.schemas.objects import State
    from prefect.deployments.runner import RunnerDeployment

log = logging.getLogger("genlake")

_SKIP_SECONDS = 2


def serve_study(
    lake: Lake, path: Path, cron: str, timezone: str, port: int | None, workers: Workers
) -> None:
    """Run the study in `path` at the times of `cron`, one run at a time, until interrupted."""
    from flows.scheduling.deployment import deployment_of

    study = read_study(path)
    deployment = deployment_of(study.name, str(path.resolve()), cron, timezone, workers)
    in_waves = with_waves(lake, study, timezone)
    given = read_datasets(
        lake, path, in_waves
    )  # a mistake should show now, not at the first firing
    for model in study.file.models:
        if problem := model.key_problem():
            log.warning("%s: %s", model.name, problem)
    devices = shared_devices(workers)
    if any(model.wave for model in study.file.models):
        for note in notes(plan_study(lake, path, in_waves, given, devices)):
            log.info("%s", note)
    for model in (m for m in study.file.models if m.is_hosted and m.wave not in CALENDAR_WAVES):
        notice = '%s is asked each prompt only once. To see it change, set wave = "month"'
        log.info(notice, model.name)
    lake.engine.connect().close()
    with orchestrator.prefect_server(lake, scheduling=True, port=port) as ready:
        if url := ready():
            log.info("The login for Prefect's UI is in %s", lake.home / orchestrator.LOGIN)
        where = f"Prefect's UI is at {url.removesuffix('/api')}" if url else "It is on your server"
        log.info("Serving %s at %r (%s) until Ctrl-C. %s", study.name, cron, timezone, where)
        _serve(deployment)


def _serve(deployment: "RunnerDeployment") -> None:
    from prefect.client.orchestration import get_client
    from prefect.exceptions import TerminationSignal
    from prefect.runner import Runner

    runner, ended = Runner(limit=1), Event()
    deployment_id = cast("UUID", runner.add_deployment(deployment))

    def keep_skipping() -> None:
        while not ended.wait(_SKIP_SECONDS):
            with suppress(Exception):  # the runner reports a server that cannot be reached
                is_busy = not runner.has_slots_available()
                skip_missed_runs(client, deployment_id, catch_up=not is_busy)

    with get_client(sync_client=True) as client:
        skip_missed_runs(client, deployment_id, catch_up=True)
        Thread(target=keep_skipping, daemon=True).start()
        try:
            with suppress(KeyboardInterrupt, TerminationSignal):
                asyncio.run(runner.start())
        finally:
            ended.set()


def skip_missed_runs(client: "SyncPrefectClient", deployment_id: UUID, *, catch_up: bool) -> None:
    """Cancel the schedule's runs whose time has passed, or to `catch_up`, all but the latest.

    One run brings a study up to date, however many were missed while it ran or the machine slept.
    """
    from prefect.states import Cancelled

    while True:  # the server lists only so many at a time
        due = client.get_scheduled_flow_runs_for_deployments([deployment_id], datetime.now(UTC))
        missed = [run for run in due if run.auto_scheduled]
        missed.sort(key=lambda run: run.expected_start_time or datetime.now(UTC))
        if not (skipped := missed[:-1] if catch_up else missed):
            return
        for run in skipped:
            state: State[None] = Cancelled(name="Skipped", message="Another run takes its place")
            client.set_flow_run_state(run.id, state, force=True)
