"""The claims about regressions of one question on others: weights, gains and R²."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from math import isnan, nan
from typing import Any

import pandas as pd

from analysis.cells import Row, records
from analysis.grain import KEYS
from analysis.regression import checks
from analysis.regression.pooled import GAIN
from analysis.regression.specifications import INTERACTION, Regression
from analysis.significance.rule import Effect
from analysis.significance.wordings import reversals, with_other_wordings
from engine.claims import Claim, ClaimList, effect_of, number, text
from experiments.ratings.claims import phrases
from experiments.ratings.claims.phrases import Headlines, by_sign
from reporting.wording import listed, spoken

FIT = "(fit)"
"""The `term` of the claim that a regression explains more than chance would."""

_RESULT = ["analysis", "predictors_from", "term"]
_VERDICT = ["is_supported", "reason", "claim"]
_WHOSE = {"human": "as people rate", "others": "as the group's other models rate"}
_POOLED_IN_THE_REPORT = {
    ("interaction", INTERACTION.terms[-1]),
    ("psychological", GAIN),
    ("all_factors", GAIN),
}
_MOST_NAMED = 3


@dataclass(frozen=True)
class RegressionClaims:
    """The claims about some regressions, which are either the paper's or the study's own."""

    regressions: Sequence[Regression]
    kind: str
    headlines: Headlines

    @cached_property
    def _named(self) -> dict[str, Regression]:
        return {each.name: each for each in self.regressions}

    def judged(self, tables: dict[str, pd.DataFrame], claims: ClaimList) -> dict[str, pd.DataFrame]:
        """Add the claims of the terms, fits and pooled tests, and return those with verdicts."""
        if "regression_fits" not in tables:
            return {}
        for row in records(tables["regression_fits"]):
            if claim := self._explains(row):
                claims.add(row | {"term": FIT}, claim)
        terms = claims.judged(with_other_wordings(tables["regression_terms"], _RESULT), self._term)
        fits = with_other_wordings(tables["regression_fits"].assign(term=GAIN), _RESULT)
        fits = claims.judged(fits, self._gain).drop(columns="term")
        found = {"regression_terms": terms, "regression_fits": _with_lone_terms(fits, terms)}
        if (pooled := tables.get("pooled_tests")) is not None:
            pooled = with_other_wordings(pooled, _RESULT)
            found["pooled_tests"] = claims.judged(pooled, self._pooled)
        return {name: table.drop(columns="reworded") for name, table in found.items()}

    def _is_tested(self, row: Row) -> bool:
        """Leave out the ordered logit, which is a check, and a group's mean, which has no test."""
        return row["analysis"] in self._named and row["predictors_from"] != "group"

    def _term(self, row: Row) -> Claim | None:
        if not self._is_tested(row):
            return None
        regression, term = self._named[row["analysis"]], row["term"]
        is_headline = (
            regression == INTERACTION
            and row["predictors_from"] == "own"
            and phrases.is_of_ratings(row)
            and (row["dataset"], row["generic_type"]) in self.headlines.types
        )
        if row["status"] != "ok" and not (is_headline and row["n"]):
            return None
        outcome = phrases.outcome(row, regression.outcome)
        moved = by_sign(number(row, "estimate"), "rose", "fell")
        if ":" in term:
            first, second = map(spoken, term.split(":"))
            topic = f"the interaction of {first} and {second} in {outcome}"
            found = f"the slope of {outcome} on {second} {moved} with {first}"
        else:
            topic = f"the weight of {spoken(term)} in {outcome}"
            found = f"{outcome} {moved} with {spoken(term)}"
        setting = _setting(regression, term) + _whose(row)
        return Claim(
            _name(row, term),
            self.kind,
            _checked(row, "estimate"),
            topic + setting,
            found + setting,
            symbol="β",
            unit="SD",
            statistics=phrases.statistics(row, phrases.t_test(row)),
            is_headline=is_headline,
        )

    def _gain(self, row: Row) -> Claim | None:
        if not self._is_tested(row) or row["status"] != "ok":
            return None
        regression = self._named[row["analysis"]]
        smaller = regression.compared_to
        if not smaller or len(regression.terms) == len(smaller.terms) + 1:
            return None
        added = _in_words([term for term in regression.terms if term not in smaller.terms])
        outcome, before = phrases.outcome(row, regression.outcome), _in_words(smaller.terms)
        test = phrases.f_test(*(number(row, name) for name in ("f", "df_added", "df_residual")))
        size = number(row, "r2_change" if "r2_change" in row else "estimate")
        return Claim(
            _name(row, GAIN),
            self.kind,
            replace(_checked(row, "weights"), estimate=size, ci_low=nan, ci_high=nan),
            f"what {added} add to {before} in explaining {outcome}",
            f"{added} explained variance in {outcome} beyond {before}",
            symbol="ΔR²",
            statistics=phrases.statistics(row, test),
        )

    def _pooled(self, row: Row) -> Claim | None:
        if not (claim := (self._gain if row["term"] == GAIN else self._term)(row)):
            return None
        is_shown = (row["analysis"], row["term"]) in _POOLED_IN_THE_REPORT
        return replace(
            claim,
            statistics=f"{claim.statistics}, mean of {listed(row['raters'].split(', '))}",
            is_headline=False,
            is_stated=is_shown and row["predictors_from"] == "own" and phrases.is_of_ratings(row),
        )

    def _explains(self, row: Row) -> Claim | None:
        is_shown = self.kind == "regression" or row["analysis"] == INTERACTION.name
        is_own = row["predictors_from"] == "own" and phrases.is_of_ratings(row)
        if not (is_shown and is_own and row["status"] == "ok"):
            return None
        regression, overall = self._named[row["analysis"]], row.get("overall_test")
        factors, outcome = _in_words(regression.terms), spoken(regression.outcome)
        if regression == INTERACTION:
            factors = "prevalence, cue validity and their product"
        effect = _effect(row, estimate="r2", p="p_overall_adjusted")
        test = phrases.f_test(*overall) if isinstance(overall, list) else ""
        return Claim(
            _name(row, FIT),
            self.kind,
            # R² has a cautious interval, which is no test of whether it is above chance.
            replace(effect, ci_low=nan, ci_high=nan),
            f"the variance in {outcome} that is explained by {factors}",
            f"{factors} explained more of the variance in {outcome} than chance would",
            symbol="R²",
            statistics=phrases.statistics(row, test),
        )


def _with_lone_terms(fits: pd.DataFrame, terms: pd.DataFrame) -> pd.DataFrame:
    """Give a gain of one term that term's verdict and claim, as the two tests are the same."""
    keys = [*KEYS, *_RESULT[:2]]
    verdicts = {tuple(row[k] for k in [*keys, "term"]): row for row in records(terms)}
    found = []
    for row in records(fits):
        is_lone = isinstance(added := row.get("added"), list) and len(added) == 1
        found.append(verdicts[*(row[k] for k in keys), *row["added"]] if is_lone else row)
    return fits.assign(**pd.DataFrame(found, fits.index, _VERDICT, dtype=object))


def _checked(row: Row, direction: str) -> Effect:
    """Return a row's effect with the doubts of its checks, and of other wordings' `direction`."""
    return _effect(row, doubts=[*checks.doubts(row), *reversals(row, direction)])


def _effect(row: Row, **more: Any) -> Effect:
    effect = effect_of(row, **more)
    fault = effect.fault
    if not fault and row.get("is_noise") is True:
        fault = "the ratings agree with nothing, and may be random"
    if not fault and isnan(effect.p_adjusted):
        fault = "the fit is perfect, which leaves no error to test it against"
        if text(row, "clustered_by") and not number(row, "r2") > 1 - 1e-12:
            fault = "there are too few kinds or properties to test so many terms at once"
    return replace(effect, fault=fault)


def _name(row: Row, term: str) -> str:
    source = f", predictors from {row['predictors_from']}" * (row["predictors_from"] != "own")
    return phrases.with_measure(f"{row['analysis']}: {term}{source}", row)


def _setting(regression: Regression, term: str) -> str:
    """Say at what level of its partners in products a weight holds, and what is held constant."""
    pairs = [each.split(":") for each in regression.terms if ":" in each]
    partners = [name for pair in pairs if term in pair for name in pair if name != term]
    named = {*term.split(":"), *partners}
    held = [name for name in regression.terms if ":" not in name and name not in named]
    at = f" at average {listed(map(spoken, partners))}" * bool(partners)
    return at + f" when controlling for {_in_words(held)}" * bool(held)


def _whose(row: Row) -> str:
    whose = _WHOSE.get(row["predictors_from"])
    return f" (predictors {whose} them)" if whose else ""


def _in_words(terms: Sequence[str]) -> str:
    if len(terms) > _MOST_NAMED + 1:
        return f"{spoken(terms[0])} and {len(terms) - 1} other predictors"
    return listed(map(spoken, terms))
