"""The folder through which a run hands batches to its jobs, and gets their results back.

A batch's file moves from `waiting` to `taken`, and its result then appears in `done`. Each move is
one rename, which is atomic on network disks too. So any process may be killed at any moment.
"""

import os
import pickle
import shutil
import time
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from uuid import uuid4

from engine.computing import Batch, BatchResult

_TAKEN_BY = "@"


class BatchFolder:
    """The batches of one study that are on their way, each under a key."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._waiting, self._taken = folder / "waiting", folder / "taken"
        self._done, self._drafts = folder / "done", folder / "drafts"

    def make(self) -> None:
        """Make the folder for this user alone, since a pickle in it can run code."""
        self._folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        for part in (self._waiting, self._taken, self._done, self._drafts):
            part.mkdir(exist_ok=True)

    def clear(self) -> None:
        """Delete all batches and results."""
        for part in (self._waiting, self._taken, self._done, self._drafts):
            shutil.rmtree(part, ignore_errors=True)

    def add(self, batch: Batch) -> str:
        """Put a batch behind those that wait, and return its key."""
        self._write(self._waiting / (key := f"{time.time_ns()}-{uuid4().hex[:8]}"), batch)
        return key

    def unfinished(self) -> Iterator[tuple[str, Batch]]:
        """Yield the batches that wait or are taken. One that ends meanwhile is in `results`."""
        for part in (self._waiting, self._taken):
            for file in sorted(part.iterdir()):
                if isinstance(batch := _read(file), Batch):
                    yield _key(file), batch

    def results(self, keys: Collection[str] | None = None) -> Iterator[tuple[str, BatchResult]]:
        """Yield the results that have arrived, of these keys or of all."""
        for file in sorted(self._done.iterdir()):
            if keys is None or file.name in keys:
                result = _read(file)
                damaged = BatchResult(error="a job's result cannot be read. Run the study again")
                yield file.name, result if isinstance(result, BatchResult) else damaged

    def forget(self, key: str) -> None:
        """Delete a result that is stored."""
        (self._done / key).unlink()

    def withdraw(self, keys: Iterable[str]) -> None:
        """Delete those of these batches that no job has taken."""
        for key in keys:
            (self._waiting / key).unlink(missing_ok=True)

    def takers(self) -> set[str]:
        """Return the ids of the jobs that hold a batch."""
        return {file.name.partition(_TAKEN_BY)[2] for file in self._taken.iterdir()}

    def put_back(self, job: str) -> None:
        """Let the batch of a job that was stopped wait again, unless it was finished."""
        for file in self._taken.glob(f"*{_TAKEN_BY}{job}"):
            with suppress(FileNotFoundError):
                if (self._done / _key(file)).exists():
                    file.unlink()
                else:
                    file.rename(self._waiting / _key(file))

    def take(self, job: str) -> tuple[str, Batch] | None:
        """Claim the batch that has waited longest, if there is one."""
        for file in sorted(self._waiting.glob("*")):
            with suppress(FileNotFoundError):  # another job was quicker
                mine = file.rename(self._taken / f"{file.name}{_TAKEN_BY}{job}")
                if isinstance(batch := _read(mine), Batch):
                    return file.name, batch
                self.finish(file.name, job, BatchResult(error="a job cannot read its batch"))
        return None

    def finish(self, key: str, job: str, result: BatchResult) -> None:
        """Hand in the result of a batch that this job has taken."""
        self._write(self._done / key, result)
        (self._taken / f"{key}{_TAKEN_BY}{job}").unlink(missing_ok=True)

    def _write(self, file: Path, value: object) -> None:
        with (draft := self._drafts / uuid4().hex).open("wb") as out:
            pickle.dump(value, out)
            out.flush()
            os.fsync(out.fileno())
        draft.rename(file)


def _key(file: Path) -> str:
    return file.name.partition(_TAKEN_BY)[0]


def _read(file: Path) -> object:
    """Return a file's value, or None if it has moved, or another release of genlake wrote it."""
    try:
        return pickle.loads(file.read_bytes())
    except (FileNotFoundError, ImportError, AttributeError, TypeError, pickle.UnpicklingError):
        return None
