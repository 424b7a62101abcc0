"""A rater's linear regressions, with their intervals, F tests and VIFs."""

from collections.abc import Iterator, Sequence

import numpy as np

from analysis import bootstrap
from analysis.cells import Cell, Row
from analysis.least_squares import Design, NotEstimableError, design, is_perfect, weights
from analysis.specifications import Regression, variables


def regress(cell: Cell, regressions: Sequence[Regression]) -> Iterator[tuple[Row, list[Row]]]:
    """For each regression and source of predictors, a row about the fit and a row per term."""
    for regression in regressions:
        for source in (name for name in regression.predictors_from if name in cell.sources):
            outcome, names = regression.outcome, variables(regression.terms)
            shared = {
                "analysis": regression.name,
                "predictors_from": source,
                "health": cell.health([outcome], names, source),
            }
            try:
                fit, terms = _estimate(_design(cell, regression, source), regression.compared_to)
            except NotEstimableError as reason:
                fit, terms = reason.row, [{"term": term} for term in regression.terms]
            repeated = {name: fit.get(name) for name in ("n", "r2", "status")}
            yield shared | fit, [shared | repeated | term for term in terms]


def _design(cell: Cell, regression: Regression, source: str) -> Design:
    data = cell.sources[source].reindex(columns=variables(regression.terms))
    unrated = [str(name) for name in data if data[name].isna().all()]
    if source == "human" and unrated:
        which = f" of {', '.join(unrated)}" if len(unrated) < data.shape[1] else ""
        raise NotEstimableError(f"no human ratings{which}", 0)
    if source == "group" and any(name in cell.own for name in unrated):
        raise NotEstimableError("fewer than two models in the group have ratings", 0)
    data[regression.outcome] = cell.own.get(regression.outcome, np.nan)
    return design(data, regression.outcome, regression.terms)


def _estimate(rows: Design, smaller: Regression | None) -> tuple[Row, list[Row]]:
    fitted = rows.fit()
    spread = bootstrap.covariances(np.column_stack([rows.y, rows.x]))
    low, high = bootstrap.interval(bootstrap.r_squared(spread, [*range(1, len(rows.terms) + 1)]))
    fit = {"n": len(rows.y), "r2": fitted.rsquared, "ci_low": low, "ci_high": high, "status": "ok"}
    if smaller:
        nested = rows.fit(smaller.terms)  # on these rows, though it may have more of its own
        fit |= {
            "compared_to": smaller.name,
            "compared_r2": nested.rsquared,
            "r2_change": fitted.rsquared - nested.rsquared,
        }
        if not is_perfect(fitted):
            f, p, added = fitted.compare_f_test(nested)
            fit |= {
                "f": f,
                "df_added": int(added),
                "df_residual": int(fitted.df_resid),
                "p_value": p,
            }
    vifs = np.diag(np.linalg.inv(np.atleast_2d(np.corrcoef(rows.x, rowvar=False))))
    terms = zip(rows.terms, vifs, weights(fitted), strict=True)
    return fit, [{"term": term, "vif": vif, **weight} for term, vif, weight in terms]
