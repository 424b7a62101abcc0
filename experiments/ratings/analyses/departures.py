"""Where raters depart from the rule, item by item, and what those departures go with.

The rule predicts acceptability from prevalence, cue validity and their product.
"""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from analysis.cells import Cell, Row
from analysis.regression.least_squares import NotEstimableError, design_matrix, is_perfect
from analysis.regression.specifications import ACCEPTABILITY, BASELINE, INTERACTION, Regression
from experiments.ratings.analyses.correlations import correlate

_USED = [ACCEPTABILITY, *BASELINE.terms]


def residuals(cell: Cell) -> pd.DataFrame:
    """Return each item's rating, the rule's prediction within this cell, and their difference."""
    if not cell.is_reported_here(_USED):
        return pd.DataFrame()
    rows = cell.items[["sentence"]].assign(
        rating=cell.own.get(ACCEPTABILITY, np.nan), health=cell.health(_USED)
    )
    try:
        rows["residual"] = _residuals(cell.own, INTERACTION)
        rows["status"] = np.where(rows["residual"].isna(), "the item lacks a rating", "ok")
    except NotEstimableError as reason:
        rows = rows.assign(residual=np.nan, status=str(reason))
    return rows.assign(predicted=rows["rating"] - rows["residual"])


def residual_correlations(cell: Cell) -> Iterator[Row]:
    """Correlate the baseline's residuals with characteristicness, and the rule's with people's."""
    wanted = [("baseline_residual", "own", "characteristicness", BASELINE)]
    if "human" in cell.sources:
        wanted.append(("rule_residuals", "human", ACCEPTABILITY, INTERACTION))
    for analysis, source, question, regression in wanted:
        if not cell.is_reported_here([*_USED, question]):
            continue
        try:
            y = _residuals(cell.own, regression)
            if source == "own":
                x = cell.own.reindex(columns=[question])[question]
            elif cell.sources[source].isna().all(axis=None):
                raise NotEstimableError("no human ratings", 0)
            else:
                x = _residuals(cell.sources[source], regression)
            x = x.reindex(y.index)
            clusters = cell.clusters(x.dropna().index)
            row = correlate(np.asarray(x, float), np.asarray(y, float), question, clusters)
        except NotEstimableError as reason:
            row = reason.row
        yield {
            "analysis": analysis,
            "predictors_from": source,
            "y_question": ACCEPTABILITY,
            "x_question": question,
            "x_wording": cell.key["wording"],
            "health": cell.health([*_USED, question]),
            **row,
        }


def _residuals(data: pd.DataFrame, regression: Regression) -> "pd.Series[float]":
    """Return each item's residual, in points of acceptability."""
    rows = design_matrix(data, ACCEPTABILITY, regression.terms)
    fitted = rows.fit()
    points = 0 if is_perfect(fitted) else rows.ratings.std(ddof=1)
    return pd.Series(fitted.resid * points, rows.items, float)
