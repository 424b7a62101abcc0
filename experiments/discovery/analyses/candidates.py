"""Whether a candidate adds to the factors, on the second half of the items alone.

Every statistic is a function of sums of products, so it is computed at once on all items and with
each subject left out. Arrays have those cases as their first axis, the whole sample first.
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import stdtr, stdtrit

from analysis.cells import Row
from analysis.grain import without
from analysis.regression.least_squares import NotEstimableError
from analysis.regression.specifications import ACCEPTABILITY, BASELINE
from analysis.resampling.bootstrap import Array
from analysis.resampling.jackknife import jackknife_errors
from analysis.significance.rule import ALPHA
from experiments.discovery.analyses.remainder import CompleteRows, PredictionTarget, independent

SAME_AS_A_FACTOR, SAME_AS_ACCEPTABILITY = 0.8, 0.9
LOWEST_RELIABILITY = 0.3
_TINY = 1e-9


@dataclass(frozen=True)
class Candidate:
    """A question that may add to the known factors."""

    name: str
    is_model_written: bool = False
    restates: str | None = None
    """The known question that its words restate, if any."""


def candidate_tests(
    targets: Iterable[PredictionTarget], candidates: list[Candidate], reliability: float
) -> pd.DataFrame:
    """Test each candidate for each target. `checked_p_value` is not yet adjusted.

    `reliability` is the lowest that the factors' ratings are taken to have.
    """
    rows = [
        _row(target, candidate, reliability)
        for target in targets
        for candidate in candidates
        if target.matches_design_factors(candidate.name)
        and (candidate.name in target.cell.factors.own or target.key["predictors_from"] != "human")
    ]
    if not rows:
        return pd.DataFrame()
    _flag_for_people_too(rows)
    return pd.DataFrame(rows)


def _flag_for_people_too(rows: list[Row]) -> None:
    """Copy a model's flags to people's rows. A copy of its acceptability predicts theirs too."""
    keys = [*without("rater", "condition"), "predictors_from", "question"]
    models = {tuple(map(r.get, keys)): r for r in rows if r["restates"] and r["rater"] != "human"}
    for row in (row for row in rows if row["rater"] == "human" and not row["restates"]):
        if flagged := models.get(tuple(map(row.get, keys))):
            row |= {"restates": flagged["restates"], "flag": flagged["flag"]}


def _row(target: PredictionTarget, candidate: Candidate, reliability: float) -> Row:
    """Test one candidate for one target, or say why it cannot be tested."""
    name = candidate.name
    row = target.key | {"question": name, "is_model_written": candidate.is_model_written}
    row |= {"health": target.health(name), "restates": None, "flag": None}
    try:
        if name not in target.cell.factors.own:
            raise NotEstimableError("not asked of this data set", 0)
        sample = target.sample(2, name)
        row |= _alike(sample)
        agreements = [target.agreement(factor, sample.items.index) for factor in sample.factors]
        lowest = np.fmin(agreements, reliability).clip(LOWEST_RELIABILITY)
        tests, is_a_copy = _tests(sample, lowest, reliability)
        row |= sample.row | tests
        if is_a_copy and not row["restates"]:
            nearest, r = max(_correlations(sample).items(), key=lambda pair: abs(pair[1]))
            flag = f"its ratings cannot be told from a noisy copy of {nearest} (r = {r:.2f})"
            row |= {"restates": nearest, "flag": flag}
    except NotEstimableError as reason:
        row |= reason.row
    if restated := candidate.restates:
        row |= {"restates": restated, "flag": f"its words restate {restated}"}
    return row


def _correlations(sample: CompleteRows) -> Mapping[str, float]:
    """Return the candidate's correlation with acceptability and with each factor."""
    products = sample.added[:, 0] @ np.column_stack([sample.y, sample.x]) / (len(sample.y) - 1)
    return dict(zip([ACCEPTABILITY, *sample.factors], products, strict=True))


def _alike(sample: CompleteRows) -> Row:
    """Flag a candidate whose ratings nearly equal those of a known question."""
    for name, r in sorted(_correlations(sample).items(), key=lambda pair: -abs(pair[1])):
        if abs(r) >= (SAME_AS_ACCEPTABILITY if name == ACCEPTABILITY else SAME_AS_A_FACTOR):
            return {"restates": name, "flag": f"its ratings restate {name} (r = {r:.2f})"}
    return {}


@dataclass(frozen=True)
class _CandidateFit:
    """The outcome y and the candidate w, each regressed on x, net of what is given."""

    sums: Array
    """The sums of products of x, y and w, as [case, column, column]."""
    df: int
    residual_df: int

    @classmethod
    def of(cls, sample: CompleteRows, x: Array) -> "_CandidateFit":
        """Fit the sample's outcome and candidate on `x` [item, predictor]."""
        sums = _sums(np.column_stack([sample.given, x, sample.y, sample.added]), sample)
        left = len(sample.y) - sums.shape[1] + 1
        return cls(_net_of(sums, sample.given.shape[1]), min(len(sums) - 2, left), left)

    @property
    def left(self) -> Array:
        """The sums of products of y's and w's residuals, as [case, 2, 2]."""
        return _net_of(self.sums, self.sums.shape[1] - 2)

    @property
    def explained(self) -> Array:
        """The sums of products of the parts of y and w that x explains, less what noise would."""
        by_chance = (self.sums.shape[1] - 2) / (self.residual_df + 1)
        return np.asarray(self.sums[:, -2:, -2:] - (1 + by_chance) * self.left)

    def weights(self, allowances: Array | float = 0) -> tuple[Array, Array]:
        """Return the candidate's weight less each allowance, and its standard error.

        The error is never under the usual one, as a jackknife is too sure of a few unusual ratings.
        """
        left = self.left
        estimates = (left[:, 0, 1:] - allowances) / left[:, 1, 1:].clip(_TINY)
        (yy, yw), (_, ww) = left[0]
        usual = np.sqrt(max(yy - yw**2 / max(ww, _TINY), _TINY) / max(ww, _TINY) / self.residual_df)
        return estimates[0], np.maximum(jackknife_errors(estimates[1:]), usual)

    def p_value(self, sign: float, allowances: Array | float = 0) -> float:
        """Return the largest p-value over the allowances, or 1 if any weight has the other sign."""
        estimates, errors = self.weights(allowances)
        return min(1.0, float(2 * stdtr(self.df, -sign * estimates / errors).max()))


def _sums(columns: Array, sample: CompleteRows) -> Array:
    """Return the columns' sums of products, as [case, column, column]."""
    by_subject = np.zeros((sample.subjects.max() + 2, columns.shape[1], columns.shape[1]))
    np.add.at(by_subject, sample.subjects + 1, columns[:, :, None] * columns[:, None])
    return np.asarray(by_subject.sum(axis=0) - by_subject)


def _inverse(sums: Array) -> Array:
    """Invert with a ridge, so that a column that only the omitted subject has is ignored."""
    return np.asarray(np.linalg.inv(sums + _TINY * np.eye(sums.shape[1])))


def _net_of(sums: Array, first: int) -> Array:
    """Return the sums of products of the later columns, net of the `first` ones."""
    cross = sums[:, :first, first:]
    return sums[:, first:, first:] - cross.mT @ _inverse(sums[:, :first, :first]) @ cross


def _tests(sample: CompleteRows, reliabilities: Array, together: float) -> tuple[Row, bool]:
    """Return the candidate's tests, and whether it adds as a noisy copy of a question would."""
    fit = _CandidateFit.of(sample, sample.x)
    if fit.left[:, 1, 1].min() < 1e-6:
        reason = "beside the factors, its ratings vary in one subject at most"
        raise NotEstimableError(reason, len(sample.y))
    [estimate], [error] = fit.weights()
    sign, half = np.sign(estimate), stdtrit(fit.df, 0.975) * error
    p = checked = fit.p_value(sign)
    is_a_copy = False
    if sample.factors:
        allowed = fit.p_value(sign, _from_unreliability(fit, reliabilities, together))
        curved = _CandidateFit.of(sample, _with_curves(sample)).p_value(sign)
        checked = max(p, allowed, curved, _beside_the_product(sample, sign, together))
        is_a_copy = p < ALPHA and (allowed == 1 or _follows_acceptability(fit, sign))
    row = {"estimate": estimate, "ci_low": estimate - half, "ci_high": estimate + half}
    with_it = _held_out_error(sample, np.hstack([sample.base, sample.added]))
    row["held_out_r2_gain"] = (_held_out_error(sample, sample.base) - with_it) / sample.y.var()
    return row | {"p_value": p, "checked_p_value": checked}, is_a_copy


def _from_unreliability(fit: _CandidateFit, reliabilities: Array, together: float) -> Array:
    """Return what a copy would seem to add, if each factor in turn were so unreliable, or all.

    Such a factor's true weight is its fitted one over its reliability, and the copy gets the rest.
    Nothing is allowed for a factor that the candidate shows no sign of going with.
    """
    inverse, cross = _inverse(fit.sums[:, :-2, :-2]), fit.sums[:, :-2, -2:]
    through_each = (inverse @ cross).prod(axis=2) / np.diagonal(inverse, axis1=1, axis2=2)
    through_all = fit.explained[:, 0, 1]
    unreliable = 1 / np.append(reliabilities, together) - 1
    whole = fit.sums[0]
    r = whole[:-2, -1] / np.sqrt(np.diag(whole)[:-2] * whole[-1, -1]).clip(_TINY)
    goes_with = np.abs(r) * np.sqrt(fit.residual_df) > stdtrit(fit.residual_df, 1 - ALPHA)
    applies = np.append(goes_with, _rises_with_factors(fit, np.sign(fit.left[0, 0, 1])))
    return np.asarray(np.column_stack([through_each, through_all]) * unreliable * applies)


def _rises_with_factors(fit: _CandidateFit, sign: float) -> bool:
    """Say whether the candidate goes with the part of acceptability that the factors explain."""
    shared = sign * fit.explained[:, 0, 1]
    return bool(shared[0] > stdtrit(fit.df, 1 - 2 * ALPHA) * jackknife_errors(shared[1:]))


def _with_curves(sample: CompleteRows) -> Array:
    """Return the factors, the bends that a bounded scale gives their sum, and `_product`."""
    fitted = sample.base @ np.linalg.lstsq(sample.base, sample.y)[0]
    added = np.column_stack([fitted**2, fitted**3, *_product(sample)])
    return np.hstack([sample.x, added[:, independent(sample.base, added)]])


def _product(sample: CompleteRows) -> list[Array]:
    """Return prevalence times cue validity, if both are in the fit."""
    if not set(BASELINE.terms) <= set(sample.factors):
        return []
    return [sample.x[:, [*map(sample.factors.index, BASELINE.terms)]].prod(axis=1)]


def _beside_the_product(sample: CompleteRows, sign: float, reliability: float) -> float:
    """Return the p-value beside the paper's product, or 0 if the fit cannot have that.

    A product of two ratings is less reliable than either, so a copy of it seems to add more.
    """
    if not ((product := _product(sample)) and independent(sample.base, product[0][:, None])):
        return 0
    fit = _CandidateFit.of(sample, x := np.column_stack([sample.x, *product]))
    allowances = _from_unreliability(fit, np.full(x.shape[1], reliability**2), 1)
    return fit.p_value(sign, allowances[:, [x.shape[1] - 1]])


def _follows_acceptability(fit: _CandidateFit, sign: float) -> bool:
    """Say whether the candidate may be a copy of acceptability.

    A copy rises as steeply with the part that the factors explain as with the rest. Factors that
    explain little cannot show that. So there must also be a sign of a copy: that it does rise with
    that part, or that it nearly equals acceptability.
    """
    explained, left = fit.sums[:, -2:, -2:] - fit.left, fit.left
    slopes = [part[:, 0, 1] / part[:, 0, 0].clip(_TINY) for part in (left, explained)]
    steeper = sign * (slopes[0] - slopes[1])
    may_be = steeper[0] <= stdtrit(fit.df, 1 - ALPHA) * jackknife_errors(steeper[1:])
    (yy, yw), (_, ww) = fit.sums[0, -2:, -2:]
    is_near = abs(yw) >= SAME_AS_A_FACTOR * np.sqrt(yy * ww)
    return bool(may_be and (is_near or _rises_with_factors(fit, sign)))


def _held_out_error(sample: CompleteRows, x: Array) -> float:
    """Return the mean squared error of predicting each subject's items from the others'."""
    sums = _sums(np.column_stack([x, sample.y]), sample)[1:]
    weights = (_inverse(sums[:, :-1, :-1]) @ sums[:, :-1, -1:])[sample.subjects, :, 0]
    return float(np.mean((sample.y - (x * weights).sum(axis=1)) ** 2))
