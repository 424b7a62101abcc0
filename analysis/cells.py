"""The unit of analysis: a cell, which is one rater's ratings of one set of items.

A cell has one value of each key in `grain.KEYS`. Beside the rater's ratings, which are the source
`own`, it holds those that may serve as predictors in their place, and what is wrong with each.
"""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property, reduce
from operator import or_
from typing import Any, NamedTuple, cast

import pandas as pd

from analysis.grain import DEFAULTS, KEYS, without
from analysis.resampling.clusters import Clusters, coded, repeated_among

Row = dict[str, Any]
"""One row of a table, by column."""

_RATED = without("generic_type")
_PLACE = without("rater")
_AS_RATER = {"rater_group": "rater"}


@dataclass(frozen=True)
class Ratings:
    """A study's ratings, as the marts have them. Every frame has a `dataset` column."""

    items: pd.DataFrame
    """The items: item_number, sentence, predicate, generic_type and label.

    They may also have a status, and the `kind` and `property` by which they cluster.
    """
    own: pd.DataFrame
    """A row per rater, measure, wording, condition and question.

    It also has the rater_group, and arrays of item_numbers and ratings.
    """
    groups: pd.DataFrame
    """The mean ratings of each group of models, as arrays over items, keyed by `rater_group`."""
    health: list[Row]
    """The rows of `marts.rater_health` that name a problem."""
    main_wording: str
    surprisal: pd.DataFrame = field(default_factory=pd.DataFrame)
    """A row per rater, with arrays of item_numbers and of their P-Acceptability as `ratings`."""
    absent: Mapping[object, object] = field(default_factory=dict)
    """The group of each model that could not be run, and so is missing from that group's means."""
    ends: list[Row] = field(default_factory=list)
    """The rows of `marts.scale_ends` that name a ceiling or floor."""
    errors: Mapping[tuple[str, str], pd.DataFrame] = field(default_factory=dict)
    """The error variances of people's means, as [item, question], by data set and condition."""
    conditions: Mapping[tuple[str, str], int] = field(default_factory=dict)
    """The design factors of each data set and condition, as a bit for each factor.

    Ratings stand under every condition that has their levels.
    """
    factors: Mapping[tuple[str, bool], Mapping[str, int]] = field(default_factory=dict)
    """The design factors of each question as bits, by data set and by whether people rated it."""
    only_asked: bool = False
    """Whether to leave out the paper's analyses of questions that a rater was never asked."""

    def factors_at(self, key: Row) -> "Factors":
        """Return the design factors of the cell that has this key."""
        people = self.factors.get((key["dataset"], True), {})
        own = self.factors.get((key["dataset"], key["rater"] == "human"), {})
        condition = self.conditions.get((key["dataset"], key["condition"]), 0)
        return Factors(condition, own, people, self.only_asked)

    @cached_property
    def group_of(self) -> dict[object, object]:
        """The group of each model that has one, even if the model could not be run."""
        grouped = self.own.dropna(subset="rater_group")
        absent = {rater: group for rater, group in self.absent.items() if group}
        return dict(zip(grouped["rater"], grouped["rater_group"], strict=True)) | absent

    def members(self, group: object) -> tuple[object, ...]:
        """Return the models of a group, in order of name."""
        return tuple(
            sorted((rater for rater, its in self.group_of.items() if its == group), key=str)
        )


class Factors(NamedTuple):
    """The design factors of a cell's condition and of each question, as bits."""

    condition: int
    own: Mapping[str, int]
    """The factors of each question that the cell's rater was asked."""
    people: Mapping[str, int]
    """The factors of each question that people were asked."""
    only_asked: bool = False


@dataclass(frozen=True)
class Cell:
    """One rater's ratings of one set of items, in one measure, wording and condition.

    Its methods take the questions that a result rests on: `own` are rated by the cell's rater, and
    `others` by `source`.
    """

    key: Row
    items: pd.DataFrame
    sources: Mapping[str, pd.DataFrame]
    """The ratings of each source, as [item, question].

    `own` is the rater. A model also has `human`, and perhaps the means of its `group` and of the
    `others` in that group.
    """
    problems: Mapping[str, Mapping[str, list[str]]]
    """The problems of the ratings, by source and question."""
    ends: Mapping[str, str] = field(default_factory=dict)
    """A note for each question whose ratings are at a ceiling or floor."""
    is_noise: bool = False
    """Whether the rater's ratings agree with nothing else, and so may be random."""
    reworded: Sequence[pd.DataFrame] = ()
    """The rater's ratings under the other wordings."""
    errors: pd.DataFrame = field(default_factory=pd.DataFrame)
    """The error variances of people's means, as [item, question]. Empty for a model."""
    factors: Factors = field(default_factory=lambda: Factors(0, {}, {}))

    @property
    def own(self) -> pd.DataFrame:
        """The rater's ratings, as [item, question]."""
        return self.sources["own"]

    @cached_property
    def _codes(self) -> pd.DataFrame:
        return coded(self.items)

    def clusters(self, items: "pd.Index[Any]") -> Clusters:
        """Return the kinds and properties of these of its items, as far as they repeat there."""
        return repeated_among(self._codes, items)

    def matches_design_factors(
        self, own: Iterable[str], others: Iterable[str] = (), source: str = "own"
    ) -> bool:
        """Say whether the cell's condition has these questions' design factors, and no others."""
        theirs = self.factors.people if source == "human" else self.factors.own
        bits = [self.factors.own.get(name, 0) for name in own] + [theirs.get(n, 0) for n in others]
        return reduce(or_, bits, 0) == self.factors.condition

    def is_asked(self, own: Iterable[str], others: Iterable[str] = (), source: str = "own") -> bool:
        """Say whether all these questions were asked, or the study wants a row regardless."""
        theirs = {**self.factors.own, **(self.factors.people if source == "human" else {})}
        has_all = set(own) <= self.factors.own.keys() and set(others) <= theirs.keys()
        return has_all or not self.factors.only_asked

    def is_reported_here(
        self, own: Collection[str], others: Collection[str] = (), source: str = "own"
    ) -> bool:
        """Say whether one of the paper's analyses of these questions gets a row in this cell."""
        return self.matches_design_factors(own, others, source) and self.is_asked(
            own, others, source
        )

    def health(
        self, own: Iterable[str], others: Iterable[str] = (), source: str = "own"
    ) -> str | None:
        """Say what is wrong with the ratings of these questions, or return None."""
        used = [("own", name) for name in own] + [(source, name) for name in others]
        found = (text for whose, name in used for text in self.problems[whose].get(name, []))
        return "; ".join(dict.fromkeys(found)) or None


def cells(study: Ratings) -> Iterator[Cell]:
    """Yield every cell of a study. People have cells only under the main wording."""
    tables, means = _tables(study.own), _tables(study.groups.rename(columns=_AS_RATER))
    wordings = sorted(study.own["wording"].unique())
    for values, own in tables.items():
        rated = dict(zip(_RATED, values, strict=True))
        if (rater := rated["rater"]) == "human" and rated["wording"] != study.main_wording:
            continue
        sources, raters = {"own": own}, {"own": [rater], "human": []}
        if rater != "human":
            sources["human"] = _table(tables, rated, rater="human", measure="written")
        if (group := study.group_of.get(rater)) is not None:
            sources["group"] = _table(means, rated, rater=group)
            raters["group"] = list(study.members(group))
            raters["others"] = [name for name in raters["group"] if name != rater]
            others = [pd.DataFrame(), *(_table(tables, rated, rater=n) for n in raters["others"])]
            sources["others"] = pd.concat(others).groupby(level=0).mean()
        reworded = [_table(tables, rated, wording=w) for w in wordings if w != rated["wording"]]
        errors = (
            study.errors.get((rated["dataset"], rated["condition"])) if rater == "human" else None
        )
        for generic_type, items in subsets(study.items, rated["dataset"]):
            key = rated | {"generic_type": generic_type}
            within = {source: table.reindex(items.index) for source, table in sources.items()}
            problems = {who: problems_of(study, place_of(key), of) for who, of in raters.items()}
            ends = {
                row["question"]: f"{rater}, {row['question']}: {row['problems']}"
                for row in _at(study.ends, key)
            }
            codes = (row.get("problem_codes", []) for row in _at(study.health, key))
            is_noise = any("agrees_with_nothing" in some for some in codes)
            known = pd.DataFrame() if errors is None else errors
            yield Cell(
                key, items, within, problems, ends, is_noise, reworded, known, study.factors_at(key)
            )


def _at(rows: Iterable[Row], key: Row) -> Iterator[Row]:
    return (row for row in rows if row["rater"] == key["rater"] and place_of(row) == place_of(key))


def surprisal_cells(study: Ratings) -> Iterator[Cell]:
    """Yield cells in which a model's P-Acceptability stands in for its acceptability.

    The model's other questions have its expected ratings.
    """
    tables = _tables(study.own[study.own["wording"] == study.main_wording])
    conditions = pd.DataFrame(list(study.conditions), columns=["dataset", "condition"])
    for scores in records(study.surprisal.merge(conditions)):
        rated = scores | {"measure": "p_acceptability", "wording": study.main_wording}
        factors = study.factors_at(rated)
        factors = factors._replace(own={**factors.own, "acceptability": 0})
        own = _table(tables, rated, measure="expected")
        people = _table(tables, rated, rater="human", measure="written")
        outcome = pd.Series(scores["ratings"], scores["item_numbers"], float)
        for generic_type, items in subsets(study.items, rated["dataset"]):
            key = {name: rated.get(name) for name in KEYS} | {"generic_type": generic_type}
            sources = {
                "own": own.reindex(items.index).assign(acceptability=outcome),
                "human": people.reindex(items.index),
            }
            problems = problems_of(study, place_of(key, measure="expected"), [key["rater"]])
            problems.pop("acceptability", None)
            yield Cell(key, items, sources, {"own": problems, "human": {}}, factors=factors)


def records(frame: pd.DataFrame) -> list[Row]:
    """Return a frame's rows as dictionaries."""
    return cast("list[Row]", frame.to_dict("records"))


def _tables(ratings: pd.DataFrame) -> dict[tuple[Any, ...], pd.DataFrame]:
    return {key: _wide(rows) for key, rows in with_keys(ratings).groupby(_RATED)}


def with_keys(frame: pd.DataFrame) -> pd.DataFrame:
    """Fill in the default of each key that the frame or one of its rows lacks."""
    filled = {k: frame[k].fillna(value) if k in frame else value for k, value in DEFAULTS.items()}
    return frame.assign(**filled)


def _table(tables: dict[tuple[Any, ...], pd.DataFrame], row: Row, **other: object) -> pd.DataFrame:
    return tables.get(tuple((row | other)[name] for name in _RATED), pd.DataFrame())


def place_of(row: Row, **other: object) -> tuple[object, ...]:
    """Return a row's place: the values of all its keys but the rater. `other` overrides some."""
    keys = DEFAULTS | row | other
    return tuple(keys[name] for name in _PLACE)


def subsets(items: pd.DataFrame, dataset: str) -> Iterator[tuple[str, pd.DataFrame]]:
    """Yield a data set's items under "all", then those of each generic type, sorted by sentence."""
    rows = items[items["dataset"] == dataset].set_index("item_number").sort_values("sentence")
    yield "all", rows
    for generic_type, some in rows.groupby("generic_type"):
        yield str(generic_type), some


def problems_of(
    study: Ratings, place: tuple[object, ...], raters: Iterable[object]
) -> dict[str, list[str]]:
    """Return these raters' problems by question. `place` is as `place_of` gives it."""
    found: dict[str, list[str]] = {}
    wanted = set(raters)
    for row in study.health:
        if row["rater"] in wanted and place_of(row) == place:
            said = f"{row['rater']}, {row['question']}: {row['problems']}"
            found.setdefault(row["question"], []).append(said)
    for rater in sorted(wanted & study.absent.keys(), key=str):
        for question in study.own["question"].unique():
            found.setdefault(question, []).append(f"{rater}: not available")
    return found


def _wide(rows: pd.DataFrame) -> pd.DataFrame:
    columns = zip(rows["question"], rows["item_numbers"], rows["ratings"], strict=True)
    return pd.DataFrame({name: pd.Series(values, items, float) for name, items, values in columns})
