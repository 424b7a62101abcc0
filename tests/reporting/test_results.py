"""The report, the exports and the manual's queries, on a study with every experiment."""

import csv
import re
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf

from engine.registry import report_sections
from experiments.ratings.report import regression_figures
from lake.errors import UserError
from lake.queries import query
from reporting.drawing import styled
from reporting.exports.files import export
from reporting.page.writer import write_report
from reporting.results import open_results
from reporting.views import View
from tests.reporting import awkward_study
from tests.reporting.awkward_study import ITEMS, LABEL, NAME, SCRIPT, SENTENCES, ratings
from tests.reporting.documents import assert_only_claims_are_shown, by_kind, column, compiled
from tests.studies import genlake

RULE = "acceptability ~ prevalence * cue_validity"


@pytest.fixture(scope="module")
def published_in(module_lake, module_engine, prefect_api, tiny_folder, tmp_path_factory):
    awkward_study.run(module_lake, tmp_path_factory.mktemp("study"), tiny_folder)
    return module_engine


@pytest.fixture(scope="module")
def report(module_lake, published_in):
    return module_lake.report_folder("ducks")


def fit(seed, formula):
    said = ratings(seed).round() if seed else ratings(seed)
    return smf.ols(formula, (said - said.mean()) / said.std()).fit()


def test_the_page_shows_every_figure_and_keeps_text_as_text(page):
    assert page.title() == "ducks: genlake report"
    assert (page.locator("script").count(), page.locator("b").count()) == (2, 0)
    widths = page.eval_on_selector_all("img", "all => all.map(image => image.naturalWidth)")
    assert (len(widths), min(widths) > 100) == (15, True)
    assert column(page, 1)[:3] == SENTENCES
    assert {SCRIPT, "=1+1"} <= set(page.locator("q").all_text_contents())
    assert f"{NAME} is " in page.inner_text("#methods")
    assert "Respond with only the number" in page.inner_text("#methods")


def test_the_item_table_sorts_by_number_and_searches(page):
    page.select_option("#question", "acceptability")
    place = page.locator("#table th").all_text_contents().index("People: acceptability") + 1
    page.get_by_role("button", name="People: acceptability").click()
    assert [*map(float, column(page, place))] == sorted(ratings(0)["acceptability"].round(2))
    page.get_by_role("button", name="People: acceptability").click()
    assert float(column(page, place)[0]) == ratings(0)["acceptability"].round(2).max()
    page.fill("#search", "COST $5")
    assert (column(page, 1), page.inner_text("#count")) == ([SENTENCES[2]], f"1 of {ITEMS} items")


def test_the_findings_are_those_of_a_plain_regression(published_in, page):
    text = page.text_content("#findings")
    people, model = (fit(seed, RULE).rsquared for seed in (0, 1))
    assert f"their product explain is {people:.0%} for people and {model:.0%} for {NAME}." in text
    two = "acceptability ~ prevalence + cue_validity"
    gain = fit(1, f"{two} + characteristicness + strikingness").rsquared - fit(1, two).rsquared
    assert f"{gain:.3f}*" in text
    assert "The sentence leaves out tiny, for unhealthy ratings." in text
    assert "“rare” marked explanations that end in rejection" in text
    assert re.search(r"For tiny, the effect of a push along .* is inconclusive: the ratings", text)


def test_every_star_and_verdict_of_every_experiment_is_a_claim(module_lake, published_in, tmp_path):
    assert_only_claims_are_shown(module_lake, "ducks", tmp_path)


def test_a_figures_dots_and_intervals_are_those_of_a_plain_regression(published_in):
    with open_results(published_in, "ducks") as results, styled():
        prevalence = regression_figures.interaction(View(results, "mine", "feature")).figure.axes[0]
    bars, dots = prevalence.collections
    for seed in (0, 1):
        plain = fit(seed, RULE)
        assert dots.get_offsets()[seed, 0] == pytest.approx(plain.params["prevalence"], abs=1e-6)
        ends = plain.conf_int().loc["prevalence"].tolist()
        assert bars.get_segments()[seed][:, 0] == pytest.approx(ends, abs=1e-6)


def test_names_stay_text_in_the_figures(report):
    drawings = [ElementTree.parse(file) for file in report.glob("figures/*.svg")]
    elements = [element for drawing in drawings for element in drawing.iter()]
    assert {NAME, LABEL} <= {element.text for element in elements}
    assert not [element for element in elements if element.tag.endswith("script")]
    assert [file.read_bytes()[:4] for file in report.glob("figures/*.pdf")] == [b"%PDF"] * 15


def test_csv_holds_no_formula_and_negative_ratings_stay_numbers(
    module_lake, published_in, tmp_path
):
    (tmp_path / "items.csv").write_text("mine")
    written = genlake(
        module_lake, "export", "ducks", "--out", tmp_path, "--format", "csv"
    ).stdout.splitlines()
    assert len(written) > 40
    for path in written:
        with open(path, encoding="utf-8-sig", newline="") as file:  # noqa: PTH123
            for cell in (cell for row in csv.reader(file) for cell in row):
                assert not cell.startswith(tuple("=+-@")) or np.isfinite(float(cell))
    judgments = pd.read_csv(tmp_path / "marts.judgments.csv")
    assert judgments["written_rating"].min() == -3
    assert {"'=1+1", SCRIPT} <= set(judgments["reply"])
    assert (tmp_path / "items.csv").read_text() == "mine"


def test_parquet_equals_the_database(published_in, tmp_path):
    export(published_in, "ducks", tmp_path, "parquet", report_sections())
    names = ["sentence", "rater", "question", "reply", "written_rating", "expected_rating"]
    found = pd.read_parquet(tmp_path / "marts.judgments.parquet", columns=names).astype(object)
    stored = query(published_in, f"select {', '.join(names)} from marts.judgments").rows
    assert set(found.where(found.notna(), None).itertuples(index=False, name=None)) == set(stored)


def test_latex_holds_no_command_but_our_own(published_in, tmp_path):
    text = "".join(
        (tmp_path / n).read_text()
        for n in export(
            published_in, "ducks", tmp_path, "latex", report_sections(), everything=True
        )
    )
    assert r"1+1 gpt\_4 (a) &" in text
    assert r"\textless{}script\textgreater{}\$\textbackslash{}input\{x\}\$ \& 5\%" in text
    assert not re.search(r"\\input(?!\{\\ifx)", text)
    assert "bare plural & some & most & all" in text
    assert "nan" not in text
    comments = re.findall(r"(?<!\\)%.*", text)
    assert all(line.startswith(("% Needs", "% Exploratory: mine")) for line in comments)
    assert f"${fit(0, RULE).params['prevalence:cue_validity']:.2f}$" in text


def test_each_latex_table_is_a_file_that_compiles_with_its_errors(published_in, tmp_path):
    folder, sections = tmp_path / "tables", report_sections()
    on_page = export(published_in, "ducks", folder, "latex", sections)
    names = export(published_in, "ducks", folder, "latex", sections, everything=True)
    assert len(on_page) < 15 < 50 < len(names)
    texts = {name[:-4]: (tmp_path / "tables" / name).read_text() for name in names}
    kinds = [name for name, text in texts.items() if r"\input{" in text]
    del texts["claims"]
    for name in texts.keys() - kinds:
        assert (texts[name].count(r"\caption{"), f"\\label{{tab:{name}}}" in texts[name]) == (
            1,
            True,
        )
    error = fit(0, RULE).bse["prevalence"]
    assert f" &  & (${error:.2f}$) &" in texts["regressions-mine-interaction-own-written-feature"]
    inputs = "".join(rf"\input{{tables/{kind}}}\clearpage" for kind in [*kinds, "claims"])
    opening = r"\documentclass{article}\usepackage{booktabs}\begin{document}"
    printed = compiled(tmp_path, rf"{opening}{inputs}\end{{document}}")
    assert len(re.findall(r"Table \d+:", printed)) == len(texts) - len(kinds)


def test_the_ordinal_table_has_no_stars_of_its_own(published_in):
    with open_results(published_in, "ducks") as results:
        text = by_kind(results)["ordinal.tex"]
        terms = results.table("regression_terms", analysis="interaction_ordinal", status="ok")
    terms = terms[terms["predictors_from"] != "group"]
    assert (text.count("^{*"), (terms["p_adjusted"] < 0.05).any()) == (0, True)


def test_latex_lists_only_the_words_that_pass_their_test(published_in):
    with open_results(published_in, "ducks") as results:
        terms = results.table("explanation_terms", rater="(all models)", generic_type="all")
        results._tables["explanation_terms"] = terms.assign(is_starred=terms["term"] == "rare")
        text = by_kind(results)["words.tex"]
    assert [term for term in terms["term"] if f"{term} & $" in text] == ["rare"]


def test_a_new_report_removes_our_old_files_and_no_others(module_lake, published_in, tmp_path):
    (tmp_path / ".genlake-report.json").write_text('["old.svg"]')
    for name in ("old.svg", "mine.svg"):
        (tmp_path / name).touch()
    assert (
        genlake(module_lake, "report", "ducks", "--out", tmp_path).stdout
        == f"{tmp_path / 'index.html'}\n"
    )
    assert [file.name for file in tmp_path.glob("*.svg")] == ["mine.svg"]
    with pytest.raises(UserError, match=r"no study named geese .* These have: ducks"):
        write_report(published_in, "geese", tmp_path, report_sections())


def test_a_dashboard_needs_only_the_report_schema_and_the_read_only_url(module_lake, published_in):
    url = (
        genlake(module_lake, "db", "url", "--readonly").stdout.strip().replace("://", "+psycopg://")
    )
    assert len(pd.read_sql("select * from report.items", url)) == ITEMS
    columns = """
        select relnamespace::regnamespace::text, relname, obj_description(oid),
            col_description(oid, attnum)
        from pg_class join pg_attribute on attrelid = oid
        where relnamespace::regnamespace::text in ('marts', 'report') and attnum > 0
            and relkind in ('r', 'v')
    """
    rows = query(published_in, columns).rows
    assert {name for _, name, *_ in rows} == {n for schema, n, *_ in rows if schema == "report"}
    assert not [row for row in rows if not ("one row per" in row[2].lower() and row[3])]
