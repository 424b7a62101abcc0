"""dbt, as a process that `lake.server.kept` starts and keeps. It serves runs one at a time.

A run's message has dbt's `folder`, `options` and `environment`, and has the project parsed. One
with a `command` also has that carried out, and is answered. Only the parse is remembered, and each
command gets a fresh copy of it. If a run leaves during its command, the process ends at once.
"""

import gc
import io
import json
import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, redirect_stdout
from multiprocessing import resource_tracker
from queue import Queue
from threading import Lock, Thread
from typing import Any

from lake.server.kept_side import Visitor, attend

_STUDY = "GENLAKE_DBT_STUDY"
_parses: dict[str, bytes] = {}


def _answer(message: Mapping[str, Any]) -> dict[str, object]:
    """Do what a message asks. Return if it succeeded, what dbt said, and its models and tests."""
    from dbt.cli.main import dbtRunner
    from dbt.contracts.graph.manifest import Manifest
    from dbt.parser.manifest import extended_mashumaro_encoder, extended_mashumuro_decoder
    from dbt_common.exceptions import DbtBaseException
    from filelock import FileLock

    options, variables = ["--no-write-json", *message["options"]], message["environment"]
    # These are all the variables that genlake's project reads while it is parsed.
    read = {k: v for k, v in variables.items() if k.startswith(("PG", "GENLAKE_DBT_"))}
    key, outcome = json.dumps([options, read | {_STUDY: ""}], sort_keys=True), None
    os.chdir(message["folder"])
    with _environment(variables), redirect_stdout(said := io.StringIO()):
        if key not in _parses:
            with FileLock("parse.lock"):  # processes share the parse that dbt stores
                outcome = dbtRunner().invoke(["parse", *options])
            if isinstance(outcome.result, Manifest):
                _parses[key] = outcome.result.to_msgpack(extended_mashumaro_encoder)
        if key in _parses and "command" in message:
            project = Manifest.from_msgpack(_parses[key], extended_mashumuro_decoder)
            project.build_flat_graph()  # type: ignore[no-untyped-call]
            outcome = dbtRunner(project).invoke([*message["command"], *options])
        if outcome and outcome.exception and not isinstance(outcome.exception, DbtBaseException):
            print(outcome.exception)  # dbt prints its own errors
    nodes = [
        {
            "id": each.node.unique_id,
            "name": each.node.name,
            "relation": getattr(each.node, "relation_name", None),
            "sql": getattr(each.node, "compiled_code", None),
            "failures": each.failures if each.status == "fail" else 0,
        }
        for each in getattr(outcome and outcome.result, "results", [])
    ]
    return {"success": bool(outcome and outcome.success), "said": said.getvalue(), "nodes": nodes}


@contextmanager
def _environment(variables: Mapping[str, str]) -> Iterator[None]:
    before = dict(os.environ)
    try:
        os.environ.clear()
        os.environ.update(variables)
        yield
    finally:
        os.environ.clear()
        os.environ.update(before)


def serve() -> None:
    """Answer the messages of runs in the order in which they come, until none may want dbt."""
    messages, lock = Queue[tuple[Visitor, dict[str, Any]]](), Lock()
    connected: set[Visitor] = set()
    served: Visitor | None = None

    def listen(run: Visitor) -> None:
        connected.add(run)
        for message in run.messages():
            messages.put((run, message))
        with lock:
            connected.remove(run)
            if served is run:
                os._exit(1)

    def end_when_unwanted() -> None:
        attend(listen)
        os._exit(0)

    Thread(target=end_when_unwanted, daemon=True).start()
    resource_tracker.ensure_running()  # dbt would start it with a run's variables, keys and all
    gc.disable()  # it would take a tenth of a build's time, so it works between builds
    while True:
        run, message = messages.get()
        with lock:
            if run not in connected:
                continue
            served = run if "command" in message else None
        answer, served = _answer(message), None
        if "command" in message:
            run.send(answer)
            gc.collect()


if __name__ == "__main__":
    serve()
