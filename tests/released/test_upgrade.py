"""What a release stored opens, and its study computes and pays for nothing again."""

import tomllib
from collections import Counter
from dataclasses import dataclass, replace
from pathlib import Path

import pytest
from scipy import stats

from engine.registry import report_sections
from engine.study.reading import check_study, read_study
from experiments.steering.experiment import PUSHES
from flows.runner.plan import make_plan
from flows.runner.run import run_study
from lake.admin.backup import restore
from lake.queries import query
from lake.records.materials import Dataset, Entry, Item, Outcome, Question
from lake.records.text_requests import TextRequest
from reporting.page.writer import write_report
from tests.released.upgrading import FILLED_BY_MIGRATION, kept_as_released, without_group_tests
from tests.rows import assert_same, published

RELEASE = Path(__file__).with_name("eae9f46")
OBSERVATIONS = ["judgments", "readings", "directions", "steered_judgments", "requests"]
MATERIALS = ["items", "questions", "raters", "datasets", "prompts", "probes", "pushes"]
# Since that release: folds and resamples no longer follow the order of a file's rows, health has
# more checks, a custom question goes by the study's wording, each term's tests are a family,
# `sign_holds` needs evidence, and the ordered logit is fitted to more digits.
REDONE = ["report.held_out_fits", "report.noise_ceilings", "marts.raters", *FILLED_BY_MIGRATION]
REDONE += ["marts.trials"]  # a rater's measure follows its health, so they are compared apart
CORRECTED = [
    *("ci_low", "ci_high", "health", "problems", "problem_codes", "n_low_mass", "other_models"),
    *("wording", "asked_wording", "p_adjusted", "family", "sign_holds"),
]
KINDS = ["dataset", "rater", "predictors_from", "analysis", "term", "generic_type", "measure"]
KINDS += ["paper_table", "paper_dataset", "paper_measure", "paper_rater"]


def as_released(tables, released, ordinal):
    """The ordered logit's rows or the rest, without the tables, columns and rows that are new."""
    found = {}
    for name, old in released.items():
        filled = [column for column in old[0] if any(row[column] is not None for row in old)]
        kinds = {tuple(row.get(k) for k in KINDS) for row in old}
        found[name] = [
            {column: row[column] for column in filled}
            for row in tables[name]
            if tuple(row.get(k) for k in KINDS) in kinds
            and (row.get("analysis") == "interaction_ordinal") == ordinal
        ]
    return {name: rows for name, rows in found.items() if rows and name not in REDONE}


@pytest.fixture(scope="module")
def kept(tmp_path_factory):
    return kept_as_released(tmp_path_factory.mktemp("kept") / "study")


@pytest.fixture(scope="module")
def restored(module_lake, module_engine):
    restore(module_lake, RELEASE / "lake.dump")
    return module_engine


def test_each_kind_of_id_is_the_one_that_the_release_stored(kept, module_lake, restored):
    plan = make_plan(module_lake, kept)
    causal, masked, hosted = plan.models
    [steered, _] = causal.stages[PUSHES].progress
    design = steered.design
    questions = plan.study.known_questions()

    def least(model, **equal):
        trials = (trial for trial in model.trials if equal.items() <= trial.columns.items())
        return min(trial.request.id for trial in trials if trial.request)

    def push(stage):
        return min(trial.push_id for trial in steered.trials if trial.stage == stage)

    found = {
        "b0297124-e5e8-fe5c-8d2c-1315a443402a": plan.datasets["mine"].entries[1].item.id,
        "5be13bdb-0670-aa9d-ec49-198e38726f70": questions["danger"].id,
        "47fb601d-30cb-c97e-ebd0-c047f43c1626": causal.model.rater.id,
        "c2758598-0776-53e0-acb2-bdc482951f9e": hosted.model.rater.id,
        "94cf1617-0d04-a865-9c69-87ac51532b83": plan.datasets["mine"].id,
        "d43506e9-7f1b-9380-108e-64fa2f204d50": plan.datasets["built"].id,
        "00c24a0a-297c-46cb-8044-36f0c6aa6bd7": least(causal, purpose="rating"),
        "02517edc-d36c-fc42-c569-183988bff25d": least(causal, purpose="explanation"),
        "01489503-5fb7-3664-c146-fbb54a3d026a": least(hosted, purpose="rating"),
        "00cda12a-fef9-c69b-f685-15b15bc6d8dc": least(hosted, purpose="explanation"),
        "02385b21-a2bf-eb19-886d-4760e32e5e0d": least(hosted, purpose="check"),
        "00a48536-8e09-c0bd-9bb5-85e555aede68": least(causal, measure="surprisal"),
        "0239824d-4a76-cc96-f5ee-c099f121b55e": least(masked, measure="quantifier"),
        "008fb4a1-84c1-6e5f-1876-f6b34ae3ae03": least(masked, measure="similarity"),
        "00575046-dd5b-ade8-dae5-eb5773b3af36": min(map(design.state_key, design.prompts)),
        "7349e85a-3dc1-9b7b-4f9a-ef0bf2df3efe": design.directions["all", "expected", "danger", 1],
        "47634651-9ad1-ecae-65bd-52d0002e8b49": design.directions["all", "expected", "random", 1],
        "02654db7-0aec-c6ef-7292-9ae64abb341e": push("sweep"),
        "77255a1d-f262-be5f-4a9c-da5a15b88056": push("swap"),
    }
    assert list(map(str, found.values())) == list(found)


def test_a_new_field_changes_no_id():
    def grown(value):
        @dataclass(frozen=True)
        class Grown(type(value)):
            language: str = "en"

        return Grown(**vars(replace(value)))

    item, question = Item("Ducks lay eggs."), Question("q", "w", "{sentence}?", "Rate.", 1, 7)
    for value in (item, question, TextRequest(item.id, 1, "text", (1, 2), 0, 2)):
        assert grown(value).id == value.id
    outcomes = (Outcome(), grown(Outcome()))
    assert len({Dataset("s", [Entry(item, outcome=each)]).id for each in outcomes}) == 1


def test_a_new_builder_leaves_used_items_alone_until_asked(
    kept, module_lake, restored, monkeypatch, caplog
):
    monkeypatch.setattr("lake.records.builds.BUILDER_VERSION", 99)
    monkeypatch.setattr("ingest.builder.build.build_items", None)
    study = read_study(kept)
    assert make_plan(module_lake, kept).is_complete
    assert "2 item(s) stay as an earlier builder made them" in caplog.text
    afresh = [dataset.model_copy(update={"rebuild": True}) for dataset in study.file.datasets]
    with pytest.raises(TypeError, match="not callable"):
        make_plan(module_lake, kept, study=study.with_keys(datasets=afresh))


def test_its_report_is_drawn_before_any_run(restored, tmp_path):
    health = query(restored, "select problems, problem_codes from marts.rater_health").rows
    assert ("low parse rate", ["low_parse_rate"]) in health
    assert all(len(codes) == len(text.split(", ")) for text, codes in health if text)
    assert (None, []) in health
    assert (
        "causal (expected)"
        in write_report(restored, "released", tmp_path, report_sections()).read_text()
    )


def test_its_published_rows_have_the_columns_and_intervals_that_the_report_reads(restored):
    def distinct(columns, table):
        return set(query(restored, f"select distinct {columns} from report.{table}").rows)

    assert distinct("condition", "ratings") == {("",)}
    assert distinct("meaning = quantifier", "prevalence_by_quantifier") == {(True,)}
    assert distinct("n", "response_counts") == distinct("attribute", "item_attributes") == set()
    terms = "regression_terms where analysis = 'interaction' and status = 'ok'"
    for n, estimate, error, *ends in distinct("n, estimate, std_error, ci_low, ci_high", terms):
        assert ends == pytest.approx(stats.t.interval(0.95, n - 4, estimate, error))


@pytest.mark.usefixtures("prefect_api")
def test_the_released_study_runs_again_from_what_is_stored(
    kept, module_lake, restored, monkeypatch
):
    def counts():
        tables = [*OBSERVATIONS, *MATERIALS]
        return [query(restored, f"select count(*) from core.{t}").rows[0][0] for t in tables]

    before, stored = without_group_tests(published(restored, "released")), counts()
    assert all(stored)
    monkeypatch.setattr("inference.local.loading.load_model", None)
    monkeypatch.setattr("ingest.builder.build.build_items", None)
    monkeypatch.delenv("RELEASED_KEY", raising=False)  # without it, no request can be sent
    answers = "select dataset, sentence, rater, question, participant, reply from report.trials"
    migrated = Counter(query(restored, answers).rows)
    run_study(module_lake, kept)
    assert Counter(query(restored, answers).rows) == migrated != Counter()
    assert query(restored, "select run_id from core.publications").rows == [(2,)]
    assert counts() == stored
    after = without_group_tests(published(restored, "released"))
    assert [row["requests"] for row in after["marts.raters"] if row["requests"]] == [198]
    for ordinal, tolerance in ((False, 1e-9), (True, 1e-4)):
        tables = (as_released(each, before, ordinal) for each in (after, before))
        assert_same(*tables, ignored=CORRECTED, tolerance=tolerance)


@pytest.mark.long
@pytest.mark.usefixtures("prefect_api", "restored")
def test_rows_for_unasked_questions_follow_the_file_and_not_the_lakes_past(module_lake, kept):
    keys = tomllib.loads(kept.read_text())
    keys = {"datasets": keys["datasets"][:1], "questions": ["acceptability"]}
    for own in ({"name": "released"}, {"name": "new", "every_analysis": True}):
        run_study(module_lake, kept, study=check_study(keys | own, kept))
    whose = "select distinct study from report.regression_terms where analysis = 'all_factors'"
    assert query(module_lake.engine, whose).rows == [("new",)]
