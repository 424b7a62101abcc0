"""A report must say only what was done, and draw whatever there is."""

import pandas as pd
import pytest

from flows.run import run_study
from lake import settings
from reporting.figures.drawing import dots
from tests.studies import write_study


@pytest.mark.usefixtures("engine", "prefect_api")
def test_surprisal_beside_people_has_a_report_that_tells_of_no_questions(tiny_folder, tmp_path):
    rows = [f"Things fly {n}.,Things,fly {n},{n % 5 - 2}\n" for n in range(12)]
    items = "".join(["sentence,subject,predicate,acceptability\n", *rows])
    top = 'experiments = ["surprisal"]'
    run_study(write_study(tmp_path, items=items, models=[{"id": tiny_folder}], top=top))
    page = (settings.report_folder("ducks") / "index.html").read_text()
    assert "ratings of the same question by people and by a model" in page
    assert "P-Acceptability is the mean" in page
    assert "user message" not in page


def test_a_panel_may_lack_a_series():
    rows = pd.DataFrame({"name": "smol", "panel": list("aab"), "series": list("xyy"), "r": 0.5})
    figure = dots(rows.assign(ci_low=0.4, ci_high=0.6), "r", "r")
    assert [len(axes.collections) for axes in figure.axes] == [4, 2]  # a bar and a dot for each
