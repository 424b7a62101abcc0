"""Linear regression on z-scored variables."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from statsmodels.regression.linear_model import OLS

from analysis.cells import Cell
from analysis.regression.specifications import variables
from analysis.resampling.bootstrap import Array
from analysis.resampling.clusters import Clusters
from analysis.significance.evidence import Evidence, cluster_sums, shared_out

ROWS_PER_COEFFICIENT = 2
"""The fewest rows that a fit needs for each coefficient."""
NEGLIGIBLE = 1e-9
"""A spread this small is rounding error, which z-scoring would blow up into a signal."""


class NotEstimableError(Exception):
    """The reason why the data cannot give a result. `row` stands in that result's place."""

    def __init__(self, status: str, n: int) -> None:
        super().__init__(status)
        self.row = {"status": status, "n": n}


@dataclass(frozen=True)
class DesignMatrix:
    """The complete rows of a regression."""

    items: "pd.Index[Any]"
    ratings: Array
    """The outcome, in the points of its scale."""
    y: Array
    """The outcome, z-scored."""
    x: Array
    """The predictors, as [item, term]."""
    terms: list[str]
    clusters: Clusters = field(default_factory=dict)

    def clustered_in(self, cell: Cell) -> "DesignMatrix":
        """Return the same rows with the clusters that they have in the cell that they are from."""
        return replace(self, clusters=cell.clusters(self.items))

    @cached_property
    def evidence(self) -> Evidence:
        """The terms' weights, and exactly how they move without each item and each cluster."""
        x, y = self.columns(), self.y
        solving = np.linalg.solve(inner := x.T @ x, x.T).T
        found, leverage = y @ solving, (x * solving).sum(axis=1)
        moved = solving * ((y - x @ found) / np.maximum(1 - leverage, 1e-6))[:, None]
        clusters = {}
        for name, codes in self.clusters.items():
            # The ridge gives a weight of zero where the other clusters do not fix one.
            rest = (
                inner - cluster_sums(x[:, :, None] * x[:, None], codes) + 1e-8 * np.eye(len(inner))
            )
            cross = x.T @ y - cluster_sums(x * y[:, None], codes)
            without = np.linalg.solve(rest, cross[..., None])[..., 0]
            clusters[name] = shared_out((found - without)[:, 1:], codes)
        return Evidence(found[1:], moved[:, 1:], len(y) - len(found), clusters)

    def columns(self, terms: Sequence[str] | None = None) -> Array:
        """Return an intercept and then the given terms, or all, as [item, column]."""
        chosen = [self.terms.index(term) for term in terms or self.terms]
        return np.column_stack([np.ones(len(self.y)), self.x[:, chosen]])

    def fit(self, terms: Sequence[str] | None = None) -> Any:
        """Return statsmodels' least-squares fit of the given terms, or of all."""
        return OLS(self.y, self.columns(terms), hasconst=True).fit()


def design_matrix(data: pd.DataFrame, outcome: str, terms: Sequence[str]) -> DesignMatrix:
    """Build a regression's rows from ratings [item, question], or raise `NotEstimableError`.

    Rows that lack a variable are dropped first, then variables are z-scored with the sample SD, and
    only then is a product such as "a:b" formed.
    """
    names = np.array([outcome, *variables(terms)])
    values = data.reindex(columns=names).to_numpy(float)
    rated = np.isfinite(values)
    complete = rated.all(axis=1)
    values = values[complete]
    n = len(values)
    if len(unrated := names[~rated.any(axis=0)]):
        raise NotEstimableError(f"no ratings of {', '.join(unrated)}", n)
    if n < (needed := ROWS_PER_COEFFICIENT * (len(terms) + 1)):
        raise NotEstimableError(f"too few items: needs {needed}", n)
    if len(constant := names[np.ptp(values, axis=0) < NEGLIGIBLE]):
        raise NotEstimableError(f"constant ratings of {', '.join(constant)}", n)
    z = (values - values.mean(axis=0)) / values.std(axis=0, ddof=1)
    scores = dict(zip(names, z.T, strict=True))
    x = np.column_stack([np.prod([scores[name] for name in t.split(":")], axis=0) for t in terms])
    result = DesignMatrix(data.index[complete], values[:, 0], z[:, 0], x, list(terms))
    if not has_full_rank(result.columns()):
        raise NotEstimableError("collinear predictors", n)
    return result


def has_full_rank(columns: Array) -> bool:
    """Say whether no column is a combination of the others."""
    return bool(np.linalg.matrix_rank(columns, rtol=1e-7) == columns.shape[1])


def is_perfect(fitted: Any) -> bool:
    """Say whether a fit has no residual, so that its p-values would test rounding error."""
    return bool(fitted.ssr < NEGLIGIBLE**2)


def weights(rows: DesignMatrix, fitted: Any) -> list[dict[str, Any]]:
    """Return each term's estimate, error and interval and, unless the fit is perfect, its test.

    They allow for the rows' clusters. The classical ones are also under `paper_`.
    """
    found = []
    for column, (low, high) in enumerate(fitted.conf_int()[1:]):
        row = {"estimate": fitted.params[column + 1], "ci_low": low, "ci_high": high}
        row["std_error"] = 0.0
        if not is_perfect(fitted):
            row |= {"std_error": fitted.bse[column + 1], "p_value": fitted.pvalues[column + 1]}
            row |= {"df": fitted.df_resid, "paper_p_value": row["p_value"]}
        row["paper_std_error"] = row["std_error"]
        if rows.clusters and not is_perfect(fitted):
            row |= rows.evidence.t_test(column)
        found.append(row)
    return found


def residualize(values: Array, others: Array) -> Array:
    """Return the residuals of `values` from a regression on the columns of `others`."""
    residuals: Array = values - others @ np.linalg.lstsq(others, values)[0]
    return residuals
