"""A rater's linear regressions, with their intervals, F tests, VIFs and checks."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from analysis.cells import Cell, Row
from analysis.regression.checks import Checker
from analysis.regression.least_squares import (
    DesignMatrix,
    NotEstimableError,
    design_matrix,
    is_perfect,
    weights,
)
from analysis.regression.left_out import items_left_out
from analysis.regression.pooled import PooledClaims
from analysis.regression.specifications import OF_SURPRISAL, REGRESSIONS, Regression, variables
from analysis.resampling import bootstrap, variance_shares
from analysis.resampling.clustered_bootstrap import resamples
from analysis.resampling.clusters import clustered_by

_OF_THE_PAPER = {*REGRESSIONS, *OF_SURPRISAL}
_TESTS = ("p_value", "p_overall", "f", "bounded_p_value", "lowest_reliability")


def regress(
    cell: Cell, regressions: Sequence[Regression], pool: PooledClaims | None = None
) -> Iterator[tuple[Row, list[Row]]]:
    """Yield a row about the fit and a row per term, for each regression and source of predictors.

    Each tested claim is also added to `pool`.
    """
    for regression in regressions:
        for source in (name for name in regression.predictors_from if name in cell.sources):
            is_wanted = (
                cell.is_reported_here
                if regression in _OF_THE_PAPER
                else cell.matches_design_factors
            )
            if not is_wanted([regression.outcome], variables(regression.terms), source):
                continue
            shared, checker = _about(cell, regression, source), None
            try:
                rows = _design(cell, regression, source).clustered_in(cell)
                fit, terms = _estimate(rows, regression.compared_to)
                checker = Checker(cell, rows, source) if "p_overall" in fit else None
            except NotEstimableError as reason:
                fit, terms = reason.row, [{"term": term} for term in regression.terms]
            repeated = {name: fit.get(name) for name in ("n", "r2", "status", "clustered_by")}
            fit, terms = shared | fit, [shared | repeated | term for term in terms]
            if checker:
                _check(checker, regression, fit, terms, pool or PooledClaims())
            if source == "group":  # its mean holds the rater's own quirks, which predict themselves
                fit, *terms = (
                    {k: v for k, v in r.items() if k not in _TESTS} for r in [fit, *terms]
                )
            yield fit, terms


def _about(cell: Cell, regression: Regression, source: str) -> Row:
    """Return the columns that a fit and its terms share."""
    faults = cell.health([regression.outcome], variables(regression.terms), source)
    has_product = any(":" in term for term in regression.terms)
    end = cell.ends.get(regression.outcome) if has_product else None
    return {
        "analysis": regression.name,
        "predictors_from": source,
        "health": "; ".join(filter(None, [faults, end])) or None,
        "is_usable": not faults,
        "is_noise": cell.is_noise,
        **items_left_out(cell, [regression.outcome], variables(regression.terms), source),
    }


def _check(
    checker: Checker, regression: Regression, fit: Row, terms: list[Row], pool: PooledClaims
) -> None:
    """Add the checks' columns to the rows of the fit and of its terms."""
    claims = [(row, [row["term"]]) for row in terms]
    if smaller := regression.compared_to:
        claims.append((fit, [term for term in regression.terms if term not in smaller.terms]))
        fit["added"] = claims[-1][1]
    for row, estimates in zip(terms, checker.estimates(), strict=True):
        row |= estimates
    for row, tested in claims:
        checks = checker.of(tested)
        row |= checks.columns()
        pool.add(checker.cell.key["rater"], row, checks)


def _design(cell: Cell, regression: Regression, source: str) -> DesignMatrix:
    if source == "own":
        return design_matrix(cell.own, regression.outcome, regression.terms)
    data = cell.sources[source].reindex(columns=variables(regression.terms))
    unrated = [str(name) for name in data if data[name].isna().all()]
    if source == "human" and unrated:
        which = f" of {', '.join(unrated)}" if len(unrated) < data.shape[1] else ""
        raise NotEstimableError(f"no human ratings{which}", 0)
    if source != "human" and any(name in cell.own for name in unrated):
        raise NotEstimableError("fewer than two models in the group have ratings", 0)
    data[regression.outcome] = cell.own.get(regression.outcome, np.nan)
    return design_matrix(data, regression.outcome, regression.terms)


def _estimate(rows: DesignMatrix, smaller: Regression | None) -> tuple[Row, list[Row]]:
    fitted, drawn = rows.fit(), resamples(len(rows.y), rows.clusters)
    spread = bootstrap.covariances(np.column_stack([rows.y, rows.x]), drawn.counts)
    every, r2 = [*range(1, len(rows.terms) + 1)], fitted.rsquared
    resampled = variance_shares.resampled_r2(spread, every, drawn, r2)
    low, high = variance_shares.interval(resampled, r2, drawn.units, least=0)
    fit = {"n": len(rows.y), "r2": r2, "ci_low": low, "ci_high": high, "status": "ok"}
    fit["clustered_by"] = clustered_by(rows.clusters)
    if not is_perfect(fitted):
        overall = fitted.fvalue, len(rows.terms), fitted.df_resid, fitted.f_pvalue
        if rows.clusters and not (clustered := rows.evidence.f_test()).p_value < fitted.f_pvalue:
            overall = clustered  # the more cautious of the two, or none if there are too few
        *fit["overall_test"], p = overall
        fit["p_overall"] = float(p)
    if smaller:
        fit |= _gain(rows, fitted, smaller)
    vifs = np.diag(np.linalg.inv(np.atleast_2d(np.corrcoef(rows.x, rowvar=False))))
    terms = zip(rows.terms, vifs, weights(rows, fitted), strict=True)
    return fit, [{"term": term, "vif": vif, **weight} for term, vif, weight in terms]


def _gain(rows: DesignMatrix, fitted: Any, smaller: Regression) -> Row:
    nested = rows.fit(smaller.terms)  # on these rows, though it may have more of its own
    row: Row = {"compared_to": smaller.name, "compared_r2": nested.rsquared}
    row["r2_change"] = fitted.rsquared - nested.rsquared
    if is_perfect(fitted):
        return row
    (f, p, added), df = fitted.compare_f_test(nested), fitted.df_resid
    row |= {"paper_f": f, "paper_p_value": p}
    if rows.clusters:
        chosen = [column for column, term in enumerate(rows.terms) if term not in smaller.terms]
        f, added, df, p = rows.evidence.of(chosen).f_test()
    test = {"f": float(f), "df_added": int(added), "df_residual": max(int(df), 0)}
    return row | test | {"p_value": float(p)}
