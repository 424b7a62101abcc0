from math import log, sqrt

import numpy as np
import pandas as pd
import pytest

from analysis.explanations import distinctive_terms, terms


def test_terms_leave_out_the_answer_the_generic_and_function_words():
    text = "It isn't accurate: ducks implies that all lay eggs.\n**Rating:** -2 (reject)"
    assert set(terms(text, "Ducks lay eggs. a duck lays eggs")) == {
        *("not", "accurate", "not accurate"),
        *("implies", "all", "implies all"),
    }
    assert set(terms("Final rating: 3 - Definitely accept. Known fact.", "")) == {
        *("known", "fact", "known fact")
    }


def explanations(**changes):
    random, rows = np.random.default_rng(0), []
    for rating in [-2, 0, 1, 2, 3, np.nan] * 40:
        words = list(random.choice(["red", "blue", "green", "tall"], 4))
        words += ["misleading"] * (rating <= 0) + ["correct"] * (rating >= 2)
        words += ["rare"] * (len(rows) < 14)
        rows.append({"explanation": ". ".join(words), "rating": rating})
    fixed = {"dataset": "d", "rater": "m", "generic_type": None, "own_words": "Tall trees."}
    return pd.DataFrame(rows).assign(**fixed).assign(**changes)


def test_planted_words_lead_and_equal_monroes_formula():
    data = explanations()
    found = pd.DataFrame(distinctive_terms(data, 15)).query("rater == 'm'").set_index("term")
    assert set(found.index) == {"red", "blue", "green", "misleading", "correct"}
    assert (found.z.idxmax(), found.z.idxmin()) == ("misleading", "correct")
    assert set(found.health) == {"m, explanations: low parse rate"}

    counts = pd.DataFrame({word: data.explanation.str.count(word) for word in found.index})
    low, high = counts[data.rating <= 0].sum(), counts[data.rating >= 2].sum()
    prior = 500 * counts[data.rating.notna()].sum() / counts[data.rating.notna()].sum().sum()
    for word in found.index:
        logits = [
            log((n[word] + prior[word]) / (n.sum() + 500 - n[word] - prior[word]))
            for n in (low, high)
        ]
        spread = sqrt(1 / (low[word] + prior[word]) + 1 / (high[word] + prior[word]))
        assert found.z[word] == pytest.approx((logits[0] - logits[1]) / spread)


@pytest.mark.parametrize(
    ("data", "least", "status"),
    [
        (explanations(rating=3), 15, "needs both rejections and acceptances"),
        (explanations(rating=np.nan), 15, "needs both rejections and acceptances"),
        (explanations(), 999, "too few terms are in 999 explanations"),
    ],
)
def test_too_little_to_compare_has_a_status(data, least, status):
    assert [row["status"] for row in distinctive_terms(data, least)] == [status] * 2
