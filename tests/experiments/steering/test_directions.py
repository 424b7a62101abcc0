import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from scipy import stats

from experiments.steering.analyses.claims import with_claims
from experiments.steering.analyses.directions import fit_direction, shuffled_directions
from experiments.steering.analyses.effects import push_effects, swap_effects
from experiments.steering.analyses.kinds import kinds_by_dataset, with_clusters

ITEMS, WIDTH = 200, 24


def planted(seed=0):
    """Two correlated factors that move the states along the first two axes, and an idle one."""
    random = np.random.default_rng(seed)
    a, noise, c = random.standard_normal((3, ITEMS))
    ratings = pd.DataFrame({"a": a, "b": 0.8 * a + 0.6 * noise, "c": c})
    states = 5 + 0.3 * random.standard_normal((ITEMS, WIDTH))
    states[:, :2] += ratings[["a", "b"]].to_numpy() * [1, -2]
    return states, ratings


def test_a_direction_is_that_of_its_own_factor_and_fits_held_out_items_only_if_real():
    states, ratings = planted()
    a, b = (fit_direction(states, ratings, name) for name in "ab")
    assert (a["vector"][0], b["vector"][1]) == pytest.approx((1, -1), abs=0.03)
    assert min(a["cv_r"], b["cv_r"]) > 0.8
    assert (a["held_constant"], a["doubt"]) == ("b, c", None)
    null = [fit_direction(*planted(seed), "c")["cv_r"] for seed in range(20)]
    assert abs(np.mean(null)) < 0.06


@pytest.mark.parametrize(
    ("rated", "n", "doubt"),
    [
        (0, ITEMS, "c is not held constant"),
        (9, ITEMS, "c is not held constant"),
        (120, 120, "the direction is fitted on 120 of 200 items"),
    ],
)
def test_a_factor_with_few_ratings_does_not_spoil_the_others(rated, n, doubt):
    states, ratings = planted()
    ratings.loc[rated:, "c"] = np.nan
    found = fit_direction(states, ratings, "a")
    assert (found["n"], found["doubt"]) == (n, doubt)
    assert found["vector"][0] > 0.95


def test_a_direction_that_cannot_be_fitted_says_why():
    states, ratings = planted()
    cases = {
        "no ratings of a": (states, ratings.assign(a=np.nan)),
        "constant ratings of a": (states, ratings.assign(a=0.1)),
        "collinear predictors": (states, ratings.assign(c=ratings["a"])),
        "too few items: needs 8": (states[:7], ratings[:7]),
        "the states do not differ between items": (np.ones_like(states), ratings),
        "states not finite": (states * np.inf, ratings),
    }
    for status, case in cases.items():
        assert fit_direction(*case, "a")["status"] == status


def test_a_shuffled_control_is_the_direction_of_one_more_factor():
    states, ratings = planted()
    ratings.loc[150:, "c"] = np.nan
    [found] = shuffled_directions(states, ratings, "a", [[4, 2]])
    states, ratings = states[:150], ratings[:150]
    more = ratings.assign(d=np.random.default_rng([4, 2]).permutation(ratings["a"].to_numpy()))
    assert found["vector"] == pytest.approx(fit_direction(states, more, "d")["vector"])

    def length(terms, name):
        """Of the coefficients, in standard errors of unit noise."""
        fit = sm.OLS(states, sm.add_constant(terms)).fit()
        return np.linalg.norm(fit.params.loc[name]) / fit.normalized_cov_params[name][name] ** 0.5

    assert found["relative_length"] == pytest.approx(length(more, "d") / length(ratings, "a"))


def test_states_that_are_only_the_ratings_leave_no_control():
    _, ratings = planted()
    [found] = shuffled_directions(ratings.to_numpy(), ratings, "a", [[0]])
    assert found == {"n": ITEMS, "status": "the real ratings leave nothing to fit"}


def test_an_interval_over_few_items_is_flagged():
    shared = {"dataset": "d", "rater": "r", "fitted_to": "expected", "layer": 1, "status": "ok"}
    rows = [shared | {"is_random": False, "health": "x", "slopes": range(n)} for n in (14, 15)]
    assert list(push_effects(rows)["health"]) == ["x; too few items for a sound interval", "x"]


def test_a_random_direction_beats_the_controls_one_time_in_twenty():
    random, shared = (
        np.random.default_rng(0),
        {"dataset": "d", "rater": "r", "fitted_to": "expected"},
    )
    rows = [
        shared | {"layer": layer, "is_random": k > 0, "status": "ok", "slopes": [effect] * 3}
        for layer in range(600)
        for k, effect in enumerate(random.standard_normal(4))
    ]
    tested = push_effects(rows).dropna(subset="unchecked_p_random")
    assert len(tested) == 600
    assert (tested["unchecked_p_random"] < 0.05).mean() == pytest.approx(0.05, abs=0.025)
    assert tested["p_random"].isna().all()  # it needs the shuffled controls too


def test_items_of_one_kind_count_as_one_draw_in_a_push_and_in_a_swap():
    random = np.random.default_rng(0)
    sentences = [f"Wug{item // 4}s do thing{item}." for item in range(48)]
    by_kind = random.normal(size=(12, 1)) + random.normal(1, 0.3, (12, 4))
    row = {"dataset": "d", "rater": "r", "fitted_to": "expected", "status": "ok", "layer": 1}
    row |= {"is_random": False, "sentences": sentences, "slopes": list(slopes := by_kind.ravel())}
    row |= {"up": list(slopes[:24]), "down": list(slopes[24:])}
    items = pd.DataFrame({"dataset": "d", "sentence": sentences[::-1]})
    rows = with_clusters([row], kinds_by_dataset(items))
    [push], [swap] = push_effects(rows).itertuples(), swap_effects(rows).itertuples()
    plain = stats.ttest_1samp(by_kind.mean(axis=1), 0)
    assert (push.p_value, push.ci_low) == pytest.approx(
        (plain.pvalue, plain.confidence_interval()[0])
    )
    fit = sm.OLS(slopes, sm.add_constant(1.0 * (np.arange(48) < 24))).fit(
        cov_type="cluster", cov_kwds={"groups": np.arange(48) // 4, "use_correction": False}
    )
    half = stats.t.ppf(0.975, 11) * fit.bse[1] * (12 / 11) ** 0.5
    assert (swap.effect, swap.ci_high) == pytest.approx((fit.params[1], fit.params[1] + half))


@pytest.mark.parametrize(
    ("factor", "effect", "health", "verdict"),
    [
        ("factuality", 1, None, "supported"),
        ("overreach", 1, None, "contradicted"),
        ("factuality", 1, "the direction does not predict held-out ratings", "inconclusive"),
    ],
)
def test_a_push_counts_only_if_its_direction_predicts_ratings(factor, effect, health, verdict):
    row = {"dataset": "d", "rater": "r", "condition": "", "fitted_to": "expected", "status": "ok"}
    row |= {"factor": factor, "effect": effect, "health": health, "is_random": False}
    pushes = pd.DataFrame([row | {"p_shuffled_adjusted": 0.001, "is_headline": True}])
    [claim] = with_claims({"steering_effects": pushes}, "expected")["claims"].itertuples()
    assert (claim.verdict, (health or "raised") in claim.sentence) == (verdict, True)


def test_pairs_holds_and_erasures_of_sound_ratings_are_said_with_their_direction():
    row = {"dataset": "d", "rater": "r", "condition": "", "fitted_to": "expected", "status": "ok"}
    row |= {"factor": "a", "second_factor": "b", "mediator": "b", "is_random": False}
    row |= {"p_shuffled_adjusted": 0.001, "p_adjusted": 0.001, "is_headline": True}
    tables = {
        "steering_effects": {"effect": -1},
        "joint_effects": {"estimate": -0.2},
        "mediation_effects": {"estimate": 0.9},
        "erasure_effects": {"estimate": 0.3, "weight_before": 0.5, "weight_after": 0.2},
    }
    found = with_claims(
        {name: pd.DataFrame([row | own]) for name, own in tables.items()}, "expected"
    )
    assert [text.partition(":")[0] for text in found["claims"]["sentence"]] == [
        "For r, a push along a lowered the acceptability",
        "For r, a dose of a made the effect of b on acceptability more negative",
        "For r, holding b took from the effect of a",
        "For r, erasing a took its weight in acceptability from 0.50 to 0.20",
    ]
