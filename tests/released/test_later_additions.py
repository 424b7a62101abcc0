"""A study of eae9f46 gets today's shuffled controls and pseudo-log-likelihoods, like any other."""

import io
import tomllib
from pathlib import Path

import pytest

from engine.registry import report_sections
from engine.study.reading import check_study
from flows.admin.unpack import unpack
from flows.runner.plan import make_plan
from flows.runner.run import run_study
from lake.admin.backup import restore
from lake.queries import query
from reporting.page.writer import write_report
from reporting.terminal.summary import write_summary
from tests.released.upgrading import FIRST_RELEASE

STUDY = FIRST_RELEASE / "study.toml"


@pytest.fixture(scope="module")
def restored(module_lake):
    restore(module_lake, FIRST_RELEASE / "lake.dump")
    return module_lake


def page(lake, folder):
    return write_report(lake.engine, "released", folder, report_sections()).read_text()


def test_its_published_effects_are_said_to_be_untested(restored, tmp_path):
    assert "The effects are untested" in page(restored, tmp_path)
    write_summary(restored, "released", out := io.StringIO(), report_sections())
    assert "untested" in out.getvalue()


def test_a_quantifier_of_several_tokens_is_scored_as_in_any_lake(restored):
    keys = tomllib.loads(STUDY.read_text())
    keys["masked"]["quantifiers"].append("almost all")
    masked = make_plan(restored, STUDY, study=check_study(keys, STUDY)).models[1]
    assert "pseudo" in {request.kind for request in masked.missing.values()}


def test_only_the_controls_are_missing(restored):
    old = make_plan(restored, STUDY)
    missing = {work.unit: work.missing for work in old.models[0].work}
    assert missing == {"prompts": 0, "texts": 0, "steered prompts": 20 * (4 + 2) * 2}


@pytest.mark.long
@pytest.mark.usefixtures("prefect_api")
def test_a_run_computes_only_what_was_added(restored, tmp_path):
    run_study(restored, STUDY)
    pushes = """select distinct stage from core.steered_judgments
        left join core.steering_trials using (push_id) where run_id > 1"""
    assert query(restored.engine, pushes).rows == [("shuffled",)]
    assert query(restored.engine, "select from core.judgments where run_id > 1").rows == []
    assert "against 20 shuffled controls" in page(restored, tmp_path)
    assert make_plan(restored, STUDY).is_complete


@pytest.mark.every_experiment
def test_the_pack_that_22979ad_made_of_it_lacks_nothing(lake, tmp_path):
    """That release restored the lake, ran the study and packed it, with neither key named."""
    unpack(lake, Path(__file__).with_name("22979ad") / "pack-of-eae9f46.zip", tmp_path / "out")
    plan = make_plan(lake, tmp_path / "out/study.toml")
    assert (plan.is_complete, len(plan.models)) == (True, 3)
    assert plan.study.file.every_analysis
    assert not plan.study.file.pseudo_likelihood
