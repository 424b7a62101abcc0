"""Steer a model in three steps: the directions, the sweep, and the trials at its peaks."""

from collections import defaultdict
from collections.abc import Iterator
from functools import cache
from typing import Any
from uuid import UUID

import numpy as np
import torch
from sqlalchemy import delete

from analysis.specifications import A
from flows.batches import batches, run_batches
from flows.direction_tasks import capture_missing, designs_of, fit_layer, read_states
from flows.held_model import held
from flows.steering_design import Design
from flows.steering_plan import Progress, read_progress
from inference.pushed_scorers import Push
from inference.scales import Scale
from lake.database import open_lake
from lake.runs import models_of, record_work
from lake.steering import read_directions, read_unanswered
from lake.tables import steering
from lake.writes import copy_rows, insert_new


def steer_missing(study: str, run_id: int, rater: str) -> None:
    try:
        for design in designs_of(run_id, rater).values():
            _steer(study, run_id, rater, design)
    finally:
        designs_of.cache_clear()


def _steer(study: str, run_id: int, rater: str, design: Design) -> None:
    def look() -> Progress:
        with open_lake().connect() as connection:
            return read_progress(connection, design)

    if (progress := look()).unfitted:
        capture_missing(run_id, rater, design, design.prompts)
        for layer in sorted({place.layer for place in progress.unfitted}):
            fit_layer(run_id, rater, design.dataset, layer)
        progress = look()
    if progress.peaks is None:
        _answer(study, run_id, rater, progress)
        progress = look()
    _answer(study, run_id, rater, progress)


def _answer(study: str, run_id: int, rater: str, progress: Progress) -> None:
    design, engine = progress.design, open_lake()
    swapped = {i for t in progress.missing.values() if t.donor for i in (t.item, t.donor)}
    capture_missing(run_id, rater, design, (design.items[item][A] for item in swapped))
    own = {"study": study, "dataset": design.dataset, "rater": rater}
    pushes = list(push_rows(progress))
    with engine.begin() as connection:
        insert_new(connection, steering.pushes, pushes)
        for table, rows in (
            (steering.study_directions, _directions(progress)),
            (steering.steering_trials, _trials(progress)),
        ):
            connection.execute(delete(table).filter_by(**own))
            copy_rows(connection, table, (own | row for row in rows))
        batch_tokens = models_of(connection, run_id)[rater].batch_tokens
    run_batches(steer_batch, run_id, rater, _groups(progress, batch_tokens), "steered prompts")


def _directions(progress: Progress) -> Iterator[dict[str, Any]]:
    design = progress.design
    for place, key in design.directions.items():
        yield place._asdict() | {
            "direction_id": key,
            "is_random": place.factor in design.controls,
            "is_main": place.fitted_to == design.settings.fitted_to[0],
            "is_peak": place in (progress.peaks or []),
        }


def _trials(progress: Progress) -> Iterator[dict[str, Any]]:
    for trial in progress.trials:
        ids = {"item_id": trial.item, "donor_id": trial.donor, "push_id": trial.push_id}
        yield trial.place._asdict() | ids | {"stage": trial.stage, "dose": trial.dose}


def push_rows(progress: Progress) -> Iterator[dict[str, Any]]:
    design = progress.design

    @cache
    def direction(key: UUID) -> tuple[float, Any]:
        with open_lake().connect() as connection:
            row = read_directions(connection, [key])[key]
        return row.typical_distance, np.array(row.vector)

    for push_id, trial in progress.missing.items():
        key, asked = design.directions[trial.place], design.items[trial.item][A]
        row = {"id": push_id, "prompt_id": asked.prompt_id, "position": len(asked.stem) - 1}
        distance, vector = direction(key)
        if trial.donor:
            donor = design.items[trial.donor][A]
            to, start = read_states(design, [donor, asked], trial.place.layer) @ vector
            amount = {"donor_prompt_id": donor.prompt_id, "shift": float(to - start)}
        else:
            amount = {"dose": trial.dose, "shift": trial.dose * distance}
        yield row | amount | {"direction_id": key}


def _groups(progress: Progress, batch_tokens: int) -> list[dict[UUID, int]]:
    """A few items at a time, layer by layer, so that their unpushed pass serves many batches."""
    by_item = defaultdict(list)
    for trial in progress.missing.values():
        by_item[trial.item].append(trial)
    per_layer = {
        item: sum(map(progress.size, trials)) // len({trial.place.layer for trial in trials})
        for item, trials in by_item.items()
    }
    groups = []
    for items in batches(per_layer, batch_tokens):
        by_layer: dict[int, dict[UUID, int]] = defaultdict(dict)
        for trial in (trial for item in items for trial in by_item[item]):
            by_layer[trial.place.layer][trial.push_id] = progress.size(trial)
        groups += [by_layer[layer] for layer in sorted(by_layer)]
    return groups


def steer_batch(run_id: int, rater: str, push_ids: list[UUID]) -> None:
    engine = open_lake()
    with engine.connect() as connection:
        rows = read_unanswered(connection, push_ids)
        directions = read_directions(connection, {row.direction_id for row in rows})
    if not rows:
        return
    steerer = held(run_id, rater).steerer
    texts = list({row.text for row in rows})
    prompts = dict(zip(texts, map(tuple, steerer.local.text.encode(texts)), strict=True))
    vectors = {key: torch.tensor(direction.vector) for key, direction in directions.items()}
    pushes = [
        Push(
            prompts[r.text],
            r.position,
            directions[r.direction_id].layer,
            r.shift * vectors[r.direction_id],
        )
        for r in rows
    ]
    scale = Scale(rows[0].scale_low, rows[0].scale_high)
    results, tokens = steerer.steer(pushes, scale, rows[0].decoding["max_reply_tokens"])
    answers = (
        {"push_id": row.id, "run_id": run_id, **vars(result)}
        for row, result in zip(rows, results, strict=True)
    )
    path = ("plain", steerer.hooked_because) if steerer.hooked_because else steerer.local.path
    with engine.begin() as connection:
        insert_new(connection, steering.steered_judgments, answers)
        record_work(connection, run_id, rater, tokens, path)
