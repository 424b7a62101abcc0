"""What people read of a designed study, whose levels look like code, against plain computations."""

import io
import re
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from scipy import stats

from engine.registry import report_sections
from engine.study.design import Study
from flows.runner.run import run_study
from lake import settings
from reporting.apa import decimal
from reporting.drawing import styled
from reporting.methods import design
from reporting.page.writer import draw_figures, write_report
from reporting.regressions.figure import formula_means
from reporting.results import open_results
from reporting.terminal.status import write_status
from reporting.terminal.summary import write_summary
from reporting.views import View
from tests.reporting.documents import by_kind, column
from tests.reporting.stored import results_of
from tests.scripted_server import reply, scripted_server

pytestmark = pytest.mark.long

N, A, B = 30, "gpt2@step1000", "gpt2@step2000"
ODD = r"../<b>$\input{x}$, a=5%"
LEVELS = {"none": "Plain.", ODD: "Told.", "ends": "Ends."}
STUDY = f"""
name = "designed"
questions = ["acceptability", "prevalence", "cue_validity"]
system = "Be <b>brief</b>."
datasets = [{{name = "mine", path = "items.csv", ratings_conditions.context = "*"}}]
models = [
    {{name = "{A}", id = "a", backend = "openai", base_url = "URL"}},
    {{name = "{B}", id = "b", backend = "openai", base_url = "URL"}},
]
custom_questions = [{{name = "acceptability", preamble = "{{context}}"}}]
regressions = [
    {{name = "told", formula = "acceptability ~ context + (1 + context | item)"}},
    {{name = "kinds", formula = "prevalence ~ rater * zone + (1 + rater | item)"}},
]
[conditions]
context = {{ {", ".join(f"'{level}' = '{text}'" for level, text in LEVELS.items())} }}
"""
P, C, *NOISE = np.random.default_rng(0).normal(size=(7, N))
SHARED = {"prevalence": (50 + 15 * P).round(), "cue_validity": C.round().clip(-3, 3)}
ACCEPTED = {
    ("a", "none"): P + 0.4 * NOISE[0],
    ("a", ODD): C - 1.5 + 0.6 * NOISE[1],
    ("a", "ends"): 0.7 * (P + C) + 0.7 * NOISE[2],
    ("b", "none"): NOISE[3],
    ("b", ODD): C + 0.5 * NOISE[4],
    ("b", "ends"): np.full(N, 3),
}
ZONES = ["wet", "dry", "Dry"] * (N // 3)


def rated(model, level):
    return pd.DataFrame({"acceptability": ACCEPTED[model, level].round().clip(-3, 3), **SHARED})


def script(body):
    text = body["messages"][-1]["content"]
    level = next((level for level, start in LEVELS.items() if text.startswith(start)), None)
    question = "acceptability" if level else "prevalence" if "100" in text else "cue_validity"
    number = int(re.search(r"[Tt]hings? (\d+)", text)[1])
    said = rated(body["model"], level or "none")[question][number]
    return reply(str(int(said)), model=body["model"])


@pytest.fixture(scope="module")
def published_in(module_lake, module_engine, prefect_api, tmp_path_factory):
    path = tmp_path_factory.mktemp("designed") / "study.toml"
    items = {
        "sentence": [f"Things {n} fly." for n in range(N)],
        "feature": [f"is thing {n}" for n in range(N)],
        **{"category": "a thing", "comparison": "an object", "acceptability": P.clip(-3, 3)},
        **{f"extra_{k}": [f"{k}.{n}" for n in range(N)] for k in range(198)},
        **{"zone": ZONES, "size": [n % 12 for n in range(N)]},
    }
    pd.DataFrame(items).to_csv(path.with_name("items.csv"), index=False)
    with scripted_server(script) as server:
        path.write_text(STUDY.replace("URL", server.url))
        run_study(module_lake, path)
    return module_engine


@pytest.fixture(scope="module")
def report(module_lake, published_in):
    return module_lake.report_folder("designed")


@pytest.fixture(scope="module")
def printed(module_lake, published_in):
    write_summary(module_lake, "designed", out := io.StringIO(), report_sections())
    return re.sub(" +", " ", out.getvalue())


@pytest.fixture(scope="module")
def latex(published_in):
    with open_results(published_in, "designed") as results:
        return by_kind(results)


def rule(level):
    said = rated("a", level)
    scores = (said - said.mean()) / said.std()
    return smf.ols("acceptability ~ prevalence * cue_validity", scores).fit()


def test_each_condition_has_its_own_sentences(page):
    paragraphs = page.locator("#findings p").all_inner_texts()
    for level in LEVELS:
        [text] = [text for text in paragraphs if text.startswith(f"context={level}: The share")]
        assert f"{rule(level).rsquared:.0%} for {A}" in text
    assert "nearly constant: acceptability (context=ends)" in page.inner_text("#health")
    assert page.locator("b").count() == 0


def test_each_condition_has_its_own_figures(published_in, report):
    figures = draw_figures(published_in, "designed", report_sections())
    assert set(figures) == {file.stem for file in report.glob("figures/*.svg")}
    for level in LEVELS:
        figure = figures[
            f"mine.prevalence-and-cue-validity.all.{settings.file_name(f'context={level}')}"
        ]
        assert figure.get_supxlabel().endswith(f"Condition: context={level}")
        weight = figure.axes[0].collections[1].get_offsets()[0, 0]
        assert weight == pytest.approx(rule(level).params["prevalence"])
    panels = figures["mine.agreement-with-people"].axes
    assert [axes.collections[1].get_offsets()[0, 0] for axes in panels] == pytest.approx(
        [np.corrcoef(rated("a", level)["acceptability"], P.clip(-3, 3))[0, 1] for level in LEVELS]
    )
    drawing = ElementTree.parse(report / "figures/mine.means.told.svg")
    assert ODD in " ".join(e.text for e in drawing.iter() if e.tag.endswith("text"))


def test_the_page_counts_the_conditions_that_it_has_no_room_for(
    published_in, tmp_path, monkeypatch
):
    monkeypatch.setattr("reporting.views.MOST_CONDITIONS", 1)
    monkeypatch.setattr("reporting.drawing.Drawing.files", lambda _: {"svg": b"", "pdf": b""})
    text = write_report(published_in, "designed", tmp_path, report_sections()).read_text()
    assert len(list(tmp_path.glob("figures/mine.prevalence-and-cue-validity.*.svg"))) == 1
    assert re.search("<p>At most 1 conditions are shown. The other 2", text)
    assert re.search("<figcaption>[^<]*The other 2 are in", text)


def test_tables_keep_the_conditions_apart(published_in, printed, latex):
    places = []
    for level in LEVELS:
        weight = rule(level).params["prevalence"]
        places.append(printed.index(f"{A} written context={level} all {N} {weight:.3f}"))
    assert places == sorted(places)
    tables = [t for t in latex["regressions.tex"].split(r"\begin{table}") if "from: own" in t]
    tables = [t for t in tables if "analysis: interaction;" in t and "measure: written" in t]
    for level, table in zip(LEVELS, tables, strict=True):
        assert f"{A} & {N} & ${rule(level).params['prevalence']:z.2f}$" in table
    assert "condition: context=ends)" in tables[2]
    assert r"\input" not in "".join(latex.values())
    write_status(published_in, out := io.StringIO())
    assert f"designed {A} {5 * N} 0 0 3" in re.sub(" +", " ", out.getvalue())


def test_a_formulas_table_leads_and_is_the_paired_test(page, printed, latex):
    told, none = (rated("a", level)["acceptability"] for level in (ODD, "none"))
    change, (low, high) = told - none, stats.ttest_rel(told, none).confidence_interval()
    shown = f"context[{ODD}] {change.mean():.2f} [{low:.2f}, {high:.2f}]"
    contrast = f"context: none - {ODD} {-change.mean():.2f}* [{-high:.2f}, {-low:.2f}]"
    titles = [title.partition(":")[0] for title in page.locator("#own h2").all_inner_texts()]
    assert titles[:3] == ["told", "kinds", "Ratings by condition"]
    rows = page.locator(".topic", has_text="told:").locator("tr").all_text_contents()
    [row] = (row for row in rows if f"none − {ODD}" in row)
    assert row.count("*") == 1  # the other model has no such effect
    assert all(words in printed.replace("−", "-") for words in (shown, contrast))
    assert f"${change.mean():.2f}$ (${change.sem():.2f}$)" in latex["formulas.tex"]
    assert "analysis: told" not in latex["regressions.tex"]
    assert "Not estimated for people: no ratings of acceptability under context" in printed
    assert all(name in printed for name in ("The models together", f"rater[{B}]:zone[wet]"))


def test_a_formulas_figure_has_the_means_in_the_designs_order(published_in):
    with open_results(published_in, "designed") as results, styled():
        axes = formula_means(View(results, "mine"), results.settings.formulas["told"]).figure.axes[
            0
        ]
    assert list(axes.collections[1].get_offsets()[:, 1]) == pytest.approx(
        [rated("a", level)["acceptability"].mean() for level in LEVELS]
    )


def test_models_that_differ_in_their_agreement_are_named(page):
    a, b = (rated(m, "none")["acceptability"].corr(pd.Series(P.clip(-3, 3))) for m in "ab")
    assert (
        f"For {A} (context=none), ratings of acceptability agreed more with people's than those "
        f"of {B} did (r = {decimal(a, is_bounded=True)} against {decimal(b, is_bounded=True)})"
    ) in page.text_content("#findings")


def test_the_means_of_the_conditions_are_given_and_unasked_questions_are_not(page):
    row = page.locator(".topic", has_text="Ratings by condition").locator("tr", has_text=ODD)
    assert f"{rated('a', ODD)['acceptability'].mean():.2f} [" in row.inner_text().replace("−", "-")
    ends = page.locator(".topic", has_text="Ratings by condition").locator("tr", has_text="=ends")
    assert "3.00†" in ends.inner_text()  # it writes nothing else
    assert not re.search("What else do models|strikingness", page.text_content("#findings"))


def test_items_are_filtered_by_their_columns_in_any_condition(page):
    page.select_option("#question", label=f"acceptability (context={ODD})")
    names = page.locator("#table th").all_text_contents()
    said = rated("a", ODD)["acceptability"]
    assert [*map(float, column(page, names.index(f"{A}: acceptability") + 1))] == list(said)
    assert "People: acceptability" in names
    assert page.locator("#filters select").count() == 2
    page.get_by_label("zone", exact=True).select_option(index=1)
    dry = said[[zone != "wet" for zone in ZONES]]
    assert [*map(float, column(page, names.index(f"{A}: acceptability") + 1))] == list(dry)
    page.get_by_role("button", name="size").click()
    sizes = [*map(int, column(page, names.index("size") + 1))]
    assert sizes == sorted(dry.index % 12)
    assert page.inner_text("#unlisted").startswith("180 more")


def test_the_methods_give_the_design(page):
    text = page.inner_text("#methods")
    assert "one user message" not in text
    for words in (
        "The system message was “Be <b>brief</b>.”",
        "was “{context}” for acceptability.",
        f"none (“Plain.”), {ODD} (“Told.”) and ends",
        "Models were asked acceptability under every level of context",
        "told is acceptability ~ context + (1 + context | item)",
        "have no level of context, and are compared with models' at each level",
        "{context} Please rate",
        "ordered logit",
    ):
        assert words in text


def test_each_prompt_is_listed_with_the_texts_that_it_was_asked_with():
    stem = {"stem": "{sentence}?"}
    study = Study.from_stored(
        {
            "name": "s",
            "datasets": [{"name": "d", "path": "-"}],
            **{"system": "All.", "preamble": "Before."},
            "custom_questions": [
                {"name": "acceptability", "wording": "mine", "system": "Reworded.", **stem},
                {"name": "prevalence", "preamble": ""},
                {"name": "new", "scale": [1, 7], "system": "New.", **stem},
                {"name": "new", "wording": "mine", "preamble": "Second.", **stem},
            ],
        }
    )
    scripts = {(q.name, q.wording): study.script(q) for q in study.asked_questions()}
    asked = pd.DataFrame(list(scripts), columns=["question", "wording"]).assign(purpose="rating")
    listed = design.prompts(results_of(study.stored_settings(), asked_questions=asked))
    assert {(p["question"], p["wording"]): (p["system"], p["preamble"]) for p in listed} == {
        key: (script.system, script.preamble) for key, script in scripts.items()
    }
