from math import log, sqrt

import numpy as np
import pandas as pd
import pytest
from scipy.stats import false_discovery_control

from analysis.resampling.permutation import upper_tails
from benchmarks.nulls.words import explanations as simulated
from engine.claims import ClaimList
from experiments.explanations.analysis import distinctive_terms, terms
from experiments.explanations.figures import NO_WORD, words
from experiments.explanations.from_marts import term_claim
from experiments.explanations.section import ExplanationsReport
from reporting.views import NothingToShowError, View
from tests.reporting.stored import results_of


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
    fixed = {"dataset": "d", "rater": "m", "generic_type": None, "item_words": "Tall trees."}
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


def scored(data, least=15, rater="(all models)"):
    found = pd.DataFrame(distinctive_terms(data, least))
    return found[found.rater == rater].set_index("term")


def test_p_values_equal_a_plain_permutation_of_whole_items():
    data = simulated(40, np.random.default_rng(1), untidy=True)
    data["explanation"] = data.explanation.str.replace(" ", ". ")
    found = scored(data, 8)
    sided = data[(data.rating <= 0) | (data.rating >= 2)]
    voices = [sided.rater, sided.prompt]
    verdicts = (sided.rating <= 0) - (sided.rating <= 0).groupby(voices).transform("mean")
    counts = pd.DataFrame({term: sided.explanation.str.count(term) for term in found.index})
    counts = counts[(verdicts != 0) & (counts.sum(axis=1) > 0)]
    lengths, usual = counts.sum(axis=1), counts.groupby(voices).transform("sum")
    excess = counts - usual.mul(lengths / usual.sum(axis=1), axis=0)
    words = excess.div(lengths**0.5, axis=0).groupby(sided.sentence).sum() * np.sign(found.z)
    outcome = verdicts[counts.index].groupby(sided.sentence).mean().to_numpy()
    shuffled = np.random.default_rng(2).permuted(np.tile(outcome, (50_000, 1)), axis=1)
    x, y = words.to_numpy(), np.vstack([outcome, shuffled])
    scores = y @ x / np.sqrt(y**2 @ x**2 + 0.01 * (x**2).sum(axis=0) * (outcome**2).mean())
    tails = (scores >= scores[0]).mean(axis=0)
    assert list(found.p_value) == pytest.approx(np.minimum(2 * tails, 1), rel=0.3, abs=0.002)
    assert list(found.p_adjusted) == pytest.approx(false_discovery_control(found.p_value))
    assert found.family.iloc[0].startswith(f"{len(found)} test(s)")
    pd.testing.assert_frame_equal(scored(data.sample(frac=1, random_state=0), 8), found)


def test_tails_count_ties_as_all_permutations_do():
    outcome = np.array([1, 1, 1, 0, 0, 0, 0]) - 3 / 7
    columns = np.array([[1, 1, 1, 0, 0, 0, 0], [1, 0, 0, 0, 0, 0, 0], [0.1] * 7, [0] * 7]).T
    assert upper_tails(columns, outcome) == pytest.approx([1 / 35, 3 / 7, 1, 1], rel=0.2)


def test_one_true_term_among_thousands_survives_the_adjustment():
    random = np.random.default_rng(0)
    outcome = random.normal(size=60)
    columns = np.column_stack([outcome, random.normal(size=(60, 9))])
    assert 2 * upper_tails(columns, outcome, tests=5000)[0] * 5000 < 0.05


@pytest.mark.parametrize("voice", ["rater", "prompt"])
def test_the_favourite_word_of_a_strict_model_or_prompt_is_no_finding(voice):
    strict = np.arange(400) % 2 == 0
    rejects = np.random.default_rng(0).random(400) < np.where(strict, 0.9, 0.1)
    text = np.where(strict, "alas. red. blue", "indeed. red. blue")
    data = pd.DataFrame({"explanation": text, "rating": np.where(rejects, -2, 3)})
    data = data.assign(dataset="d", generic_type=None, item_words="", rater="m", prompt="p")
    data = data.assign(sentence=np.arange(400) // 2, **{voice: strict.astype(str)})
    found = scored(data.drop(index=range(0, 100, 2)))
    assert found.z["alas"] > 3
    assert set(found.p_value) == {1}


def test_copies_of_a_model_raise_z_and_add_no_evidence():
    one = simulated(40, np.random.default_rng(3)).query("rater == '0'")
    alone = scored(one, 5)
    copied = scored(pd.concat([one.assign(rater=name) for name in "abcdef"]), 30)
    assert copied.z.abs().max() > 2 * alone.z.abs().max()
    same_side = alone.z * copied.z > 0
    assert list(copied.p_value[same_side]) == pytest.approx(list(alone.p_value[same_side]))


def test_the_report_names_only_words_that_pass():
    def said(data):
        claims = ClaimList()
        rows = claims.judged(pd.DataFrame(distinctive_terms(data, 15)), term_claim)
        tables = {"explanation_terms": rows, "raters": rows[["rater"]]}
        stated = claims.frame() if rows["claim"].any() else rows[:0].assign(verdict="", sentence="")
        view = View(results_of(claims=stated, **tables), "d")
        [topic] = ExplanationsReport().topics(view.results)
        [(paragraph, _)] = topic.paragraphs(view)
        return paragraph.text + " ".join(each.sentence for each in paragraph.claims), view

    data = simulated(64, np.random.default_rng(0))
    text, view = said(data)
    assert text == f"Between explanations that reject and accept, {NO_WORD}."
    with pytest.raises(NothingToShowError, match=NO_WORD):
        words(view)
    planted = data.assign(explanation=data.explanation + np.where(data.rating < 1, ". wrong", ""))
    text, view = said(planted)
    assert "“wrong” marked explanations that end in rejection: " in text
    assert [name.get_text() for name in words(view).figure.axes[0].get_yticklabels()] == ["wrong"]


def test_sentences_about_one_kind_count_once_and_a_real_word_still_passes():
    def with_copies(rows):
        copies = (rows.assign(sentence=3 * rows.sentence + n, kind=rows.sentence) for n in range(3))
        return pd.concat(copies, ignore_index=True)

    data = simulated(150, np.random.default_rng(0))
    data["explanation"] += np.where(data.rating < 1, ". wrong", "")
    found = scored(with_copies(data), 45)
    assert list(found.index[found.p_adjusted < 0.05]) == ["wrong"]
    assert (scored(with_copies(data).drop(columns="kind"), 45).p_adjusted < 0.05).sum() > 3
