"""Requests to models, and which of them are still unanswered."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, fields
from functools import cached_property
from typing import Any
from uuid import UUID

from sqlalchemy import Connection, exists, select

from lake.queries import among
from lake.tables.observations import judgments, prompts
from lake.tables.studies import trials
from lake.writes import content_id


@dataclass(frozen=True)
class Prompt:
    rater_id: UUID
    text: str
    tokens: int
    scale_low: int
    scale_high: int
    decoding: Mapping[str, Any]
    measure_version: int

    @cached_property
    def id(self) -> UUID:
        scale = (self.scale_low, self.scale_high)
        return content_id(
            "Prompt", self.rater_id, self.text, scale, self.decoding, self.measure_version
        )

    def row(self) -> dict[str, object]:
        return {**vars(self), "id": self.id}


_UNANSWERED = ~exists().where(judgments.c.prompt_id == prompts.c.id)
_BY_TEXT = prompts.c.text.collate("C")  # puts prompts that start alike side by side


def size(tokens: int, scale_low: int, scale_high: int) -> int:
    """What a prompt costs: its tokens, and about one more for each answer that may be followed."""
    return tokens + min(scale_high - scale_low + 1, 100)


def answered(connection: Connection, ids: Collection[UUID]) -> set[UUID]:
    query = select(judgments.c.prompt_id).where(among(judgments.c.prompt_id, ids))
    return set(connection.scalars(query))


def missing_sizes(
    connection: Connection, study: str, rater: str, purpose: str | None = None
) -> dict[UUID, int]:
    """The size of each unanswered prompt of a study's model, in the order to ask them."""
    wanted = select(trials.c.prompt_id).where(trials.c.study == study, trials.c.rater == rater)
    if purpose:
        wanted = wanted.where(trials.c.purpose == purpose)
    query = select(prompts.c.id, prompts.c.tokens, prompts.c.scale_low, prompts.c.scale_high)
    query = query.where(prompts.c.id.in_(wanted), _UNANSWERED).order_by(_BY_TEXT)
    rows = connection.execute(query)
    return {row.id: size(row.tokens, row.scale_low, row.scale_high) for row in rows}


def read_missing(connection: Connection, ids: Sequence[UUID]) -> list[Prompt]:
    """Those of the prompts that no run has answered in the meantime."""
    query = select(*(prompts.c[field.name] for field in fields(Prompt)))
    query = query.where(among(prompts.c.id, ids), _UNANSWERED).order_by(_BY_TEXT)
    return [Prompt(**row) for row in connection.execute(query).mappings()]
