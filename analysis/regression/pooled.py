"""One test of a term over all models.

The models rated the same items, so they do not replicate each other. Their estimates are summed,
and the error comes from leaving out each item, kind or property for all models at once.
"""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, field

import numpy as np

from analysis.cells import Row
from analysis.regression.checks import Checks

GAIN = "(gain)"
"""The name for the terms that a regression adds to a smaller one, tested together."""

_CLAIM = ("analysis", "predictors_from", "term")


@dataclass
class _Claim:
    checks: Checks
    raters: list[str] = field(default_factory=list)
    estimates: list[float] = field(default_factory=list)
    health: list[str] = field(default_factory=list)


@dataclass
class PooledClaims:
    """The claims of the models whose cells differ only in the rater. Only usable ratings count."""

    unpooled: Collection[str] = ()
    """The raters that are left out."""
    claims: dict[tuple[str, ...], _Claim] = field(default_factory=dict)

    def add(self, rater: str, row: Row, checks: Checks) -> None:
        """Add a model's test of a term, or of a fit's gain. People and group means are ignored."""
        if (
            rater in ("human", *self.unpooled)
            or row["predictors_from"] == "group"
            or not row["is_usable"]
        ):
            return
        named = {"term": GAIN} | row
        key = tuple(named[name] for name in _CLAIM)
        if claim := self.claims.get(key):
            claim.checks += checks
        else:
            claim = self.claims[key] = _Claim(checks)
        claim.raters.append(rater)
        claim.estimates.append(row["estimate" if "term" in row else "r2_change"])
        claim.health += filter(None, [row["health"]])

    def rows(self) -> Iterator[Row]:
        """Yield a row of `report.pooled_tests` for each claim that two models or more can make."""
        for key, claim in self.claims.items():
            if (models := len(claim.raters)) < 2:
                continue
            linear, mean = claim.checks.linear, float(np.mean(claim.estimates))
            row: Row = dict(zip(_CLAIM, key, strict=True))
            row |= claim.checks.columns()
            if key[-1] != GAIN:
                of_sum = linear.t_test()
                row |= {name: of_sum[name] / models for name in ("std_error", "ci_low", "ci_high")}
            f, added, df, p = linear.f_test()
            yield row | {
                "models": models,
                "raters": ", ".join(sorted(claim.raters)),
                "n": int(linear.influence.any(axis=1).sum()),
                "estimate": mean,
                "p_value": float(p),
                **{"f": float(f), "df_added": added, "df_residual": df, "df": df},
                "clustered_by": " and ".join(linear.clusters) or None,
                "is_usable": True,
                "health": "; ".join(claim.health) or None,
                "status": "ok",
            }
