"""The checks beside a regression's tests: of a product, and of what a predictor adds.

A bounded scale can fake a product, so the terms of one are tested again by an ordered logit. A
predictor can seem to add only because the others are rated with error, so it is tested again net of
that error.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from analysis.cells import Cell, Row
from analysis.regression import unreliability
from analysis.regression.least_squares import DesignMatrix
from analysis.regression.ordinal import bounded_weights
from analysis.regression.specifications import ORDINAL, variables
from analysis.significance.evidence import Evidence
from analysis.significance.rule import ALPHA


@dataclass(frozen=True)
class Checks:
    """The evidence that some terms of a regression matter. Several models' checks add up."""

    linear: Evidence
    is_product: bool
    bounded: Evidence | None = None
    """The terms' weights in the ordered logit, if they share a variable with a product."""
    left: Evidence | None = None
    """The score test that allows for the error in the other predictors."""
    has_replicates: bool = False
    """Whether the reliability of some other predictor is known."""
    lacks_some: bool = False
    """Whether the reliability of some other predictor is unknown."""

    def __add__(self, other: "Checks") -> "Checks":
        return Checks(
            self.linear + other.linear,
            self.is_product,
            _sum(self.bounded, other.bounded),
            _sum(self.left, other.left),
            self.has_replicates or other.has_replicates,
            self.lacks_some or other.lacks_some,
        )

    def columns(self) -> Row:
        """Return the checks as columns of the report's tables."""
        row: Row = {"is_product": self.is_product}
        if self.bounded:
            row["bounded_p_value"] = float(self.bounded.p_value)
            row["is_opposed"] = self.bounded.estimate @ self.linear.estimate < 0
        if self.left:
            row |= unreliability.score_test_columns(self.left, self.has_replicates, self.lacks_some)
            if self.has_replicates:
                row["is_opposed"] = self.left.estimate[0, 0] @ self.linear.estimate < 0
        return row


def _sum(one: Evidence | None, other: Evidence | None) -> Evidence | None:
    return one + other if one and other else one or other


@dataclass(frozen=True)
class Checker:
    """The further fits of one regression, from which any of its terms can be checked."""

    cell: Cell
    rows: DesignMatrix
    source: str

    @cached_property
    def _in_products(self) -> list[str]:
        return variables([term for term in self.rows.terms if ":" in term])

    @cached_property
    def _linear(self) -> Evidence:
        x, y = self.rows.columns(), self.rows.y
        solving = np.linalg.solve(x.T @ x, x.T).T
        weights, leverage = y @ solving, (x * solving).sum(axis=1)
        moved = solving * ((y - x @ weights) / np.maximum(1 - leverage, 1e-6))[:, None]
        return Evidence(weights[1:], moved[:, 1:], len(y) - len(weights))

    @cached_property
    def _bounded(self) -> Evidence | None:
        return bounded_weights(self.rows) if self._in_products else None

    @cached_property
    def _known(self) -> unreliability.Replicates:
        return unreliability.replicates(self.cell, self.rows)

    @cached_property
    def _used(self) -> np.ndarray:
        return self.cell.own.index.isin(self.rows.items)

    def of(self, terms: Sequence[str]) -> Checks:
        """Return the checks of these terms, tested together."""
        chosen = [self.rows.terms.index(term) for term in terms]
        linear = self._linear.of(chosen).among(self._used)
        if set(variables(terms)) & set(self._in_products):
            bounded = self._bounded and self._bounded.of(chosen).among(self._used)
            return Checks(linear, any(":" in term for term in terms), bounded)
        others = [term for term in self.rows.terms if term not in terms and ":" not in term]
        if not others or self.source != "own":
            return Checks(linear, False)
        left = unreliability.score_test(self.rows, self._known, chosen).among(self._used)
        known = [term in self._known.reliabilities for term in others]
        return Checks(linear, False, None, left, any(known), not all(known))

    def estimates(self) -> list[Row]:
        """Return a row for each term, with its reliability and its weights in the further fits."""
        rows: list[Row] = [{} for _ in self.rows.terms]
        if self._bounded:
            errors = np.sqrt(np.diag(self._bounded.variance))
            for row, weight, error in zip(rows, self._bounded.estimate, errors, strict=True):
                row |= {"bounded_estimate": weight, "bounded_std_error": error}
        if self.source == "own":
            corrected = unreliability.corrected_weights(self.rows, self._known)
            for column, (row, term) in enumerate(zip(rows, self.rows.terms, strict=True)):
                row["reliability"] = self._known.reliabilities.get(term)
                if corrected is not None and not self._in_products:
                    row["corrected_estimate"] = corrected[column]
        return rows


def with_support(table: pd.DataFrame) -> pd.DataFrame:
    """Add `is_supported`: whether a row is significant after adjustment, and every check agrees."""

    def column(name: str) -> "pd.Series[float]":
        return table.reindex(columns=[name])[name].astype(float)

    p, bounded, corrected = (column(f"{of}p_adjusted") for of in ("", "bounded_", "corrected_"))
    doubted = (column("is_product") == 1) & ~(bounded < ALPHA) | (corrected >= ALPHA)
    checked = (column("is_product") == 1) | corrected.notna()
    doubted |= (checked & (column("is_opposed") == 1)) | (column("is_noise") == 1)
    # The group's mean holds the rater's own ratings, so their quirks are on both sides.
    is_tested = p.notna() & (table["predictors_from"] != "group")
    is_tested &= table["analysis"] != ORDINAL  # it is a part of the interaction's verdict
    return table.assign(is_supported=((p < ALPHA) & ~doubted).astype(object).where(is_tested, None))
