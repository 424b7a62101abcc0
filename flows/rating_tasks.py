"""Answer a model's missing prompts, in batches that each commit on their own."""

import gc
import logging
from collections.abc import Iterator, Sequence
from dataclasses import asdict
from functools import lru_cache
from typing import TYPE_CHECKING
from uuid import UUID

from prefect import task
from prefect.cache_policies import NO_CACHE

from flows.progress import progress
from inference.errors import ModelError
from inference.scales import Scale
from lake import settings
from lake.database import open_lake
from lake.errors import UserError
from lake.prompts import missing_sizes, read_missing
from lake.runs import models_of, record_work
from lake.tables.observations import judgments
from lake.writes import insert_new

if TYPE_CHECKING:
    from inference.ratings import LocalRater

log = logging.getLogger("genlake")


def rate_missing(
    study: str, run_id: int, rater: str, batch_tokens: int, purposes: Sequence[str]
) -> None:
    with open_lake().connect() as connection:
        # A batch holds prompts of one purpose, which share their decoding settings.
        groups = [missing_sizes(connection, study, rater, purpose) for purpose in purposes]
    sizes = {prompt: size for group in groups for prompt, size in group.items()}
    if not sizes:
        return
    try:
        _load(run_id, rater)  # before the clock starts, which keeps the time left honest
        with progress(rater, len(sizes), sum(sizes.values())) as advance:
            for batch in (b for group in groups if group for b in _batches(group, batch_tokens)):
                rate_batch(run_id, rater, batch)
                advance(len(batch), sum(sizes[prompt] for prompt in batch))
    except ModelError as error:
        raise UserError(f"model {rater}: {error}") from None
    finally:
        _load.cache_clear()  # frees the memory for the next model
        gc.collect()


@task(cache_policy=NO_CACHE, task_run_name="rate-{rater}")
def rate_batch(run_id: int, rater: str, prompt_ids: list[UUID]) -> None:
    engine = open_lake()
    with engine.connect() as connection:
        prompts = read_missing(connection, prompt_ids)
    if not prompts:
        return
    model = _load(run_id, rater)
    tokens_before = model.tokens_computed
    decoding = prompts[0].decoding
    results = (model.reason if decoding.get("reasons_first") else model.rate)(
        [prompt.text for prompt in prompts],
        [Scale(prompt.scale_low, prompt.scale_high) for prompt in prompts],
        decoding["max_reply_tokens"],
    )
    rows = [
        {"prompt_id": prompt.id, "run_id": run_id, **asdict(result)}
        for prompt, result in zip(prompts, results, strict=True)
    ]
    with engine.begin() as connection:
        insert_new(connection, judgments, rows)
        tokens = model.tokens_computed - tokens_before
        record_work(connection, run_id, rater, tokens, model.local.plain_because)


def _batches(sizes: dict[UUID, int], most_tokens: int) -> Iterator[list[UUID]]:
    batch: list[UUID] = []
    tokens = 0
    for prompt, size in sizes.items():
        if batch and tokens + size > most_tokens:
            yield batch
            batch, tokens = [], 0
        batch.append(prompt)
        tokens += size
    yield batch


@lru_cache(maxsize=1)
def _load(run_id: int, rater: str) -> "LocalRater":
    from inference.checkpoints import pinned
    from inference.local_model import load_model
    from inference.ratings import LocalRater

    with open_lake().connect() as connection:
        model = models_of(connection, run_id)[rater]
    log.info("%s: loading %s in %s", rater, model.source, model.dtype)
    checkpoint = pinned(model.source, model.revision, settings.hash_cache())
    local = load_model(checkpoint, model.device, model.dtype)
    if local.plain_because:
        log.warning("%s takes the plain path, which is much slower: %s", rater, local.plain_because)
    return LocalRater(local)
