"""What version 1 stored can be read, but everything new is computed by version 2."""

from dataclasses import asdict

import pytest

from engine.loaded_model import ONLY_STORED
from flows.runner.measure import measure
from flows.runner.plan import make_plan
from flows.runner.register import register_models, register_study
from inference.answers.judgments import Judgment
from lake.locks import lock_study
from lake.queries import query
from lake.records.runs import record_run
from lake.tables.observations import judgments
from lake.writes import insert_new
from tests.studies import write_study

TOP = 'experiments = ["ratings", "explanations"]\nquestions = ["acceptability"]'
REASONS = "Ducks are birds, and " * 6


@pytest.fixture
def planned(lake, tiny_folder, tmp_path):
    def plan(**keys):
        path = write_study(tmp_path, models=[{"id": tiny_folder, **keys}], top=TOP)
        return make_plan(lake, path)

    return plan


def in_a_run(plan, work):
    register_study(plan)
    details = {"settings": plan.study.stored_settings(), "versions": {}, "hardware": {}}
    with lock_study(plan.engine, "ducks") as lock, record_run(lock, "ducks", **details) as run_id:
        register_models(plan, run_id)
        return work(plan, run_id)


def store(reply):
    def work(plan, run_id):
        judgment = Judgment(reply, "stop", written_reason="none", expected_reason="none")
        rows = [{"prompt_id": key, "run_id": run_id} for key in plan.models[0].missing]
        with plan.engine.begin() as connection:
            insert_new(connection, judgments, (asdict(judgment) | row for row in rows))

    return work


def missing(plan):
    return len(plan.models[0].missing)


def test_in_16_bits_its_results_are_read_only_if_the_file_names_it(planned):
    in_a_run(planned(dtype="bfloat16", inference_version=1), store("Yes"))
    assert missing(planned(dtype="bfloat16", inference_version=1)) == 0
    assert missing(planned(dtype="bfloat16")) == 8


@pytest.mark.parametrize(
    ("reply", "again"),
    [(f"{REASONS}\nRating: 2", 0), (f"{REASONS}\nRating: 2\nOr rather:\nRating: 1", 6)],
)
def test_in_32_bits_only_an_explanation_that_ran_past_its_answer_is_redone(planned, reply, again):
    in_a_run(planned(inference_version=1), store(reply))
    assert missing(planned()) == again


@pytest.mark.usefixtures("prefect_api")
@pytest.mark.parametrize(("dtype", "computed"), [("bfloat16", 0), ("float32", 2)])
def test_it_computes_nothing_in_which_the_versions_differ(planned, engine, dtype, computed):
    failures = in_a_run(planned(dtype=dtype, inference_version=1), measure)
    assert failures == f"model tiny: {ONLY_STORED}"
    assert len(query(engine, "select from core.judgments").rows) == computed
