"""What happens to a study as its files, its name and genlake change."""

import random
import shutil
from pathlib import Path

import pytest
from sqlalchemy import text

from engine.job import Job
from flows.runner.losses import reasons_to_stop, superseding_answers
from flows.runner.options import RunOptions
from flows.runner.plan import make_plan
from flows.runner.register import register_study
from flows.runner.run import run_study
from lake.admin.backup import restore
from lake.errors import UserError
from lake.queries import query
from tests.released.upgrading import kept_as_released
from tests.rows import assert_same, published

RELEASE = Path(__file__).parents[1] / "released/eae9f46"


@pytest.fixture
def study(lake, tmp_path):
    restore(lake, RELEASE / "lake.dump")
    return kept_as_released(tmp_path / "study")


@pytest.mark.long
@pytest.mark.usefixtures("prefect_api")
def test_no_result_depends_on_the_order_of_rows(lake, study, engine):
    draw, answers = random.Random(0), study.with_name("answers.csv")
    header, *rows = answers.read_text().splitlines()
    agreeing = (f"{row[:-1]}{1 + len(row) % 5 + draw.randint(0, 2)}" for row in rows)
    answers.write_text("\n".join([header, *agreeing]))
    run_study(lake, study, options=RunOptions(delete_missing_answers=True))
    before = published(engine, "released")
    for name in ("held_out_fits", "noise_ceilings"):
        assert "ok" in {row["status"] for row in before[f"report.{name}"]}
    for file in (answers, study.with_name("items.csv")):
        header, *rows = file.read_text().splitlines()
        file.write_text("\n".join([header, *draw.sample(rows, len(rows))]))
    run_study(lake, study)
    numbers = ["item_number", "participant", "answer_number"]
    after = published(engine, "released")
    del before["report.examples"], after["report.examples"]  # the file's first item is the example
    assert_same(after, before, ignored=numbers)


def test_a_moved_model_keeps_its_results_and_is_named(lake, study, engine):
    before = published(engine, "released")
    shutil.move(study.with_name("causal"), study.with_name("elsewhere"))
    with pytest.raises(UserError, match="Its published results stand") as raised:
        run_study(lake, study)
    assert str(study.with_name("causal")) in str(raised.value)
    assert published(engine, "released") == before
    study.write_text(study.read_text().replace('id = "causal"', 'id = "elsewhere"'))
    assert make_plan(lake, study).is_complete


def test_another_name_is_told_of_the_reviews_that_it_lacks(lake, study, caplog):
    make_plan(lake, study)
    assert "studies rename" not in caplog.text
    study.write_text(study.read_text().replace('"released"', '"new name"'))
    make_plan(lake, study)
    assert "`genlake studies rename released 'new name'`" in caplog.text


def test_a_worker_reads_a_study_without_its_hosted_models_key(lake, study, engine, monkeypatch):
    odd = "jsonb_set(settings, '{models,2,api_key_env}', '\"MyKey_2026\"')"
    with engine.begin() as connection:
        connection.execute(text(f"update core.runs set settings = {odd}"))
    monkeypatch.delenv("MyKey_2026", raising=False)
    assert Job(lake, 1, "causal").study.name == "released"


def test_a_participant_who_withdraws_leaves_no_answers(lake, study, engine):
    answers = study.with_name("answers.csv")
    kept = [row for row in answers.read_text().splitlines() if not row.startswith("p0,")]
    answers.write_text("\n".join(kept))
    plan, options = make_plan(lake, study), RunOptions(delete_missing_answers=True)
    assert "21 of its 84 stored human answers" in reasons_to_stop(plan, RunOptions())[0]
    register_study(plan)
    with superseding_answers(plan, options):  # a later run, which finds its data sets stored
        pass
    assert len(query(engine, "select from core.human_ratings").rows) == len(kept) - 1


def test_replies_that_a_release_misread_are_read_again_and_not_asked_again(lake, study, engine):
    cases = [
        ("1. First, consider the kind.", "stop", 0.9, None, None),
        ("**3**", "stop", 0.001, 3, None),
        ("3", "abort", 0.9, None, None),
        ("$-2$", "stop", 0.6, -2, 1),
    ]
    asked = """select prompt_id from marts.judgments
        where rater = 'hosted' and question = 'acceptability' and dataset = 'mine' limit 4"""
    ids = [key for (key,) in query(engine, asked).rows]
    misread = text("""
        update core.judgments set reply = :reply, finish_reason = :ending, valid_mass = :mass,
            written_rating = 1, written_reason = null, expected_rating = 1, expected_reason = null
        where prompt_id = :key
    """)
    with engine.begin() as connection:
        for key, (reply, ending, mass, *_) in zip(ids, cases, strict=True):
            connection.execute(
                misread, {"key": key, "reply": reply, "ending": ending, "mass": mass}
            )
    assert make_plan(lake, study).is_complete
    ratings = "select written_rating, expected_rating from core.judgments where prompt_id = %s"
    assert [query(engine, ratings, [key]).rows[0] for key in ids] == [case[3:] for case in cases]
    assert not query(engine, "select from core.judgments where read_as is null").rows
