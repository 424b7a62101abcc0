"""Planted judgments, with gaps and constants, against pandas on the same rows."""

from dataclasses import asdict

import numpy as np
import pandas as pd
import pytest
from sqlalchemy import text

from flows.runner.plan import make_plan
from flows.runner.register import register_study
from flows.runner.run import run_study
from flows.runtime.dbt_build import DbtSession, building
from inference.answers.judgments import Judgment
from lake.errors import UserError
from lake.locks import lock_study
from lake.publishing.publish import Build
from lake.queries import query
from lake.records.runs import record_run
from lake.tables.observations import judgments
from lake.writes import insert_new
from tests.analysis.by_hand import by_hand
from tests.processes import ends
from tests.studies import write_study
from tests.tiny_models import save_tiny

SCALES = {"acceptability": (-3, 3), "prevalence": (0, 100), "cue_validity": (-3, 3)}
GROUPS = {"a": "pair", "b": "pair", "flat": "lone"}
RANDOM = np.random.default_rng(0)
ITEMS = pd.DataFrame(
    {
        "sentence": [f"Things do {n}." for n in range(40)],
        "category": "a thing",
        "feature": [f"does {n}" for n in range(40)],
        "comparison": "an object",
        "generic_type": ["feature"] * 34 + ["is_a"] * 2 + [None] * 4,
        **{name: RANDOM.uniform(*scale, 40).round(2) for name, scale in SCALES.items()},
    }
).set_index("sentence")
ITEMS.iloc[:3, -2] = np.nan


def planted(rater, trial):
    low, high = SCALES[trial.what]
    if rater == "flat":
        return Judgment(written_rating=0, expected_rating=0.1, valid_mass=0.3)
    expected, mass = RANDOM.uniform(low, high), RANDOM.uniform()
    if RANDOM.uniform() < 0.15:
        return Judgment("No\0", written_reason="prose", expected_rating=expected, valid_mass=mass)
    return Judgment(written_rating=round(expected), expected_rating=expected, valid_mass=mass)


@pytest.fixture(scope="module")
def truth(module_lake, module_engine, prefect_api, tmp_path_factory):
    folder = tmp_path_factory.mktemp("marts")
    models = [
        {"name": name, "group": group, "id": save_tiny(folder / name, seed)}
        for seed, (name, group) in enumerate(GROUPS.items())
    ]
    top = f"questions = {list(SCALES)}"
    second = '[[datasets]]\nname = "bare"\npath = "bare.csv"\nbuild = false\n'
    ITEMS.drop(columns=list(SCALES)).head(12).to_csv(folder / "bare.csv")
    path = write_study(folder, items=ITEMS.to_csv(), models=models, top=top, tail=second)
    plan = make_plan(module_lake, path)
    register_study(plan)
    rows = [
        {
            "rater": model.name,
            "sentence": trial.entry.item.sentence,
            "question": trial.what,
            "prompt_id": trial.request.id,
            **asdict(planted(model.name, trial)),
        }
        for model in plan.models
        for trial in model.trials
        if trial.dataset == "mine"
    ]
    with (
        lock_study(module_engine, "ducks") as lock,
        record_run(lock, "ducks", settings={}, versions={}, hardware={}) as run_id,
        module_engine.begin() as connection,
    ):
        insert_new(connection, judgments, [{**row, "run_id": run_id} for row in rows])
    run_study(module_lake, path)
    return pd.DataFrame(rows)


def wide(truth, rater, measure):
    rows = truth[truth.rater == rater]
    return rows.pivot_table(f"{measure}_rating", "sentence", "question").reindex(ITEMS.index)


def of_type(generic_type):
    return ITEMS.index if generic_type == "all" else ITEMS.index[ITEMS.generic_type == generic_type]


def records(engine, table, condition="true"):
    return query(engine, f"select * from {table} where dataset = 'mine' and {condition}").records()


def test_agreement_equals_pandas(truth, module_engine):
    rows = records(module_engine, "marts.human_agreement")
    assert len(rows) == 3 * 3 * 2 * 3
    for row in rows:
        model = wide(truth, row["rater"], row["measure"])[row["question"]]
        pairs = pd.concat([model, ITEMS[row["question"]]], axis=1).loc[of_type(row["generic_type"])]
        assert row["n"] == len(pairs.dropna())
        if row["generic_type"] == "is_a":
            assert (row["r"], row["status"]) == (None, "too few items: needs 3")
        elif row["rater"] == "flat":
            assert (row["r"], row["status"]) == (None, "constant ratings")
        else:
            assert row["r"] == pytest.approx(pairs.corr().iloc[0, 1], abs=1e-12)


def test_summaries_equal_pandas(truth, module_engine):
    wanted = truth.groupby(["rater", "question"]).agg(
        n_asked=("sentence", "size"),
        n_written=("written_rating", "count"),
        mean_written=("written_rating", "mean"),
        mean_expected=("expected_rating", "mean"),
        mean_valid_mass=("valid_mass", "mean"),
    )
    found = pd.DataFrame(records(module_engine, "marts.question_summaries"))
    found = found.set_index(["rater", "question"]).sort_index()
    pd.testing.assert_frame_equal(found[wanted.columns], wanted)


@pytest.mark.parametrize("source", ["own", "human", "group"])
@pytest.mark.parametrize("measure", ["written", "expected"])
@pytest.mark.parametrize("generic_type", ["feature", "all"])
def test_the_interaction_takes_its_predictors_from_the_right_rater(
    truth, module_engine, source, measure, generic_type
):
    own = wide(truth, "b", measure)
    predictors = {"own": own, "human": ITEMS, "group": (own + wide(truth, "a", measure)) / 2}[
        source
    ]
    data = predictors[["prevalence", "cue_validity"]].assign(a=own.acceptability)
    data = data.loc[of_type(generic_type)].dropna()
    weights, *_ = by_hand(data.a, data.prevalence, data.cue_validity)
    condition = (
        f"(rater, analysis, predictors_from, measure, generic_type) = "
        f"('b', 'interaction', '{source}', '{measure}', '{generic_type}')"
    )
    found = {r["term"]: r for r in records(module_engine, "report.regression_terms", condition)}
    terms = ["prevalence", "cue_validity", "prevalence:cue_validity"]
    assert [found[term]["estimate"] for term in terms] == pytest.approx(weights, abs=1e-9)
    assert found["prevalence"]["n"] == len(data)


def test_what_cannot_be_estimated_says_why(truth, module_engine):
    statuses = query(
        module_engine,
        "select distinct predictors_from, status, estimate from report.regression_terms where "
        "(dataset, rater, generic_type, analysis) = ('bare', 'flat', 'all', 'interaction') "
        "order by 1",
    )
    assert statuses.rows == [
        ("group", "fewer than two models in the group have ratings", None),
        ("human", "no human ratings", None),
        ("others", "fewer than two models in the group have ratings", None),
        ("own", "constant ratings of acceptability, prevalence, cue_validity", None),
    ]
    agreement = "select distinct status from marts.human_agreement where dataset = 'bare'"
    assert query(module_engine, agreement).rows == [("no human ratings",)]


def test_every_table_and_column_is_described(truth, module_engine):
    undescribed = """
        select relname, attname from pg_class join pg_attribute on attrelid = oid
        where relnamespace::regnamespace::text in ('core', 'marts', 'report')
            and relkind = 'r' and attnum > 0 and not attisdropped and relname != 'schema_version'
            and (col_description(oid, attnum) is null or obj_description(oid) is null)
    """
    assert query(module_engine, undescribed).rows == []


def test_a_build_stops_with_its_run_and_a_waiting_run_goes_on(module_lake, truth, module_engine):
    waiting = "select from pg_stat_activity where (application_name, wait_event_type) = (%s, %s)"
    with DbtSession(module_lake, "ducks") as other:
        with DbtSession(module_lake, "geese") as stopped, module_engine.begin() as connection:
            connection.execute(text("lock core.study_datasets"))
            stopped.begin("build")
            while not query(module_engine, waiting, ["dbt", "Lock"]).rows:
                assert not ends(stopped.link.greeting["pid"], seconds=0.05)
            stopped.close()
            assert ends(other.link.greeting["pid"])
        with building(module_lake, "ducks", other):
            pass
    built = Build(module_engine, "ducks").records("select distinct study from {0}.judgments")
    assert built == [{"study": "ducks"}]


def test_a_failed_data_test_shows_its_rows_and_publishes_nothing(module_lake, truth, module_engine):
    with module_engine.begin() as connection:
        connection.execute(
            text("update core.judgments set written_rating = 777 where written_rating = 3")
        )
    failure = pytest.raises(UserError, match=r"(?s)judgments_are_on_the_scale.*777")
    with failure, building(module_lake, "ducks"):
        pass
    assert not query(module_engine, "select from marts.judgments where written_rating = 777").rows
