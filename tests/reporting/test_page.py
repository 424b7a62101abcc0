"""The page in a browser, for hosted models that each go wrong in one way."""

import hashlib
import io
import json
import re
from pathlib import Path

import pandas as pd
import pytest
import statsmodels.formula.api as smf
from matplotlib.figure import Figure
from matplotlib.text import Text
from scipy import stats

from engine.registry import report_sections
from experiments.ratings.report import rating_figures
from lake.queries import query
from reporting.drawing import Drawing
from reporting.page.writer import draw_figures, write_report
from reporting.terminal.summary import write_summary
from tests.reporting.documents import column, text_of
from tests.reporting.faulty_models import (
    FLAT,
    RATINGS,
    REVERSED,
    SENTENCES,
    N,
)


@pytest.fixture(scope="module")
def report(module_lake, published_in):
    return module_lake.report_folder("ducks")


@pytest.fixture(scope="module")
def figures(published_in):
    return draw_figures(published_in, "ducks", report_sections())


def fit(rater, terms):
    scores = (RATINGS[rater] - RATINGS[rater].mean()) / RATINGS[rater].std()
    return smf.ols(f"acceptability ~ {terms}", scores).fit()


def result(page, words):
    return page.locator(".result", has_text=words).first


def test_it_leads_with_what_was_asked_and_says_nothing_of_the_rest(module_lake, published_in, page):
    titles = page.locator("h2").all_inner_texts()
    assert titles[0] == "What was asked"
    assert titles[2:4] == [
        "mine: acceptability ~ prevalence + characteristicness",
        "How far do the models agree with people?",
    ]
    text = page.text_content("body").partition('[{"')[0]
    assert not re.search(r"(?i)steer|factuality|\(s\)|[-−]0\.0+\b|\(\(|\bnan\b", text)
    plain = fit(FLAT, "prevalence + characteristicness")
    weight = "{:.2f}* [{:.2f}, {:.2f}]".format(plain.params.iloc[1], *plain.conf_int().iloc[1])
    r = RATINGS[FLAT]["acceptability"].corr(RATINGS["human"]["acceptability"])
    write_summary(module_lake, "ducks", out := io.StringIO(), report_sections())
    for shown in (text, out.getvalue()):
        assert weight in shown
        assert f"r = {r:.2f} for {FLAT}" in shown
    analyses = "select distinct analysis, rater = 'human' from report.regression_fits"
    assert {name for name, is_people in query(published_in, analyses).rows if is_people} == {"mine"}
    assert ("all_factors", False) not in query(published_in, analyses).rows


def test_a_constant_question_costs_a_model_only_the_results_that_need_it(page):
    rule = result(page, "their product explain")
    assert f"{fit(FLAT, 'prevalence * cue_validity').rsquared:.0%} for {FLAT}" in rule.inner_text()
    assert rule.locator("tr", has_text=FLAT).locator("td").nth(1).inner_text() == "written"
    notes = re.findall(r"[^.]*no ratings of prevalence", page.text_content("#findings"))
    assert not [note for note in notes if FLAT in note.rpartition(";")[2]]


def test_each_model_is_named_and_a_reversed_sign_is_told(page, figures):
    said = result(page, "product explain").text_content()
    assert f"For {REVERSED}, acceptability fell with prevalence" in said
    panels = figures["mine.acceptability-against-prevalence.all"].axes
    assert [axes.get_title().replace("\n", "") for axes in panels] == [FLAT, REVERSED]


def test_the_gain_has_the_same_numbers_in_its_table_and_its_figure(page, figures):
    two = "prevalence + cue_validity"
    wanted = [
        fit(REVERSED, t).rsquared for t in (two, f"{two} + characteristicness + strikingness")
    ]
    row = result(page, "adding characteristicness").locator("tr", has_text=REVERSED).inner_text()
    assert all(f"{r2:.3f}" in row for r2 in wanted)
    axes = figures["mine.variance-explained.all"].axes[1]
    assert [each.get_offsets()[0, 0] for each in axes.collections[1::2]] == pytest.approx(wanted)


def test_mean_ratings_have_t_intervals(page):
    values = RATINGS[FLAT]["prevalence"]
    low, high = stats.ttest_1samp(values, 0).confidence_interval()
    assert f"{values.mean():.2f} [{low:.2f}, {high:.2f}]" in result(page, "These are").inner_text()


def test_the_methods_are_true_of_this_study(page, report):
    text = page.inner_text("#methods")
    lines = (f"{s}\ta thing\tis thing {n}\tan object\n" for n, s in enumerate(SENTENCES))
    for words in (
        f"(SHA-256 {hashlib.sha256(''.join(lines).encode()).hexdigest()[:16]})",
        "People rated acceptability from 1 to 7, which was converted linearly",
        "Reasoning was requested, but none came back with any reply",
        "It gave no usable answer",
        f"People rated {N} items on acceptability",
        f"it wrote a rating for 0 of {N} on acceptability, characteristicness,",
        "(100.0%) were refused or unreadable",
    ):
        assert words in text
    assert not re.search("greedily|transformers|mixedlm|speaker", text)
    assert "@article{benjamini1995," in (report / "references.bib").read_text()


def test_figures_fit_a_journal(figures):
    for name, figure in figures.items():
        assert figure.get_figwidth() in (3.3, 6.8), name
        assert min(text.get_fontsize() for text in figure.findobj(Text)) >= 8, name
        figure.draw_without_rendering()
        left, _, right, _ = figure.get_tightbbox().extents
        assert -0.05 < left < right < figure.get_figwidth() + 0.05, name


def test_a_line_and_its_band_stop_at_the_end_of_the_scale():
    axes = Figure().subplots()
    rating_figures._line(
        axes, pd.Series([0, 10, 20, 100]), pd.Series([0, 3, 3, 3]), 0, pd.DataFrame()
    )
    assert (
        axes.collections[0].get_paths()[0].vertices[:, 1].max()
        == 3
        >= max(axes.lines[0].get_ydata())
    )


def test_only_a_figure_whose_rows_have_changed_is_drawn_again(published_in, report, monkeypatch):
    drawn, files = [], Drawing.files
    monkeypatch.setattr(Drawing, "files", lambda self: drawn.append(self.caption) or files(self))
    before = (report / "index.html").read_bytes()
    with published_in.begin() as connection:
        connection.exec_driver_sql("analyze")  # which changes the plans, and must not the order
    assert (write_report(published_in, "ducks", report, report_sections()).read_bytes(), drawn) == (
        before,
        [],
    )
    for change in ("+", "-"):
        with published_in.begin() as connection:
            connection.exec_driver_sql(
                f"update report.correlations set r = r {change} 0.0625 "
                "where analysis = 'human_agreement' and dataset = 'mine'"
            )
        write_report(published_in, "ducks", report, report_sections())
    assert [caption[:11] for caption in drawn] == ["Pearson's r"] * 2


def test_the_table_matches_its_controls_after_going_back(browser, report):
    with browser.new_page() as page:
        page.goto((report / "index.html").as_uri())
        page.select_option("#dataset", "other")
        page.select_option("#question", "strikingness")
        page.fill("#search", "things 2")
        page.goto(next(report.glob("figures/*.svg")).as_uri())
        page.go_back()
        chosen = [page.input_value(f"#{name}") for name in ("dataset", "question", "search")]
        assert chosen == ["other", "strikingness", "things 2"]
        assert page.locator("#table th").nth(2).inner_text() == f"{REVERSED}: strikingness"
        assert [*map(float, column(page, 3))] == [RATINGS[REVERSED]["strikingness"][2]]


def test_items_are_ranked_by_their_gap_and_found_as_typed(page):
    name = f"Gap to people: {FLAT}"
    page.get_by_role("button", name=name).focus()
    page.keyboard.press("Enter")
    place = page.locator("#table th").all_text_contents().index(name) + 1
    gaps = (RATINGS[FLAT] - RATINGS["human"])["acceptability"].abs().sort_values(ascending=False)
    assert [*map(float, column(page, place))] == list(gaps[:200])
    page.keyboard.press("Enter")
    assert float(column(page, place)[0]) == gaps.min()
    page.fill("#search", "cooks' CREME")
    assert column(page, 1) == SENTENCES[:1]


def test_the_search_passes_over_categories_and_a_sort_starts_at_the_top(page):
    page.fill("#search", "ok")  # every item's status
    assert column(page, 1) == SENTENCES[:1]
    page.fill("#search", "")
    page.locator(".scroll").evaluate("box => box.scrollTop = 900")
    page.get_by_role("button", name="Sentence").click()
    assert page.locator(".scroll").evaluate("box => box.scrollTop") == 0


def test_a_sort_and_a_filter_outlast_a_model_that_is_dropped(browser, report, tmp_path):
    html = (report / "index.html").read_text()
    data = re.search(r'type="application/json">(.*?)</script>', html)[1]

    def write(raters):
        rows = [[f"S{n}", ["feature", "is_a"][n > 2], "ab"[n % 2], "ok", None] for n in range(4)]
        ratings = [[{"x": n, "y": -n}[rater] for rater in raters] for n in range(4)]
        question = {"name": "q", "question": "q", "raters": raters, "gaps": [], "rows": ratings}
        table = {"dataset": "d", "total": 4, "columns": [], "rows": rows, "questions": [question]}
        (tmp_path / "index.html").write_text(html.replace(data, json.dumps([table])))

    write(["x", "y"])
    errors = []
    with browser.new_page() as page:
        page.on("pageerror", lambda error: errors.append(error))
        page.goto((tmp_path / "index.html").as_uri())
        assert page.get_by_label("Label", exact=True).count() == 1
        page.get_by_label("Type", exact=True).select_option("feature")
        page.get_by_role("button", name="y: q").click()
        for raters, wanted in (["y"], ["S2", "S1", "S0"]), (["x"], ["S0", "S1", "S2"]):
            write(raters)
            page.reload()
            assert column(page, 1) == wanted
    assert not errors


def test_no_caption_lists_ratings_that_no_one_shown_lacks(page):
    assert not [
        text for text in page.locator("figcaption").all_inner_texts() if "no ratings" in text
    ]


def test_a_print_has_every_row_column_and_caveat(page, tmp_path):
    page.pdf(path=tmp_path / "print.pdf")
    text = text_of(tmp_path / "print.pdf")
    assert len(re.findall(r"Things \d+ fly", text)) == N - 1
    assert "The weights are standardized" in text
    sheets = [sheet for sheet in text.split("\f") if re.search(r"Things \d+ fly", sheet)]
    assert len(sheets) > 2
    assert all("Sentence" in sheet and "acceptability" in sheet for sheet in sheets)
    page.emulate_media(media="print")
    page.set_viewport_size({"width": 700, "height": 900})
    assert page.evaluate("document.documentElement.scrollWidth") <= 700


def test_a_phone_shows_ratings_and_legible_figures(page):
    page.set_viewport_size({"width": 360, "height": 700})
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
    assert min(page.eval_on_selector_all("img", "a => a.map(i => i.width / i.naturalWidth)")) >= 1
    edges = "a => a.map(cell => cell.getBoundingClientRect().right)"
    assert max(page.eval_on_selector_all("#table tbody tr:first-child .number", edges)) <= 360


def test_the_page_alone_still_gives_its_figures(browser, report, tmp_path):
    (tmp_path / "index.html").write_bytes((report / "index.html").read_bytes())
    with browser.new_page() as page:
        page.goto((tmp_path / "index.html").as_uri())
        for kind in ("SVG", "PDF"):
            with page.expect_download() as started:
                page.get_by_role("link", name=kind).first.click()
            saved = report / "figures" / started.value.suggested_filename
            assert Path(started.value.path()).read_bytes() == saved.read_bytes()
