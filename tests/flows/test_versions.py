"""A model keeps the version by which its stored observations were computed."""

import pytest
from sqlalchemy import text

from flows.plan import make_plan
from flows.run import run_study
from lake.queries import query
from tests.studies import write_study

TOP = 'experiments = ["ratings", "explanations"]\nquestions = ["acceptability"]'


@pytest.mark.usefixtures("prefect_api")
def test_a_study_in_16_bits_finds_what_the_first_version_stored(engine, tiny_folder, tmp_path):
    def study(name="ducks", **keys):
        models = [{"id": tiny_folder, "dtype": "bfloat16", **keys}]
        tail = "[explanations]\nmax_reply_tokens = 4"
        return write_study(tmp_path, name=name, models=models, top=TOP, tail=tail)

    def planned(*name, **keys):
        [model] = make_plan(study(*name, **keys)).models
        return model.inference_version, len(model.missing)

    assert planned() == (2, 8)
    run_study(study(inference_version=1))
    with engine.begin() as connection:  # as a release that knew no versions left it
        connection.execute(text("update core.run_raters set inference_version = null"))
    assert planned() == planned("copy") == (1, 0)
    assert planned(inference_version=2) == (2, 8)
    assert planned(dtype="float32") == (2, 8)
    run_study(study("newer", inference_version=2))
    assert (planned(), planned("newer"), planned("copy")) == ((1, 0), (2, 0), (2, 0))
    assert query(engine, "select count(*) from core.judgments").rows == [(16,)]
