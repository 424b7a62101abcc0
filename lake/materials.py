"""Items, questions, data sets and raters as values, and how they are stored."""

from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass, field
from functools import cached_property
from uuid import UUID

from sqlalchemy import Connection

from lake.tables import materials, observations
from lake.writes import content_id, insert_new


@dataclass(frozen=True)
class _Content:
    @cached_property
    def id(self) -> UUID:
        return content_id(type(self).__name__, asdict(self))

    def row(self) -> dict[str, object]:
        return {"id": self.id, **asdict(self)}


@dataclass(frozen=True)
class Item(_Content):
    sentence: str
    subject: str | None = None
    predicate: str | None = None
    category: str | None = None
    feature: str | None = None
    comparison: str | None = None
    generic_type: str | None = None


@dataclass(frozen=True)
class Question(_Content):
    name: str
    wording: str
    stem: str
    instruction: str
    scale_low: int
    scale_high: int


@dataclass(frozen=True)
class Rater(_Content):
    kind: str
    backend: str | None = None
    model: str | None = None
    revision: str | None = None
    dtype: str | None = None

    @cached_property
    def id(self) -> UUID:
        """Leaves out the name: a model that is moved or renamed is the same rater."""
        return content_id("Rater", self.kind, self.backend, self.revision, self.dtype)


PEOPLE = Rater("human")
"""The participants behind an item file's mean ratings."""


@dataclass(frozen=True)
class Entry:
    """An item as one data set has it."""

    item: Item
    label: str | None = None
    human_ratings: Mapping[Question, float] = field(default_factory=dict)


@dataclass(frozen=True)
class Dataset:
    source: str
    entries: list[Entry]

    @cached_property
    def id(self) -> UUID:
        contents = [
            (entry.item.id, entry.label, {str(q.id): r for q, r in entry.human_ratings.items()})
            for entry in self.entries
        ]
        return content_id("Dataset", contents)


def store_questions(connection: Connection, questions: Iterable[Question]) -> None:
    insert_new(connection, materials.questions, (question.row() for question in questions))


def store_raters(connection: Connection, raters: Iterable[Rater]) -> None:
    insert_new(connection, materials.raters, (rater.row() for rater in raters))


def store_dataset(connection: Connection, dataset: Dataset) -> None:
    entries = dataset.entries
    store_raters(connection, [PEOPLE])
    store_questions(connection, {question for e in entries for question in e.human_ratings})
    insert_new(connection, materials.datasets, [{"id": dataset.id, "source": dataset.source}])
    insert_new(connection, materials.items, (entry.item.row() for entry in entries))
    members = [{"dataset_id": dataset.id, "item_id": entry.item.id} for entry in entries]
    insert_new(
        connection,
        materials.dataset_items,
        (
            {**member, "position": position, "label": entry.label, "status": "ok"}
            for position, (member, entry) in enumerate(zip(members, entries, strict=True), 1)
        ),
    )
    insert_new(
        connection,
        observations.human_ratings,
        (
            {**member, "question_id": question.id, "rater_id": PEOPLE.id, "rating": rating}
            for member, entry in zip(members, entries, strict=True)
            for question, rating in entry.human_ratings.items()
        ),
    )
