"""Items, questions, data sets and raters as values, and how they are stored."""

from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass, field, fields
from functools import cached_property
from typing import Any, NamedTuple
from uuid import UUID

from sqlalchemy import Connection, RowMapping

from lake.tables import materials, observations
from lake.writes import content_id, insert_new, named

Level = str | int | float
Condition = tuple[tuple[str, Level], ...]
"""Factors with their levels, in the study file's order."""


class _Content:
    def row(self: Any) -> dict[str, object]:
        """Return the value as a row of its table, with its id."""
        return {"id": self.id, **asdict(self)}


@dataclass(frozen=True)
class Item(_Content):
    """A generic sentence, with the phrases that questions are made from."""

    sentence: str
    subject: str | None = None
    predicate: str | None = None
    category: str | None = None
    feature: str | None = None
    comparison: str | None = None
    generic_type: str | None = None

    @cached_property
    def id(self) -> UUID:
        """The hash of the item's content."""
        recipe = "sentence subject predicate category feature comparison generic_type"
        return content_id("Item", named(self, recipe))

    @property
    def is_complete(self) -> bool:
        """Whether every field is filled in, so that the builder has nothing to add."""
        return all(getattr(self, column.name) for column in fields(self))


@dataclass(frozen=True)
class Question(_Content):
    """One wording of a question, with its scale. Free text has the scale 0 to 0."""

    name: str
    wording: str
    stem: str
    instruction: str
    scale_low: int
    scale_high: int
    answers: tuple[tuple[str, float], ...] = ()
    """The answer words and their values, lowest first. Without any, integers are the answers."""

    @cached_property
    def id(self) -> UUID:
        """The hash of the question's content."""
        recipe = "name wording stem instruction scale_low scale_high"
        return content_id("Question", named(self, recipe + " answers" * bool(self.answers)))

    @property
    def words(self) -> dict[str, float] | None:
        """The value of each answer word, or None if integers are the answers."""
        return dict(self.answers) or None

    @property
    def is_text(self) -> bool:
        """Whether any text answers it."""
        return self.scale_low == self.scale_high

    @property
    def ends(self) -> tuple[int | None, int | None]:
        """The lowest and the highest answer as the lake stores them: None for free text."""
        return (None, None) if self.is_text else (self.scale_low, self.scale_high)

    def row(self) -> dict[str, object]:
        """Return the question as a row of `core.questions`."""
        low, high = self.ends
        return super().row() | {"answers": self.words, "scale_low": low, "scale_high": high}


@dataclass(frozen=True)
class Rater(_Content):
    """A source of ratings: a model at one revision and precision, or people."""

    kind: str
    backend: str | None = None
    model: str | None = None
    revision: str | None = None
    dtype: str | None = None
    inference_version: int | None = None
    """The version of the inference code. Set only where it changes every number, as in 16 bits."""
    quantize: str | None = None
    """The integers that genlake rounds the weights to, if it does: int8 or int4."""

    @cached_property
    def id(self) -> UUID:
        """The rater's hash. It leaves out the name: a moved or renamed model is the same rater."""
        recipe = ("Rater", self.kind, self.backend, self.revision, self.dtype)
        return content_id(*recipe, *filter(None, [self.inference_version, self.quantize]))


PEOPLE = Rater("human")
"""The rater that stands for whoever gave a data set's human ratings."""


class ShownTrial(NamedTuple):
    """A survey's record of the words and the answers that one trial showed."""

    mark: str
    """The start of their hash."""
    text: str = ""
    """The words, as far as the file of answers has them."""


@dataclass(frozen=True, slots=True)
class HumanRating:
    """A participant's rating of an item, or a mean of several, on the scale that people used."""

    question: Question
    rating: float
    scale_low: float
    scale_high: float
    participant: int | None = None
    """The participant's number in the data set. None for a mean over participants."""
    condition: Condition = ()
    correction: str | None = None
    """The mark of the reviewers' correction that the participant saw in place of the sentence."""
    shown: ShownTrial | None = None
    """What a survey of genlake's showed, which stands in for `correction`. It is not stored."""


@dataclass(frozen=True)
class Outcome:
    """The result of building and reviewing a sentence: ok, repaired or rejected, and why."""

    status: str = "ok"
    reason: str | None = None
    flag: str | None = None
    """The reason why a person should look at the item."""
    review: str | None = None

    @property
    def skip_reason(self) -> str | None:
        """The reason to record for not asking about a rejected item. None for any other."""
        return f"item rejected: {self.reason}" if self.status == "rejected" else None


@dataclass(frozen=True)
class Entry:
    """An item as one data set has it."""

    item: Item
    label: str | None = None
    human_ratings: tuple[HumanRating, ...] = ()
    outcome: Outcome = Outcome()
    attributes: Mapping[str, str] = field(default_factory=dict, compare=False)
    """The item's cells in its file's further columns. They are no part of any id."""
    line_broken: Mapping[str, str] = field(default_factory=dict, compare=False)
    """The cells that have several lines in the item's file, with the breaks that people see."""

    def rating_rows(self) -> list[dict[str, object]]:
        """Return the item's human ratings as rows, without the keys of their data set and item.

        The rows are part of the data set's id, so a new key may appear only in the rows that use
        it.
        """
        return [
            {
                "question_id": given.question.id,
                "position": position,
                "participant": given.participant,
                "rating": float(given.rating),
                "scale_low": float(given.scale_low),
                "scale_high": float(given.scale_high),
            }
            | ({"conditions": dict(given.condition)} if given.condition else {})
            for position, given in enumerate(self.human_ratings, 1)
        ]


@dataclass(frozen=True)
class Dataset:
    """One version of a data set: its items in order, with their labels and human ratings."""

    source: str
    entries: list[Entry]
    citation: str | None = None
    columns: Mapping[str, str | None] = field(default_factory=dict)
    """The names of the entries' attributes, each with what is wrong with it, if anything is."""
    counts: Mapping[tuple[str, str], int] = field(default_factory=dict)
    """The counts of what became of participants' responses and answers, by kind and detail."""
    excluded: tuple[int, ...] = ()
    """The responses that were excluded by id, by their place in the files, from 1."""

    @cached_property
    def id(self) -> UUID:
        """The hash of the items, labels, human ratings, outcomes and citation."""
        contents = [
            (e.item.id, e.label, e.rating_rows(), named(e.outcome, "status reason flag review"))
            for e in self.entries
        ]
        return content_id("Dataset", contents, self.citation)


def store_items(connection: Connection, items: Iterable[Item]) -> None:
    """Store the items that the lake lacks."""
    insert_new(connection, materials.items, (item.row() for item in items))


def item_from(row: RowMapping) -> Item:
    """Make an item from a row that has the columns of `core.items`."""
    return Item(**{column.name: row[column.name] for column in fields(Item)})


def store_questions(connection: Connection, questions: Iterable[Question]) -> None:
    """Store the questions that the lake lacks."""
    insert_new(connection, materials.questions, (question.row() for question in questions))


def store_raters(connection: Connection, raters: Iterable[Rater]) -> None:
    """Store the raters that the lake lacks."""
    insert_new(connection, materials.raters, (rater.row() for rater in raters))


def store_dataset(connection: Connection, dataset: Dataset) -> None:
    """Store a version of a data set with its items and human ratings, where the lake lacks them."""
    entries = dataset.entries
    store_raters(connection, [PEOPLE])
    store_questions(connection, {given.question for e in entries for given in e.human_ratings})
    described = {"id": dataset.id, "source": dataset.source, "citation": dataset.citation}
    insert_new(connection, materials.datasets, [described])
    store_items(connection, (entry.item for entry in entries))
    keyed = [({"dataset_id": dataset.id, "item_id": entry.item.id}, entry) for entry in entries]
    members = (
        {**key, "position": position, "label": entry.label, **asdict(entry.outcome)}
        for position, (key, entry) in enumerate(keyed, 1)
    )
    insert_new(connection, materials.dataset_items, members)
    ratings = ({**key, "rater_id": PEOPLE.id, **row} for key, e in keyed for row in e.rating_rows())
    insert_new(connection, observations.human_ratings, ratings)
