"""A Prefect server, as a process that `lake.server.kept` starts and keeps.

Prefect's own temporary server shares the run's process group, so Ctrl-C would stop it while the
flow still has its end to report. And it never ends if its run is killed.
"""

import gc
import os
import socket
import sys
from functools import cache, partial
from pathlib import Path
from threading import Thread

import uvicorn
from filelock import FileLock
from starlette.middleware.trustedhost import TrustedHostMiddleware
from starlette.types import ASGIApp, Receive, Scope, Send

from lake.server.kept_side import Visitor, attend


class _Server(uvicorn.Server):
    lock: FileLock
    database: Path
    had_database = False

    async def startup(self, sockets: list[socket.socket] | None = None) -> None:
        with self.lock:  # two servers would race to migrate their database
            await super().startup(sockets)
        self.had_database = self.database.exists()


def serve(listener: socket.socket, lock: FileLock) -> None:
    """Run Prefect's server on a listening socket, for as long as runs may want it."""

    def tell_port(run: Visitor) -> None:
        if not (server and server.had_database and not server.database.exists()):
            list(run.messages(port=port))  # a run that is not greeted starts another server

    def stop_when_unwanted() -> None:
        attend(tell_port)
        if not server:
            os._exit(0)
        server.should_exit = True

    server: _Server | None = None
    port = listener.getsockname()[1]
    origin = f"http://127.0.0.1:{port}"
    os.environ["PREFECT_SERVER_API_CORS_ALLOWED_ORIGINS"] = origin
    Thread(target=stop_when_unwanted, daemon=True).start()
    gc.set_threshold(50_000)
    from prefect.settings import get_current_settings

    with lock:  # or to copy the UI's files
        app = _app(has_scheduler=bool(os.environ.get("GENLAKE_SCHEDULING")))
    # A web page cannot reach it under a name of its own that resolves to loopback.
    app = TrustedHostMiddleware(app, ["127.0.0.1", "localhost"])
    server = _Server(uvicorn.Config(app, log_level="error", timeout_graceful_shutdown=2))
    server.lock, server.database = lock, get_current_settings().home / "prefect.db"
    server.run([listener])
    gc.freeze()  # a run may wait for this process, and would for its last collection


def _app(*, has_scheduler: bool) -> ASGIApp:
    """Return the API with its UI. Without a scheduler, the UI is set up when it is first opened."""
    from prefect.server.api.server import create_app, create_ui_app

    api = create_app(ephemeral=not has_scheduler, final=True)
    ui = cache(partial(create_ui_app, ephemeral=False))

    async def either(scope: Scope, receive: Receive, send: Send) -> None:
        is_page = scope["type"] == "http" and not scope["path"].startswith("/api")
        await (ui() if is_page else api)(scope, receive, send)

    return api if has_scheduler else either


if __name__ == "__main__":
    serve(socket.socket(fileno=int(sys.argv[-1])), FileLock("prefect.lock"))
