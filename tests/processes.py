"""Commands that run beside a test."""

import signal
import subprocess
import time
from contextlib import contextmanager

import psutil

from tests.studies import GENLAKE, environment


@contextmanager
def started(lake, *arguments):
    """Afterwards, nothing that it started may be left."""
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
