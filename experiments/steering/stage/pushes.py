"""Steer a model in three steps: the directions, the sweep, and the trials at its peaks."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import cache, partial
from typing import Any
from uuid import UUID

import numpy as np
from sqlalchemy import delete

from engine.batches import run_batches, split_into_batches
from engine.job import Job
from engine.tasks import as_task
from experiments.steering import tables
from experiments.steering.stage.design import DirectionSpec, PushTrial, SteeringDesign
from experiments.steering.stage.directions import fit_erasers, fit_layer, fit_shuffles
from experiments.steering.stage.interventions import InterventionTrial
from experiments.steering.stage.progress import AnyTrial, SteeringProgress, read_progress
from experiments.steering.stage.push_batches import STEERING_STEP
from experiments.steering.stage.states import capture_missing, read_states
from experiments.steering.stage.stored import read_fits
from lake.writes import copy_rows, insert_new


def steer(job: Job, design: SteeringDesign) -> None:
    """Finish one design. Progress is read again after each step, as it decides the next."""
    read_again = partial(job.read, read_progress, design)
    if (progress := read_again()).unfitted:
        _fit_directions(job, design, progress.unfitted)
        progress = read_again()
    if progress.peaks is None:
        _store_and_answer(job, progress)
        progress = read_again()
    if shuffles := progress.unfitted_shuffles:
        capture_missing(job, design, design.prompts)
        for layer in sorted({each.real.layer for each in shuffles}):
            as_task(f"fit-shuffled-{job.rater}-{layer}", fit_shuffles, job, design, layer, shuffles)
        progress = read_again()
    if (interventions := progress.interventions).unfitted or interventions.unfitted_erasers:
        assert interventions.design
        extended, layer = interventions.design.extended, interventions.design.layer
        _fit_directions(job, extended, interventions.unfitted)
        if erasers := interventions.unfitted_erasers:
            as_task(f"fit-erasers-{job.rater}", fit_erasers, job, extended, layer, erasers)
        progress = read_again()
    _store_and_answer(job, progress)


def _fit_directions(job: Job, design: SteeringDesign, specs: Sequence[DirectionSpec]) -> None:
    capture_missing(job, design, design.prompts)
    for layer in sorted({spec.layer for spec in specs}):
        as_task(f"fit-{job.rater}-{layer}", fit_layer, job, design, layer, specs)


def _store_and_answer(job: Job, progress: SteeringProgress) -> None:
    """Store the trials that are known so far, and answer their missing pushes."""
    design = progress.design
    trials = (trial for trial in progress.missing.values() if isinstance(trial, PushTrial))
    swapped = {i for t in trials if t.donor for i in (t.item, t.donor)}
    capture_missing(job, design, (design.pushed_prompt(item) for item in swapped))
    scope = {"study": job.study.name, "dataset": design.dataset, "rater": job.rater}
    scope["condition"] = design.condition
    pushes = list(push_rows(job, progress))
    holds = progress.interventions.design.holds if progress.interventions.design else {}
    parts = ({"hold_id": hold, "direction_id": key} for hold in holds for key in holds[hold])
    with job.lake.engine.begin() as connection:
        insert_new(connection, tables.holds, ({"id": hold} for hold in holds))
        insert_new(connection, tables.held_directions, parts)
        insert_new(connection, tables.pushes, pushes)
        for table, rows in (
            (tables.study_directions, _direction_rows(progress)),
            (tables.steering_trials, _trial_rows(progress)),
            (tables.study_interventions, _intervention_rows(progress)),
            (tables.intervention_trials, _intervention_trial_rows(progress)),
        ):
            connection.execute(delete(table).filter_by(**scope))
            copy_rows(connection, table, (scope | row for row in rows))
    run_batches(job, STEERING_STEP, _groups(progress, job.model.batch_tokens), "steered prompts")


def _direction_rows(progress: SteeringProgress) -> Iterator[dict[str, Any]]:
    design = progress.design
    shuffled_from = {each.spec: each.real.factor for each in progress.shuffles}
    shuffles = {each.spec: each.id for each in progress.shuffles}
    for spec, key in (design.directions | shuffles).items():
        yield spec._asdict() | {
            "direction_id": key,
            "is_random": spec in shuffles or spec.factor in design.controls,
            "is_main": spec.fitted_to == design.settings.fitted_to[0],
            "is_peak": spec in (progress.peaks or []),
            "shuffled_from": shuffled_from.get(spec),
        }


def _trial_rows(progress: SteeringProgress) -> Iterator[dict[str, Any]]:
    for trial in progress.trials:
        ids = {"item_id": trial.item, "donor_id": trial.donor, "push_id": trial.push_id}
        yield trial.spec._asdict() | ids | {"stage": trial.stage, "dose": trial.dose}


def _intervention_rows(progress: SteeringProgress) -> Iterator[dict[str, Any]]:
    headline, fitted_to = progress.interventions.design, progress.design.settings.fitted_to[0]
    for each in progress.interventions.planned:
        yield each._asdict() | {"fitted_to": fitted_to, "layer": headline and headline.layer}


def _intervention_trial_rows(progress: SteeringProgress) -> Iterator[dict[str, Any]]:
    for trial in progress.interventions.trials:
        prompt_id = progress.design.pushed_prompt(trial.item).prompt_id
        ids = {"item_id": trial.item, "prompt_id": prompt_id}
        yield trial.intervention._asdict() | trial._asdict() | ids


def push_rows(job: Job, progress: SteeringProgress) -> Iterator[dict[str, Any]]:
    """Yield a row of `core.pushes` for each missing push, with the length of its shift."""
    design = progress.design

    @cache
    def direction(key: UUID) -> tuple[float, Any]:
        row = job.read(read_fits, tables.directions, [key])[key]
        return row.typical_distance, np.array(row.vector)

    for push_id, trial in progress.missing.items():
        asked = design.pushed_prompt(trial.item)
        row = {"id": push_id, "prompt_id": asked.prompt_id, "position": len(asked.stem) - 1}
        if isinstance(trial, InterventionTrial):
            yield row | _changes(trial, lambda key: direction(key)[0])
            continue
        distance, vector = direction(trial.direction_id)
        if trial.donor:
            donor = design.pushed_prompt(trial.donor)
            to, start = read_states(job, design, [donor, asked], trial.spec.layer) @ vector
            amount = {"donor_prompt_id": donor.prompt_id, "shift": float(to - start)}
        else:
            amount = {"dose": trial.dose, "shift": trial.dose * distance}
        yield row | amount | {"direction_id": trial.direction_id}


def _changes(trial: InterventionTrial, distance: Callable[[UUID], float]) -> dict[str, Any]:
    """Return an intervention's columns of a push. A pair with one zero dose is a single push."""
    each = trial.intervention
    row: dict[str, Any] = {"hold_id": each.hold_id, "eraser_id": each.eraser_id}
    doses = ((each.direction_id, trial.dose), (each.second_direction_id, trial.second_dose))
    given = ((key, dose) for key, dose in doses if key and dose)
    for which, (key, dose) in zip(("", "second_"), given, strict=False):
        row |= {f"{which}direction_id": key, f"{which}dose": dose}
        row[f"{which}shift"] = dose * distance(key)
    return row


def _groups(progress: SteeringProgress, batch_tokens: int) -> list[dict[UUID, int]]:
    """Group the missing pushes' sizes by a few items at a time, and then by layer.

    One unpushed pass over those items then serves many batches.
    """
    by_item: dict[UUID, dict[UUID, AnyTrial]] = defaultdict(dict)
    for push_id, trial in progress.missing.items():
        by_item[trial.item][push_id] = trial
    per_layer = {
        item: sum(map(progress.size, some.values())) // len({t.layer for t in some.values()})
        for item, some in by_item.items()
    }
    groups = []
    for items in split_into_batches(per_layer, batch_tokens):
        by_layer: dict[int, dict[UUID, int]] = defaultdict(dict)
        for push_id, trial in (pair for item in items for pair in by_item[item].items()):
            by_layer[trial.layer][push_id] = progress.size(trial)
        groups += [by_layer[layer] for layer in sorted(by_layer)]
    return groups
