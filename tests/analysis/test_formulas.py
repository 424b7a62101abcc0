import warnings
from dataclasses import replace
from functools import partialmethod

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from mixedlm import LmerMod, lmer
from mixedlm.inference.ddf import satterthwaite_df
from scipy import stats
from scipy.special import expit, logit
from statsmodels.miscmodels.ordinal_model import OrderedModel

from analysis.formulas import mixed, ordinal
from analysis.formulas.fit import NO_RESIDUAL, SINGULAR, UNCONVERGED
from analysis.formulas.results import fit_formulas
from analysis.formulas.syntax import Formula, parse
from benchmarks.designs import CONTEXTS, observed
from benchmarks.formulas import experiment

ITEMS = 24


def design(contexts=CONTEXTS, raters=("m",), rates=None, items=ITEMS):
    """A row for each item, rater and condition, with an effect of the item and noise."""
    factors = {"context": contexts} | ({"rate": rates} if rates else {})
    levels = [range(items), raters, *factors.values()]
    rows = pd.MultiIndex.from_product(levels, names=["item", "rater", *factors])
    rows, random = rows.to_frame(index=False), np.random.default_rng(0)
    rows["domain"] = np.where(rows.item % 2, "Social", "animal")
    rows["length"] = random.uniform(1, 9, items)[rows.item]
    rows["y"] = random.normal(size=items)[rows.item] + random.normal(size=len(rows))
    return rows


def study_of(rows, **scales):
    factors = {name: list(rows[name].unique()) for name in ("context", "rate") if name in rows}
    return observed(rows, factors, **(scales or {"y": (-9, 9)}))


def fit(text, study, family="gaussian", rater=None):
    """The terms, variances and means, each by name."""
    study = study_of(study) if isinstance(study, pd.DataFrame) else study
    found = fit_formulas([Formula("f", parse(text), family)], study)
    keys = {
        "regression_terms": ["term"],
        "variance_components": ["grouped_by", "term", "other_term"],
        "condition_means": ["condition"],
    }
    tables = []
    for name, key in keys.items():
        table = found.get(name, pd.DataFrame(columns=["rater", "status", *key]))
        assert not table.duplicated(["rater", *key]).any()
        assert (
            table.reindex(columns=["estimate"]).estimate.notna() == (table.status == "ok")
        ).all()
        assert not np.isinf(table.select_dtypes("number")).any(axis=None)
        table = table[table.rater == (rater or table.rater)].set_index(key)
        tables.append(table.sort_index() if len(key) > 1 else table)
    return tables


def assert_is_t_test(row, values):
    test = stats.ttest_1samp(values, 0)
    wanted = [np.mean(values), stats.sem(values), *test.confidence_interval()]
    assert list(row[["estimate", "std_error", "ci_low", "ci_high"]]) == pytest.approx(wanted, 1e-3)
    if "df" in row:
        assert [row.df, row.p_value] == pytest.approx([test.df, test.pvalue], 1e-3)


def by_context(rows):
    return rows.pivot_table("y", "item", "context")


def test_without_random_effects_it_is_least_squares_in_own_units():
    rows = design(["none"])
    terms, _, means = fit("y ~ length * domain + (1 | item) + (1 | participant)", rows)
    plain = smf.ols("y ~ length * C(domain, Treatment('animal'))", rows).fit()
    assert list(terms.index) == ["Intercept", "length", "domain[Social]", "length:domain[Social]"]
    for ours, theirs in [("estimate", plain.params), ("p_value", plain.pvalues)]:
        assert list(terms[ours]) == pytest.approx(list(theirs.iloc[[0, 2, 1, 3]]))
    assert terms.r2.iloc[0] == pytest.approx(plain.rsquared)
    assert terms.is_usable.all()
    at = pd.DataFrame({"domain": ["animal", "Social"], "length": rows.length.mean()})
    assert means[["ci_low", "ci_high"]].to_numpy() == pytest.approx(
        plain.get_prediction(at).conf_int()
    )


@pytest.mark.parametrize("random", ["1 | item", "context | item", "context || item", "1 | id"])
def test_two_conditions_are_a_paired_t_test(random):
    rows = design().assign(id=lambda rows: "no. " + rows.item.astype(str))
    terms, variances, _ = fit(f"y ~ context + ({random})", rows)
    wide = by_context(rows)
    assert_is_t_test(terms.loc["context[exception]"], wide.exception - wide.none)
    assert terms.health.isna().all()
    assert variances.estimate.dropna().iloc[-1] == pytest.approx(wide.cov().iloc[0, 1], 1e-3)
    assert variances.status.str.contains("clustered by item").any() == ("context" in random)


def test_slopes_with_one_row_a_cell_give_each_contrast_and_mean_its_own_t_test():
    rows = design([*CONTEXTS, "a", "b", "c"])
    rows["y"] += (rows.context == "exception") * np.random.default_rng(1).normal(0, 5, len(rows))
    terms, _, means = fit("y ~ context + (1 + context | item)", rows)
    wide = by_context(rows)
    for level in ("exception", "a"):
        assert_is_t_test(terms.loc[f"context[{level}]"], wide[level] - wide.none)
        assert_is_t_test(means.loc[f"context={level}"], wide[level])
    assert terms.is_usable.all()
    assert (
        "more than an intercept allows" in fit("y ~ context + (1 | item)", rows)[0].health.iloc[0]
    )


def test_a_numeric_factors_random_slope_is_a_t_test_of_the_items_slopes():
    rows = design(["none"], rates=["10", "30", "50", "90"])
    rate = rows.rate.astype(float)
    rows["y"] += (rate - 45) * np.random.default_rng(1).normal(0.1, 0.05, ITEMS)[rows.item]
    terms, _, means = fit("y ~ rate + (1 + rate | item)", rows)
    slope, start = np.polyfit([10, 30, 50, 90], rows.pivot_table("y", "rate", "item"), 1)
    assert_is_t_test(terms.loc["rate"], slope)
    assert_is_t_test(means.loc["rate=90"], start + 90 * slope)
    scaled = fit("y ~ scale(rate) + (1 + rate | item)", rows)
    assert_is_t_test(scaled[0].loc["scale(rate)"], slope * rate.std())
    assert list(scaled[2].estimate) == pytest.approx(list(means.estimate))
    assert scaled[0].is_usable.all()
    cells = fit("y ~ 0 + factor(rate) + (1 | item)", rows)[0]
    assert cells.estimate["factor(rate)[30]"] == pytest.approx(rows.y[rate == 30].mean())
    logged = fit("y ~ log(rate)", rows)[0].estimate["log(rate)"]
    assert logged == pytest.approx(np.polyfit(np.log(rate), rows.y, 1)[0])


@pytest.fixture(scope="module")
def people():
    return study_of(
        experiment(np.random.default_rng(0), 40, 40, 30, -1).sort_values("context", ascending=False)
    )


def test_a_planted_interaction_comes_back_at_its_size(people):
    text = "y ~ context * domain + (1 + context * domain || participant) + (1 + context | item)"
    terms, variances, means = fit(text, people)
    row = terms.loc["context[exception]:domain[social]"]
    assert row.ci_low < -1 < row.ci_high < 0
    assert (row.n, row.is_usable, row.generic_type) == (1200, True, "all")
    assert variances.sd["item", "context[exception]", ""] == pytest.approx(0.8, abs=0.25)
    assert means.estimate @ [1, -1, -1, 1] == pytest.approx(row.estimate)
    assert means.index[-1] == "context=exception, domain=social"


@pytest.mark.parametrize(
    ("random", "health"),
    [
        ("(context | item)", "one participant are taken as independent: set random"),
        ("(context | participant)", "one item are taken as independent"),
        ("(context | participant) + (1 | item)", "no random slope of context by item"),
        ("(1 | participant) + (context | item)", "no random slope of context by participant"),
        ("(context | participant) + (context | item) + (1 | domain)", "too few levels of domain"),
        ("(1 | participant/context) + (1 | item) + (0 + context | item)", None),
    ],
)
def test_repeated_measures_that_are_taken_as_independent_are_flagged(people, random, health):
    row = fit(f"y ~ context + {random}", people)[0].iloc[0]
    assert row.is_usable == (health is None)
    assert health is None or health in row.health


def test_a_factor_that_the_formula_leaves_out_makes_replicates():
    terms = fit("y ~ context + (1 | item)", design(rates=["10", "90"]))[0]
    assert "no random slope of context by item" in terms.health.iloc[0]


@pytest.mark.parametrize(
    ("text", "key", "reason"),
    [
        ("(1 + domain | item)", ("item", "domain[Social]", ""), "does not vary within item"),
        ("(1 | item) + (1 | item:context)", ("item:context", "Intercept", ""), "has one row"),
        ("(1 | item) + (1 | domain:item)", ("domain:item", "Intercept", ""), "another random term"),
        ("domain + (1 | item) + (1 | domain)", ("domain", "Intercept", ""), "fixed terms have it"),
    ],
)
def test_a_random_effect_that_the_rows_cannot_support_is_left_out(text, key, reason):
    terms, variances, _ = fit(f"y ~ context + {text}", design())
    assert reason in variances.status[key]
    wide = by_context(design())
    assert_is_t_test(terms.loc["context[exception]"], wide.exception - wide.none)
    assert terms.is_usable.all()


def test_a_singular_fit_says_so_and_stays_usable_unless_the_ratings_are_unhealthy():
    rows = design()
    rows["y"] -= rows.groupby("item").y.transform("mean")
    row = fit("y ~ context + (1 | item)", rows)[0].iloc[0]
    assert (row.health, row.is_usable) == (SINGULAR, True)
    study = replace(study_of(rows), health=lambda key, questions: str((*key, [*questions])))
    row = fit("y ~ context + (1 | item)", study)[0].iloc[0]
    assert row.health == f"('d', 'm', 'written', 'main', ['y']); {SINGULAR}"
    assert not row.is_usable


@pytest.mark.parametrize(("seed", "steps"), [(0, 200), (1, 200), (2, 200), (0, 1)])
def test_a_fit_equals_the_librarys_own_also_if_singular(seed, steps, monkeypatch):
    monkeypatch.setitem(mixed._STOP, "maxiter", steps)
    rows = experiment(np.random.default_rng(seed), 20, 20, 16)
    text = "y ~ domain + (1 + context | participant) + (1 + context | item)"
    if seed:  # no slope varies
        rows["context"] = np.random.default_rng(9).permutation(rows.context)
    terms = fit(text, rows)[0]
    with warnings.catch_warnings(action="ignore"):
        theirs = lmer(text, rows)
    assert list(terms.estimate) == pytest.approx(list(theirs.beta), abs=1e-3)
    assert list(terms.std_error) == pytest.approx(list(np.sqrt(np.diag(theirs.vcov()))), 1e-3)
    assert list(terms.df) == pytest.approx(list(satterthwaite_df(theirs).df), 0.01)
    assert (SINGULAR in terms.health.iloc[0]) == theirs.isSingular() == bool(seed)


def test_an_unconverged_fit_says_so(people, monkeypatch):
    monkeypatch.setitem(mixed._STOP, "maxiter", 1)
    monkeypatch.setattr(LmerMod, "fit", partialmethod(LmerMod.fit, maxiter=1))
    row = fit("y ~ context + (context | participant) + (context | item)", people)[0].iloc[0]
    assert UNCONVERGED in row.health
    assert not row.is_usable


@pytest.mark.parametrize("random", ["1", "1 + context"])
@pytest.mark.parametrize("of_items", [0, 1])
def test_ratings_without_noise_give_their_effects_and_no_tests(of_items, random):
    rows = design()
    rows["y"] = of_items * rows.length - 2 * (rows.context != "none") * (rows.domain != "animal")
    terms, _, means = fit(f"y ~ context * domain + ({random} | item)", rows)
    assert terms.estimate.iloc[-1] == pytest.approx(-2)
    assert list(means.estimate) == pytest.approx(
        list(rows.groupby(["context", "domain"]).y.mean().iloc[::-1]), abs=1e-4
    )
    assert terms.health.iloc[0] == NO_RESIDUAL
    assert "p_value" not in terms


def test_an_empty_cell_leaves_only_what_the_other_cells_decide():
    rows = design()
    rows.loc[(rows.context == "exception") & (rows.domain == "animal"), "y"] = np.nan
    terms, _, means = fit("y ~ context * domain + (1 | item)", rows)
    assert list(terms.status == "ok") == [True, False, True, False]
    assert list(means.n) == [12, 12, 0, 12]
    assert list(means.estimate) == pytest.approx(
        list(rows.groupby(["context", "domain"]).y.mean().iloc[::-1]), nan_ok=True
    )


def test_one_level_or_collinear_predictors_spoil_only_their_terms():
    rows = design().assign(domain="animal", twice=lambda rows: 2e6 * rows.length)
    terms = fit("y ~ context * domain + length + twice + (1 | item)", rows)[0]
    assert list(terms.index[terms.status == "ok"]) == ["Intercept", "context[exception]"]
    assert terms.status["context[exception]:domain"] == "only one level of domain"
    assert "collinear" in terms.status["length"]


@pytest.mark.parametrize(
    ("text", "family", "y", "status"),
    [
        ("y ~ context + (1 | item)", "gaussian", "3", "constant ratings of y"),
        ("y ~ context", "gaussian", "y * nan", "no ratings of y"),
        ("y ~ colour", "gaussian", "y", "no item has a value of colour"),
        ("y ~ rate", "gaussian", "y", "no ratings of y under rate"),
        ("y ~ log(domain)", "gaussian", "y", "log(domain) needs numbers"),
        ("length ~ context", "gaussian", "y", "length is not a question"),
        ("y ~ item * context", "gaussian", "y", "too few rows"),
        ("y ~ context", "binomial", "item % 3 / 2", "two answers"),
        ("y ~ length + (1 | item)", "binomial", "1 * (length > 5)", "separate"),
        ("y ~ domain", "ordinal", "item % 2 * (1 + item % 3)", "separate"),
        ("y ~ context", "ordinal", "y", "different answers"),
        ("y ~ 0 + context", "ordinal", "item % 3", "needs an intercept"),
        ("y ~ context + (1 | item)", "ordinal", "item % 3", "and item give every answer"),
    ],
)
def test_what_cannot_be_fitted_says_why(text, family, y, status):
    rows = design()
    rows["y"] = rows.assign(nan=np.nan).eval(y)
    study = replace(study_of(rows, y=(0, 1)), factors={"context": CONTEXTS, "rate": ["1", "2"]})
    for table in fit(text, study, family):
        assert table.status.str.contains(status, regex=False).all()


def test_names_and_levels_are_only_ever_text():
    rows = design(["it's", "v0[T.1]"]).rename(columns={"domain": "1/0 + f(x)"})
    terms = fit("y ~ context * `1/0 + f(x)` + (1 | item)", rows)[0]
    assert terms.index[-1] == "context[v0[T.1]]:1/0 + f(x)[Social]"
    assert terms.is_usable.all()


def test_a_column_is_numeric_only_if_every_filled_cell_is_a_number():
    rows = design(["none"]).assign(size=lambda rows: np.take(["2", "10", ""], rows.item % 3))
    terms = fit("y ~ size", rows)[0]
    assert (list(terms.index), terms.n.iloc[0]) == (["Intercept", "size"], 16)
    terms = fit("y ~ size", rows.replace({"size": {"": "many"}}))[0]
    assert list(terms.index) == ["Intercept", "size[2]", "size[many]"]


def test_models_are_compared_with_each_other_and_with_people():
    rows = design(["none"], raters=["b", "a", "human"])
    text, wide = "y ~ rater + (1 + rater | item)", rows.pivot_table("y", "item", "rater")
    terms = fit(text, rows, rater="(all models)")[0]
    assert list(terms.index) == ["Intercept", "rater[b]"]
    assert_is_t_test(terms.loc["rater[b]"], wide.b - wide.a)
    terms = fit(text, rows, rater="(people and models)")[0]
    assert_is_t_test(terms.loc["rater[a]"], wide.a - wide.human)
    assert set(fit(text, rows[rows.rater != "human"])[0].rater) == {"(all models)"}


def test_a_predictor_joins_on_the_factors_that_it_has():
    rows = design(rates=["10", "90"])
    rows["x"] = rows.groupby(["item", "context"]).y.transform("mean") * rows.length
    study = study_of(rows, y=(-9, 9), x=(-99, 99))
    judged = study.judgments
    of_x = judged[(judged.question == "x") & (judged.rate == "10")]
    of_x = of_x.assign(conditions=[{"context": level} for level in of_x.context])
    study = replace(study, judgments=pd.concat([judged[judged.question == "y"], of_x]))
    row = fit("y ~ x", study)[0].loc["x"]
    assert (row.n, row.estimate) == pytest.approx((96, np.polyfit(rows.x, rows.y, 1)[0]))
    means = rows.groupby(["item", "context"])[["x", "y"]].mean()
    row = fit("x ~ y", study)[0].loc["y"]
    assert (row.n, row.estimate) == pytest.approx((48, np.polyfit(means.y, means.x, 1)[0]))


def test_peoples_predictor_is_their_own_answer_or_else_the_items_mean():
    rows = experiment(np.random.default_rng(0), 10, 8, 10).drop(columns="context")
    rows["x"] = rows.y + np.random.default_rng(1).normal(size=80)
    study = study_of(rows, y=(-9, 9), x=(-9, 9))
    assert fit("y ~ x", study)[0].estimate["x"] == pytest.approx(np.polyfit(rows.x, rows.y, 1)[0])
    others = study.answers.participant + 100 * (study.answers.question == "x")
    terms = fit("y ~ x", replace(study, answers=study.answers.assign(participant=others)))[0]
    means = rows.groupby("item").x.transform("mean")
    assert terms.estimate["x"] == pytest.approx(np.polyfit(means, rows.y, 1)[0])
    terms = fit("y ~ x + (1 | participant)", replace(study, answers=pd.DataFrame()))[0]
    assert (terms.n.iloc[0], terms.is_usable.all()) == (10, True)


def test_a_plain_logit_has_the_odds_ratio_and_the_shares_of_its_table():
    rows = design(["none"], items=60).assign(y=lambda rows: 1 + (rows.y > 0))
    terms, _, means = fit("y ~ domain", study_of(rows, y=(1, 2)), "binomial")
    counts = pd.crosstab(rows.domain, rows.y).loc[["animal", "Social"]].to_numpy()
    odds = np.log(counts[:, 1] / counts[:, 0])
    assert terms.estimate.iloc[1] == pytest.approx(odds[1] - odds[0])
    assert terms.std_error.iloc[1] == pytest.approx(np.sqrt((1 / counts).sum()))
    low = expit(odds - stats.norm.isf(0.025) * np.sqrt((1 / counts).sum(axis=1)))
    assert list(means.ci_low) == pytest.approx(list(1 + low))


def test_a_logistic_mixed_models_means_are_over_all_items():
    rows, random = design(items=300), np.random.default_rng(1)
    linear = 1 + (rows.context == "exception") + random.normal(0, 2, 300)[rows.item]
    rows["y"] = 1 * (random.logistic(size=600) < linear)
    terms, _, means = fit("y ~ context + (context | item)", study_of(rows, y=(0, 1)), "binomial")
    assert terms.ci_low.iloc[1] < 1 < terms.ci_high.iloc[1]
    assert terms.is_usable.all()
    assert list(means.estimate) == pytest.approx(list(by_context(rows)[CONTEXTS].mean()), abs=0.005)


def test_probabilities_are_fitted_as_log_odds_and_never_as_ranks():
    rows = design().assign(y=lambda rows: expit(rows.y), measure="expected")
    study, wide = study_of(rows, y=(0, 1)), by_context(rows)
    terms, _, means = fit("y ~ context + (1 + context | item)", study, "binomial")
    assert_is_t_test(terms.loc["context[exception]"], logit(wide.exception) - logit(wide.none))
    assert_is_t_test(means.loc["context=none"], wide.none)
    assert "means, not categories" in fit("y ~ context", study, "ordinal")[0].status.iloc[0]


def test_a_plain_ordinal_fit_is_statsmodels_in_own_units():
    rows = design(["none"], items=120)
    rows["y"] = (rows.y + rows.length / 3).round().clip(0, 3)
    terms = fit("y ~ length", rows, "ordinal")[0]
    plain = OrderedModel(rows.y, rows[["length"]], distr="logit").fit(method="newton", disp=False)
    ours = terms.loc[["length", "threshold[0|1]"]]
    assert list(ours.estimate) == pytest.approx(list(plain.params[:2]), 1e-3)
    assert list(ours.std_error) == pytest.approx(list(plain.bse[:2]), 1e-3)
    [mean] = fit("y ~ 1", rows, "ordinal")[2].itertuples()
    assert (mean.estimate, mean.std_error) == pytest.approx(
        (rows.y.mean(), rows.y.sem(ddof=0)), 1e-3
    )


def test_a_logistic_fit_with_slopes_is_the_librarys(monkeypatch):
    rows = experiment(np.random.default_rng(0), 20, 20, 20).assign(y=lambda rows: 1 * (rows.y > 0))
    text, study = "y ~ context + (context | participant)", study_of(rows, y=(0, 1))
    ours = fit(text, study, "binomial")
    monkeypatch.setattr(ordinal, "logistic", lambda y, *rest: mixed.logistic(1.0 * y, *rest))
    theirs = fit(text, study, "binomial")
    for table, column in [(0, "estimate"), (0, "std_error"), (1, "estimate"), (2, "ci_low")]:
        assert list(ours[table][column]) == pytest.approx(list(theirs[table][column]), abs=0.005)
