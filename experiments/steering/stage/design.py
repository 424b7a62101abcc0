"""Which directions a steering experiment fits, and which pushes it gives to which items.

A direction is fitted to a factor's ratings from the hidden states at one layer. A push adds a dose
of it to the state of an item's acceptability prompt. The sweep pushes at every layer, and a fit's
"peak" is the layer where its leading factor moves the rating most. Swaps, held-out pushes and
shuffled controls are given at the peaks alone.
"""

import math
import random
from collections import defaultdict
from collections.abc import Container, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import product
from statistics import fmean
from typing import Any, NamedTuple
from uuid import UUID

from analysis.regression.specifications import ACCEPTABILITY
from engine.study.design import Study
from experiments.steering.settings import SteeringSection, steered_questions
from experiments.steering.stage.stems import PromptStem, StemmedTrial, state_key
from inference.errors import ModelError
from inference.versions import STEERING_VERSION
from ingest.conditions import conditions_of, spelled
from lake.writes import content_id


class DirectionSpec(NamedTuple):
    """The description of one direction within a design."""

    fitted_on: str
    """The items that it is fitted on: "all", or the "training" half."""
    fitted_to: str
    """The ratings that it is fitted to: "expected" or "written"."""
    factor: str
    """The name of a question, or of a control."""
    layer: int


Directions = dict[DirectionSpec, UUID]
"""The ids of directions, by their descriptions."""


class Shuffle(NamedTuple):
    """A control for a real direction, fitted to the same ratings in a random order."""

    real: DirectionSpec
    number: int
    id: UUID

    @property
    def spec(self) -> DirectionSpec:
        """The control's description: the real direction's, under another name."""
        return self.real._replace(factor=f"{self.real.factor}, shuffled {self.number}")


class PushTrial(NamedTuple):
    """One push of one item along one direction."""

    stage: str
    """One of "sweep", "selection", "held_out", "swap" and "shuffled"."""
    spec: DirectionSpec
    direction_id: UUID
    item: UUID
    dose: float
    """The size of the push, in typical distances. A swap has 1 for up and -1 for down."""
    donor: UUID | None
    """The item whose position along the direction a swap copies. None for any other push."""
    push_id: UUID

    @property
    def layer(self) -> int:
        """The layer that is pushed."""
        return self.spec.layer


@dataclass(frozen=True)
class SteeringDesign:
    """The directions and pushes for one model, data set and condition."""

    dataset: str
    rater_id: UUID
    settings: SteeringSection
    layers: list[int]
    items: dict[UUID, dict[str, PromptStem]]
    """The prompts of each feature-describing item, by question. The items are in a seeded order."""
    condition: str
    depth: int
    """The number of the model's layers."""

    @property
    def controls(self) -> list[str]:
        """The names of the random directions."""
        return ["random", *(f"random_{n + 1}" for n in range(1, self.settings.random_directions))]

    @property
    def sample(self) -> list[UUID]:
        """The items that are steered."""
        return list(self.items)[: self.settings.items]

    @property
    def prompts(self) -> list[PromptStem]:
        """The prompts of all items and questions."""
        return [asked for each in self.items.values() for asked in each.values()]

    @property
    def prompt_ids(self) -> list[UUID]:
        """The ids of the prompts of all items and questions."""
        return [asked.prompt_id for asked in self.prompts]

    def pushed_prompt(self, item: UUID) -> PromptStem:
        """Return an item's acceptability prompt, which is the one that is pushed."""
        return self.items[item][ACCEPTABILITY]

    @property
    def fits(self) -> list[tuple[str, str]]:
        """The pairs of `fitted_on` and `fitted_to` that get directions. The main one is first."""
        held_out = [("training", self.settings.fitted_to[0])] if self.settings.held_out else []
        return [*(("all", measure) for measure in self.settings.fitted_to), *held_out]

    def part(self, fitted_on: str) -> list[dict[str, PromptStem]]:
        """Return each item's prompts by question, for "all" items or the "training" half."""
        return list(self.items.values())[:: 2 if fitted_on == "training" else 1]

    def pushed_prompts(self, fitted_on: str) -> list[PromptStem]:
        """Return the acceptability prompts of "all" items, or of the "training" half."""
        return [each[ACCEPTABILITY] for each in self.part(fitted_on)]

    def state_key(self, asked: PromptStem) -> UUID:
        """Return the key under which this model's states for a prompt's stem are cached."""
        return state_key(self.rater_id, asked)

    @cached_property
    def directions(self) -> Directions:
        """The id of every direction, made from its prompts, as states and ratings never change."""
        found, factors = {}, sorted(self.settings.factors)
        for fitted_on, fitted_to in self.fits:
            acceptability = [(each.prompt_id, each.stem) for each in self.pushed_prompts(fitted_on)]
            pushed = content_id(self.rater_id, STEERING_VERSION, acceptability)
            asked = ([each.get(name) for name in factors] for each in self.part(fitted_on))
            rated = content_id(
                factors,
                [[a and (a.prompt_id, a.stem, a.changed_tokens) for a in row] for row in asked],
            )
            for layer in self.layers:
                for name in [*factors, *self.controls]:
                    basis = (fitted_to, rated) if name in factors else self.settings.seed
                    key = content_id("Direction", pushed, layer, name, basis)
                    found[DirectionSpec(fitted_on, fitted_to, name, layer)] = key
        return found

    def sweep(self, failed: Container[UUID]) -> list[PushTrial]:
        """List every layer's pushes. `failed` holds the directions that could not be fitted."""
        trials: list[PushTrial] = []
        for fit in self.fits:
            usable = self._usable(fit, failed)
            if fit[0] == "all":
                trials += self._pushes("sweep", usable, self.sample)
            else:
                trials += self._pushes("selection", self._leading(usable), self.sample[::2])
        return trials

    def peaks(
        self,
        sweep: Sequence[PushTrial],
        baselines: Mapping[UUID, float],
        steered: Mapping[UUID, Any],
    ) -> list[DirectionSpec]:
        """Return each fit's direction of the leading factor whose mean slope is furthest from 0.

        `baselines` has the expected ratings by prompt, and `steered` has them by push.
        """
        changes: dict[DirectionSpec, dict[UUID, float]] = defaultdict(lambda: defaultdict(float))
        for trial in sweep:
            before = baselines.get(self.pushed_prompt(trial.item).prompt_id, math.nan)
            after = steered.get(trial.push_id)
            change = math.nan if after is None else after - before
            changes[trial.spec][trial.item] += trial.dose * change
        effects: dict[tuple[str, str], dict[DirectionSpec, float]] = defaultdict(dict)
        for spec, by_item in changes.items():
            if slopes := [slope for slope in by_item.values() if not math.isnan(slope)]:
                effects[spec[:2]][spec] = abs(fmean(slopes))
        rivals = (self._leading(effects[fit]) for fit in self.fits)
        return [max(sizes, key=sizes.__getitem__) for sizes in rivals if sizes]

    def at_peaks(
        self, peaks: Iterable[DirectionSpec], failed: Container[UUID], ratings: Mapping[UUID, float]
    ) -> list[PushTrial]:
        """List the swaps and the held-out pushes. `ratings` are the main fit's, by prompt."""
        trials: list[PushTrial] = []
        for peak in peaks:
            usable = self._usable(peak[:2], failed, peak.layer)
            if peak.fitted_on == "training":
                trials += self._pushes("held_out", usable, self.sample[1::2])
            elif peak.fitted_to == self.settings.fitted_to[0]:
                for spec in usable:
                    sorted_by = peak.factor if spec.factor in self.controls else spec.factor
                    trials += self._swaps(spec, sorted_by, ratings)
        return trials

    def shuffles(self, peaks: Iterable[DirectionSpec], failed: Container[UUID]) -> list[Shuffle]:
        """List the shuffled controls at the peaks.

        Each factor has a separate set, since the states of its prompts vary in different ways.
        """
        seed = self.settings.seed
        return [
            Shuffle(spec, number, content_id("Shuffle", key, seed, number))
            for peak in peaks
            for spec, key in self._usable(peak[:2], failed, peak.layer).items()
            if spec.factor not in self.controls
            for number in range(1, self.settings.shuffled_directions + 1)
        ]

    def shuffled_items(self, fitted_on: str, number: int) -> list[UUID]:
        """Return the share of the items that the shuffled controls of one number are tried on.

        With six factors it is a sixth, so that all controls of a number cost as much as one factor.
        """
        items = self.sample[1::2] if fitted_on == "training" else self.sample
        shares = max(1, min(len(self.settings.factors), len(items)))
        return items[number % shares :: shares]

    def shuffled_pushes(self, shuffles: Iterable[Shuffle]) -> Iterator[PushTrial]:
        """Yield the pushes along these shuffled controls."""
        for each in shuffles:
            items = self.shuffled_items(each.real.fitted_on, each.number)
            yield from self._pushes("shuffled", {each.spec: each.id}, items)

    def _usable(self, fit: tuple[str, str], failed: Container[UUID], layer: int = 0) -> Directions:
        """Return a fit's directions that have not failed, at one layer or, by default, at all."""
        usable = {s: k for s, k in self.directions.items() if s[:2] == fit and k not in failed}
        if not self._leading(usable):
            return {}  # a control alone shows nothing
        return {spec: key for spec, key in usable.items() if layer in (0, spec.layer)}

    def _leading(self, by_spec: Mapping[DirectionSpec, Any]) -> dict[DirectionSpec, Any]:
        """Keep factuality's entries, as the paper does, or else the first factor's that has any."""
        for factor in sorted(self.settings.factors, key=lambda name: name != "factuality"):
            if found := {spec: each for spec, each in by_spec.items() if spec.factor == factor}:
                return found
        return {}

    def _pushes(self, stage: str, directions: Directions, items: list[UUID]) -> Iterator[PushTrial]:
        for item, (spec, key), dose in product(items, directions.items(), self.settings.doses):
            yield PushTrial(stage, spec, key, item, dose, None, self.push_id(key, item, dose))

    def _swaps(
        self, spec: DirectionSpec, factor: str, ratings: Mapping[UUID, float]
    ) -> Iterator[PushTrial]:
        """Give each item in a factor's top or bottom quarter a donor from the other quarter."""
        asked = {item: self.items[item].get(factor) for item in self.sample}
        rated = {i: ratings[a.prompt_id] for i, a in asked.items() if a and a.prompt_id in ratings}
        ranked, quarter = sorted(rated, key=rated.__getitem__), len(rated) // 4
        if not quarter or rated[ranked[quarter - 1]] == rated[ranked[-quarter]]:
            return
        bottom, top = ranked[:quarter], ranked[-quarter:]
        draw, key = random.Random(f"{self.settings.seed} {factor}"), self.directions[spec]
        for sign, moved, donors in ((1.0, bottom, top), (-1.0, top, bottom)):
            for item in moved:
                donor = donors[int(draw.random() * quarter)]
                push = self.push_id(key, item, self.pushed_prompt(donor).prompt_id)
                yield PushTrial("swap", spec, key, item, sign, donor, push)

    def push_id(self, direction: UUID, item: UUID, amount: float | UUID) -> UUID:
        """Return a push's id. `amount` is its dose, or for a swap the id of the donor's prompt."""
        return content_id("Push", self.pushed_prompt(item).prompt_id, direction, amount)


def designs(
    study: Study, depth: int, rater_id: UUID, prompts: Iterable[StemmedTrial]
) -> list[SteeringDesign]:
    """Return a design for each data set that is asked acceptability, and each of its conditions."""
    settings = study.file.settings(SteeringSection)
    layers, found = _layers(settings.layers, depth), []
    asked: dict[tuple[str, str, str], dict[UUID, PromptStem]] = defaultdict(dict)
    for each in sorted(prompts, key=lambda each: content_id(settings.seed, each.sentence)):
        asked[each.dataset, each.question, each.condition][each.item] = each.prompt
    for name in study.file.main_datasets():
        for condition, parts in _conditions(study, name):
            by_question = {q: asked[name, q, part] for q, part in parts.items()}
            items = {
                item: {q: by_item[item] for q, by_item in by_question.items() if item in by_item}
                for item in by_question[ACCEPTABILITY]
            }
            found.append(SteeringDesign(name, rater_id, settings, layers, items, condition, depth))
    return found


def _conditions(study: Study, dataset: str) -> Iterator[tuple[str, dict[str, str]]]:
    """Yield each condition in which the steered questions meet, with each question's part of it."""
    questions = (q for q in steered_questions(study) if study.is_asked_of(q, dataset))
    uses = {q.name: {factor.name for factor in study.script(q).factors} for q in questions}
    if ACCEPTABILITY not in uses:
        return
    factors = (f for f in study.factors() if any(f.name in names for names in uses.values()))
    for whole in conditions_of(factors):
        parts = {q: tuple(pair for pair in whole if pair[0] in names) for q, names in uses.items()}
        yield spelled(whole), {question: spelled(part) for question, part in parts.items()}


def _layers(chosen: list[int] | None, depth: int) -> list[int]:
    if chosen and max(chosen) > depth:
        raise ModelError(f"steering, layers: it has {depth} layers, so none is {max(chosen)}")
    from_40_to_85_percent = range(-(-depth * 40 // 100), depth * 85 // 100 + 1)
    return sorted(chosen or from_40_to_85_percent) or [1]
