"""A report must say only what was done, and draw whatever there is."""

import pandas as pd
import pytest

from experiments.ratings.report.rating_figures import agreement
from flows.runner.run import run_study
from reporting.drawing import dots
from reporting.views import View
from tests.reporting.stored import results_of
from tests.studies import write_study


@pytest.mark.usefixtures("engine", "prefect_api")
def test_surprisal_beside_people_has_a_report_that_tells_of_no_questions(
    lake, tiny_folder, tmp_path
):
    rows = [f"Things fly {n}.,Things,fly {n},{n % 5 - 2}\n" for n in range(12)]
    items = "".join(["sentence,subject,predicate,acceptability\n", *rows])
    top = 'experiments = ["surprisal"]'
    run_study(lake, write_study(tmp_path, items=items, models=[{"id": tiny_folder}], top=top))
    page = (lake.report_folder("ducks") / "index.html").read_text()
    assert "agree with people" not in page
    assert "P-Acceptability is the mean" in page
    assert "user message" not in page


def test_a_panel_may_lack_a_series():
    rows = pd.DataFrame({"name": "smol", "panel": list("aab"), "series": list("xyy"), "r": 0.5})
    figure = dots(rows.assign(ci_low=0.4, ci_high=0.6), "r", "r")
    assert [len(axes.collections) for axes in figure.axes] == [4, 2]  # a bar and a dot for each


def test_a_correlation_left_out_is_named_and_moves_no_panel_or_colour():
    rows = pd.DataFrame(
        {
            "y_question": ["acceptability", "prevalence"] * 2,
            "measure": ["written", "written", "expected", "expected"],
            "rater": ["smol", "smol", "big", "big"],
            "status": ["constant ratings", "ok", "ok", "ok"],
        }
    ).assign(dataset="mine", analysis="human_agreement", r=0.5, ci_low=0, ci_high=1, claim=None)
    ceiling = {"dataset": "mine", "question": "prevalence", "status": "ok", "ceiling": 0.9}
    ceilings = pd.DataFrame([ceiling]).assign(ci_low=None, ci_high=None)
    tables = {"correlations": rows, "raters": rows, "noise_ceilings": ceilings}
    results = results_of(**tables)
    results.measures = {"smol": "written", "big": "expected"}
    drawn = agreement(View(results, "mine"))
    assert drawn.left_out == ["smol's written acceptability: constant ratings"]
    assert [axes.get_title() for axes in drawn.figure.axes] == ["acceptability", "prevalence"]
    assert [text.get_text() for text in drawn.figure.legends[0].texts] == ["written", "expected"]
    upright = [[line.get_xdata()[0] for line in axes.lines] for axes in drawn.figure.axes]
    assert upright == [[0], [0, 0.9]]
