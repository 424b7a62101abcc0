"""The checks beside a regression's tests: of a product, and of what a predictor adds.

A bounded scale can fake a product, so the terms of one are tested again by an ordered logit. A
predictor can seem to add only because the others are rated with error, so it is tested again net of
that error.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from analysis.cells import Cell, Row
from analysis.regression import unreliability
from analysis.regression.least_squares import DesignMatrix
from analysis.regression.ordinal import bounded_weights
from analysis.regression.specifications import variables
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
    """Whether wordings or participants show the error of some other predictor."""
    may_hide_error: bool = False
    """Whether some other predictor may have error that nothing shows."""

    def __add__(self, other: "Checks") -> "Checks":
        return Checks(
            self.linear + other.linear,
            self.is_product,
            _sum(self.bounded, other.bounded),
            _sum(self.left, other.left),
            self.has_replicates or other.has_replicates,
            self.may_hide_error or other.may_hide_error,
        )

    def columns(self) -> Row:
        """Return the checks as columns of the report's tables, and what `doubts` needs."""
        row: Row = {"is_product": self.is_product, "weights": self.linear.estimate}
        if self.bounded:
            row["bounded_p_value"] = float(self.bounded.p_value)
            row["is_bounded_opposed"] = bool(self.bounded.estimate @ self.linear.estimate < 0)
        if self.left:
            p, lowest = unreliability.score_test_results(self.left)
            if self.has_replicates:
                row["corrected_p_value"] = p
                corrected = self.left.estimate[0, 0]
                row["is_corrected_opposed"] = bool(corrected @ self.linear.estimate < 0)
            if self.may_hide_error:
                row["lowest_reliability"] = lowest
        return row


def _sum(one: Evidence | None, other: Evidence | None) -> Evidence | None:
    return one + other if one and other else one or other


def doubts(row: Row) -> Iterator[str]:
    """Yield what each check found against a row that has `Checks.columns` and adjusted p-values."""
    bounded, corrected, lowest = (
        row.get(name, np.nan)
        for name in ("bounded_p_adjusted", "corrected_p_adjusted", "lowest_reliability")
    )
    if row.get("is_product") is True:
        if np.isnan(bounded):
            yield "no ordered logit could be fitted, to rule out a ceiling or floor of the scale"
        elif bounded >= ALPHA or row["is_bounded_opposed"]:
            yield "an ordered logit does not find it, so it may come from an end of the scale"
    if corrected >= ALPHA or row.get("is_corrected_opposed") is True:
        yield "it does not survive a correction for the error in the other predictors' ratings"
    elif lowest > unreliability.ASSUMED_RELIABILITY:
        which = "ratings" if np.isnan(corrected) else "ratings that the wordings share"
        how = "even if there is very little"
        if lowest < 1:
            how = f"if their reliability is under {f'{lowest:.2f}'.lstrip('0')}"
        yield f"error in the other predictors' {which} could explain it, {how}"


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
    def _bounded(self) -> Evidence | None:
        return bounded_weights(self.rows) if self._in_products else None

    @cached_property
    def _known(self) -> unreliability.Replicates:
        return unreliability.replicates(self.cell if self.source == "own" else None, self.rows)

    @cached_property
    def _used(self) -> np.ndarray:
        return self.cell.own.index.isin(self.rows.items)

    def of(self, terms: Sequence[str]) -> Checks:
        """Return the checks of these terms, tested together."""
        chosen = [self.rows.terms.index(term) for term in terms]
        linear, bounded = self.rows.evidence.of(chosen).among(self._used), None
        if self._bounded and set(variables(terms)) & set(self._in_products):
            bounded = self._bounded.of(chosen).among(self._used)
        products = [":" in term for term in terms]
        others = [term for term in self.rows.terms if term not in terms and ":" not in term]
        if not others or all(products):
            return Checks(linear, any(products), bounded)
        left = unreliability.score_test(self.rows, self._known, chosen).among(self._used)
        has_replicates = any(term in self._known.reliabilities for term in others)
        may_hide_error = any(term not in self._known.by_participants for term in others)
        return Checks(linear, any(products), bounded, left, has_replicates, may_hide_error)

    def estimates(self) -> list[Row]:
        """Return a row for each term, with its reliability and its weights in the further fits."""
        rows: list[Row] = [{} for _ in self.rows.terms]
        if self._bounded:
            for column, row in enumerate(rows):
                row["bounded_estimate"] = self._bounded.estimate[column]
                row["bounded_std_error"] = self._bounded.t_test(column)["std_error"]
        if self.source == "own":
            corrected = unreliability.corrected_weights(self.rows, self._known)
            for column, (row, term) in enumerate(zip(rows, self.rows.terms, strict=True)):
                row["reliability"] = self._known.reliabilities.get(term)
                if corrected is not None and not self._in_products:
                    row["corrected_estimate"] = corrected[column]
        return rows
