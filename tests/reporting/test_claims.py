"""A designed study with hypotheses, from its file to its page, terminal and LaTeX."""

import io

import pandas as pd
import pytest
from scipy import stats

from engine.registry import report_sections
from flows.runner.run import run_study
from lake.queries import query
from reporting.exports.latex import latex_files
from reporting.page.writer import draw_figures
from reporting.results import open_results
from reporting.terminal.summary import write_summary
from tests.reporting import three_models
from tests.reporting.documents import assert_only_claims_are_shown, compiled, methods_text
from tests.scripted_server import scripted_server

VERDICTS = {
    "H1": ["supported", "supported", "absent", "contradicted"],
    "H2": ["supported", "supported", "inconclusive", "contradicted"],
    "H3": ["supported"] * 4,
}


@pytest.fixture(scope="module")
def path(module_lake, prefect_api, tmp_path_factory):
    with scripted_server(three_models.script()) as server:
        path = three_models.write(tmp_path_factory.mktemp("three"), server.url)
        run_study(module_lake, path)
    return path


@pytest.fixture(scope="module")
def published_in(path, module_engine):
    return module_engine


@pytest.fixture(scope="module")
def report(published_in, module_lake):
    return module_lake.report_folder("three")


def rows(engine, statement):
    return pd.DataFrame(query(engine, statement).records())


def test_each_rater_gets_the_verdict_that_was_planted(published_in):
    claims = rows(published_in, "select * from report.claims where is_planned")
    verdicts = claims.pivot(index="claim", columns="rater", values="verdict")
    assert verdicts[["human", *three_models.MODELS]].T.to_dict("list") == VERDICTS
    by_item = three_models.trials().pivot_table("mirror", ["domain", "item"], "context")
    effects = by_item["exception"] - by_item["none"]
    plain = stats.ttest_ind(effects["social"], effects["animal"]).confidence_interval()
    found = claims.set_index(["claim", "rater"]).loc["H2", "mirror"]
    assert [found.ci_low, found.ci_high] == pytest.approx(list(plain), rel=1e-3)
    assert found.sentence.startswith("For mirror, against the prediction, the effect of context (")


def test_means_are_in_each_raters_one_measure(published_in):
    means = rows(published_in, "select * from report.means where rater = 'alike'")
    rated = three_models.trials().query("context == 'exception' and form == 'all'")["alike"]
    found = means.set_index("condition").loc["context=exception, form=all"]
    assert (len(means), found.n, found.measure) == (9, 36, "written")
    wanted = [rated.mean(), *stats.ttest_1samp(rated, 0).confidence_interval()]
    assert [found["mean"], found.ci_low, found.ci_high] == pytest.approx(wanted)


def test_the_figure_has_conditions_on_its_axis_and_every_rater_in_each_panel(published_in):
    figure = draw_figures(published_in, "three", [])["mine.means.main"]
    assert len(figure.axes) == 6
    assert [text.get_text() for text in figure.legends[0].texts] == ["People", *three_models.MODELS]
    first, last = figure.axes[0], figure.axes[-1]
    assert [text.get_text() for text in last.get_xticklabels()] == list(three_models.CONTEXTS)
    assert list(first.get_yticks()) == list(range(-3, 4))
    cell = three_models.trials().query("form == 'all' and domain == 'social'")
    means = cell.groupby("context", sort=False)["mirror"].mean()
    assert list(last.lines[3].get_ydata()) == pytest.approx(list(means))


def test_the_terminal_ends_with_the_verdicts_and_latex_has_what_the_page_shows(
    published_in, module_lake, tmp_path
):
    write_summary(module_lake, "three", out := io.StringIO(), report_sections())
    last = [line.split() for line in out.getvalue().splitlines()[-9:] if line.startswith("H")]
    assert {line[0]: line[1::4] for line in last} == VERDICTS
    with open_results(published_in, "three") as results:
        files, methods = dict(latex_files(results, report_sections())), methods_text(results)
    kinds = ["agreement", "claims", "contrasts", "effect-tests", "formulas", "hypotheses"]
    kinds += ["means"]
    kinds += [f"{kind}-mine-main" for kind in ("contrasts", "effect-tests", "formulas")]
    assert set(files) == {f"{kind}.tex" for kind in kinds}
    body = b"".join(data for data in files.values() if rb"\input" not in data).decode()
    text = compiled(
        tmp_path,
        rf"\documentclass{{article}}\usepackage{{booktabs}}\begin{{document}}{body}\end{{document}}",
    )
    assert "against the prediction, acceptability was higher" in " ".join(text.split())
    assert "For people, the fit was linear, with the random effects (1 + context + form" in methods


def test_every_star_and_verdict_is_a_claim(published_in, module_lake, tmp_path):
    assert_only_claims_are_shown(module_lake, "three", tmp_path)


def test_an_edited_hypothesis_is_tested_without_a_new_build(path, module_lake, caplog):
    caplog.set_level("INFO", "genlake")
    others = "select * from report.claims where kind != 'hypothesis' order by rater, claim"
    before, text = rows(module_lake.engine, others), path.read_text()
    path.write_text(text.replace('"H3"', '"H4"'))
    run_study(module_lake, path)
    assert "the rest of the results stand" in caplog.text
    found = rows(module_lake.engine, "select distinct claim from report.claims where is_planned")
    assert sorted(found["claim"]) == ["H1", "H2", "H4"]
    assert list(rows(module_lake.engine, others)["sentence"]) == list(before["sentence"])


def test_the_first_screen_says_what_was_asked_and_which_model_is_which(page):
    page.set_viewport_size({"width": 1280, "height": 800})
    box = page.locator("table.verdicts").bounding_box()
    assert box["y"] + box["height"] < 800
    opening = page.inner_text("#overview")
    assert "36 participants and the models alike, flat and mirror rated acceptability" in opening
    assert (
        'Some do not. They say: Please rate how acceptable the following sentence is: "Wug0s'
        in opening
    )
    assert page.locator("table.verdicts th").all_inner_texts()[1:] == [
        "People",
        *three_models.MODELS,
    ]
    shown = page.locator("table.verdicts .verdict").all_inner_texts()
    assert shown == [verdict for each in VERDICTS.values() for verdict in each]
    assert page.locator("#own .claims").first.is_visible()
    assert not page.locator("details.exploratory .claims").first.is_visible()
