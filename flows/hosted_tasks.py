"""Send a hosted model its missing prompts, and commit each reply as it arrives."""

import logging
from collections.abc import Sequence
from dataclasses import asdict

from prefect import task
from prefect.cache_policies import NO_CACHE

from flows.model_section import ModelSection
from flows.progress import progress
from flows.study import Study
from inference.completions import Completion
from inference.errors import ModelError
from inference.scales import Scale
from lake.database import open_lake
from lake.locks import hold
from lake.prompts import least_tried
from lake.runs import models_of, settings_of
from lake.tables.hosted import requests
from lake.tables.observations import judgments
from lake.writes import insert_one

log = logging.getLogger("genlake")


@task(cache_policy=NO_CACHE, task_run_name="ask-{rater}")
def ask_missing(run_id: int, rater: str, purposes: Sequence[str]) -> None:
    engine = open_lake()
    with engine.connect() as connection:
        study = Study.model_validate(settings_of(connection, run_id))
        lock = f"genlake hosted {models_of(connection, run_id)[rater].rater_id}"
    # Studies that share the model take turns, or both would pay for the prompts that they share.
    with hold(engine, lock, f"another study to finish asking {rater}"):
        _ask(run_id, study, study.model(rater), purposes)


def _ask(run_id: int, study: Study, section: ModelSection, purposes: Sequence[str]) -> None:
    engine, errors = open_lake(), []
    with engine.connect() as connection:
        prompts = least_tried(connection, study.name, section.name, purposes)
    if not prompts:
        return
    if problem := section.key_problem():
        raise ModelError(problem)
    from inference.hosted import Asked, HostedModel, HostedRater  # the client takes a second

    def keep(index: int, completion: Completion, attempts: int) -> None:
        ids = {"prompt_id": prompts[index].id, "run_id": run_id}
        with connection.begin():
            insert_one(connection, requests, ids | vars(completion) | {"attempts": attempts})
            if completion.judgment:
                insert_one(connection, judgments, ids | asdict(completion.judgment))
        if completion.error:
            errors.append(completion.error)
        advance(1, 1)

    asked = [
        Asked(
            prompt.text,
            Scale(prompt.scale_low, prompt.scale_high),
            prompt.decoding.get("max_reply_tokens", section.reply_tokens),
            prompt.decoding["reasons_first"],
        )
        for prompt in prompts
    ]
    options = section.model_dump(include=set(HostedModel.__annotations__))
    model = HostedRater(
        HostedModel(key=section.key(), **options),
        lambda notice: log.warning("%s %s", section.name, notice),
    )
    with (
        engine.connect() as connection,
        progress(section.name, len(asked), len(asked), "prompts") as advance,
    ):
        model.rate(asked, keep)
    if errors:
        raise ModelError(
            f"{len(errors):,} of {len(asked):,} requests failed; the next run sends them again. "
            f"The first: {errors[0]}"
        )
