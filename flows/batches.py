"""What every kind of model task shares: the loaded model, and batches that commit on their own."""

import gc
import logging
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import lru_cache
from typing import TYPE_CHECKING
from uuid import UUID

from flows.progress import progress
from inference.errors import ModelError
from lake import settings
from lake.database import open_lake
from lake.errors import UserError
from lake.runs import models_of

if TYPE_CHECKING:
    from inference.checkpoints import Checkpoint
    from inference.local_model import LocalModel

log = logging.getLogger("genlake")


@contextmanager
def using_model(rater: str) -> Iterator[None]:
    """Names the model in its errors, and frees its memory for the next one."""
    try:
        yield
    except ModelError as error:
        raise UserError(f"model {rater}: {error}") from None
    finally:
        loaded.cache_clear()
        gc.collect()


def checkpoint_of(run_id: int, rater: str) -> "Checkpoint":
    from inference.checkpoints import pinned

    with open_lake().connect() as connection:
        model = models_of(connection, run_id)[rater]
    return pinned(model.source, model.revision, settings.hash_cache())


@lru_cache(maxsize=1)
def loaded(run_id: int, rater: str) -> "LocalModel":
    from inference.local_model import load_model

    with open_lake().connect() as connection:
        model = models_of(connection, run_id)[rater]
    log.info("%s: loading %s in %s", rater, model.source, model.dtype)
    local = load_model(checkpoint_of(run_id, rater), model.device, model.dtype)
    if local.plain_because:
        log.warning("%s takes the plain path, which is much slower: %s", rater, local.plain_because)
    return local


def run_batches(
    task: Callable[[int, str, list[UUID]], object],
    run_id: int,
    rater: str,
    groups: Sequence[dict[UUID, int]],
    unit: str,
) -> None:
    """Each group holds the sizes of requests that may share a batch, in the order to run them."""
    sizes = {request: size for group in groups for request, size in group.items()}
    if not sizes:
        return
    with open_lake().connect() as connection:
        most_tokens = models_of(connection, run_id)[rater].batch_tokens
    loaded(run_id, rater)  # before the clock starts, which keeps the time left honest
    with progress(rater, len(sizes), sum(sizes.values()), unit) as advance:
        for batch in (b for group in groups for b in batches(group, most_tokens)):
            task(run_id, rater, batch)
            advance(len(batch), sum(sizes[request] for request in batch))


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
