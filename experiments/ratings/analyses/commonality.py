"""Commonality analysis of acceptability.

Three regressions split the explained variance into what only the psychological factors explain,
what only factuality and overreach do, and what both do.
"""

from typing import Any

import numpy as np

from analysis.cells import Cell, Row
from analysis.regression.least_squares import NEGLIGIBLE, NotEstimableError, design_matrix
from analysis.regression.left_out import items_left_out
from analysis.regression.specifications import ACCEPTABILITY, ALL_FACTORS, PSYCHOLOGICAL
from analysis.resampling import bootstrap, variance_shares
from analysis.resampling.clustered_bootstrap import resamples

_FACTUALITY_OVERREACH = ALL_FACTORS.terms[len(PSYCHOLOGICAL.terms) :]
_SETS = (PSYCHOLOGICAL.terms, _FACTUALITY_OVERREACH, ALL_FACTORS.terms)


def commonality(cell: Cell) -> list[Row]:
    """Return a row for each part of the explained variance, with its bootstrap interval.

    The shared part also has a p-value. The unique ones are gains, which the regressions test.
    """
    if not cell.is_reported_here([ACCEPTABILITY, *ALL_FACTORS.terms]):
        return []
    needed = [ACCEPTABILITY, *ALL_FACTORS.terms]
    about = {"health": cell.health(needed), **items_left_out(cell, needed)}
    try:
        rows = design_matrix(cell.own, ACCEPTABILITY, ALL_FACTORS.terms).clustered_in(cell)
    except NotEstimableError as reason:
        return [{"part": part, **about, **reason.row} for part in _parts(1.0, 1.0, 1.0)]
    n, drawn = len(rows.y), resamples(len(rows.y), rows.clusters)
    spread = bootstrap.covariances(np.column_stack([rows.y, rows.x]), drawn.counts)
    columns = ([rows.terms.index(term) + 1 for term in terms] for terms in _SETS)
    r2s = [rows.fit(terms).rsquared for terms in _SETS]
    pairs = zip(columns, r2s, strict=True)
    resampled = _parts(*(variance_shares.resampled_r2(spread, c, drawn, r2) for c, r2 in pairs))
    results = []
    for part, estimate in _parts(*r2s).items():
        least = 0 if part.startswith("unique") else -np.inf
        low, high = variance_shares.interval(resampled[part], float(estimate), drawn.units, least)
        found = {"estimate": float(estimate), "ci_low": low, "ci_high": high, "status": "ok"}
        if part == "shared" and not np.isnan(low):
            found["p_value"] = variance_shares.p_value(resampled[part], estimate, drawn.units)
        if np.isnan(estimate):
            found = {"status": "the psychological factors explain nothing"}
        results.append({"part": part, "n": n, **about, **found})
    return results


def _parts(psychological: Any, factuality_overreach: Any, both: Any) -> dict[str, Any]:
    shared = psychological + factuality_overreach - both
    return {
        "unique_psychological": both - factuality_overreach,
        "shared": shared,
        "unique_factuality_overreach": both - psychological,
        "shared_fraction": shared / np.where(psychological > NEGLIGIBLE, psychological, np.nan),
    }
