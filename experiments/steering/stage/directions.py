"""Fit the directions and erasers that are missing, from a model's cached hidden states."""

from collections.abc import Iterable, Mapping
from itertools import groupby
from typing import Any
from uuid import UUID

import numpy as np
import pandas as pd
from sqlalchemy import Table

from analysis.regression.specifications import ACCEPTABILITY
from analysis.resampling.bootstrap import Array
from engine.job import Job
from experiments.steering.analyses.directions import (
    fit_direction,
    random_direction,
    shuffled_directions,
    typical_distance,
)
from experiments.steering.analyses.erasers import check_eraser, fit_eraser
from experiments.steering.stage.design import DirectionSpec, Shuffle, SteeringDesign
from experiments.steering.stage.interventions import Eraser
from experiments.steering.stage.states import read_states
from experiments.steering.stage.stored import read_fits
from experiments.steering.tables import directions, erasers
from lake.records.prompts import read_ratings
from lake.writes import insert_new

Ratings = dict[UUID, float]
"""A model's ratings, by the id of their prompt."""


def fit_layer(job: Job, design: SteeringDesign, layer: int, specs: Iterable[DirectionSpec]) -> None:
    """Fit and store those of the directions that lie at this layer."""
    prompts, rows = design.prompt_ids, {}
    ratings = {str(m): job.read(read_ratings, prompts, m) for m in design.settings.fitted_to}
    for spec in specs:
        if spec.layer == layer and (key := design.directions[spec]) not in rows:
            rows[key] = _direction(job, design, spec, ratings[spec.fitted_to])
    _store(job, directions, design, layer, rows)


def fit_shuffles(job: Job, design: SteeringDesign, layer: int, shuffles: Iterable[Shuffle]) -> None:
    """Fit and store those of the shuffled controls that lie at this layer."""
    prompts, rows = design.prompt_ids, {}
    for spec, group in groupby((s for s in shuffles if s.real.layer == layer), lambda s: s.real):
        seeds = {each.id: [design.settings.seed, each.number] for each in group}
        ratings, real = job.read(read_ratings, prompts, spec.fitted_to), design.directions[spec]
        states, table = _states_and_ratings(job, design, spec, ratings)
        found = shuffled_directions(states, table, spec.factor, list(seeds.values()))
        distance = job.read(read_fits, directions, [real])[real].typical_distance
        for key, row in zip(seeds, found, strict=True):
            rows[key] = row | {"typical_distance": distance}
    _store(job, directions, design, layer, rows)


def fit_erasers(
    job: Job, design: SteeringDesign, layer: int, wanted: Mapping[Eraser, UUID]
) -> None:
    """Fit erasers on the training half, check the real ones on the other half, and store them.

    They are fitted to the states of the acceptability prompts, since those are what is erased.
    """
    prompts, settings = design.prompt_ids, design.settings
    table = _ratings_table(design, "all", job.read(read_ratings, prompts, settings.fitted_to[0]))
    states = read_states(job, design, design.pushed_prompts("all"), layer)
    rows = {}
    for (factor, shuffle), key in wanted.items():
        seed = [settings.seed, shuffle] if shuffle else None
        row = fit_eraser(states[::2], table[::2], factor, seed)
        if row["status"] == "ok" and not shuffle:
            row |= check_eraser(row, states[1::2], table[1::2], factor)
        rows[key] = row
    _store(job, erasers, design, layer, rows)


def _store(
    job: Job, table: Table, design: SteeringDesign, layer: int, rows: dict[UUID, dict[str, Any]]
) -> None:
    shared = {"rater_id": design.rater_id, "run_id": job.run_id, "layer": layer}
    shared["expects_shuffles"] = True  # a column of `directions` alone
    with job.lake.engine.begin() as connection:
        insert_new(connection, table, ({"id": k} | shared | row for k, row in rows.items()))


def _states_and_ratings(
    job: Job, design: SteeringDesign, spec: DirectionSpec, ratings: Ratings
) -> tuple[Array, pd.DataFrame]:
    """Return a factor's states, [item, width], and all ratings, [item, factor].

    The state is NaN for an item that is not asked about the factor.
    """
    part = design.part(spec.fitted_on)
    asked = (each.get(spec.factor, each[ACCEPTABILITY]) for each in part)
    states = read_states(job, design, asked, spec.layer)
    states[[spec.factor not in each for each in part]] = np.nan
    return states, _ratings_table(design, spec.fitted_on, ratings)


def _ratings_table(design: SteeringDesign, fitted_on: str, ratings: Ratings) -> pd.DataFrame:
    part = design.part(fitted_on)
    rows = [{name: ratings.get(asked.prompt_id) for name, asked in e.items()} for e in part]
    return pd.DataFrame(rows, columns=sorted(design.settings.factors), dtype=float)


def _direction(
    job: Job, design: SteeringDesign, spec: DirectionSpec, ratings: Ratings
) -> dict[str, Any]:
    """Fit or draw one direction, and return its row, whose status says if that failed."""
    part = design.part(spec.fitted_on)
    pushed = read_states(job, design, design.pushed_prompts(spec.fitted_on), spec.layer)
    if spec.factor in design.settings.factors:
        found = fit_direction(*_states_and_ratings(job, design, spec, ratings), spec.factor)
    elif len(part) < 2:
        found = {"n": len(part), "status": "too few items: needs 2"}
    else:
        seed = [design.settings.seed, spec.layer, design.controls.index(spec.factor)]
        found = {"vector": random_direction(pushed.shape[1], seed), "n": len(part), "status": "ok"}
    if found["status"] != "ok":
        return found
    if not np.isfinite(pushed).all():
        return {"n": found["n"], "status": "states not finite"}
    return found | {"typical_distance": typical_distance(pushed)}
