import numpy as np
import pandas as pd
import pytest
from scipy import stats

from analysis.resampling.by_subject import with_subjects
from benchmarks.nulls.quantifiers import similarities
from engine.claims import ClaimList
from experiments.masked import analysis
from experiments.masked.figures import similarity_by_label
from reporting.views import View
from tests.reporting.stored import results_of


def simulated(items=120):
    return similarities(items, np.random.default_rng(0), draws=2)


def test_subjects_are_equal_up_to_case_and_items_without_one_take_the_nearest():
    given = {
        "Polar bears swim.": "Polar bears",
        "POLAR  BEARS hunt.": "POLAR  BEARS",
        "Polar bears, too, sleep.": None,
        "Éclairs are sweet.": "éclairs",
        "Éclairs melt.": "",
        "Ducks quack.": None,
        "ducks swim.": np.nan,
    }
    rows = pd.DataFrame({"dataset": "d", "sentence": [*given], "subject": [*given.values()]})
    wanted = ["polar bears"] * 3 + ["éclairs"] * 2 + ["ducks"] * 2
    assert list(with_subjects(rows).subject) == wanted
    assert with_subjects(rows.drop(columns="subject")).subject[0] == "polar"


@pytest.mark.parametrize("items", [20, 120])
def test_signed_ranks_by_item_and_by_subject_equal_scipys(items):
    rows = simulated(items).drop(index=0)
    found = analysis.similarity_tests(rows, {"d": ["some", "all"]}).query("label == '(all)'")
    wide = rows.pivot(
        index=["layer", "subject", "sentence"], columns="quantifier", values="similarity"
    )
    for test in found.itertuples():
        differences = (wide["some"] - wide["all"])[test.layer].dropna()
        means = differences.groupby("subject").mean()
        assert (test.n, test.n_subjects) == (len(differences), len(means))
        by_sentence = tuple(stats.wilcoxon(differences))
        assert (test.statistic, test.paper_p_value) == pytest.approx(by_sentence)
        assert test.p_value == test.subject_p_value == pytest.approx(stats.wilcoxon(means).pvalue)
    adjusted = stats.false_discovery_control(found.subject_p_value)
    assert list(found.p_adjusted) == list(found.subject_p_adjusted) == pytest.approx(adjusted)


def test_many_sentences_about_one_subject_are_no_test():
    found = analysis.similarity_tests(simulated().assign(subject="Ducks"), {"d": ["some", "all"]})
    assert set(found.subject_status) == {"too few subjects: needs 3"}
    assert (found.paper_p_value.notna().all(), found.p_value.isna().all()) == (True, True)


@pytest.mark.parametrize("shared", [False, True])
def test_labels_are_compared_by_welchs_t_or_the_paired_t(shared):
    rows = simulated().query("layer == 0 and quantifier == 'all'")
    number = np.arange(len(rows))
    rows = rows.assign(label=np.where(number < 45, "a", "b"), subject=(number % 15).astype(str))
    rows = rows if shared else rows.assign(subject=rows.label + (number // 3).astype(str))
    [found] = analysis.similarity_label_tests(rows).itertuples()
    means = rows.groupby(["label", "subject"]).similarity.mean()
    a, b = means["a"], means["b"]
    t = (stats.ttest_rel(a, b) if shared else stats.ttest_ind(a, b, equal_var=False)).statistic
    assert (found.n_subjects, found.n_shared_subjects) == (15, 15 * shared)
    assert found.difference == pytest.approx(a.mean() - b.mean())
    assert found.p_value == pytest.approx(2 * stats.t.sf(abs(t), 14))


def test_labels_that_cannot_be_compared_say_why_and_many_meet_the_rest():
    rows = simulated()
    assert analysis.similarity_label_tests(rows.assign(label=None)).empty
    few = analysis.similarity_label_tests(rows.assign(subject="ducks"))
    assert set(few.status) == {"too few subjects: needs 4 a label"}
    twins = pd.concat(
        [rows.assign(label="a"), rows.assign(label="b", sentence=rows.sentence + "!")]
    )
    same = analysis.similarity_label_tests(twins)
    assert set(same.status) == {"the difference does not vary between subjects"}
    many = analysis.similarity_label_tests(rows.assign(label=(rows.probe_id % 12).astype(str)))
    assert (len(many), set(many.other_label), set(many.status)) == (48, {"(others)"}, {"ok"})


def test_a_means_interval_is_the_jackknife_over_subjects():
    rows = simulated().query("layer == 0 and quantifier == 'all'")
    [found] = analysis.similarity_intervals(rows.assign(label=None)).itertuples()
    without = [rows.similarity[rows.subject != one].mean() for one in rows.subject.unique()]
    degrees = len(without) - 1
    ends = stats.t.interval(0.95, degrees, rows.similarity.mean(), np.std(without) * degrees**0.5)
    assert (found.ci_low, found.ci_high) == pytest.approx(ends)


def test_the_figure_stars_only_where_labels_differ_by_subject():
    rows = simulated()
    rows["similarity"] += 3 * rows.eval("label == 'a' and layer == 1 and quantifier == 'all'")
    means = analysis.similarity_intervals(rows)
    claims = ClaimList()
    tests = claims.judged(analysis.similarity_label_tests(rows), analysis.label_claim)
    tables = {
        "raters": means[["rater"]],
        "similarity_by_layer": means.drop(columns=["ci_low", "ci_high"]).assign(n=9),
        "similarity_intervals": means,
        "similarity_label_tests": tests,
        "claims": claims.frame(),
    }
    drawn = similarity_by_label(View(results_of(**tables), "d"))
    stars = {a.get_title(): [t.get_position()[0] for t in a.texts] for a in drawn.figure.axes}
    assert stars == {"m\nall": [1], "m\nsome": []}
