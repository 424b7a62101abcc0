"""The tables of a study file that hold one experiment's settings."""

import re
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, Field, model_validator

from analysis.specifications import ALL_FACTORS
from flows.sections import Section, Text, check_distinct, check_known

_UNIVERSAL = ["all", "every", "each"]


def _quantifier(text: str) -> str:
    words = text.lower().split()
    if not words or not all(char.isalnum() or char in "-'%" for char in "".join(words)):
        raise ValueError("must be a word or a few, such as most or almost all")
    if words == ["none"]:
        raise ValueError("none is the name for the bare generic. Before a noun, the word is no")
    return " ".join(words)


Quantifier = Annotated[str, Field(max_length=100), AfterValidator(_quantifier)]


class ExplanationsSection(Section):
    max_reply_tokens: int = Field(
        default=400, ge=1, le=1536, description="Where a reply is cut off."
    )
    min_explanations: int = Field(
        default=15, ge=1, description="How many must hold a term to score it."
    )


class MaskedSection(Section):
    styles: list[Literal["clean", "published"]] = Field(
        default=["clean"], min_length=1, description="How the texts are written."
    )
    quantifiers: list[Quantifier] = Field(
        default=["few", "some", "many", "most", "all"],
        min_length=2,
        max_length=30,
        description="The quantifiers that are compared.",
    )
    universal: list[Quantifier] = Field(
        default=_UNIVERSAL, description="Those that count as overgeneralization."
    )

    @model_validator(mode="after")
    def _sound_lists(self) -> Self:
        check_distinct("styles", self.styles)
        check_distinct("quantifiers", self.quantifiers)
        check_known("universal", self.universal, [*self.quantifiers, *_UNIVERSAL])
        return self


class SteeringSection(Section):
    items: int = Field(default=200, ge=1, le=5000, description="How many items are steered.")
    layers: list[Annotated[int, Field(ge=1)]] | None = Field(
        default=None, min_length=1, description="The default is all from 40% to 85% of the depth."
    )
    doses: list[Annotated[float, Field(ge=-100, le=100)]] = Field(
        default=[-1.0, -0.5, 0.5, 1.0], max_length=20, description="In typical distances."
    )
    factors: list[Text] = Field(
        default=list(ALL_FACTORS.terms),
        min_length=1,
        description="The questions to find directions for.",
    )
    fitted_to: list[Literal["expected", "written"]] = Field(
        default=["expected", "written"],
        min_length=1,
        description="The ratings, the main ones first.",
    )
    random_directions: int = Field(default=1, ge=1, le=100, description="The number of controls.")
    held_out: bool = Field(default=True, description="Whether to add the held-out estimate.")
    seed: int = Field(default=0, ge=0, description="For the items, the controls and the swaps.")

    @model_validator(mode="after")
    def _sound_lists(self) -> Self:
        for key in ("layers", "doses", "factors", "fitted_to"):
            check_distinct(key, getattr(self, key) or [])
        if not any(abs(dose) >= 1e-6 for dose in self.doses):
            raise ValueError("doses: needs one that is not zero")
        for name in self.factors:
            if name == ALL_FACTORS.outcome or re.fullmatch(r"random(_\d+)?", name):
                raise ValueError(f"factors: {name} is the outcome or the name of a control")
        return self
