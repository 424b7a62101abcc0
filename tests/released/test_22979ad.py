"""The lake and the pack of release 22979ad open whole, and nothing in them is paid for again."""

import json
import re
from pathlib import Path
from zipfile import ZipFile

import openai
import pytest

from engine.datasets import read_datasets
from engine.registry import report_sections
from engine.study.reading import read_study
from flows.admin.unpack import unpack
from flows.runner.plan import make_plan
from flows.runner.run import run_study
from lake.admin.backup import restore
from lake.queries import query
from reporting.page.writer import write_report
from tests.released.make import answer
from tests.released.upgrading import FILLED_BY_MIGRATION, without_group_tests
from tests.rows import assert_same, published
from tests.scripted_batches import ScriptedBatches
from tests.scripted_server import scripted_server

pytestmark = pytest.mark.every_experiment

RELEASE = Path(__file__).with_name("22979ad")
STORED = {
    "judgments": 583,
    "readings": 452,
    "directions": 18,
    "erasers": 4,
    "steered_judgments": 158,
    "embeddings": 30,
    "requests": 322,
    "human_ratings": 224,
    "review_decisions": 1,
}
_CHECKS = ["is_supported", "lowest_reliability", "corrected_p_value", "corrected_p_adjusted"]
CHANGED = {
    # Verdicts follow the rule of claims, more terms are checked, and every term has its df.
    "report.regression_terms": [*_CHECKS, "df"],
    "report.regression_fits": _CHECKS,
    "report.pooled_tests": _CHECKS,
    "report.replications": ["verdict", "fresh_verdict", "is_main"],
    # A candidate is checked only against factors that it goes with, in one measure a rater.
    "report.discovered_factors": ["checked_p_value", "family"],
    # A correlation's interval also holds Fisher's.
    "report.correlations": ["ci_low", "ci_high"],
}


def counts(engine):
    return {name: query(engine, f"select count(*) from core.{name}").rows[0][0] for name in STORED}


def without_advice(value):
    """The remedy that a formula's health gives is now `random = "maximal"`."""
    return (
        re.sub("(taken as independent): [^;]*", r"\1", value) if isinstance(value, str) else value
    )


def with_released_columns(tables, released):
    """Return `tables` with only the tables and columns that are filled in `released`."""

    def filled(rows):
        return [column for column in rows[0] if any(row[column] is not None for row in rows)]

    tables, released = without_group_tests(tables), without_group_tests(released)
    columns = {
        name: [column for column in filled(rows) if column not in CHANGED.get(name, ())]
        for name, rows in released.items()
        if name not in FILLED_BY_MIGRATION
    }
    return {
        name: [{column: without_advice(row[column]) for column in kept} for row in tables[name]]
        for name, kept in columns.items()
    }


def assert_as_released(engine, released):
    found = with_released_columns(published(engine, "released"), released)
    assert_same(found, with_released_columns(released, released), tolerance=1e-6)


@pytest.fixture(scope="module")
def restored(module_lake, module_engine):
    restore(module_lake, RELEASE / "lake.dump")
    return module_engine


@pytest.fixture(scope="module")
def released(restored):
    return published(restored, "released")


@pytest.fixture
def nothing_can_be_computed(monkeypatch):
    monkeypatch.setattr("inference.local.loading.load_model", None)
    monkeypatch.setattr("ingest.builder.build.build_items", None)
    monkeypatch.delenv("RELEASED_KEY", raising=False)


@pytest.mark.usefixtures("nothing_can_be_computed")
def test_the_lake_opens_whole_and_lacks_nothing(module_lake, restored, tmp_path):
    assert counts(restored) == STORED
    assert "hosted" in write_report(restored, "released", tmp_path, report_sections()).read_text()
    plan = make_plan(module_lake, RELEASE / "study.toml")
    assert plan.is_complete
    stored = "select dataset, dataset_id from core.study_datasets where study = 'released'"
    assert {name: each.id for name, each in plan.datasets.items()} == dict(
        query(restored, stored).rows
    )


def test_the_tests_that_misled_are_kept_under_their_own_names(released):
    for row in released["report.quantifier_tests"]:
        assert (row["p_value"], row["p_adjusted"]) == (
            row["subject_p_value"],
            row["subject_p_adjusted"],
        )
        assert (row["paper_p_value"] is None) == (row["status"] != "ok")
    pushes = [row for row in released["report.steering_effects"] if row["unchecked_p_random"]]
    assert pushes
    for row in pushes:
        checked = row["p_shuffled"] and max(row["unchecked_p_random"], row["p_shuffled"])
        assert row["p_random"] == checked


@pytest.mark.long
@pytest.mark.usefixtures("prefect_api", "nothing_can_be_computed")
def test_its_study_gives_the_released_tables_again(module_lake, restored, released):
    run_study(module_lake, RELEASE / "study.toml")
    assert counts(restored) == STORED
    assert_as_released(restored, released)


@pytest.mark.long
@pytest.mark.usefixtures("prefect_api", "nothing_can_be_computed")
def test_its_pack_gives_the_released_tables(lake, released, engine, tmp_path):
    unpack(lake, RELEASE / "pack.zip", tmp_path / "out")
    with ZipFile(RELEASE / "pack.zip") as pack:
        packed = {name: len(pack.read(f"rows/{name}.tsv").splitlines()) for name in STORED}
    run_study(lake, tmp_path / "out/study.toml")
    assert counts(engine) == packed
    assert_as_released(engine, released)


@pytest.mark.parametrize(
    ("encoding", "sentence"), [("windows-1252", "Cafés serve tea."), ("koi8-r", "Утки летают.")]
)
def test_its_packs_item_file_may_be_in_any_encoding(lake, tmp_path, encoding, sentence):
    with ZipFile(RELEASE / "pack.zip") as old, ZipFile(tmp_path / "pack.zip", "w") as new:
        for name in old.namelist():
            contents = old.read(name).decode().replace("Paris is large.", sentence)
            new.writestr(name, contents.encode(encoding if "built/" in name else "utf-8"))
    unpack(lake, tmp_path / "pack.zip", tmp_path / "out")
    given = read_datasets(lake, path := tmp_path / "out/study.toml", read_study(path))
    assert given["built"].entries[-1].item.sentence == sentence


@pytest.mark.long
@pytest.mark.usefixtures("prefect_api")
def test_its_open_batch_is_collected_and_not_sent_again(lake, engine, monkeypatch):
    restore(lake, RELEASE / "lake.dump")
    held, api = json.loads((RELEASE / "batches.json").read_text()), ScriptedBatches(answer)
    api.batches[held["batch"]["id"]] = held["batch"]
    api.files[held["batch"]["input_file_id"]] = held["input"]
    monkeypatch.setenv("RELEASED_KEY", "not-a-key")
    with scripted_server(answer, api) as server:
        # The model's address is part of its id, so its client is sent to today's port.
        client, today = openai.OpenAI, {"base_url": server.url}
        monkeypatch.setattr(openai, "OpenAI", lambda **options: client(**options | today))
        run_study(lake, RELEASE / "waiting.toml")
    assert (server.seen, len(api.batches), len(api.paid)) == ([], 1, 27)
    assert counts(engine)["judgments"] == STORED["judgments"] + 27
