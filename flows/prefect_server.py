"""A Prefect server that lives as long as its standard input is open: as long as its run.

Prefect's own temporary server shares the run's process group, so Ctrl-C would stop it while the
flow still has its end to report. And it outlives a run that is killed.
"""

import socket
import sys
from threading import Thread

import uvicorn
from prefect.server.api.server import create_app


def serve(listener: socket.socket) -> None:
    app = create_app(ephemeral=True, final=True)
    server = uvicorn.Server(uvicorn.Config(app, log_level="error", timeout_graceful_shutdown=2))

    def stop_with_the_run() -> None:
        sys.stdin.read()
        server.should_exit = True

    Thread(target=stop_with_the_run, daemon=True).start()
    server.run([listener])


if __name__ == "__main__":
    serve(socket.socket(fileno=int(sys.argv[1])))
