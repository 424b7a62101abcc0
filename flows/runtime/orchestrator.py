"""Set Prefect up: its files in the lake's folder, a server on loopback, and nothing sent home."""

import logging
import os
import re
import secrets
import socket
import sys
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from functools import partial
from http.client import HTTPConnection
from pathlib import Path
from typing import Generic, TypeVar, cast

from flows.runtime.messages import plain_message
from lake import settings
from lake.database import Lake
from lake.disk import check_room
from lake.errors import UserError
from lake.server import kept

log = logging.getLogger("genlake")

T = TypeVar("T")

_HOST = "127.0.0.1"
LOGIN = "prefect-login.json"
_USUAL_PORT = 4200
_START_SECONDS = 300
_FOR_SERVER = re.compile(r"PREFECT_.*|.*_PROXY|SSL_CERT_.*|REQUESTS_CA_BUNDLE", re.IGNORECASE)
"""The variables that a kept server gets: its own, and those by which automations send notices."""
_DEFAULTS = {
    "DO_NOT_TRACK": "1",
    "DBT_SEND_ANONYMOUS_USAGE_STATS": "false",
    "PREFECT_SERVER_ANALYTICS_ENABLED": "false",
    "PREFECT_CLOUD_ENABLE_ORCHESTRATION_TELEMETRY": "false",
    "PREFECT_TELEMETRY_ENABLE_RESOURCE_METRICS": "false",
    # Prefect would print a traceback for every failure. We report failures ourselves.
    "PREFECT_LOGGING_HANDLERS_CONSOLE_LEVEL": "CRITICAL",
    # At Prefect's 5, a run whose server has gone keeps its study locked for five more minutes.
    "PREFECT_CLIENT_MAX_RETRIES": "2",
    # It lists the weights that a model does not need, such as BERT's pooler, as if at fault.
    "TRANSFORMERS_VERBOSITY": "error",
    "THP_MEM_ALLOC_ENABLE": "1",  # huge pages spare torch's large tensors most page faults
}


def set_defaults(lake: Lake) -> None:
    """Keep Prefect's files in the lake's folder, and configure the libraries."""
    os.environ.setdefault("PREFECT_HOME", str(lake.home / "prefect"))
    configure_libraries()


def configure_libraries() -> None:
    """Turn off telemetry and noise, before Prefect, torch or huggingface_hub is imported."""
    for name, value in _DEFAULTS.items():
        os.environ.setdefault(name, value)
    if not sys.stderr.isatty():
        os.environ.setdefault("HF_HUB_DISABLE_PROGRESS_BARS", "1")


@dataclass
class _LocalCall(Generic[T]):
    """A call that keeps its own outcome, since Prefect may fail after the work has ended."""

    work: Callable[[], T]
    result: T | None = None
    is_done: bool = False
    error: BaseException | None = None

    def __call__(self) -> str | None:
        """Do the work. If it fails in a way that needs no traceback, return the message."""
        try:
            self.result = self.work()
        except BaseException as error:
            self.error = error
            if message := plain_message(error):
                return message
            raise
        self.is_done = True
        return None


def as_flow(name: str, study: str, run_id: int, work: Callable[[], T]) -> T:
    """Call `work` as a Prefect flow. Its outcome counts, even if Prefect's server has gone."""
    from prefect import flow
    from prefect.states import Failed

    call = _LocalCall(work)

    @flow(name=name, flow_run_name="{study}-{run_id}", persist_result=False)
    def run(study: str, run_id: int) -> object:
        return Failed(message=message) if (message := call()) else None

    try:
        run(study, run_id)
    except Exception:
        if call.error:
            raise call.error from call.error.__cause__
        if not call.is_done:
            raise
        log.warning("The run is complete, but Prefect's server could not be told so")
    return cast(T, call.result)


@contextmanager
def prefect_server(
    lake: Lake, *, scheduling: bool = False, port: int | None = None
) -> Iterator[Callable[[], str | None]]:
    """Find or start the lake's Prefect server, unless PREFECT_API_URL names one. Yield a wait.

    The wait is a function that returns the server's address, or None for the user's server. The
    lake's is kept for later runs. One for `scheduling` is not, and has a scheduler.
    """
    from prefect.settings import PREFECT_API_AUTH_STRING, PREFECT_API_URL, temporary_settings

    if PREFECT_API_URL.value():
        yield reach_users_server
        return
    login, answered = _login(lake), False

    def wait() -> str:
        nonlocal answered
        # The socket already listens, so this waits until the server answers or dies.
        with closing(HTTPConnection(_HOST, port, timeout=_START_SECONDS)) as client:
            try:
                client.request("GET", "/api/health")
                answered = bool(client.getresponse())
            except OSError:
                raise _not_started(lake) from None
        if link.started and link.is_kept:
            notice = "Prefect's UI is at http://%s:%d, with the login in %s. %s"
            log.info(notice, _HOST, port, lake.home / LOGIN, kept.HOW_LONG)
        return url

    program = _server(lake, login, scheduling, port)
    with kept.connect(lake.folder, program, keep=not scheduling) as link:
        if not link.greeting:
            raise _not_started(lake)
        if not link.is_kept:  # it may be on another machine, and two must not share a SQLite file
            kept.dismiss(lake.home, program.name)
        port = int(link.greeting["port"])
        url = f"http://{_HOST}:{port}/api"
        try:
            with temporary_settings({PREFECT_API_URL: url, PREFECT_API_AUTH_STRING: login}):
                yield wait
        finally:
            if answered:
                from prefect.events.worker import EventsWorker
                from prefect.logging.handlers import APILogWorker

                EventsWorker.drain_all(timeout=5)
                APILogWorker.drain_all(timeout=5)


def _not_started(lake: Lake) -> UserError:
    check_room(lake.home)
    return UserError(f"Prefect's server did not start. See {lake.home / 'prefect.log'}")


def reach_users_server() -> None:
    """Raise UserError unless the server of PREFECT_API_URL answers and takes the login."""
    from prefect.client.orchestration import get_client
    from prefect.exceptions import PrefectHTTPStatusError

    try:
        with get_client(sync_client=True) as client:
            if not (error := client.api_healthcheck()):
                client.read_flows(limit=1)  # the check of health needs no login
                return
    except PrefectHTTPStatusError as refusal:
        error = refusal
    if isinstance(error, PrefectHTTPStatusError) and error.response.status_code in (401, 403):
        raise UserError(
            "the server of PREFECT_API_URL refuses the login. Check PREFECT_API_KEY for Prefect "
            "Cloud, or PREFECT_API_AUTH_STRING for a server of your own"
        )
    raise UserError(f"cannot reach the server of PREFECT_API_URL: {type(error).__name__}")


def _login(lake: Lake) -> str:
    """Return the lake's login. Without one, all of this machine's users could reach its server."""
    new = f"genlake:{secrets.token_urlsafe(24)}"
    return str(settings.remember(lake.folder / LOGIN, login=new)["login"])


def _listen(port: int | None) -> socket.socket:
    try:
        return socket.create_server((_HOST, _USUAL_PORT if port is None else port))
    except OSError as error:
        if port is None:
            return socket.create_server((_HOST, 0))
        raise UserError(f"cannot listen on port {port}: {os.strerror(error.errno or 0)}") from None


def _server(lake: Lake, login: str, scheduling: bool, port: int | None) -> kept.Program:
    """Describe the server's process, with Prefect's settings from wherever the user has them."""
    from prefect.settings import get_current_settings

    variables = get_current_settings().to_environment_variables(exclude_unset=True)
    variables |= {k: v for k, v in os.environ.items() if scheduling or _FOR_SERVER.fullmatch(k)}
    variables |= {
        "GENLAKE_SCHEDULING": "yes" if scheduling else "",
        "PREFECT_HOME": str(
            Path(variables.get("PREFECT_HOME", "~/.prefect")).expanduser().resolve()
        ),
        "PREFECT_SERVER_UI_ENABLED": "true",
        "PREFECT_SERVER_UI_API_URL": "/api",
        "PREFECT_SERVER_UI_STATIC_DIRECTORY": str(lake.home / "prefect-ui"),  # not in its package
        "PREFECT_SERVER_UI_SHOW_PROMOTIONAL_CONTENT": "false",
        "PREFECT_SERVER_API_AUTH_STRING": login,
        "PREFECT_API_AUTH_STRING": login,
    }
    if not scheduling:  # only automations use blocks, whose types take a second to register
        variables["PREFECT_SERVER_REGISTER_BLOCKS_ON_START"] = "false"
        variables["PREFECT_SERVER_MEMOIZE_BLOCK_AUTO_REGISTRATION"] = "false"
    listen = partial(_listen, port if scheduling else 0)
    return kept.Program("prefect", "flows.runtime.prefect_server", variables, open_port=listen)
