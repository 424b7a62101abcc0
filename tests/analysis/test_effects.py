"""Type III tests, contrasts and hypotheses, against R and against plain computations."""

import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from scipy import stats
from statsmodels.stats.anova import anova_lm

from analysis.formulas.comparisons import Comparison, Difference
from analysis.formulas.results import fit_formulas
from analysis.formulas.syntax import Formula, parse
from benchmarks.designs import (
    BY_CONTEXT,
    BY_CONTEXT_AND_DOMAIN,
    CONTEXTS,
    crossed,
    latin_square,
    observed,
    published,
    varying,
)
from engine.claims import ClaimList
from experiments.ratings.formulas.means import mean_with_interval
from experiments.ratings.formulas.verdicts import with_verdicts
from tests.analysis.designed import claim, noise, social, study_of, told

THREE = [*CONTEXTS, "support"]


@pytest.mark.parametrize(
    "case", ["gaussian_intercepts", "gaussian_slopes", "binomial_intercepts", "ordinal_intercepts"]
)
def test_tests_contrasts_and_sum_coding_match_lmertest_and_emmeans(public_data, case):
    if not (file := public_data.parent / "cases/effects/square_3x2.json").exists():
        pytest.skip(f"needs {file}")
    reference = json.loads(file.read_text())
    trials = pd.read_csv(file.with_suffix(".csv")).rename(columns={"rating": "y"})
    study = observed(trials, {"context": reference["levels"]["context"]}, y=(1, 7), answer=(0, 1))
    theirs = reference[case]
    text = theirs["formula"].replace("ordered(rating)", "y").replace("rating", "y")
    formula = Formula("f", parse(text), case.split("_")[0], coding="sum")
    found = with_verdicts(fit_formulas([formula], study), ClaimList())
    pairs = (theirs["contrasts"][key] for key in ("context", "domain", "context_within_domain"))
    names = {"F": "statistic", "chisq": "statistic", "se": "std_error", "p": "p_value"}
    for ours, rows, columns in [
        (found["effect_tests"], theirs.get("type3") or theirs["wald"], ["df2"]),
        (found["contrasts"][:10], [row for some in pairs for row in some], ["df", "p_adjusted"]),
        (found["regression_terms"][-5:], theirs["fixed"][-5:], []),
    ]:
        wanted = pd.DataFrame(rows).rename(columns=names | {"p_holm": "p_adjusted"})
        for column in {"estimate", "std_error", "p_value", *columns} & {*wanted}:
            assert list(ours[column]) == pytest.approx(list(wanted[column]), rel=0.01, abs=0)
        if "df1" in ours:
            assert list(ours["statistic"]) == pytest.approx(list(wanted["statistic"]), rel=0.01)


@pytest.mark.parametrize("coding", ["treatment", "sum"])
def test_type_three_tests_of_an_unbalanced_design_are_statsmodels_in_any_coding(coding):
    trials = crossed(90, THREE).sample(frac=1, random_state=0).drop_duplicates("item")
    trials["length"] = np.random.default_rng(0).uniform(5, 9, len(trials))
    trials["y"] = noise(trials) + told(trials) * (trials["length"] - 7)
    formula = Formula("f", parse("y ~ context * domain + context * length"), coding=coding)
    ours = fit_formulas([formula], study_of(trials, trials["y"]))["effect_tests"]
    plain = smf.ols(
        "y ~ C(context, Sum) * C(domain, Sum) + C(context, Sum) * center(length)", trials
    )
    theirs = anova_lm(plain.fit(), typ=3).iloc[[1, 2, 4, 3, 5]]
    assert list(ours.term) == ["context", "domain", "length", "context:domain", "context:length"]
    assert ours[["statistic", "df1", "p_value"]].to_numpy() == pytest.approx(
        theirs[["F", "df", "PR(>F)"]].to_numpy()
    )


def test_a_models_term_is_hotellings_test_and_its_contrasts_are_paired_t_tests():
    trials = crossed(20, THREE)
    trials["y"] = noise(trials) + told(trials) * np.random.default_rng(1).normal(1, 2, len(trials))
    found = published(study_of(trials, trials["y"]), "y ~ context")
    wide = trials.pivot_table("y", "item", "context")
    gaps = wide[THREE[1:]].sub(wide["none"], axis=0)
    f = 20 * gaps.mean() @ np.linalg.solve(gaps.cov(), gaps.mean()) * 18 / (2 * 19)
    [test] = found["effect_tests"].itertuples()
    assert (test.statistic, test.df1, test.df2) == pytest.approx((f, 2, 18), rel=1e-3)
    for row in found["contrasts"].itertuples():
        paired = stats.ttest_rel(wide[row.level], wide[row.other_level])
        assert (row.p_value, row.df) == pytest.approx((paired.pvalue, 19), rel=1e-3)
        assert row.effect_size == pytest.approx(row.estimate / wide.var().mean() ** 0.5, rel=1e-3)


def test_a_nested_term_tests_its_factor_within_every_level():
    trials = crossed(20, THREE)
    tests = published(study_of(trials, noise(trials)), "y ~ domain / context")["effect_tests"]
    assert list(tests.df1) == [1, 4]


def test_a_hypothesis_is_the_difference_of_the_cells_that_it_names():
    trials = pd.concat(crossed(20).assign(rate=rate) for rate in ("10", "50", "90"))
    rate = trials["rate"].astype(float).to_numpy()
    trials["y"] = noise(trials) + told(trials) * (social(trials) - rate / 50)
    study, text = study_of(trials, trials["y"]), "y ~ context * domain * factor(rate)"
    cells = trials.groupby(["context", "domain", "rate"])["y"].mean()
    effects = cells["exception"] - cells["none"]
    at_50 = BY_CONTEXT._replace(at=(("rate", "50.0"), ("domain", "SOCIAL")))
    for comparison, wanted in [
        (BY_CONTEXT, effects.mean()),
        (BY_CONTEXT_AND_DOMAIN, (effects["social"] - effects["animal"]).mean()),
        (at_50, effects["social", "50"]),
    ]:
        assert claim(published(study, text, comparison)).estimate == pytest.approx(wanted)
    slope = Comparison((Difference("rate"),), (("context", "exception"),))
    row = claim(published(study, "y ~ context * scale(rate)", slope, expect="negative"))
    per_unit = np.polyfit(rate[told(trials)], trials["y"][told(trials)], 1)[0]
    assert (row.estimate, row.verdict) == (pytest.approx(per_unit * rate.std(ddof=1)), "supported")
    assert row.sentence.startswith("For model, y fell with rate at context “exception”: b = −0.")
    assert row.unit == "points per SD of rate"


def test_a_simple_effect_is_not_a_main_effect_and_names_its_level():
    trials = crossed(40)
    study = study_of(trials, noise(trials) + told(trials) * (0.75 - 1.5 * social(trials)))
    found = published(study, "y ~ context * domain")
    assert claim(found, "main: context").verdict == "inconclusive"
    assert not found["regression_terms"].set_index("term").is_supported["context[exception]"]
    simple = claim(found, "main: context “none” - “exception” at domain=animal")
    assert simple.verdict == "supported"
    assert "lower for context “none”" in simple.sentence
    assert "at domain “animal”" in simple.sentence


@pytest.mark.parametrize(
    ("main", "other", "reason"),
    [
        (0.79, -0.93, "is reversed in the wording “other” (−"),
        (0, 2, "does appear in"),
        (0.79, 1, None),
    ],
)
def test_another_wording_can_speak_against_an_effect_or_its_absence(main, other, reason):
    trials = pd.concat(crossed(60).assign(wording=name) for name in ("main", "other"))
    effect = told(trials) * np.where(trials["wording"] == "main", main, other)
    found = published(
        study_of(trials, noise(trials) + effect), "y ~ context", BY_CONTEXT, smallest=0.4
    )
    row = claim(found)
    assert row.verdict == ("inconclusive" if reason else "supported")
    assert (reason or "higher") in row.sentence
    for table in ("effect_tests", "contrasts") * (other < 0):
        assert not found[table].is_supported.any()


@pytest.mark.parametrize(("planted", "verdict"), [(0, "inconclusive"), (-1, "supported")])
def test_a_ceiling_in_one_cell_of_peoples_answers_feigns_no_interaction(planted, verdict):
    trials = latin_square(np.random.default_rng(0), 32, 60, 32)
    latent = (
        4.4 + 1.4 * (told(trials) + 1.0 * social(trials)) + planted * told(trials) * social(trials)
    )
    latent += noise(trials, item=0.3, participant=0.5, item_participant=0.8)
    study = study_of(trials, latent.round().clip(1, 7), (1, 7))
    row = claim(published(study, "y ~ context * domain", BY_CONTEXT_AND_DOMAIN, expect="negative"))
    assert row.p_adjusted < 0.001
    assert row.verdict == verdict
    assert planted or "the scale's ceiling may explain it" in row.reason


def test_error_in_one_rated_predictor_does_not_support_another():
    true, own, left, *errors = np.random.default_rng(0).normal(size=(5, 2000))
    trials = pd.DataFrame({"item": range(2000), "p": true + 0.42 * errors[0], "q": true + own})
    found = published(study_of(trials, true + 0.7 * left, p=(-9, 9), q=(-9, 9)), "y ~ p + q")
    assert claim(found, "main: p").verdict == "supported"
    assert claim(found, "main: q").p_adjusted < 0.001
    assert "error in the ratings of p could explain it" in claim(found, "main: q").reason


def test_people_beside_a_model_have_the_variance_of_their_participants():
    people = pd.concat(crossed(30, rater="human").assign(participant=n) for n in range(12))
    trials = pd.concat([people, crossed(30)])
    y = np.random.default_rng(0).normal(0, 0.05, len(trials))
    y[: len(people)] += varying(np.random.default_rng(1), people, participant=1)
    found = published(study_of(trials, y), "y ~ rater * context")
    by_person = pd.Series(y[: len(people)]).groupby(people["participant"].to_numpy()).mean()
    row = found["contrasts"].query("term == 'rater' and within == ''").iloc[0]
    assert row.std_error == pytest.approx(by_person.sem(), rel=0.03)
    assert 9 < row.df <= 11
    answers = people.assign(rating=y[: len(people)])[~told(people)]
    mean = mean_with_interval(answers.groupby("item")["rating"].mean(), pd.DataFrame(), answers)
    assert mean["ci_high"] - mean["mean"] == pytest.approx(2.2 * by_person.sem(), rel=0.05)


@pytest.mark.parametrize("shared", ["subject", "predicate"])
def test_a_predictor_between_kinds_or_properties_is_a_t_test_over_them(shared):
    trials = crossed(60, ["none"])
    trials = trials.assign(subject=trials["item"].map(str), predicate=trials["item"].map(str))
    trials[shared] = (trials["item"] % 10).map("n{}".format)
    trials["y"] = noise(trials, item=0, **{shared: 2})
    row = published(study_of(trials, trials["y"]), "y ~ domain")["contrasts"].iloc[0]
    means = trials.groupby(["domain", shared])["y"].mean()
    plain = stats.ttest_ind(means["animal"], means["social"])
    assert (row.estimate / row.std_error, row.df) == pytest.approx((plain.statistic, 8), rel=0.02)


def test_a_contrast_counts_only_after_its_omnibus_test():
    trials = pd.concat(crossed(24, rater=name) for name in "abcdef")
    study = study_of(trials, noise(trials, 1))
    found = published(study, "y ~ rater * context")
    assert found["contrasts"].p_value.min() < 0.05
    assert not found["contrasts"].is_supported.any()
    assert not found["regression_terms"].query("term != 'Intercept'").is_supported.any()
    assert set(found["claims"].verdict) == {"inconclusive"}


def test_flagged_ratings_get_no_verdict_and_a_level_that_no_one_saw_none():
    trials = crossed(24)
    study = study_of(trials, noise(trials) + 3 * told(trials))
    found = published(replace(study, health=lambda *_: "low parse rate"), "y ~ context", BY_CONTEXT)
    assert found["claims"].reason.str.contains("not usable .low parse rate").all()
    unseen = replace(study, factors={"context": THREE})
    row = claim(
        published(unseen, "y ~ context", Comparison((Difference("context", "support", "none"),)))
    )
    assert row.reason == "no rating has context “support”"
    assert claim(published(unseen, "y ~ context", BY_CONTEXT)).verdict == "supported"


def test_a_difference_that_is_the_same_in_every_item_is_tested_by_the_residual():
    trials = crossed(24, THREE)
    y = np.select([told(trials), trials["context"] == "none"], [3, -3], noise(trials, item=0))
    found = published(study_of(trials, y), "y ~ context", BY_CONTEXT)
    assert claim(found).verdict == claim(found, "main: context").verdict == "supported"


@pytest.mark.parametrize(
    ("contexts", "people", "wanted"),
    [
        (2, 20, "(1 + context + domain + context:domain | participant) + (1 + context | item)"),
        (8, 16, "(1 | participant) + (1 | participant:context) + (1 | participant:domain) + (1 | "),
    ],
)
def test_the_advice_on_random_effects_runs_at_any_size(contexts, people, wanted):
    trials = latin_square(np.random.default_rng(0), 32, people, 32, list("abcdefgh"[:contexts]))
    study = study_of(trials, noise(trials, participant=1))
    text = "y ~ context * domain + (1 | item)"
    plain = fit_formulas([Formula("f", parse(text))], study)["effect_tests"]
    assert plain.health.str.contains('set random = "maximal"').all()
    mended = published(study, text)["effect_tests"]
    assert mended.is_usable.all()
    assert mended.random_effects[0].startswith(wanted)
