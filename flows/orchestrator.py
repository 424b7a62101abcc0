"""Set Prefect up: its files in the lake's folder, a server on loopback, and nothing sent home."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager

from filelock import FileLock

from lake import settings
from lake.errors import UserError

_DEFAULTS = {
    "DO_NOT_TRACK": "1",
    "DBT_SEND_ANONYMOUS_USAGE_STATS": "false",
    "PREFECT_SERVER_ANALYTICS_ENABLED": "false",
    "PREFECT_CLOUD_ENABLE_ORCHESTRATION_TELEMETRY": "false",
    "PREFECT_TELEMETRY_ENABLE_RESOURCE_METRICS": "false",
    "PREFECT_SERVER_EPHEMERAL_STARTUP_TIMEOUT_SECONDS": "300",
    # Prefect would print a traceback for every failure. We report failures ourselves.
    "PREFECT_LOGGING_HANDLERS_CONSOLE_LEVEL": "CRITICAL",
}


def set_defaults() -> None:
    """Call before Prefect or huggingface_hub is imported: they read the environment once."""
    for name, value in {**_DEFAULTS, "PREFECT_HOME": str(settings.home_path() / "prefect")}.items():
        os.environ.setdefault(name, value)
    if not sys.stderr.isatty():
        os.environ.setdefault("HF_HUB_DISABLE_PROGRESS_BARS", "1")


@contextmanager
def prefect_server() -> Iterator[None]:
    """A server for the length of a run, unless PREFECT_API_URL names one."""
    from prefect.client.orchestration import get_client
    from prefect.events.worker import EventsWorker
    from prefect.logging.handlers import APILogWorker
    from prefect.server.api.server import SubprocessASGIServer
    from prefect.settings import PREFECT_API_URL, temporary_settings

    if PREFECT_API_URL.value():
        with get_client(sync_client=True) as client:
            if error := client.api_healthcheck():
                raise UserError(
                    f"cannot reach the server of PREFECT_API_URL: {type(error).__name__}"
                )
        yield
        return
    server = SubprocessASGIServer()
    try:
        with FileLock(settings.home() / "prefect.lock"):  # two would race to migrate its database
            server.start()
        with temporary_settings({PREFECT_API_URL: server.api_url}):
            try:
                yield
            finally:
                EventsWorker.drain_all(timeout=5)
                APILogWorker.drain_all(timeout=5)
    finally:
        server.stop()
