"""Fill a flow run's page in Prefect's UI: its name, its log, its progress and how it ended.

The page is a courtesy. A server that cannot be reached never fails a run.
"""

import logging
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from contextvars import copy_context
from threading import Event, Thread
from uuid import UUID

from prefect.client.orchestration import SyncPrefectClient
from prefect.client.schemas.actions import ArtifactCreate, ArtifactUpdate
from prefect.context import FlowRunContext
from prefect.events import emit_event
from prefect.logging.handlers import APILogHandler
from sqlalchemy import Engine

from lake.errors import storable_message
from lake.queries import query
from reporting.runs.closing import closing_note, new_drift

log = logging.getLogger("genlake")

DRIFT_EVENT = "genlake.drift.found"
"""The event of a run that is the first to publish a drift. Users' automations store its name."""

_SECONDS_BETWEEN_UPDATES = 3
_COMPUTED = "select computed from report.runs where run_id = %s"


def is_in_flow() -> bool:
    """Say whether this code runs within a Prefect flow, such as a schedule's."""
    return FlowRunContext.get() is not None


def _flow_run() -> tuple[SyncPrefectClient, UUID]:
    context = FlowRunContext.get()
    assert context
    assert context.flow_run
    assert isinstance(context.client, SyncPrefectClient)
    return context.client, context.flow_run.id


def name_flow_run(name: str) -> None:
    """Give the present flow run this name, in place of one that Prefect made up."""
    client, flow_run_id = _flow_run()
    with suppress(Exception):
        client.set_flow_run_name(flow_run_id, name)


class _FlowLog(APILogHandler):
    """Sends records as the flow's, also from threads that know nothing of it."""

    def __init__(self) -> None:
        super().__init__()
        self._context = copy_context()

    def emit(self, record: logging.LogRecord) -> None:
        self._context.copy().run(super().emit, record)


@contextmanager
def sending_logs() -> Iterator[None]:
    """Send genlake's log to the present flow run."""
    log.addHandler(handler := _FlowLog())
    try:
        yield
    finally:
        log.removeHandler(handler)


@contextmanager
def showing_run(engine: Engine, study: str, run_id: int, missing: int) -> Iterator[None]:
    """Show how many of the `missing` observations the block has stored, and then how it ended."""
    client, flow_run_id = _flow_run()
    bar, is_over, error = None, Event(), "it was interrupted"

    def show_progress(*, is_done: bool = False) -> None:
        nonlocal bar
        with suppress(Exception):
            [(stored,)] = query(engine, _COMPUTED, [run_id]).rows
            said = f"{stored:,} of {max(stored, missing):,} new answers and readings are stored"
            percent = 100.0 if is_done else min(100 * stored / max(missing, 1), 99.0)
            if bar:
                client.update_artifact(bar, ArtifactUpdate(data=percent, description=said))
            else:
                new = ArtifactCreate(
                    type="progress", data=percent, description=said, flow_run_id=flow_run_id
                )
                bar = client.create_artifact(new).id

    def keep_showing() -> None:
        show_progress()
        while not is_over.wait(_SECONDS_BETWEEN_UPDATES):
            show_progress()

    name_flow_run(f"{study}-{run_id}")
    (thread := Thread(target=copy_context().run, args=[keep_showing], daemon=True)).start()
    try:
        yield
        error = ""
    except Exception as cause:
        error = storable_message(cause)
        raise
    finally:
        is_over.set()
        thread.join()
        show_progress(is_done=not error)
        with suppress(Exception):
            _close(engine, study, run_id, error)


def _close(engine: Engine, study: str, run_id: int, error: str) -> None:
    client, flow_run_id = _flow_run()
    if sentences := new_drift(engine, study, run_id):
        resource = {"prefect.resource.id": f"genlake.study.{study}", "prefect.resource.name": study}
        emit_event(DRIFT_EVENT, resource, payload={"study": study, "claims": sentences})
    note = ArtifactCreate(
        key="-".join(["genlake", *re.findall("[a-z0-9]+", study.lower())]),
        type="markdown",
        data=closing_note(engine, study, run_id, error),
        description="Claims, cost and report",
        flow_run_id=flow_run_id,
    )
    client.create_artifact(note)
