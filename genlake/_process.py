"""Do the work in a child process.

The caller may have an `analysis` or `inference` of its own, a notebook already runs an event loop,
and only a process that ends gives all of a GPU's memory back. The child of a call to `rate` stays,
with its model, for the next.
"""

import atexit
import os
import pickle
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

_CHILD = "from genlake._entry import python_call; python_call()"
_STAYS = b"\0stays\n"
"""The line by which a child says that it has replied, and waits for another call."""
_SECONDS_TO_STOP = 20


class UserError(Exception):
    """Something that you can put right. The message is the command line's."""

    __module__ = "genlake"


class _Child:
    """A process that makes a call of `flows/python_calls.py` for each line on its input."""

    def __init__(self, variables: dict[str, str]) -> None:
        self.setting = variables, Path.cwd()
        self.folder = Path(tempfile.mkdtemp(prefix="genlake-"))
        self.letter, self.reply = self.folder / "call", self.folder / "reply"
        self.process = subprocess.Popen(
            [sys.executable, "-P", "-c", _CHILD, self.letter, self.reply],
            env=variables,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            start_new_session=True,  # Ctrl-C is for us, and reaches it once
        )

    def ask(self, letter: bytes) -> bytes | None:
        """Pass on a pickled call and the child's notices, and return its pickled reply, if any."""
        assert self.process.stdin
        assert self.process.stdout
        stays = False
        try:
            self.reply.unlink(missing_ok=True)
            self.letter.write_bytes(letter)
            with suppress(BrokenPipeError):
                os.write(self.process.stdin.fileno(), b"\n")
            for line in self.process.stdout:
                sys.stderr.write(line.removesuffix(_STAYS).decode(errors="replace"))
                if line.endswith(_STAYS):
                    reply, stays = self.reply.read_bytes(), True
                    return reply
            self.process.wait()
            return self.reply.read_bytes() if self.reply.exists() else None
        finally:
            if stays:
                _waiting.append(self)
                atexit.unregister(end_waiting_children)
                atexit.register(end_waiting_children)  # last, so before a batch job's server stops
            else:
                self.end()

    def end(self) -> None:
        """Stop the child, and wait until it has ended."""
        try:
            with suppress(subprocess.TimeoutExpired):
                self.process.communicate(timeout=_SECONDS_TO_STOP)  # closing its input stops it
        finally:
            self.process.kill()
            self.process.wait()
            shutil.rmtree(self.folder, ignore_errors=True)


_waiting: list[_Child] = []


def call(environment: Mapping[str, str], function: str, *arguments: object) -> Any:
    """Call a function of `flows/python_calls.py` in a child, whose notices go to standard error."""
    variables = os.environ | dict(environment) | {"PYTHONIOENCODING": "utf-8"}
    letter, reply = pickle.dumps((function, arguments)), None
    if function == "rate" and (kept := _take_waiting_child()):
        if kept.setting == (variables, Path.cwd()) and kept.process.poll() is None:
            reply = kept.ask(letter)  # there is none if it is out of date, or ends meanwhile
        else:
            kept.end()
    if reply is None:
        reply = (child := _Child(variables)).ask(letter)
    if reply is None:
        raise RuntimeError(
            f"genlake's process ended with status {child.process.returncode}, for the reason above "
            "or for lack of memory. Finished batches are kept"
        )
    message, result = pickle.loads(reply)
    if message:
        raise UserError(message)
    return result


def _take_waiting_child() -> _Child | None:
    with suppress(IndexError):  # another thread may have it
        return _waiting.pop()
    return None


def end_waiting_children() -> None:
    """End the children that wait for another call, which frees their memory."""
    while child := _take_waiting_child():
        child.end()


def _disown_children() -> None:
    """Let go of the waiting children in a fork of this process, since they are its parent's."""
    while child := _take_waiting_child():
        assert child.process.stdin
        child.process.stdin.close()


os.register_at_fork(after_in_child=_disown_children)
