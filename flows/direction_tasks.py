"""Capture a model's hidden states, and fit the directions that are missing."""

from collections.abc import Iterable
from functools import lru_cache
from typing import Any
from uuid import UUID

import numpy as np
import pandas as pd
from prefect import task
from prefect.cache_policies import NO_CACHE

from analysis.bootstrap import Array
from analysis.directions import fit_direction, random_direction, typical_distance
from analysis.specifications import A
from flows.batches import run_batches
from flows.held_model import checkpoint_of, held
from flows.steering_design import Asked, Design, Place, designs
from flows.study import Study
from inference.errors import ModelError
from inference.readings import mean_states
from inference.spans import Span
from inference.state_cache import StateCache
from inference.text_format import load_text_format
from lake import settings
from lake.database import open_lake
from lake.runs import models_of, record_work, settings_of
from lake.steering import rating_prompts, read_ratings
from lake.tables.steering import directions
from lake.writes import insert_new


@lru_cache(maxsize=1)
def designs_of(run_id: int, rater: str) -> dict[str, Design]:
    with open_lake().connect() as connection:
        study = Study.model_validate(settings_of(connection, run_id))
        rater_id = models_of(connection, run_id)[rater].rater_id
        prompts = rating_prompts(connection, study.name, rater)
    text = load_text_format(checkpoint_of(run_id, rater).folder)
    return {design.dataset: design for design in designs(study, text, rater_id, prompts)}


def capture_missing(run_id: int, rater: str, design: Design, wanted: Iterable[Asked]) -> None:
    cache, stems = _cache(design), {asked.stem: asked for asked in wanted}
    lacking = (
        asked for _, asked in sorted(stems.items()) if not cache.has(design.state_key(asked))
    )
    run_batches(
        capture_batch, run_id, rater, [{a.prompt_id: len(a.stem) for a in lacking}], "states"
    )
    if not all(cache.has(design.state_key(asked)) for asked in stems.values()):
        raise ModelError("its hidden states are not in this lake's folder. Workers must share it")


def capture_batch(run_id: int, rater: str, prompt_ids: list[UUID]) -> None:
    ids, local = set(prompt_ids), held(run_id, rater).local
    stems = {
        design.state_key(asked): (_cache(design), asked.stem)
        for design in designs_of(run_id, rater).values()
        for asked in design.prompts
        if asked.prompt_id in ids
    }
    spans = [Span(stem, len(stem) - 1, len(stem)) for _, stem in stems.values()]
    states, tokens = mean_states(local, spans)
    for (key, (cache, _)), layers in zip(stems.items(), states, strict=True):
        cache.write(key, layers.to(local.model.dtype))
    with open_lake().begin() as connection:
        record_work(connection, run_id, rater, tokens, local.path)


@task(cache_policy=NO_CACHE, task_run_name="fit-{rater}-{layer}")
def fit_layer(run_id: int, rater: str, dataset: str, layer: int) -> None:
    design, rows = designs_of(run_id, rater)[dataset], {}
    prompts = [asked.prompt_id for asked in design.prompts]
    with open_lake().connect() as connection:
        ratings = {str(m): read_ratings(connection, prompts, m) for m in design.settings.fitted_to}
    for place, key in design.directions.items():
        if place.layer == layer and key not in rows:
            shared = {"id": key, "rater_id": design.rater_id, "run_id": run_id, "layer": layer}
            rows[key] = shared | _direction(design, place, ratings[place.fitted_to])
    with open_lake().begin() as connection:
        insert_new(connection, directions, rows.values())


def _direction(design: Design, place: Place, ratings: dict[UUID, float]) -> dict[str, Any]:
    part, factors = design.part(place.fitted_on), sorted(design.settings.factors)
    pushed = read_states(design, [each[A] for each in part], place.layer)
    if place.factor in factors:
        table = [{name: ratings.get(asked.prompt_id) for name, asked in e.items()} for e in part]
        states = np.full(pushed.shape, np.nan)
        if rows := [row for row, each in enumerate(part) if place.factor in each]:
            states[rows] = read_states(design, [part[r][place.factor] for r in rows], place.layer)
        found = fit_direction(
            states, pd.DataFrame(table, columns=factors, dtype=float), place.factor
        )
    elif len(part) < 2:
        found = {"n": len(part), "status": "too few items: needs 2"}
    else:
        seed = [design.settings.seed, place.layer, design.controls.index(place.factor)]
        found = {"vector": random_direction(pushed.shape[1], seed), "n": len(part), "status": "ok"}
    if found["status"] != "ok":
        return found
    if not np.isfinite(pushed).all():
        return {"n": found["n"], "status": "states not finite"}
    return found | {"typical_distance": typical_distance(pushed)}


def read_states(design: Design, prompts: Iterable[Asked], layer: int) -> Array:
    return _cache(design).read([design.state_key(asked) for asked in prompts], layer)


def _cache(design: Design) -> StateCache:
    return StateCache(settings.home() / "states" / str(design.rater_id))
