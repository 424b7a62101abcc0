"""Designs in which a plain fit would give a verdict that the data do not warrant."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from analysis.findings.results import Finding, replications
from analysis.formulas.comparisons import Comparison, Difference
from benchmarks.designs import BY_CONTEXT, crossed, published
from tests.analysis.designed import claim, noise, social, study_of, told


def between_raters(one, other):
    return Comparison((*BY_CONTEXT.differences, Difference("rater", one, other)))


def effects(trials, y):
    cells = trials.assign(y=y).pivot_table("y", "item", ["context", "rater"])
    return (cells["exception"] - cells["none"]).dropna()


def test_raters_are_compared_on_the_items_that_all_of_them_have():
    trials = pd.concat([crossed(40, rater="a"), crossed(20, rater="b")], ignore_index=True)
    y = noise(trials) - 2 * told(trials) * (trials["item"] < 20)
    found = published(study_of(trials, y), "y ~ rater * context", between_raters("b", "a"))
    shared = effects(trials, y)
    wanted = stats.ttest_rel(shared["b"], shared["a"]).confidence_interval()
    assert [claim(found).ci_low, claim(found).ci_high] == pytest.approx(list(wanted))
    assert claim(found).verdict == "inconclusive"
    assert found["regression_terms"]["left_out"][0].startswith("40 of items that not every rater")


def test_an_unusable_model_is_left_out_and_costs_the_others_nothing():
    trials = pd.concat([crossed(30, rater=name) for name in "abc"], ignore_index=True)
    study = study_of(trials, noise(trials) + told(trials) * (trials["rater"] == "b"))
    study = replace(study, health=lambda key, _: "c: low parse rate" if key.rater == "c" else None)
    sound, flagged = (
        published(study, "y ~ rater * context", between_raters(name, "a")) for name in "bc"
    )
    assert claim(sound).verdict == "supported"
    assert sound["regression_terms"]["left_out"][0].startswith("60 of c, whose ratings are not")
    assert claim(flagged).reason == "the ratings are not usable (c: low parse rate)"


def test_a_factor_that_the_formula_leaves_out_is_no_noise():
    trials = pd.concat([crossed(30).assign(rate=rate) for rate in (10, 90)], ignore_index=True)
    y = noise(trials) + 0.4 * told(trials) + 5 * (trials["rate"] == 90)
    found = claim(published(study_of(trials, y), "y ~ context", BY_CONTEXT))
    wanted = stats.ttest_1samp(effects(trials, y)["model"], 0).confidence_interval()
    assert [found.ci_low, found.ci_high] == pytest.approx(list(wanted))


@pytest.mark.parametrize(("domain", "verdict"), [("social", "inconclusive"), ("animal", "absent")])
def test_an_effect_is_not_called_absent_where_a_ceiling_could_hide_it(domain, verdict):
    trials = crossed(120)
    y = (4 + noise(trials) + social(trials) * (6 - told(trials))).round().clip(1, 7)
    hypothesis = BY_CONTEXT._replace(at=(("domain", domain),))
    found = published(study_of(trials, y, (1, 7)), "y ~ context * domain", hypothesis, smallest=0.5)
    assert (claim(found).verdict, "ceiling" in claim(found).sentence) == (
        verdict,
        domain == "social",
    )


@pytest.mark.parametrize(("kinds", "verdict"), [(2, "supported"), (4, "inconclusive")])
def test_a_few_kinds_cannot_show_what_differs_between_sorts_of_kind(kinds, verdict):
    """Two kinds are the two domains themselves. An effect within kinds stands either way."""
    trials = crossed(48)
    trials = trials.assign(subject=(trials["item"] % kinds).map("k{}".format))
    trials = trials.assign(predicate=trials["item"].map("p{}".format))
    y = noise(trials, item=0.3) + 2 * (trials["subject"] == "k1") + told(trials)
    hypothesis = Comparison((Difference("domain", "social", "animal"),))
    found = published(study_of(trials, y), "y ~ context + domain", hypothesis)
    assert (claim(found).verdict, claim(found).p_adjusted < 0.01) == (verdict, True)
    assert claim(found, "main: context").verdict == "supported"


@pytest.mark.parametrize(("other", "verdict"), [(0.1, "inconclusive"), (0.6, "supported")])
def test_an_effect_that_another_wording_clearly_lacks_is_not_supported(other, verdict):
    both = [crossed(40).assign(wording=name) for name in ("main", "other")]
    trials, alike = pd.concat(both), np.tile(noise(both[0]), 2)
    alike -= told(trials) * (alike[told(trials)].mean() - alike[~told(trials)].mean())
    y = alike + told(trials) * np.where(trials["wording"] == "main", 1.2, other)
    found = claim(published(study_of(trials, y), "y ~ context", BY_CONTEXT))
    assert found.verdict == verdict
    assert ("does not appear in the wording “other” (+0.10)" in found.sentence) == (other == 0.1)


@pytest.mark.parametrize(("effect", "verdict"), [(0.3, "inconclusive"), (3, "replicates")])
def test_peoples_difference_between_items_must_hold_over_items(effect, verdict):
    person, item = np.indices((40, 12)).reshape(2, -1)
    rating = item // 2 + effect * 2 * (item % 2 == 0) + np.random.default_rng(0).normal(size=480)
    rows = pd.DataFrame({"participant": person, "unit": person, "item": item, "side": item % 2})
    rows = rows.assign(rating=rating, counts=True)
    models = pd.DataFrame(columns=["rater", "measure", "is_fresh"])
    [people], _ = replications(Finding("difference", rows, models), with_points=False)
    assert (people["p_value"] < 0.001, people["verdict"]) == (True, verdict)
