"""Answer a model's missing prompts."""

from collections.abc import Sequence
from dataclasses import asdict
from uuid import UUID

from flows.batches import run_batches
from flows.held_model import held
from inference.scales import Scale
from lake.database import open_lake
from lake.prompts import missing_sizes, read_missing
from lake.runs import record_work
from lake.tables.observations import judgments
from lake.writes import insert_new


def rate_missing(study: str, run_id: int, rater: str, purposes: Sequence[str]) -> None:
    with open_lake().connect() as connection:
        # A batch holds prompts of one purpose, which share their decoding settings.
        groups = [missing_sizes(connection, study, rater, purpose) for purpose in purposes]
    run_batches(rate_batch, run_id, rater, groups, "prompts")


def rate_batch(run_id: int, rater: str, prompt_ids: list[UUID]) -> None:
    from inference.ratings import LocalRater

    engine = open_lake()
    with engine.connect() as connection:
        prompts = read_missing(connection, prompt_ids)
    if not prompts:
        return
    model = LocalRater(held(run_id, rater).local)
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
        record_work(connection, run_id, rater, model.tokens_computed, model.local.path)
