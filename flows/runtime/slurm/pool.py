"""Keep enough SLURM jobs at work on a run's batches, and collect their results as they arrive."""

import logging
import shutil
import time
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager
from dataclasses import replace
from uuid import UUID

from engine.computing import Batch, BatchResult, Results
from engine.loaded_model import ModelToLoad
from flows.runtime.slurm.batch_folder import BatchFolder
from flows.runtime.slurm.jobs import SlurmJobs
from inference.errors import ModelError
from inference.local.downloads import download_weights
from lake.errors import UserError

log = logging.getLogger("genlake")

_SECONDS_BETWEEN_LOOKS = 0.5
_SECONDS_BETWEEN_LISTINGS = 15
"""The time between questions to SLURM, which all users of the cluster share."""
_MOST_TRIES = 3
"""How often a batch may fail, and each job be submitted while no result at all arrives."""


class SlurmPool(AbstractContextManager["SlurmPool"]):
    """A `WorkerPool` of SLURM jobs.

    They are cancelled when the run ends, in whatever way. Only if it is killed do they go on, and
    the next run then takes over the jobs, their batches and their results.
    """

    def __init__(self, jobs: SlurmJobs, most_jobs: int) -> None:
        self._batches, self._jobs = BatchFolder(jobs.folder), jobs
        self._most_jobs = most_jobs
        self._fruitless = 0
        """The jobs that have been submitted since the last result."""
        self._failure: str | None = None
        """The latest error with which one of those jobs has ended."""
        self._has_loose_ends = False
        """Whether a model has stopped, so that the folder may hold results that are not stored."""
        self._has_listed, self._last_notice = False, ""

    def __exit__(self, *_: object) -> None:
        self._jobs.cancel()

    def release(self) -> None:
        """Cancel the jobs, and delete what is left in their folder unless a run may need it."""
        self._jobs.cancel()
        if not self._has_loose_ends:
            self._batches.clear()

    def compute(self, batches: Iterable[Batch]) -> Results:
        """Yield results as they arrive. What an earlier run has handed out is not sent again."""
        if not (batches := list(batches)):
            return
        download_weights((model := batches[0].model).checkpoint())  # the nodes may have no network
        self._batches.make()
        self._jobs.cancel_others()
        lacking = {request.id for batch in batches for request in batch.requests}
        had_loose_ends, self._has_loose_ends = self._has_loose_ends, True
        self._fruitless, self._failure = 0, None
        awaited: dict[str, Batch] = {}
        try:
            yield from self._take_over(model, lacking, awaited)
            for batch in batches:
                if rest := [request for request in batch.requests if request.id in lacking]:
                    new = batch._replace(requests=rest)
                    awaited[self._batches.add(new)] = new
            yield from self._collect(awaited)
        finally:
            self._batches.withdraw(awaited)
        self._has_loose_ends = had_loose_ends

    def _take_over(
        self, model: ModelToLoad, lacking: set[UUID], awaited: dict[str, Batch]
    ) -> Iterator[BatchResult]:
        """Yield the results that an earlier run has left, and add its open batches to `awaited`.

        The requests of both are taken out of `lacking`. Batches for a model with other settings,
        such as another device, are withdrawn.
        """
        unfinished = dict(self._batches.unfinished())
        for key, result in self._batches.results():
            unfinished.pop(key, None)
            if found := lacking & {each for part in result.parts for each in part.results}:
                lacking -= found
                yield replace(result, error=None)  # its cause may have been mended since
                self._batches.forget(key)
        for key, batch in unfinished.items():
            if batch.model != model:
                self._batches.withdraw([key])
            elif found := lacking & {request.id for request in batch.requests}:
                lacking -= found
                awaited[key] = batch

    def _collect(self, awaited: dict[str, Batch]) -> Iterator[BatchResult]:
        """Yield the awaited results. Each file is deleted only once the caller has stored it.

        A batch whose job has broken down is given to another job, a few times.
        """
        next_listing, failures = time.monotonic(), Counter[UUID]()
        while awaited:
            for key, result in self._batches.results(awaited):
                first = (batch := awaited.pop(key)).requests[0].id
                failures[first] += result.suspects_worker
                if result.suspects_worker and failures[first] < _MOST_TRIES:
                    log.warning("A job failed %s. Its batch goes to another", result.error)
                    awaited[self._batches.add(batch)], self._failure = batch, result.error
                else:
                    self._fruitless, self._failure = 0, None
                    yield result
                self._batches.forget(key)
            if awaited and time.monotonic() >= next_listing:
                self._keep_jobs(min(self._most_jobs, len(awaited)))
                next_listing = time.monotonic() + _SECONDS_BETWEEN_LISTINGS
            time.sleep(_SECONDS_BETWEEN_LOOKS if awaited else 0)

    def _keep_jobs(self, wanted: int) -> None:
        """Free the batches of jobs that have ended, and submit jobs until there are `wanted`."""
        takers = self._batches.takers()
        if (listed := self._jobs.listed()) is None:
            if not self._has_listed:
                raise UserError("--slurm: SLURM does not answer. Try `squeue`")
            self._tell("SLURM does not answer. Its jobs may still be at work")
            return
        if listed and not self._has_listed:
            log.info("An earlier run has left job %s in SLURM", ", ".join(listed))
        elif not (takers or self._has_listed):
            shutil.rmtree(self._jobs.logs, ignore_errors=True)
        self._has_listed = True
        for job in takers:
            if job not in listed or listed[job]:
                self._batches.put_back(job)
        if (lacking := wanted - len(listed)) > 0:
            if self._fruitless >= _MOST_TRIES * wanted:
                if self._failure:
                    raise ModelError(f"its SLURM jobs keep failing, the last {self._failure}")
                raise ModelError(
                    "its SLURM jobs keep ending before a batch is done, perhaps for lack of `mem` "
                    f"or `time`. {self._jobs.last_words()}"
                )
            self._fruitless += lacking
            new = ", ".join(self._jobs.submit() for _ in range(lacking))
            log.info("Submitted to SLURM: job %s. Logs go to %s", new, self._jobs.logs)
        elif all(listed.values()):
            reasons = ", ".join(sorted(set(listed.values())))
            pause = " (a job that is requeued waits two minutes)" * ("BeginTime" in reasons)
            self._tell(f"Waiting in SLURM's queue: {reasons}{pause}")

    def _tell(self, notice: str) -> None:
        if notice != self._last_notice:
            log.info("%s", notice)
        self._last_notice = notice
