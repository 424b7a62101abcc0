"""The generics paper's figures and tables for a simulated study, against plain computations."""

import io
import re

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf

from benchmarks.simulation import analyse_study, answers, store_study, true_scores
from engine.registry import report_sections
from engine.study.design import Study
from experiments.ratings.report import rating_figures, regression_figures
from lake.queries import query
from lake.records.materials import Dataset, Entry, HumanRating, Item
from reporting.drawing import styled
from reporting.results import open_results, where
from reporting.terminal.summary import write_summary
from reporting.views import View
from tests.reporting.documents import by_kind

pytestmark = pytest.mark.long

N, FEATURES = 240, 210
MODELS = ["Qwen3-8B", "capped", "flat"]
STUDY = Study.from_stored(
    {
        "name": "simulated",
        "datasets": [{"name": "d", "path": "-"}],
        "models": [{"name": name, "id": "x", "group": "trio"} for name in MODELS],
    }
)
QUESTIONS = {question.name: question for question in STUDY.asked_questions()}
RULE = ["acceptability", "prevalence", "cue_validity"]
PRODUCT = "prevalence:cue_validity"
LABELS = ["minority_characteristic", "majority_statistical", "striking"]


def planted(seed, rater, name):
    """capped adds the two factors up to a ceiling, and flat writes one strikingness."""
    true = true_scores(N)
    true["strikingness"] -= 0.5 * true["prevalence"]
    true["acceptability"] -= 0.4 * true["prevalence"] * true["cue_validity"]
    if rater == "capped":
        true["acceptability"] = 2.8 + 1.5 * (true["prevalence"] + true["cue_validity"])
    frame = answers(true[name], QUESTIONS[name], seed)
    return frame.assign(written_rating=0.0) if (rater, name) == ("flat", "strikingness") else frame


ASKED = [(rater, name) for rater in [*MODELS, "human"] for name in QUESTIONS]
FRAMES = {asked: planted(seed, *asked) for seed, asked in enumerate(ASKED)}
MEASURES = {"human": "expected", "Qwen3-8B": "written", "capped": "written", "flat": "expected"}


def said(rater, measure=None):
    column = f"{measure or MEASURES[rater]}_rating"
    return pd.DataFrame({name: FRAMES[rater, name][column] for name in QUESTIONS})


@pytest.fixture(scope="module")
def published_in(module_lake, module_engine):
    entries = [
        Entry(
            Item(f"Things do {n:03}.", generic_type="feature" if n < FEATURES else "is_a"),
            label=LABELS[n % 3],
            human_ratings=tuple(
                HumanRating(q := QUESTIONS[name], rating, q.scale_low, q.scale_high)
                for name, rating in row.items()
            ),
        )
        for n, row in said("human")[RULE].iterrows()
    ]
    judgments = {(rater, QUESTIONS[name]): frame for (rater, name), frame in FRAMES.items()}
    store_study(published_in := module_lake, STUDY, Dataset("simulated", entries), judgments)
    analyse_study(published_in, STUDY)
    return module_engine


@pytest.fixture(scope="module")
def results(published_in):
    with open_results(published_in, STUDY.name) as results, styled():
        yield results


@pytest.fixture(scope="module")
def latex(results):
    return by_kind(results)


def cells(text, which, rater):
    [table] = [table for table in text.split(r"\begin{table}") if which in table]
    rows = [line.removesuffix(r" \\").split(" & ") for line in table.splitlines() if " & " in line]
    [row] = [row for row in rows if row[0] == rater]
    return dict(
        zip((re.sub(r"\\shortstack\[r\]|\\\\|[{} ]", "", h) for h in rows[0]), row, strict=True)
    )


def panel(drawn, rater):
    [axes] = [axes for axes in drawn.figure.axes if axes.get_title().startswith(rater)]
    return axes


def assert_line(line, x, y):
    intercept, slope = smf.ols("y ~ x", pd.DataFrame({"x": x, "y": y})).fit().params
    assert line.get_ydata() == pytest.approx(intercept + slope * line.get_xdata())


def product(items):
    scores = (items - items.mean()) / items.std()
    return smf.ols("acceptability ~ prevalence * cue_validity", scores).fit().params[PRODUCT]


def rule_items(rater, source):
    others = pd.concat(said(other, MEASURES[rater]) for other in MODELS if other != rater)
    theirs = {"own": said(rater), "human": said("human"), "others": others.groupby(level=0).mean()}
    items = theirs[source].assign(acceptability=said(rater)["acceptability"])
    return items[RULE][:FEATURES].dropna()


@pytest.mark.parametrize("source", ["own", "human", "others"])
def test_the_rule_is_drawn_with_each_source_of_predictors(results, source):
    drawn = rating_figures.rule(View(results, "d").by_type()[0], source)
    assert len(drawn.figure.axes) == 3 + (source == "own")
    for rater in MODELS:
        axes, items = panel(drawn, rater), rule_items(rater, source)
        high = items["cue_validity"] > 1.3
        for line, some in zip(axes.lines, [items[high], items[~high]], strict=True):
            assert_line(line, some["prevalence"], some["acceptability"])
        assert axes.texts[0].get_text().startswith(f"P × C −{-product(items):.2f}, logit ")


def test_both_factors_are_drawn_on_prevalence(results):
    drawn = rating_figures.psychological(View(results, "d"))
    assert (len(drawn.figure.axes), drawn.left_out) == (3, [])
    for rater in MODELS:
        axes = panel(drawn, rater)
        shown = re.findall(r"r = (-?[\d.]+)", axes.texts[0].get_text().replace("−", "-"))
        for line, r, name in zip(
            axes.lines, shown, ["characteristicness", "strikingness"], strict=True
        ):
            items = said(rater)[["prevalence", name]].dropna()
            assert_line(line, items["prevalence"], items[name])
            assert r == f"{items.corr().iloc[0, 1]:.2f}"


def test_agreement_is_also_drawn_on_feature_items(results):
    drawn = rating_figures.feature_agreement(View(results, "d"))
    first = drawn.figure.axes[0].collections[1].get_offsets()[0, 0]
    own, people = (said(rater)["acceptability"][:FEATURES] for rater in ("Qwen3-8B", "human"))
    assert first == pytest.approx(own.corr(people))
    assert "over feature-describing items" in drawn.caption


def test_a_ceilings_interaction_is_shown_in_both_fits_and_starred_nowhere(
    module_lake, published_in, results, latex
):
    view = View(results, "d", "feature")
    terms = view.chosen("regression_terms", analysis="interaction", term=PRODUCT)
    assert (terms["p_adjusted"] < 0.05).all()
    *_, linear, logit = regression_figures.interaction(view).figure.axes
    for axes, column in ((linear, "estimate"), (logit, "bounded_estimate")):
        assert list(axes.collections[1].get_offsets()[:, 0]) == pytest.approx(list(terms[column]))
        assert [terms["rater"].iloc[int(star.get_position()[1])] for star in axes.texts] == [
            "human",
            "Qwen3-8B",
            "flat",
        ]
    drawn = rating_figures.rule(view)
    write_summary(module_lake, STUDY.name, out := io.StringIO(), report_sections())
    printed = out.getvalue().partition("Acceptability from prevalence")[2]
    for rater, is_starred in (("Qwen3-8B", True), ("capped", False)):
        [term] = where(terms, rater=rater).to_dict("records")
        assert panel(drawn, rater).texts[0].get_text().endswith("*") == is_starred
        row = cells(latex["interaction.tex"], "measure: written; generic type: feature", rater)
        assert row["own,logit"].startswith(f"${term['bounded_estimate']:.3f}$")
        assert row["others"].startswith(f"${product(rule_items(rater, 'others')):.3f}$")
        assert ("*" in row["own"]) == is_starred
        both = [f"{term[name]:.3f}" + "*" * is_starred for name in ("estimate", "bounded_estimate")]
        assert f" {both[0]} {term['r2']:.3f} {both[1]} " in re.sub(" +", " ", printed)


def test_a_ceiling_alone_is_not_said_to_make_findings_say_little(module_lake, published_in):
    write_summary(module_lake, STUDY.name, out := io.StringIO(), report_sections())
    # Only flat's written ratings are faulty, and the study uses its expected ones.
    before, _, ends = out.getvalue().partition("crowd an end")
    assert ("say little" in before, "capped" in ends) == (False, True)


def test_no_latex_table_has_predictors_that_include_the_rater(latex):
    sources = set(re.findall("predictors from: ([^;]*)", latex["regressions.tex"]))
    assert sources == {"own", "human", "the other models in the rater's group, without the rater"}


def halves():
    """Table 4's correlations for Qwen3-8B."""
    spread = pd.concat([said(m, "written")["prevalence"] for m in MODELS], axis=1).std(axis=1)
    spread, own = spread[FEATURES:].round(9), said("Qwen3-8B")[FEATURES:]
    sides = [own[spread <= spread.median()], own[spread > spread.median()]]
    return [side["acceptability"].corr(side["prevalence"]) for side in (own, *sides)]


def test_table_4_in_latex(latex):
    row = cells(latex["prevalence.tex"], "measure: written; generic type: is\\_a", "Qwen3-8B")
    own = said("Qwen3-8B")[FEATURES:]
    plain = [own["cue_validity"].corr(own["prevalence"]), *halves()]
    assert list(row)[2:] == ["r(P,C)", "r(A,P)", "r(A,P),Pagreed", "r(A,P),Pdisputed"]
    assert [cell.split("$")[1] for cell in list(row.values())[2:]] == [f"{r:z.2f}" for r in plain]


def test_each_table_of_the_paper_stands_beside_the_right_result(published_in, results):
    rows = results.table("paper_comparison", rater="Qwen3-8B", measure="written")
    place = {"rater": "Qwen3-8B", "measure": "written", "generic_type": "feature"}
    held_out = results.table("held_out_fits", **place).set_index("analysis")
    own, frames = said("Qwen3-8B"), [FRAMES["Qwen3-8B", name][:FEATURES] for name in QUESTIONS]
    striking = own["strikingness"].groupby(own.index % 3 == 2).mean().diff().iloc[1]
    four = own[:FEATURES].drop(columns=["factuality", "overreach"]).dropna()
    formula = "acceptability ~ prevalence + cue_validity + characteristicness + strikingness"
    fit, crossed = (
        smf.ols(formula + more, (four - four.mean()) / four.std()).fit()
        for more in ("", " + prevalence:strikingness")
    )
    asked = FRAMES["Qwen3-8B", "overreach"][:FEATURES].dropna()
    written, product_s = asked["written_rating"], "prevalence:strikingness"
    wanted = [
        ("4", "prevalence_disputed", "acceptability~prevalence", halves()[2], 0.64),
        ("7", "interaction", "held_out_r2", held_out["r2"]["interaction"], 0.17),
        ("8", "type_contrasts", "striking_vs_other", striking, 2.36),
        ("9", "psychological", "r2", fit.rsquared, 0.2),
        ("9", "psychological", "strikingness", fit.params["strikingness"], 0.05),
        ("11", "prevalence_x_strikingness", product_s, crossed.params[product_s], -0.02),
        ("11", "all_pairwise", "held_out_r2_change", held_out["r2_change"]["all_pairwise"], -0.016),
        ("14", "written_vs_expected", "overreach", written.corr(asked["expected_rating"]), 0.97),
        ("14", "written_is_mode", "overreach", (written == asked["modal_rating"]).mean(), 0.98),
        ("14", "valid_mass", "mean", np.mean([frame["valid_mass"] for frame in frames]), 1),
    ]
    for table, analysis, term, ours, theirs in wanted:
        items = {"4": "is_a", "8": "all"}.get(table, "feature")
        row = where(rows, paper_table=table, analysis=analysis, term=term, generic_type=items)
        row = where(row, paper_dataset="ryu" if table == "8" else "congen")
        assert row[["estimate", "paper_estimate"]].to_numpy().tolist() == [
            [pytest.approx(ours), theirs]
        ]
    lacking = "select distinct analysis from report.paper_comparison where status ~ 'no such'"
    unrun = {"steering", "swap", "interaction_ordinal"}  # the last is of written ratings alone
    assert {name for (name,) in query(published_in, lacking).rows} == unrun
