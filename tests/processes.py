"""Commands that run beside a test."""

import signal
import subprocess
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil

from tests.studies import GENLAKE, environment


@contextmanager
def started(lake, *arguments):
    """Afterwards, nothing that it started may be left, but what the lake keeps."""
    mark = str(time.time_ns())
    with subprocess.Popen(
        [GENLAKE, *map(str, arguments)],
        stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
        text=True,
        start_new_session=True,
        env=environment(lake) | {"TEST_MARK": mark},
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        try:
            yield process
        finally:
            process.kill()
    everyone = psutil.process_iter(["environ"])
    marked = [p for p in everyone if (p.info["environ"] or {}).get("TEST_MARK") == mark]
    left = [p for p in psutil.wait_procs(marked, 30)[1] if p.status() != psutil.STATUS_ZOMBIE]
    for process in left:
        process.kill()
    assert not left


def until(condition, process):
    deadline = time.monotonic() + 300
    while not condition():
        assert process.poll() is None, process.stderr.read()
        assert time.monotonic() < deadline
        time.sleep(0.05)


def is_alive(pid):
    with suppress(psutil.NoSuchProcess):
        return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
    return False


def ends(pid, seconds=30):
    deadline = time.monotonic() + seconds
    while is_alive(pid) and time.monotonic() < deadline:
        time.sleep(0.05)
    return not is_alive(pid)


def kept_processes(lake):
    """The id of each process that the lake keeps, by its name."""
    lines = {p.pid: p.info["cmdline"] or [] for p in psutil.process_iter(["cmdline"])}
    sockets = {Path(word): pid for pid, words in lines.items() for word in words[4:5]}
    ours = {file: pid for file, pid in sockets.items() if file.parent == lake.home / "kept"}
    return {file.name.split("-")[0]: pid for file, pid in ours.items()}


def own_processes(pid):
    """The descendants of a process, without those that a lake keeps."""
    found = []
    for child in psutil.Process(pid).children():
        with suppress(psutil.NoSuchProcess):
            if not any(Path(word).parent.name == "kept" for word in child.cmdline()):
                found += [child, *own_processes(child.pid)]
    return found
