"""Cut a local model's work into batches that commit on their own, here or on Dask workers."""

import logging
import math
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from functools import cache
from threading import Lock
from typing import TYPE_CHECKING
from uuid import UUID

from flows.engine.job import Job
from flows.runtime.orchestrator import as_task
from flows.runtime.progress import progress
from inference.errors import ModelError, OutOfMemoryError
from lake import settings
from lake.database import Lake
from lake.runs import RunLostError, check_alive, record_pace

if TYPE_CHECKING:
    from inference.local_model import LocalModel

log = logging.getLogger("genlake")

Step = Callable[[Job, list[UUID]], None]
"""Computes and stores those of a model's requests that are still missing."""


@dataclass
class Held:
    local: "LocalModel"
    share: float
    """How much of a batch fits in memory."""


def held(job: Job) -> Held:
    """The job's model, which stays loaded from batch to batch."""
    return job.keep(_load)


def _load(job: Job) -> Held:
    from inference.capacity import fitting_tokens
    from inference.checkpoints import pinned
    from inference.devices import return_large_blocks
    from inference.local_model import load_model

    return_large_blocks()
    model = job.model
    log.info("%s: loading %s in %s", job.rater, model.source, model.dtype)
    checkpoint = pinned(model.source, model.revision, settings.hash_cache(job.lake.home))
    local = load_model(checkpoint, model.device, model.dtype, model.inference_version or 1)
    if local.plain_because and not local.forks:
        notice = "%s takes the plain path, which is much slower: %s"
        log.warning(notice, job.rater, local.plain_because)
    return Held(local, fitting_tokens(local.model, model.batch_tokens) / model.batch_tokens)


def release(job: Job) -> None:
    if job.kept:
        from inference.devices import free_memory

        job.kept.clear()
        free_memory()
    if job.pool:
        job.pool.on_each(_release_when_idle)


def run_batches(
    job: Job, step: Step, groups: Sequence[dict[UUID, int]], unit: str, turns: int = 1
) -> None:
    """Each group holds the sizes of requests that may share a batch, in the order to run them.

    A step that works through its batch in several `turns` gets that many times the tokens.
    """
    sizes = {request: size for group in groups for request, size in group.items()}
    if not sizes:
        return
    name, started = f"{step.__name__}-{job.rater}", job.read(check_alive, job.run_id)
    most = turns * job.model.batch_tokens
    work = (batch for group in groups for batch in batches(group, most))
    if job.pool:
        ids = {"step": step, "run_id": job.run_id, "started": started, "rater": job.rater}
        done = job.pool.map(name, _on_worker, (ids | {"requests": batch} for batch in work))
    else:
        held(job)  # before the clock starts, which keeps the time left honest
        done = (as_task(name, _shrinking, job, step, batch) for batch in work)
    began = time.monotonic()
    with progress(job.rater, len(sizes), sum(sizes.values()), unit) as advance:
        for batch in done:
            advance(len(batch), sum(sizes[request] for request in batch))
    if not job.pool:
        with job.lake.engine.begin() as connection:
            record_pace(connection, job.run_id, job.rater, seconds=time.monotonic() - began)


def _shrinking(job: Job, step: Step, requests: list[UUID]) -> list[UUID]:
    """Once memory has run out, this and all later batches are taken in smaller parts."""
    from inference.devices import free_memory

    job.read(check_alive, job.run_id)
    model, left = held(job), requests
    while part := left[: math.ceil(model.share * len(requests))]:
        try:
            step(job, part)
            left = left[len(part) :]
            continue
        except OutOfMemoryError:
            if len(part) == 1:
                raise ModelError("it ran out of memory, even on one prompt at a time") from None
        free_memory()  # only here are the failed pass's tensors let go
        model.share = len(part) // 2 / len(requests)
        notice = "%s ran out of memory, so its batches shrink to %.0f%%"
        log.warning(notice, job.rater, 100 * model.share)
    return requests


@dataclass
class _Worker:
    """A Dask worker's process: it opens its lake once, and its threads share one model."""

    lake: Lake = field(default_factory=Lake.from_environment)
    turn: Lock = field(default_factory=Lock)
    job: Job | None = None


@cache
def _worker() -> _Worker:
    return _Worker()


def _on_worker(
    step: Step, run_id: int, started: datetime, rater: str, requests: list[UUID]
) -> list[UUID]:
    with (worker := _worker()).turn:
        if not worker.job or (worker.job.run_id, worker.job.rater) != (run_id, rater):
            if worker.job:
                release(worker.job)
            worker.job = Job(worker.lake, run_id, rater)
        if worker.job.read(check_alive, run_id) != started:
            raise RunLostError("a worker uses another database. Set its GENLAKE_DATABASE_URL")
        return _shrinking(worker.job, step, requests)


def _release_when_idle() -> None:
    if (worker := _worker()).job and worker.turn.acquire(blocking=False):
        try:
            release(worker.job)
            worker.job = None  # by a later round, its study may have more questions
        finally:
            worker.turn.release()


def batches(sizes: dict[UUID, int], most_tokens: int) -> Iterator[list[UUID]]:
    """A request of size 0 stays with the one before it."""
    batch: list[UUID] = []
    tokens = 0
    for request, size in sizes.items():
        if batch and size and tokens + size > most_tokens:
            yield batch
            batch, tokens = [], 0
        batch.append(request)
        tokens += size
    if batch:
        yield batch
