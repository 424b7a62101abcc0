"""The rows of `report.claims` as a text of the report shows them."""

from collections.abc import Iterator
from typing import NamedTuple

import pandas as pd

from reporting.results import where
from reporting.views import View

SQL_IS_STARRED = """(study, dataset, rater, claim) in (
    select study, dataset, rater, claim from report.claims where verdict = 'supported'
) is true"""
"""An SQL condition that holds for the rows of a table of `report` that get a star."""


class StatedClaim(NamedTuple):
    """One row of `report.claims`."""

    dataset: str
    rater: str
    claim: str
    verdict: str
    sentence: str


def stated(rows: pd.DataFrame) -> Iterator[StatedClaim]:
    """Yield these rows of `report.claims`, in their order."""
    return (StatedClaim(*row) for row in rows[list(StatedClaim._fields)].to_numpy())


def claims_in(view: View, **equal: object) -> Iterator[StatedClaim]:
    """Yield the claims about a view's items and condition that have these values, by rater."""
    return stated(where(view.table("claims", **equal), generic_type=view.generic_type))


def claims_of(view: View, rows: pd.DataFrame) -> Iterator[StatedClaim]:
    """Yield the claims that rows of another table name in their column `claim`, in their order."""
    named = rows[["rater", "claim"]].dropna().drop_duplicates().astype(object)
    claims = view.results.table("claims", dataset=view.dataset)
    return stated(named.merge(claims.astype({"rater": object, "claim": object})))
