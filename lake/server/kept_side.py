"""Attend to runs, as a process that `lake.server.kept` has started, and know when to end.

The process's arguments are the path of its socket, the seconds for which it may be idle, and the
socket's number. Without a path, the socket is a connection to the one run that it serves.
"""

import json
import os
import select
import socket
import sys
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from threading import Thread
from typing import Any


class Visitor:
    """A run that is connected to this process. JSON objects go to and fro, one to a line."""

    def __init__(self, connection: socket.socket) -> None:
        self._connection = connection

    def send(self, message: Mapping[str, object]) -> None:
        """Send a message, unless the run has gone."""
        with suppress(OSError):
            self._connection.sendall(json.dumps(message).encode() + b"\n")

    def messages(self, **greeting: object) -> Iterator[dict[str, Any]]:
        """Greet the run, and yield its messages until it disconnects or is killed."""
        self.send({"pid": os.getpid(), **greeting})
        with suppress(OSError, ValueError), self._connection.makefile("rb") as lines:
            yield from map(json.loads, lines)


def attend(serve: Callable[[Visitor], None]) -> None:
    """Call `serve` for each run that connects, in a thread. Return when the process should end."""

    def serve_and_close(connection: socket.socket) -> None:
        with connection:
            serve(Visitor(connection))

    path, idle_seconds, number = sys.argv[1:4]
    given = socket.socket(fileno=int(number))
    if not path:
        serve_and_close(given)
        return
    file, threads, last_use = Path(path), list[Thread](), time.time()
    with given:
        while True:
            if select.select([given], [], [], 0.05 if threads else 1)[0]:
                threads.append(Thread(target=serve_and_close, args=given.accept()[:1], daemon=True))
                threads[-1].start()
            if threads:
                threads, last_use = [each for each in threads if each.is_alive()], time.time()
            if not threads and (time.time() - last_use > float(idle_seconds) or is_gone(file)):
                break
        with suppress(OSError):
            file.unlink()


def is_gone(file: Path) -> bool:
    """Look for a file by listing its folder, which makes a network disk ask afresh."""
    try:
        return file not in file.parent.iterdir()
    except OSError:
        return True
