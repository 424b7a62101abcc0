"""Cut a local model's work into batches that commit on their own, here or on Dask workers."""

import logging
import math
from collections.abc import Callable, Iterator, Sequence
from datetime import datetime
from threading import Lock
from typing import Any
from uuid import UUID

from prefect import task
from prefect.cache_policies import NO_CACHE

from flows import workers
from flows.held_model import held, release
from flows.progress import progress
from inference.errors import ModelError, OutOfMemoryError
from lake.database import open_lake
from lake.runs import RunLostError, check_alive, models_of

log = logging.getLogger("genlake")

Step = Callable[[int, str, list[UUID]], None]
"""Computes and stores those of a model's requests that are still missing."""

_one_at_a_time = Lock()  # a worker may have several threads, but it has one model


def run_batches(
    step: Step, run_id: int, rater: str, groups: Sequence[dict[UUID, int]], unit: str
) -> None:
    """Each group holds the sizes of requests that may share a batch, in the order to run them."""
    sizes = {request: size for group in groups for request, size in group.items()}
    if not sizes:
        return
    with open_lake().connect() as connection:
        started = check_alive(connection, run_id)
        most_tokens = models_of(connection, run_id)[rater].batch_tokens
    work: Iterator[dict[str, Any]] = (
        {"step": step, "run_id": run_id, "started": started, "rater": rater, "requests": batch}
        for group in groups
        for batch in batches(group, most_tokens)
    )
    if not (pool := workers.pool.get()):
        held(run_id, rater)  # before the clock starts, which keeps the time left honest
    with progress(rater, len(sizes), sum(sizes.values()), unit) as advance:
        for batch in pool.map(run_batch, work) if pool else (run_batch(**each) for each in work):
            advance(len(batch), sum(sizes[request] for request in batch))


@task(cache_policy=NO_CACHE, task_run_name="{step.__name__}-{rater}")
def run_batch(
    step: Step, run_id: int, started: datetime, rater: str, requests: list[UUID]
) -> list[UUID]:
    """Dask is sent a copy of a task's code and globals, so a worker's state stays out of it."""
    _in_turn(step, run_id, started, rater, requests)
    return requests


def _in_turn(step: Step, run_id: int, started: datetime, rater: str, requests: list[UUID]) -> None:
    with _one_at_a_time:
        with open_lake().connect() as connection:
            if check_alive(connection, run_id) != started:
                raise RunLostError("a worker uses another database. Set its GENLAKE_DATABASE_URL")
        _shrinking(step, run_id, rater, requests)


def _shrinking(step: Step, run_id: int, rater: str, requests: list[UUID]) -> None:
    """Once memory has run out, this and all later batches are taken in smaller parts."""
    from inference.devices import free_memory

    model, left = held(run_id, rater), requests
    while part := left[: math.ceil(model.share * len(requests))]:
        try:
            step(run_id, rater, part)
            left = left[len(part) :]
            continue
        except OutOfMemoryError:
            if len(part) == 1:
                raise ModelError("it ran out of memory, even on one prompt at a time") from None
        free_memory()  # only here are the failed pass's tensors let go
        model.share = len(part) // 2 / len(requests)
        log.warning(
            "%s ran out of memory, so its batches shrink to %.0f%%", rater, 100 * model.share
        )


def release_models() -> None:
    release()
    if pool := workers.pool.get():
        pool.on_each(_release_when_idle)


def _release_when_idle() -> None:
    if _one_at_a_time.acquire(blocking=False):
        try:
            release()
        finally:
            _one_at_a_time.release()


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
