"""What is claimed of ratings: nothing that a check doubts, and each claim in full words."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from analysis.regression.specifications import ACCEPTABILITY, BASELINE, INTERACTION, PSYCHOLOGICAL
from benchmarks.nulls.regressions import PRODUCT, cell, rule, with_key
from engine.claims import ClaimList
from experiments.ratings.analyses.agreement import between_models
from experiments.ratings.analyses.all_tables import fit_regressions, judged_tables
from experiments.ratings.analyses.correlations import correlate

P, C, NOISE = np.random.default_rng(0).normal(size=(3, 600))


def claims_of(units, regression):
    found = fit_regressions(units, [regression], ClaimList(wording="main"))
    return found["claims"].set_index("term")


def test_a_sentence_has_direction_size_unit_and_statistics():
    found = fit_regressions([cell(rule(P - C + NOISE, P, C))], [INTERACTION], ClaimList())
    row, claims = found["regression_terms"].iloc[1], found["claims"].set_index("claim")
    assert claims.sentence[row.claim].replace("−", "-") == (
        "For model, acceptability fell with cue validity at average prevalence: "
        f"β = {row.estimate:.2f} SD, 95% CI [{row.ci_low:.2f}, {row.ci_high:.2f}], "
        f"t(596) = {row.estimate / row.std_error:.2f}, 600 items, adjusted p < .001."
    )
    assert found["regression_fits"].claim[0] == f"interaction: {PRODUCT}"
    assert list(claims.verdict) == ["supported"] * 3 + ["inconclusive"]


@pytest.mark.parametrize(("weight", "verdict"), [(-0.93, "inconclusive"), (0.93, "supported")])
def test_a_weight_or_gain_that_another_wording_reverses_is_not_supported(weight, verdict):
    ch, s = np.random.default_rng(1).normal(size=(2, 600))
    tables = (
        rule(P + b * ch + NOISE, P, C).assign(characteristicness=ch, strikingness=s)
        for b in (0.79, weight)
    )
    units = [with_key(cell(t), wording=w) for t, w in zip(tables, ("main", "b"), strict=True)]
    claims = claims_of(units, PSYCHOLOGICAL)
    assert claims.verdict["prevalence"] == "supported"
    for term in ("characteristicness", "(gain)"):
        assert claims.verdict[term] == verdict
        assert ("is reversed in the wording “b”" in claims.sentence[term]) == (weight < 0)


@pytest.mark.parametrize("regression", [BASELINE, INTERACTION])
@pytest.mark.parametrize("has_second_wording", [False, True])
def test_a_factor_that_only_makes_up_for_error_is_not_supported(regression, has_second_wording):
    random = np.random.default_rng(2)
    shared, c = P + random.normal(0, 0.42, 600), 0.7 * P + 0.7 * C

    def claim(adds):
        own, other = (
            rule(2 * P + adds * c + NOISE, shared + random.normal(0, 0.1, 600), c) for _ in "ab"
        )
        unit = replace(cell(own), reworded=[other] * has_second_wording)
        return claims_of([unit], regression).loc["cue_validity"]

    spurious = claim(0)
    assert (spurious.p_adjusted < 0.01, spurious.verdict) == (True, "inconclusive")
    assert "could explain it, if their reliability is under .9" in spurious.reason
    assert claim(1.5).verdict == "supported"


def test_unusable_ratings_support_nothing():
    problems = {"own": {"prevalence": ["model, prevalence: low parse rate"]}}
    unit = replace(cell(rule(P + C + P * C + NOISE, P, C)), problems=problems)
    claims = claims_of([unit], INTERACTION)
    assert (len(claims), set(claims.verdict)) == (4, {"inconclusive"})
    assert claims.reason.str.contains("low parse rate").all()


def test_a_groups_predictors_have_only_the_papers_p_value():
    own = rule(P + NOISE, P, C)
    found = fit_regressions([cell(own, group=own)], [INTERACTION], ClaimList())
    for name in ("regression_terms", "regression_fits"):
        ours, group = (found[name].query(f"predictors_from == '{n}'") for n in ("own", "group"))
        assert group[["p_value", "p_adjusted", "is_supported", "claim"]].isna().all(axis=None)
        assert list(group.paper_p_value) == list(ours.p_value)


def test_a_correlation_between_two_ceilings_covers_zero_and_needs_its_interval():
    x, y = np.full((2, 60), 3.0)
    x[:8], y[8:16] = 1, 1
    apart = correlate(x, y, "q")
    assert apart["ci_low"] < apart["r"] < 0 < apart["ci_high"]
    y[[0, *range(8, 16)]], x[1:8] = [-3, *[3] * 8], 3  # both are off the top on one item alone
    row = cell(pd.DataFrame()).key | correlate(x, y, "q") | {"analysis": "human_agreement"}
    row |= {"predictors_from": "human", "y_question": "q", "x_question": "q", "x_wording": "main"}
    [claim] = judged_tables({"correlations": [row]}, ClaimList())["claims"].itertuples()
    assert (claim.p_adjusted < 0.001, claim.verdict) == (True, "inconclusive")


def test_two_models_are_compared_each_on_its_own_measure():
    people = pd.DataFrame({ACCEPTABILITY: P})
    errors = {
        ("a", "written"): 0.5,
        ("a", "expected"): 9,
        ("b", "written"): 0,
        ("b", "expected"): 2,
    }
    units = [
        with_key(cell(people + error * NOISE[:, None], rater=name, human=people), measure=measure)
        for (name, measure), error in errors.items()
    ]
    measures = {"a": "written", "b": "expected"}
    rows = {"agreement_differences": list(between_models(units, measures))}
    [claim] = judged_tables(rows, ClaimList(measures))["claims"].itertuples()
    r = [np.corrcoef(P, P + error * NOISE)[0, 1] for error in (0.5, 2)]
    assert claim.estimate == pytest.approx(r[0] - r[1])
    assert "agreed more with people's than those of b (expected ratings) did" in claim.sentence
