"""How far a steering experiment has come, from what the lake holds."""

from collections.abc import Iterable
from dataclasses import dataclass
from uuid import UUID

from sqlalchemy import Connection

from analysis.specifications import A
from flows.steering_design import Design, Place, Trial
from lake.steering import direction_statuses, read_ratings, read_steered


@dataclass(frozen=True)
class Progress:
    design: Design
    unfitted: list[Place]
    """The directions that no run has tried to fit."""
    trials: list[Trial]
    """The sweep and, once that is answered, the trials at its peaks."""
    peaks: list[Place] | None
    """None until the sweep is answered."""
    missing: dict[UUID, Trial]

    @property
    def later(self) -> int:
        """The most pushes that the peaks can add, while they are unknown."""
        if self.peaks is not None:
            return 0
        design = self.design
        held_out = len(design.sample) // 2 * len(design.settings.doses) * design.settings.held_out
        swaps = len(design.sample) // 4 * 2
        return (held_out + swaps) * len([*design.settings.factors, *design.controls])

    @property
    def tokens_to_capture(self) -> int:
        return sum(len(asked.stem) for asked in self.design.prompts) if self.unfitted else 0

    def size(self, trial: Trial) -> int:
        """The tokens that a push can change, and about one for each possible answer."""
        return self.design.items[trial.item][A].changed_tokens + 7


def read_progress(connection: Connection, design: Design) -> Progress:
    statuses = direction_statuses(connection, design.directions.values())
    unfitted = [place for place, key in design.directions.items() if key not in statuses]
    unfit = {key for key, status in statuses.items() if status != "ok"}
    trials, peaks = design.sweep(unfit), None
    steered = read_steered(connection, _ids(trials))
    if not unfitted and steered.keys() == _ids(trials):
        prompts = [asked.prompt_id for asked in design.prompts]
        peaks = design.peaks(trials, read_ratings(connection, prompts, "expected"), steered)
        ratings = read_ratings(connection, prompts, design.settings.fitted_to[0])
        trials += (later := design.at_peaks(peaks, unfit, ratings))
        steered |= read_steered(connection, _ids(later))
    missing = {trial.push_id: trial for trial in trials if trial.push_id not in steered}
    return Progress(design, unfitted, trials, peaks, missing)


def _ids(trials: Iterable[Trial]) -> set[UUID]:
    return {trial.push_id for trial in trials}
