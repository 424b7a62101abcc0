"""The checks beside the regressions equal plain computations."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from scipy import stats
from statsmodels.miscmodels.ordinal_model import OrderedModel
from statsmodels.sandbox.regression.gmm import IV2SLS

from analysis.regression.ordinal import ordinal_terms
from analysis.regression.specifications import ACCEPTABILITY, BASELINE, INTERACTION, PSYCHOLOGICAL
from analysis.resampling import bootstrap
from benchmarks.nulls.regressions import PRODUCT, cell, points, rule
from engine.claims import ClaimList
from experiments.ratings.analyses import held_out
from experiments.ratings.analyses.all_tables import fit_regressions

FOUR = list(PSYCHOLOGICAL.terms)


def terms(unit, regression):
    return fit_regressions([unit], [regression], ClaimList())["regression_terms"].set_index("term")


def product(data):
    z = data.apply(stats.zscore, ddof=1)
    return z[ACCEPTABILITY], z.drop(columns=ACCEPTABILITY).assign(
        **{PRODUCT: z.prevalence * z.cue_validity}
    )


def test_the_ordered_logits_equal_statsmodels():
    p, c, noise = np.random.default_rng(0).normal(size=(3, 120))
    data = rule(points(2 + p + c - 0.4 * p * c + noise), p, c)
    model = OrderedModel(data[ACCEPTABILITY], product(data)[1], distr="logit")
    wanted = model.fit(method="bfgs", gtol=1e-8, maxiter=500, disp=False)
    found = pd.DataFrame(ordinal_terms(cell(data)))
    assert list(found.estimate) == pytest.approx(list(wanted.params[:3]), abs=1e-5)
    assert list(found.std_error) == pytest.approx(list(wanted.bse[:3]), rel=1e-3)
    assert list(found.p_value) == pytest.approx(list(wanted.pvalues[:3]), rel=0.02)
    bounded = terms(cell(data), INTERACTION)
    assert list(bounded.bounded_estimate) == pytest.approx(list(found.estimate))
    moved = (model.score_obs(wanted.params.to_numpy()) @ wanted.cov_params().to_numpy())[:, :3]
    excess = bounded.bounded_std_error / np.sqrt((moved**2).sum(axis=0))
    assert excess.between(1.01, 1.2).all()  # the plain sandwich, widened for leverage


def test_the_test_over_models_equals_leaving_out_each_item():
    random = np.random.default_rng(1)
    p, c, shared = random.normal(size=(3, 50))
    tables = [rule(*np.array([p + shared, p, c]) + random.normal(0, 0.4, (3, 50))) for _ in "abc"]
    tables[1].loc[:6, ACCEPTABILITY] = np.nan
    units = [cell(table, rater=name) for name, table in zip("abc", tables, strict=True)]
    sick = replace(
        cell(-tables[0], rater="d"), problems={"own": {ACCEPTABILITY: ["d: low parse rate"]}}
    )
    found = fit_regressions(
        [*units, sick, cell(tables[2], rater="human")], [INTERACTION], ClaimList()
    )
    row = found["pooled_tests"].set_index("term").loc[PRODUCT]

    def mean_weight(without):
        designs = (product(table.dropna()) for table in tables)
        kept = ((v.drop(without, errors="ignore") for v in design) for design in designs)
        return np.mean([sm.OLS(y, sm.add_constant(x)).fit().params[PRODUCT] for y, x in kept])

    estimate = mean_weight([])
    error = np.sqrt(sum((mean_weight([item]) - estimate) ** 2 for item in range(50)))
    assert (row.raters, row.n) == ("a, b, c", 50)
    assert [row.estimate, row.std_error, row.p_value] == pytest.approx(
        [estimate, error, 2 * stats.t.sf(abs(estimate) / error, 39)]
    )


def unreliable(items, adds=0):
    """Prevalence has a reliability of .8, and characteristicness goes with it."""
    random = np.random.default_rng(2)
    true = pd.DataFrame(random.normal(size=(items, 4)), columns=FOUR)
    true[FOUR[2]] += true.prevalence
    true[ACCEPTABILITY] = true.prevalence + adds * true[FOUR[2]] + random.normal(0, 0.5, items)
    return [true.assign(prevalence=true.prevalence + random.normal(0, 0.5, items)) for _ in "ab"]


def test_a_second_wording_corrects_as_an_instrument_does():
    own, other = unreliable(3000)
    found = terms(replace(cell(own), reworded=[other]), PSYCHOLOGICAL)
    z, instruments = (table.apply(stats.zscore, ddof=1) for table in (own, other))
    wanted = IV2SLS(z[ACCEPTABILITY], z[FOUR], instruments[FOUR]).fit()
    assert list(found.corrected_estimate) == pytest.approx(list(wanted.params))
    assert found.reliability["prevalence"] == pytest.approx(0.8, abs=0.02)
    assert found.reliability.count() == 1
    spurious = found.loc[FOUR[2]]
    assert (spurious.p_adjusted < 1e-9, spurious.is_supported) == (True, False)
    assert spurious.corrected_p_value == pytest.approx(wanted.pvalues[FOUR[2]], abs=0.03)
    own, other = unreliable(3000, adds=0.5)
    assert terms(replace(cell(own), reworded=[other]), PSYCHOLOGICAL).is_supported[FOUR[2]]


def test_participants_error_is_taken_off():
    own, _ = unreliable(3000)
    errors = pd.DataFrame({"prevalence": np.full(3000, 0.25)})
    found = terms(replace(cell(own), errors=errors), PSYCHOLOGICAL)
    wanted = [1 / own[ACCEPTABILITY].std() * own.prevalence.std(), 0, 0, 0]
    assert list(found.corrected_estimate) == pytest.approx(wanted, abs=0.05)
    assert not found.is_supported[FOUR[2]]


def test_without_replicates_the_reliability_that_explains_it_away_is_found():
    spurious, real = (terms(cell(unreliable(20000, b)[0]), PSYCHOLOGICAL) for b in (0, 0.5))
    assert 0.8 <= spurious.lowest_reliability[FOUR[2]] <= 0.83
    assert real.lowest_reliability[FOUR[2]] < 0.65
    assert "corrected_p_value" not in spurious


def test_a_rater_that_agrees_with_nothing_supports_nothing():
    unit = cell(unreliable(60)[0])
    found = [terms(replace(unit, is_noise=flag), BASELINE).is_supported for flag in (False, True)]
    assert [each["prevalence"] for each in found] == [True, False]


def test_resampled_held_out_errors_equal_refitting_each_fold():
    random = np.random.default_rng(3)
    x, y = sm.add_constant(random.normal(size=(40, 3))), random.normal(size=40)
    found = held_out.refitted_errors(y, x, {})
    for resample in (0, 70, 249):
        drawn, errors = np.arange(40).repeat(bootstrap.counts(40)[resample].astype(int)), []
        for fold in held_out.folds(40, resample // held_out.REFITS):
            held, kept = drawn[np.isin(drawn, fold)], drawn[~np.isin(drawn, fold)]
            errors += list(y[held] - x[held] @ np.linalg.lstsq(x[kept], y[kept])[0])
        assert found[resample] == pytest.approx(np.mean(np.square(errors)), rel=1e-5)
