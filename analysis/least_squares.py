"""One linear regression on z-scored variables."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from statsmodels.regression.linear_model import OLS

_ROWS_PER_COEFFICIENT = 2
_NEGLIGIBLE = 1e-9
"""A spread this small is rounding error, which z-scoring would blow up into a signal."""


def variables(terms: Sequence[str]) -> list[str]:
    return list(dict.fromkeys(name for term in terms for name in term.split(":")))


def fit(data: pd.DataFrame, outcome: str, terms: Sequence[str]) -> pd.DataFrame:
    """A row per term: estimate, std_error, p_value, n, r2 and status.

    Rows that lack a variable are dropped first, then variables are z-scored with the sample SD,
    and only then is a product such as "a:b" formed.
    """
    rows = data.reindex(columns=[outcome, *variables(terms)]).astype(float)
    unrated = rows.columns[rows.isna().all()]
    rows = rows.dropna()
    result = pd.DataFrame({"term": terms, "n": len(rows)})
    result[["estimate", "std_error", "p_value", "r2"]] = np.nan
    if len(unrated):
        return result.assign(status=f"no ratings of {', '.join(unrated)}")
    if len(rows) < (needed := _ROWS_PER_COEFFICIENT * (len(terms) + 1)):
        return result.assign(status=f"too few items: needs {needed}")
    if len(constant := rows.columns[rows.max() - rows.min() < _NEGLIGIBLE]):
        return result.assign(status=f"constant ratings of {', '.join(constant)}")

    scores = (rows - rows.mean()) / rows.std(ddof=1)
    products = [scores[term.split(":")].prod(axis=1) for term in terms]
    design = np.column_stack([np.ones(len(rows)), *products])
    if np.linalg.matrix_rank(design, rtol=1e-7) < design.shape[1]:
        return result.assign(status="collinear predictors")
    fitted = OLS(scores[outcome].to_numpy(), design).fit()
    result = result.assign(estimate=fitted.params[1:], r2=fitted.rsquared, status="ok")
    if fitted.ssr < _NEGLIGIBLE**2:  # a perfect fit: its p-values would test rounding error
        return result.assign(std_error=0.0)
    return result.assign(std_error=fitted.bse[1:], p_value=fitted.pvalues[1:])
