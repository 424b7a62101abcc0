"""Whose acceptability is predicted from whose factors, and what those factors leave over."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from analysis.cells import Cell, Row
from analysis.regression.least_squares import (
    NEGLIGIBLE,
    ROWS_PER_COEFFICIENT,
    NotEstimableError,
    has_full_rank,
    residualize,
)
from analysis.regression.specifications import ACCEPTABILITY
from analysis.resampling.bootstrap import Array
from experiments.discovery.halves import FEWEST_SUBJECTS

_MOST_EXPECTED = 0.9


@dataclass(frozen=True)
class CompleteRows:
    """The complete rows of a fit. Ratings are z-scored."""

    items: pd.DataFrame
    y: Array
    given: Array
    """An intercept and, if both types of generic occur, which one an item is."""
    factors: list[str]
    x: Array
    """The factors' ratings, as [item, factor]."""
    added: Array
    """The candidates' ratings, as [item, candidate]."""
    subjects: NDArray[np.intp]

    @property
    def base(self) -> Array:
        """The columns of the fit that has no candidate."""
        return np.hstack([self.given, self.x])

    @property
    def row(self) -> Row:
        """The columns of the report that describe these rows."""
        sizes = {"n": len(self.y), "n_subjects": int(self.subjects.max()) + 1}
        return sizes | {"factors": ", ".join(self.factors), "status": "ok"}


@dataclass(frozen=True)
class PredictionTarget:
    """One rater's acceptability, to be predicted from the ratings of a cell's rater.

    The cell's items have a `subject` and a `half`.
    """

    cell: Cell
    source: str
    """Whose acceptability is the outcome: the cell's `own`, or `human`."""
    factors: list[str]

    @property
    def key(self) -> Row:
        """The keys of its results. `rater` gave the outcome, and `predictors_from` the factors."""
        rater = self.cell.key["rater"]
        whose = rater if self.source == "own" else "human"
        return self.cell.key | {"rater": whose, "predictors_from": rater}

    def matches_design_factors(self, *candidates: str) -> bool:
        """Say whether a fit with these candidates belongs under the cell's condition."""
        return self.cell.matches_design_factors(
            [*self.factors, *candidates], [ACCEPTABILITY], self.source
        )

    def health(self, *candidates: str) -> str | None:
        """Say what is wrong with the ratings of a fit with these candidates, or return None."""
        return self.cell.health([*self.factors, *candidates], [ACCEPTABILITY], self.source)

    def agreement(self, question: str, items: "pd.Index[Any]") -> float:
        """Return a question's mean r with its other wordings, or NaN if it has none."""
        own, found = self.cell.own[question].reindex(items), []
        for other in (table[question] for table in self.cell.reworded if question in table):
            both = pd.concat([own, other.reindex(items)], axis=1).dropna().to_numpy()
            if len(both) > 2 and np.ptp([*both.T, both[:, 0] - both[:, 1]], axis=1).min() > 0:
                found.append(np.corrcoef(both.T)[0, 1])
        return float(np.mean(found)) if found else np.nan

    def sample(self, half: int | None, *candidates: str) -> CompleteRows:
        """Return the complete rows of one half, or of all items, or raise `NotEstimableError`.

        Nothing in one half's rows depends on the other half.
        """
        items = self.cell.items[self.cell.items["half"] == half] if half else self.cell.items
        rated = self.cell.own.reindex(index=items.index, columns=[*self.factors, *candidates])
        rated[ACCEPTABILITY] = self.cell.sources[self.source].reindex(
            index=items.index, columns=[ACCEPTABILITY]
        )[ACCEPTABILITY]
        needed = [ACCEPTABILITY, *candidates]
        if len(items) and (unrated := [name for name in needed if rated[name].isna().all()]):
            raise NotEstimableError(f"no ratings of {', '.join(unrated)}", 0)
        factors = [name for name in self.factors if _varies(rated[name])]
        rated = rated[[*needed, *factors]].dropna()
        items, n = items.loc[rated.index], len(rated)
        if n < (fewest := ROWS_PER_COEFFICIENT * (len(factors) + len(needed))):
            raise NotEstimableError(f"too few items: needs {fewest}", n)
        subjects, names = pd.factorize(items["subject"], sort=True)
        if len(names) < FEWEST_SUBJECTS:
            raise NotEstimableError(f"too few subjects: needs {FEWEST_SUBJECTS}", n)
        if constant := [name for name in needed if not _varies(rated[name])]:
            raise NotEstimableError(f"constant ratings of {', '.join(constant)}", n)
        z = (rated - rated.mean()) / rated.std().clip(lower=NEGLIGIBLE)
        is_a = np.asarray(items["generic_type"] == "is_a", np.float64)
        given = np.column_stack([np.ones(n), is_a][: 1 + bool(np.ptp(is_a))])
        factors = [factors[column] for column in independent(given, z[factors].to_numpy())]
        y, x, added = (
            z[ACCEPTABILITY].to_numpy(),
            z[factors].to_numpy(),
            z[list(candidates)].to_numpy(),
        )
        return CompleteRows(items, y, given, factors, x, added, subjects)


def _varies(ratings: "pd.Series[float]") -> bool:
    return bool(ratings.max() - ratings.min() > NEGLIGIBLE)


def independent(given: Array, columns: Array) -> list[int]:
    """Return the indices of the columns that are not made up of `given` and those before them."""
    kept: list[int] = []
    for column in range(columns.shape[1]):
        if has_full_rank(np.hstack([given, columns[:, [*kept, column]]])):
            kept.append(column)
    return kept


def targets(cells: Iterable[Cell], factors: Sequence[str]) -> Iterator[PredictionTarget]:
    """Yield each rater predicted from its own ratings, and people from each model's."""
    for cell in (cell for cell in cells if cell.key["generic_type"] == "all"):
        asked = [name for name in factors if name in cell.factors.own]
        if ACCEPTABILITY in cell.factors.own:
            yield PredictionTarget(cell, "own", asked)
        if ACCEPTABILITY in cell.factors.people and "human" in cell.sources:
            yield PredictionTarget(cell, "human", asked)


def first_half_residuals(some: Iterable[PredictionTarget]) -> "pd.Series[float]":
    """Return each sentence's mean residual over the targets, in standard deviations, lowest first.

    A model counts once: by its expected ratings, or by its written ones if it lacks many of those.
    """
    measures: dict[tuple[object, ...], dict[str, pd.Series[float]]] = defaultdict(dict)
    for target in (target for target in some if target.matches_design_factors()):
        with suppress(NotEstimableError):
            rows, key = target.sample(1), target.key
            left = pd.Series(residualize(rows.y, rows.base), rows.items["sentence"])
            model = key["dataset"], key["predictors_from"], key["condition"]
            measures[model][key["measure"]] = left
    chosen = [
        each["expected"]
        if len(each.get("expected", [])) >= _MOST_EXPECTED * len(each.get("written", []))
        else each["written"]
        for each in measures.values()
    ]
    if not chosen:
        return pd.Series(dtype=float)
    # Rounded, so that ties fall by sentence on any machine.
    return pd.concat(chosen).groupby(level=0).mean().round(6).sort_values(kind="stable")
