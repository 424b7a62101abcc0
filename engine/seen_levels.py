"""Give people's ratings the level that they saw of each factor which their files do not name."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import replace

from ingest.conditions import Factor
from lake.records.materials import Dataset, HumanRating, Level

EVERY_LEVEL = "*"
"""The value in `ratings_conditions` of a factor that does not apply to people."""

Factors = Mapping[str, Sequence[Factor]]
"""The factors of each question that models are asked, by the question's name."""


def stated_levels(
    written: Mapping[str, Level], factors: Sequence[Factor]
) -> dict[str, Level | None]:
    """Return the level that `ratings_conditions` gives each factor, or None for every level.

    Raises ValueError if the study has no such factor or level.
    """
    known, found = {factor.name: factor for factor in factors}, dict[str, Level | None]()
    for name, value in written.items():
        if name not in known:
            these = f"These are: {', '.join(known)}" if known else "The study has no [conditions]"
            raise ValueError(f"ratings_conditions: {name} is not a factor. {these}")
        try:
            found[name] = None if value == EVERY_LEVEL else known[name].level(str(value))
        except ValueError as error:
            raise ValueError(f"ratings_conditions: {name}: {error}") from None
        if found[name] is None and value != EVERY_LEVEL:
            raise ValueError(f'ratings_conditions: {name} needs a level, or "{EVERY_LEVEL}"')
    return found


def unnamed_factors(dataset: Dataset, factors: Factors) -> dict[str, list[str]]:
    """Return each factor of which some ratings have no level, with those ratings' questions."""
    rated = {(r.question.name, r.condition) for e in dataset.entries for r in e.human_ratings}
    found: dict[str, set[str]] = {}
    for question, condition in rated:
        for factor in factors.get(question, ()):
            if factor.name not in dict(condition):
                found.setdefault(factor.name, set()).add(question)
    return {name: sorted(found[name]) for name in sorted(found)}


def at_seen_levels(
    dataset: Dataset, factors: Factors, stated: Mapping[str, Level | None]
) -> Dataset:
    """Return the data set with the `stated` levels in the ratings that lack one.

    Raises ValueError if a rating lacks a level of a factor that is not stated.
    """
    unnamed = unnamed_factors(dataset, factors)
    if unstated := {name: asked for name, asked in unnamed.items() if name not in stated}:
        raise ValueError(_which_level(unstated, factors, stated))
    if all(stated[name] is None for name in unnamed):
        return dataset

    def placed(given: HumanRating) -> HumanRating:
        if not (used := factors.get(given.question.name)):
            return given
        levels = {**stated, **dict(given.condition)}
        pairs = ((f.name, level) for f in used if (level := levels[f.name]) is not None)
        return replace(given, condition=tuple(pairs))

    entries = [replace(e, human_ratings=(*map(placed, e.human_ratings),)) for e in dataset.entries]
    return replace(dataset, entries=entries)


def _which_level(
    unstated: Mapping[str, list[str]], factors: Factors, stated: Mapping[str, Level | None]
) -> str:
    levels = {f.name: list(f.texts) for used in factors.values() for f in used}
    questions = ", ".join(sorted({question for asked in unstated.values() for question in asked}))
    choices = " and ".join(f"{name} ({', '.join(map(str, levels[name]))})" for name in unstated)
    example = {name: EVERY_LEVEL if level is None else level for name, level in stated.items()}
    example |= {name: levels[name][0] for name in unstated}
    key = ", ".join(f"{name} = {json.dumps(v, ensure_ascii=False)}" for name, v in example.items())
    return (
        f"people's ratings of {questions} have no level of {choices}. Which did they see? Write "
        f"it in the data set, as in ratings_conditions = {{ {key} }}. If it varied, give their "
        f'file a column for the factor. Write "{EVERY_LEVEL}" for a factor that does not apply '
        "to people, such as the order of two answers"
    )
