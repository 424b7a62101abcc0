"""What a run skips after an edit changes none of its results."""

import shutil
from pathlib import Path

import pytest

from flows.runner.run import run_study
from lake.admin.backup import restore
from lake.queries import query
from tests.released.upgrading import kept_as_released
from tests.rows import assert_same, published

pytestmark = [pytest.mark.long, pytest.mark.usefixtures("prefect_api")]

RELEASE = Path(__file__).parents[1] / "released/eae9f46"
STUDY = """
name = "released"
questions = ["acceptability", "prevalence", "cue_validity"]
wordings = ["paper", "short"]
models = [{name = "causal", id = "causal", max_reply_tokens = 2, group = "g"}]
custom_questions = [{name = "cue_validity", wording = "short", stem = "Is {category} so?"}]

[[datasets]]
name = "mine"
path = "items.csv"
ratings = "answers.csv"
scale = [1, 7]
build = false
"""
OLD = '[[regressions]]\nname = "old"\nterms = ["prevalence"]\n'
NEW = """
[[regressions]]
name = "steering"
terms = ["prevalence", "cue_validity"]

[[regressions]]
name = "more"
terms = ["prevalence", "cue_validity", "prevalence:cue_validity"]
compared_to = "steering"
"""


def report(lake):
    files = lake.report_folder("released").rglob("*.*")
    return {file.name: file.read_bytes() for file in files if file.suffix in (".svg", ".pdf")}


def test_refitting_the_regressions_alone_equals_a_whole_run(lake, engine, tmp_path, monkeypatch):
    restore(lake, RELEASE / "lake.dump")
    path = kept_as_released(tmp_path / "study")
    path.write_text(STUDY + OLD)
    run_study(lake, path)
    assert not query(engine, "select from marts.quantifier_scores").rows  # which dbt left out

    path.write_text(STUDY + NEW)
    with monkeypatch.context() as patch:
        patch.setattr("flows.runtime.processes.DbtSession", None)
        patch.setattr("flows.runtime.processes.building", None)
        patch.setattr("reporting.drawing.Drawing.files", None)
        run_study(lake, path)
    refitted, figures = published(engine, "released"), report(lake)
    own = [row for row in refitted["report.regression_terms"] if row["analysis"] == "more"]
    assert {"ok"} < {row["status"] for row in own}
    assert all(any(row[name] is not None for row in own) for name in ("health", "sign_holds"))

    shutil.rmtree(lake.report_folder("released"))
    monkeypatch.setattr("flows.runtime.dbt_build.has_every_mart", lambda _: False)
    run_study(lake, path)
    assert_same(refitted, published(engine, "released"))
    assert figures.keys() == report(lake).keys() != set()
    beside = "select distinct status from report.paper_comparison where analysis = 'steering'"
    assert query(engine, beside).rows == [("the study has no such result",)]
