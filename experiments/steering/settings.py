"""The study file's table [steering]."""

import re
from typing import Annotated, Any, Literal, Self

from pydantic import Field, field_validator, model_validator

from analysis.regression.specifications import ACCEPTABILITY, ALL_FACTORS
from engine.study.design import Study
from engine.study.sections import ExperimentSection, Text, check_distinct
from lake.records.materials import Question

ENOUGH_ITEMS = 15
"""The fewest items at which t intervals of skewed changes cover nine times in ten."""


class SteeringSection(ExperimentSection):
    """The keys of the steering experiment."""

    items: int = Field(
        default=200,
        ge=1,
        le=5000,
        description="How many feature-describing items are steered, at most 5,000. Directions "
        "are fitted on all.",
    )
    layers: list[Annotated[int, Field(ge=1)]] | None = Field(
        default=None,
        min_length=1,
        description="A list of layers, counted from 1. The default is 40% to 85% of the depth.",
    )
    doses: list[Annotated[float, Field(ge=-100, le=100)]] = Field(
        default=[-1.0, -0.5, 0.5, 1.0],
        max_length=20,
        description="Up to 20 sizes of push, in typical distances, within ±100.",
    )
    factors: list[Text] = Field(
        default=list(ALL_FACTORS.terms),
        min_length=1,
        description="The questions that get a direction. Custom ones may be among them.",
    )
    fitted_to: list[Literal["expected", "written"]] = Field(
        default=["expected", "written"],
        min_length=1,
        description="The ratings that directions are fitted to. Each costs a sweep.",
    )
    random_directions: int = Field(
        default=1,
        ge=1,
        le=100,
        description="The number of random controls, at most 100. Each costs as much as a factor.",
    )
    shuffled_directions: int = Field(
        default=20,
        ge=0,
        le=200,
        description="Each factor's controls, [fitted to shuffled "
        "ratings](steering.md#the-test), at most 200. With 0, effects are untested.",
    )
    held_out: bool = Field(default=True, description="Whether to add the held-out estimate.")
    seed: int = Field(
        default=0,
        ge=0,
        description="Chooses the steered items, the halves, the controls and the swaps' donors.",
    )
    pairs: list[list[Text]] = Field(
        default=[],
        max_length=30,
        description="Up to 30 pairs of `factors` to [push together](interventions.md#pairs).",
    )
    mediator: Text | None = Field(
        default=None,
        description="One of `factors`, to [hold in place](interventions.md#mediation) while "
        "each is pushed again.",
    )
    erase: bool = Field(
        default=False,
        description="Whether to [erase](interventions.md#erasure) each factor from the states.",
    )

    def named_questions(self) -> dict[str, list[str]]:
        """Return the questions that steering needs, under the key that names them."""
        return {"factors": [ACCEPTABILITY, *self.factors]}

    @field_validator("pairs", mode="before")
    @classmethod
    def _in_twos(cls, pairs: Any) -> Any:
        if not (isinstance(pairs, list) and all(type(p) is list and len(p) == 2 for p in pairs)):
            raise ValueError('must be a list of pairs, such as [["prevalence", "cue_validity"]]')
        return pairs

    @model_validator(mode="after")
    def _factors_have_directions(self) -> Self:
        paired = [name for pair in self.pairs for name in pair]
        for key, names in (("pairs", paired), ("mediator", filter(None, [self.mediator]))):
            for name in names:
                if name not in self.factors:
                    raise ValueError(
                        f"{key}: {name} has no direction, as it is not among `factors`: "
                        + ", ".join(self.factors)
                    )
        for first, second in self.pairs:
            if first == second:
                raise ValueError(f"pairs: {first} is paired with itself. Name two factors")
        check_distinct("pairs", (f"{min(pair)} with {max(pair)}" for pair in self.pairs))
        return self

    @model_validator(mode="after")
    def _sound_lists(self) -> Self:
        for key in ("layers", "doses", "factors", "fitted_to"):
            check_distinct(key, getattr(self, key) or [])
        if not any(abs(dose) >= 1e-6 for dose in self.doses):
            raise ValueError("doses: needs one that is not zero")
        for name in self.factors:
            if name == ACCEPTABILITY or re.fullmatch(r"random(_\d+)?", name):
                raise ValueError(f"factors: {name} is the outcome or the name of a control")
        return self


def steered_questions(study: Study) -> list[Question]:
    """Return acceptability and the factors that get a direction, in the main wording."""
    names = [ACCEPTABILITY, *study.file.settings(SteeringSection).factors]
    return [question for question in study.main_questions() if question.name in names]
