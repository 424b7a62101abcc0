"""Keep a process that is slow to start, such as dbt, alive from one run to the next.

It listens on a Unix socket in a folder that only the lake's owner can enter, and a run stays
connected for as long as it needs it. Once no run is connected, the process ends if its socket's
file is gone, or after `IDLE_SECONDS`. So removing that file, or the lake, stops it and harms no
run. `lake.server.kept_side` is the process's half of this.
"""

import hashlib
import json
import os
import secrets
import socket
import subprocess
import sys
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from threading import Thread
from typing import Any, Self

from filelock import FileLock

from lake import settings
from lake.server import batch_jobs

IDLE_SECONDS = 30 * 60
HOW_LONG = f"It stays up for {IDLE_SECONDS // 60} minutes after a run, or until `genlake db stop`"

_GREETING_SECONDS = 60
_STOP_SECONDS = 10
# It outlives us, so it gets little of our environment, which may hold keys.
_INHERITED = (
    *("HOME", "TZ", "LD_LIBRARY_PATH", "DYLD_LIBRARY_PATH", "DO_NOT_TRACK", "PYTHONHOME"),
    *("PYTHONUSERBASE", "PYTHONNOUSERSITE", "PYTHONDONTWRITEBYTECODE", "PYTHONPYCACHEPREFIX"),
)


class ProcessLink:
    """A connection to a process, over which JSON objects go, one to a line."""

    def __init__(self, connection: socket.socket) -> None:
        self._connection, self._lines = connection, connection.makefile("rb")
        self.started: subprocess.Popen[bytes] | None = None
        """The process, if it was started for this connection."""
        self.is_kept = True
        connection.settimeout(_GREETING_SECONDS)
        self.greeting = self.receive() or {}
        """What the process says of itself, with its `pid`. Empty if it has died."""
        connection.settimeout(None)

    def send(self, message: Mapping[str, object]) -> None:
        """Send a message. If the process has died, `receive` will say so."""
        with suppress(OSError):
            self._connection.sendall(json.dumps(message).encode() + b"\n")

    def receive(self) -> dict[str, Any] | None:
        """Wait for a message, and return it, or None if the process has died."""
        with suppress(OSError, ValueError):
            return dict(json.loads(self._lines.readline()))
        return None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        """Disconnect, and wait for a process that is not kept to end."""
        self._lines.close()
        self._connection.close()
        if self.started and not self.is_kept:
            try:
                self.started.wait(_GREETING_SECONDS)
            except subprocess.TimeoutExpired:
                self.started.kill()
                self.started.wait()


@dataclass(frozen=True)
class Program:
    """A module of genlake's that runs as a process, and calls `kept_side.attend`."""

    name: str
    """A lake keeps one process of this name. Its output goes to NAME.log."""
    module: str
    variables: Mapping[str, str]
    reads: Sequence[Path] = ()
    """The folders of files that it reads only once, besides its code."""
    open_port: Callable[[], socket.socket] | None = None
    """A function that opens a further socket for it, whose number becomes its last argument."""


def connect(home: Path, program: Program, *, keep: bool = True) -> ProcessLink:
    """Connect to the lake's process of this program, starting it if none is alive and current.

    Without `keep`, in a batch job, or on a disk without sockets, the process is the caller's
    alone, and ends with the connection.
    """
    if keep and not batch_jobs.in_batch_job():
        with suppress(OSError):  # the path of a socket may also be too long
            if link := _connect_to_kept(home, program):
                return link
    ours, theirs = socket.socketpair()
    with theirs:
        process = _launch(home, program, theirs, "")
    link = ProcessLink(ours)
    link.started, link.is_kept = process, False
    return link


def dismiss(home: Path, name: str) -> None:
    """Have the kept processes of this name end once no run uses them, on whichever machine."""
    with suppress(OSError):
        for file in _sockets(home, name):
            file.unlink(missing_ok=True)


def stop(home: Path) -> None:
    """Stop the lake's kept processes. One that a run is using ends with that run."""
    import psutil

    processes = []
    for file in _sockets(home, "*"):
        if link := _reach(file):
            with link, suppress(psutil.Error):
                file.unlink(missing_ok=True)
                processes.append(psutil.Process(link.greeting["pid"]))
        file.unlink(missing_ok=True)
    deadline = time.monotonic() + _STOP_SECONDS
    for process in processes:
        with suppress(psutil.Error):
            while process.status() != psutil.STATUS_ZOMBIE and time.monotonic() < deadline:
                time.sleep(0.02)


@contextmanager
def marked(home: Path, name: str) -> Iterator[Path]:
    """Yield a file that `stop` removes, for a process of another kind to end when it is gone."""
    file = home / "kept" / f"{name}-{secrets.token_hex(8)}"
    with suppress(OSError):
        file.parent.mkdir(mode=0o700, exist_ok=True)
        file.touch()
    try:
        yield file
    finally:
        with suppress(OSError):
            file.unlink()


def libraries() -> list[str]:
    """List the installed libraries, each with its place and version."""
    places = (Path(place) for place in sys.path if place.endswith("-packages"))
    return sorted({str(found) for place in places for found in place.glob("*.dist-info")})


def _connect_to_kept(home: Path, program: Program) -> ProcessLink | None:
    (folder := home / "kept").mkdir(mode=0o700, exist_ok=True)
    if (found := folder.stat()).st_uid != os.geteuid() or found.st_mode & 0o077:
        return None
    name = f"{program.name}-{_identity(program)}"
    with FileLock(folder / f"{program.name}.lock"):
        for file in _sockets(home, name):
            if link := _reach(file):
                return link
        dismiss(home, program.name)
        file = folder / f"{name}-{secrets.token_hex(2)}"
        with socket.socket(socket.AF_UNIX) as listener:
            listener.bind(str(file))
            listener.listen()
            process = _launch(home, program, listener, str(file))
        Thread(target=process.wait, daemon=True).start()  # so that it leaves no zombie
        if link := _reach(file):
            link.started = process
        return link


def _sockets(home: Path, name: str) -> list[Path]:
    return list((home / "kept").glob(f"{name}-*"))


def _reach(file: Path) -> ProcessLink | None:
    """Connect to a socket. None answers if its process has died, or is on another machine."""
    connection = socket.socket(socket.AF_UNIX)
    try:
        connection.connect(str(file))
    except OSError:
        connection.close()
        return None
    if (link := ProcessLink(connection)).greeting:
        return link
    with link:
        return None


def _identity(program: Program) -> str:
    """Hash all that a process must share with this one: code, libraries, settings and network."""
    code = settings.bundled(program.module.replace(".", "/")).parent
    folders = [code, Path(__file__).parent, *program.reads]
    network = Path("/proc/self/ns/net")  # containers may share a folder, but not their loopback
    machine = socket.gethostname(), str(network.readlink()) if network.is_symlink() else ""
    parts = settings.code_hash(folders), sys.version, libraries(), machine, _environment(program)
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()[:12]


def _environment(program: Program) -> dict[str, str]:
    inherited = {name: os.environ[name] for name in _INHERITED if name in os.environ}
    given = filter(None, os.environ.get("PYTHONPATH", "").split(os.pathsep))
    path = os.pathsep.join([str(settings.bundled("")), *(str(Path(p).absolute()) for p in given)])
    usual = {"PATH": os.defpath, "PYTHONUTF8": "1"}
    return usual | inherited | dict(program.variables) | {"PYTHONPATH": path}


def _launch(
    home: Path, program: Program, connection: socket.socket, file: str
) -> subprocess.Popen[bytes]:
    sockets = [connection, *([program.open_port()] if program.open_port else [])]
    numbers = [each.fileno() for each in sockets]
    arguments = [file, IDLE_SECONDS, *numbers]
    with sockets[-1], (home / f"{program.name}.log").open("a") as log_file:
        return subprocess.Popen(
            [sys.executable, "-P", "-m", program.module, *map(str, arguments)],
            stdin=subprocess.DEVNULL,
            stdout=log_file,
            stderr=log_file,
            pass_fds=numbers,
            cwd=home,
            env=_environment(program),
            start_new_session=True,  # Ctrl-C is for the run, which may have its end to report
        )
