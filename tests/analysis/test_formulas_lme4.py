"""Fits of R's lme4, lmerTest and ordinal, to the Latin square that lme4/make.R simulates."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from scipy.special import expit

from analysis.formulas.results import fit_formulas
from analysis.formulas.syntax import Formula, parse
from benchmarks.designs import observed

FOLDER = Path(__file__).with_name("lme4")
SCALES = {"y": (1, 7), "answer": (0, 1)}


def fitted(case):
    reference = json.loads((FOLDER / "fits.json").read_text())[case]
    trials = pd.read_csv(FOLDER / reference.get("data", "trials.csv"))
    scales = {name: scale for name, scale in SCALES.items() if name in trials}
    study = observed(trials, {"context": ["none", "told"]}, **scales)
    found = fit_formulas([Formula(case, parse(reference["formula"]), case.split("_")[0])], study)
    terms, theirs = found["regression_terms"], pd.DataFrame(reference["fixed"])
    assert list(terms.term.map(in_r)) == list(theirs.term)
    assert not terms.health.str.contains("singular|converge").any()
    return found, terms, theirs, reference


def in_r(term):
    plain = term.replace("threshold", "").replace("[", "").replace("]", "")
    return {"Intercept": "(Intercept)", "": None}.get(plain, plain)


@pytest.mark.parametrize("random", ["intercepts", "slope"])
@pytest.mark.parametrize("family", ["gaussian", "binomial"])
def test_fits_match_lme4(family, random):
    found, terms, theirs, reference = fitted(f"{family}_{random}")
    assert ((terms.estimate - theirs.estimate).abs() / theirs.se).max() < 0.01
    if family == "gaussian":
        assert list(terms.df) == pytest.approx(list(theirs.df), rel=0.01)
        assert list(terms.p_value) == pytest.approx(list(theirs.p), rel=0.01, abs=0)
    else:
        assert terms.df.isna().all()
    assert list(terms.std_error) == pytest.approx(list(theirs.se), rel=0.01)
    variances = {
        (row.grouped_by, in_r(row.term), in_r(row.other_term)): row.estimate
        for row in found["variance_components"].itertuples()
    }
    wanted = {
        (row["group"], row["term"], row["other_term"]): row["estimate"]
        for row in reference["random"]
    }
    assert variances == pytest.approx(wanted, rel=0.01)


@pytest.mark.parametrize("case", ["intercepts", "slope", "no_predictor", "nested", "pairs"])
def test_ordinal_fits_match_clmm(case):
    found, terms, theirs, reference = fitted(f"ordinal_{case}")
    assert ((terms.estimate - theirs.estimate).abs() / theirs.se).max() < 0.01
    assert list(terms.std_error) == pytest.approx(list(theirs.se), rel=0.01)
    variances = dict(list(found["variance_components"].groupby("grouped_by").estimate))
    assert set(variances) == set(reference["variances"])
    for group, wanted in reference["variances"].items():
        assert sorted(variances[group]) == pytest.approx(sorted(np.ravel(wanted)), rel=0.01)


def test_an_ordinal_fits_means_average_over_its_random_effects():
    found, _, theirs, reference = fitted("ordinal_intercepts")
    means = found["condition_means"]
    linear = fitted("gaussian_intercepts")[0]["condition_means"]
    # A cell's mean is 1 plus the chances of passing each threshold, averaged over people and items.
    thresholds, (told, artifact, both) = theirs.estimate[:6].to_numpy(), theirs.estimate[6:]
    spread = stats.norm(0, sum(reference["variances"].values()) ** 0.5)
    wanted = [
        1 + spread.expect(lambda own, cell=cell: expit(cell + own - thresholds).sum())
        for cell in (0, artifact, told, told + artifact + both)
    ]
    assert list(means.estimate) == pytest.approx(wanted, abs=0.01)
    assert list(means.std_error) == pytest.approx(list(linear.std_error), rel=0.05)
