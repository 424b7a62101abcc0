"""Cut a local model's work into batches that commit on their own, here or on workers."""

import logging
import time
from collections.abc import Callable, Collection, Generator, Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from typing import Any
from uuid import UUID

from sqlalchemy import Connection, Table

from engine.computing import Batch, BatchResult, Compute, Computed, WorkerPool, compute_batch
from engine.job import Job
from engine.loaded_model import loaded_model
from engine.progress import progress
from engine.tasks import as_task
from inference.errors import ModelError
from lake.records.runs import check_alive, record_accelerators, record_pace

log = logging.getLogger("genlake")

Store = Callable[[Job, Computed], None]
_Finished = Generator[Collection[UUID], None, None]
"""The ids of each batch, as it is stored."""


@dataclass(frozen=True)
class BatchStep:
    """One kind of work, in three parts. Only `compute` may take place on a worker."""

    name: str
    """The name of its tasks in Prefect."""
    read: Callable[[Connection, list[UUID]], Sequence[Any]]
    """A function that returns those of these requests that still have no result."""
    compute: Compute
    store: Store


def store_in(table: Table) -> Store:
    """Return the `store` of a step whose results are the columns of `table`, but for its key."""
    [key] = table.primary_key.columns.keys()

    def store(job: Job, computed: Computed) -> None:
        rows = ({key: request, **columns} for request, columns in computed.results.items())
        job.store(table, rows, computed.tokens, computed.path)

    return store


def run_batches(
    job: Job, step: BatchStep, groups: Sequence[dict[UUID, int]], unit: str, turns: int = 1
) -> None:
    """Run `step` on all requests, batch by batch, and show the progress in `unit`s.

    Each group gives the tokens of requests that may share a batch, in the order to run them. A
    step that works through its batch in several `turns` gets that many times the tokens.
    """
    sizes = {request: size for group in groups for request, size in group.items()}
    if not sizes:
        return
    most = turns * job.model.batch_tokens
    work = (ids for group in groups for ids in split_into_batches(group, most))
    job.read(check_alive, job.run_id)
    if job.pool:
        done = _on_workers(job, job.pool, step, work, set(sizes))
    else:
        loaded_model(job.to_load)  # before the clock starts, which keeps the time left honest
        done = _here(job, step, work)
    with closing(done), progress(job.rater, len(sizes), sum(sizes.values()), unit) as advance:
        for ids in filter(None, done):
            advance(len(ids), sum(sizes[request] for request in ids))


def _here(job: Job, step: BatchStep, work: Iterable[list[UUID]]) -> _Finished:
    began = time.monotonic()
    for ids in work:
        yield as_task(f"{step.name}-{job.rater}", run_batch, job, step, ids)
    with job.lake.engine.begin() as connection:
        record_pace(connection, job.run_id, job.rater, seconds=time.monotonic() - began)


def _on_workers(
    job: Job, pool: WorkerPool, step: BatchStep, work: Iterable[list[UUID]], unstored: set[UUID]
) -> _Finished:
    batches = (_read_batch(job, step, ids) for ids in work)
    # Closed at once after a failure, so that the pool withdraws the batches that still wait.
    with closing(pool.compute(batch for batch in batches if batch.requests)) as results:
        for result in results:
            yield as_task(f"{step.name}-{job.rater}", store_batch, job, step, result, unstored)


def _read_batch(job: Job, step: BatchStep, ids: list[UUID]) -> Batch:
    return Batch(job.to_load, step.compute, job.read(step.read, ids))


def run_batch(job: Job, step: BatchStep, ids: list[UUID]) -> Collection[UUID]:
    """Read, compute and store one batch in this process, and return its ids."""
    job.read(check_alive, job.run_id)
    for computed in compute_batch(_read_batch(job, step, ids)):
        step.store(job, computed)
    return ids


def store_batch(
    job: Job, step: BatchStep, result: BatchResult, unstored: set[UUID]
) -> Collection[UUID]:
    """Store what a worker has computed of the `unstored` requests, and take those from that set.

    Return their ids, or raise ModelError if the worker could not finish its batch.
    """
    with job.lake.engine.begin() as connection:
        check_alive(connection, job.run_id)
        record_accelerators(connection, job.run_id, result.accelerators)
    _pass_on(job, result.notices)
    stored: list[UUID] = []
    for computed in result.parts:
        if wanted := {key: each for key, each in computed.results.items() if key in unstored}:
            step.store(job, computed._replace(results=wanted))
            unstored.difference_update(wanted)
            stored += wanted
    if result.error:
        raise ModelError(result.error)
    return stored


def _pass_on(job: Job, notices: Iterable[tuple[int, str]]) -> None:
    """Log what workers have logged. They all say much the same, so each notice is given once."""
    for level, notice in notices:
        if notice not in job.notices:
            job.notices.add(notice)
            log.log(level, "%s", notice)


def split_into_batches(sizes: dict[UUID, int], most_tokens: int) -> Iterator[list[UUID]]:
    """Yield runs of requests that fit `most_tokens`. One of size 0 stays with the one before it."""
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
