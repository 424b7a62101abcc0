"""Where kinds or properties repeat, tests equal plainly leaving out each of them."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from scipy import stats
from statsmodels.miscmodels.ordinal_model import OrderedModel

from analysis.regression.ordinal import ordinal_terms
from analysis.regression.specifications import ACCEPTABILITY, INTERACTION, PSYCHOLOGICAL
from analysis.resampling.clustered_bootstrap import resamples
from benchmarks.nulls.regressions import LAYOUTS, PRODUCT, cell, clustered, laid_out, points
from engine.claims import ClaimList
from experiments.ratings.analyses import held_out
from experiments.ratings.analyses.agreement import agreement_difference
from experiments.ratings.analyses.all_tables import fit_regressions
from experiments.ratings.analyses.correlations import correlate
from experiments.ratings.analyses.type_contrasts import type_contrasts

FOUR = list(PSYCHOLOGICAL.terms)
EIGHT, CROSSED = (laid_out(name, 64) for name in LAYOUTS[1:])


def rater(layout, seed=0, name="model"):
    *factors, noise = clustered(layout, 5, np.random.default_rng(seed))
    own = pd.DataFrame(dict(zip(FOUR, factors, strict=True)))
    own[ACCEPTABILITY] = points(factors[0] + 0.8 * noise)
    return replace(cell(own, rater=name), items=layout)


def jackknife(estimate, groups, is_scaled=True):
    """The covariance of `estimate(rows kept)`."""
    groups = np.asarray(groups)
    whole = estimate(np.ones(len(groups), bool))
    moved = np.array([np.atleast_1d(estimate(groups != g) - whole) for g in np.unique(groups)])
    return moved.T @ moved * (1 - is_scaled / len(moved))


def weights_of(unit):
    z = unit.own.apply(stats.zscore, ddof=1)
    x, y = sm.add_constant(z[FOUR]).to_numpy(), z[ACCEPTABILITY].to_numpy()
    return lambda kept: np.linalg.lstsq(x[kept], y[kept])[0][1:]


def test_weights_and_gains_over_eight_kinds_and_the_papers_values_beside_them():
    unit = rater(EIGHT)
    found = fit_regressions([unit], [PSYCHOLOGICAL], ClaimList())
    terms, fit = found["regression_terms"], found["regression_fits"].iloc[0]
    variance, b = jackknife(weights_of(unit), EIGHT.kind), terms.estimate.to_numpy()
    errors = np.sqrt(np.diag(variance))
    assert list(terms.std_error) == pytest.approx(errors, rel=1e-6)
    assert list(terms.p_value) == pytest.approx(2 * stats.t.sf(abs(b / errors), 7), rel=1e-5)
    assert list(terms.ci_high) == pytest.approx(b + stats.t.ppf(0.975, 7) * errors, rel=1e-6)
    hotelling = b[2:] @ np.linalg.solve(variance[2:, 2:], b[2:]) * 6 / (2 * 8)
    assert [fit.f, fit.p_value] == pytest.approx([hotelling, stats.f.sf(hotelling, 2, 6)], rel=1e-5)
    assert list(terms.is_supported) == [True, False, False, False]
    plain = fit_regressions([cell(unit.own)], [PSYCHOLOGICAL], ClaimList())
    assert list(terms.paper_p_value) == list(plain["regression_terms"].p_value)
    assert list(terms.paper_std_error) == list(plain["regression_terms"].std_error)
    assert fit.paper_p_value == plain["regression_fits"].p_value[0]
    assert fit.ci_high - fit.ci_low > plain["regression_fits"].eval("ci_high - ci_low")[0]


def test_crossed_kinds_and_properties_both_count_for_models_together():
    units = [rater(CROSSED, seed, name) for seed, name in enumerate("ab")]
    found = fit_regressions(units, [PSYCHOLOGICAL], ClaimList())["pooled_tests"].set_index("term")

    def mean(kept):
        return np.mean([weights_of(unit)(kept) for unit in units], axis=0)

    less, more = np.sort([np.diag(jackknife(mean, CROSSED[n])) for n in ("kind", "property")], 0)
    added = np.maximum(less - np.diag(jackknife(mean, range(64), is_scaled=False)), 0)
    assert added.any()
    assert list(found.std_error[FOUR]) == pytest.approx(np.sqrt(more + added), rel=1e-6)
    assert set(found.clustered_by) == {"kind and property"}


def test_the_ordered_logit_is_near_refitting_without_each_kind():
    layout = laid_out(LAYOUTS[1], 400)
    unit = rater(layout)
    z, y = unit.own.apply(stats.zscore, ddof=1), unit.own[ACCEPTABILITY].clip(-1, 1)
    x = z[FOUR[:2]].assign(**{PRODUCT: z.prevalence * z.cue_validity})

    def refit(kept):
        model = OrderedModel(y[kept], x[kept], distr="logit")
        return model.fit(method="newton", disp=False).params.to_numpy()[:3]

    unit = replace(unit, sources={"own": unit.own.assign(**{ACCEPTABILITY: y})})
    wanted = np.sqrt(np.diag(jackknife(refit, layout.kind)))
    assert [row["std_error"] for row in ordinal_terms(unit)] == pytest.approx(wanted, rel=0.1)
    terms = fit_regressions([unit], [INTERACTION], ClaimList())["regression_terms"]
    assert list(terms.bounded_std_error) == pytest.approx(wanted, rel=0.1)


def test_correlations_their_differences_and_contrasts():
    unit, clusters = rater(EIGHT), {"kind": EIGHT.kind.to_numpy()}
    people, one, other = unit.own[[ACCEPTABILITY, *FOUR[:2]]].to_numpy().T

    def r(x, kept):
        return np.corrcoef(people[kept], x[kept])[0, 1]

    found = correlate(people, one, "q", clusters)
    error = jackknife(lambda kept: np.arctanh(r(one, kept)), EIGHT.kind).item() ** 0.5
    assert found["p_value"] == pytest.approx(2 * stats.t.sf(np.arctanh(found["r"]) / error, 7))
    assert found["paper_p_value"] == pytest.approx(stats.pearsonr(people, one).pvalue)
    error = jackknife(lambda kept: r(one, kept) - r(other, kept), EIGHT.kind).item() ** 0.5
    assert agreement_difference(people, one, other, clusters)["std_error"] == pytest.approx(error)

    is_striking, rated = EIGHT.kind.to_numpy() < 3, unit.own.strikingness.to_numpy()
    labelled = EIGHT.assign(label=np.where(is_striking, "striking", "principled"))
    *_, row = type_contrasts(replace(unit, items=labelled))
    variance = jackknife(
        lambda kept: rated[kept & is_striking].mean() - rated[kept & ~is_striking].mean(),
        EIGHT.kind,
    )
    assert (row["std_error"] ** 2, row["df"]) == pytest.approx((variance.item(), 7), rel=1e-6)


@pytest.mark.parametrize("layout", [EIGHT, CROSSED])
def test_held_out_items_are_predicted_from_other_kinds_and_properties(layout):
    unit = rater(layout)
    row, *_ = held_out.held_out_fits(unit)
    x, y = sm.add_constant(unit.own.prevalence).to_numpy(), unit.own[ACCEPTABILITY].to_numpy()
    names, errors = list(unit.clusters(layout.index)), []
    for split in range(5):
        fold_of = [
            {
                code: at % (10 // len(names))
                for at, fold in enumerate(held_out.folds(8, split + 5 * n))
                for code in fold
            }
            for n in range(len(names))
        ]
        folds = np.array([layout[name].map(of) for name, of in zip(names, fold_of, strict=True)]).T
        for item in range(64):
            kept = (folds != folds[item]).all(axis=1)
            errors.append(y[item] - x[item] @ np.linalg.lstsq(x[kept], y[kept])[0])
    assert row["r2"] == pytest.approx(1 - np.mean(np.square(errors)) / y.var())
    assert row["paper_r2"] == next(held_out.held_out_fits(cell(unit.own)))["r2"]


@pytest.mark.parametrize("name", ["kind", "property"])
def test_resamples_vary_as_a_mean_of_either_grouping_does(name):
    layout = laid_out(LAYOUTS[2], 900)
    values = np.random.default_rng(0).normal(size=30)
    drawn = resamples(900, {each: layout[each].to_numpy() for each in ("kind", "property")})
    means = drawn.counts @ values[layout[name]] / 900
    assert (means.std(), drawn.units) == pytest.approx((values.std() / 30**0.5, 30), rel=0.1)


def test_a_difference_between_four_kinds_is_none_between_their_types():
    kinds = np.arange(40) % 4
    items = pd.DataFrame({"kind": kinds, "label": np.where(kinds < 2, "striking", "principled")})
    rated = np.array([3, 0, 0, -1])[kinds] + np.random.default_rng(0).normal(0, 0.1, 40)
    *_, row = type_contrasts(replace(cell(pd.DataFrame({"strikingness": rated})), items=items))
    assert (row["paper_p_value"] < 0.001, row["p_value"] > 0.2, row["df"]) == (True, True, 3)
