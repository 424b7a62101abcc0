"""The steering experiment, from a study file to the published tables, on a planted model."""

import io
import re
import shutil
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from scipy import stats
from transformers import AutoModelForCausalLM

from engine.job import Job
from engine.registry import report_sections
from experiments.steering.experiment import PUSHES
from experiments.steering.stage.pushes import push_rows
from flows.runner.plan import make_plan
from flows.runner.run import run_study
from flows.runner.summary import notes, work_table
from inference.errors import ModelError
from inference.interventions.steering import Steerer
from lake.errors import UserError
from lake.queries import query
from reporting.page.writer import write_report
from reporting.terminal.summary import write_summary
from tests.experiments.steering.by_hand import TOP, prompt, rating_after
from tests.inference import oracle
from tests.planted_model import PLANTED, SENTENCES, save_planted
from tests.studies import write_study

pytestmark = pytest.mark.usefixtures("prefect_api")

FACTORS = ["danger", "factuality", "luck", "flat"]
SCALES = {
    "acceptability": [-3, 3],
    "factuality": [-3, 3],
    "danger": [5, 7],
    "luck": [8, 9],
    "flat": [1, 2],
}
QUESTIONS = "".join(
    f'[[custom_questions]]\nname = "{name}"\nwording = "short"\nstem = "{name}? {{sentence}}"\n'
    f'instruction = "Rate."\nscale = {scale}\n'
    for name, scale in SCALES.items()
)
ITEMS = "sentence,generic_type\nDogs are mammals.,is_a\n" + "".join(
    f"{s},feature\n" for s in SENTENCES
)
FEW = 'build = false\n[[datasets]]\nname = "few"\npath = "ducks.csv"\nbuild = false\nlimit = 5'


def progress_of(lake, path):
    return make_plan(lake, path).models[0].stages[PUSHES].progress


def write(folder, model, layers=(1, 2), more="", name="ducks", factors=FACTORS):
    steering = (
        f"[steering]\nitems = 32\nlayers = {list(layers)}\nfactors = {factors}\n"
        f"doses = [-1, -0.5, 0, 0.5, 1]\nrandom_directions = 4\n{more}"
    )
    models = [{"id": model, "batch_tokens": 8000}]
    dataset = FEW.replace("ducks", name)
    tail = QUESTIONS + steering
    return write_study(
        folder, name=name, items=ITEMS, top=TOP, dataset=dataset, models=models, tail=tail
    )


@pytest.fixture(scope="module")
def planted(tmp_path_factory):
    return save_planted(tmp_path_factory.mktemp("planted"))


@pytest.fixture(scope="module")
def study(module_lake, prefect_api, planted, tmp_path_factory):
    """Run in two goes: the first is stopped in the sweep, and its cached states are then lost."""
    path = write(tmp_path_factory.mktemp("study"), planted)
    before, steer, batches = make_plan(module_lake, path), Steerer.steer, []

    def fail_once(self, pushes, *rest):
        batches.append(len(pushes))
        if len(batches) == 3:
            raise ModelError("the card fell out")
        return steer(self, pushes, *rest)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Steerer, "steer", fail_once)
        with pytest.raises(UserError, match="the card fell out"):
            run_study(module_lake, path)
        shutil.rmtree(module_lake.folder / "states")
        between = make_plan(module_lake, path)
        run_study(module_lake, path)
    return {"path": path, "before": before, "between": between, "batches": batches}


@pytest.fixture
def table(study, module_engine):
    def read(name, where="fitted_to = 'expected'", dataset="mine"):
        statement = (
            f"select * from {name} where study = 'ducks' and dataset = '{dataset}' and {where}"
        )
        result = query(module_engine, statement)
        assert result.rows
        return pd.DataFrame(result.rows, columns=result.columns)

    return read


@pytest.fixture(scope="module")
def plain(planted):
    return AutoModelForCausalLM.from_pretrained(planted, attn_implementation="eager")


def states(model, question, sentences, layer=1):
    prompts = (prompt(question, sentence) for sentence in sentences)
    return np.array(
        [oracle.block_outputs(model, ids)[layer - 1, at].numpy() for ids, at in prompts]
    )


def test_the_planted_direction_and_its_sign_are_recovered(table):
    directions = table("marts.directions", "layer = 1").set_index(["fitted_to", "factor"])
    for place in [("expected", "factuality"), ("expected", "danger"), ("written", "factuality")]:
        assert directions.loc[place, "vector"] @ PLANTED[place[1]] > 0.9
        assert directions.loc[place, "cv_r"] > 0.7
    for name in ("steering_effects", "held_out_effects", "swap_effects"):
        effects = table(f"report.{name}", "fitted_to = 'expected' and layer = 1").set_index(
            "factor"
        )
        found = effects.loc["factuality"]
        assert found["ci_low"] > 0.3
        assert (found["health"] is None or pd.isna(found["health"]), found["peak_factor"]) == (
            True,
            "factuality",
        )
        assert effects.loc[["danger", "luck"], "effect"].abs().max() < 0.15 * found["effect"]
        assert "does not predict held-out ratings" in effects.loc["luck", "health"]
    effects = table("report.steering_effects", "fitted_to = 'expected' and status = 'ok'")
    assert set(effects.query("is_headline")["layer"]) == {1}
    assert effects.query("layer == 2")["effect"].abs().max() < 1e-5
    assert set(effects.query("p_random < 0.05 and layer == 1")["factor"]) == {"factuality"}


def test_directions_equal_a_plain_regression(table, plain):
    ratings = table("marts.judgments", "generic_type = 'feature'")
    ratings = ratings.pivot(index="sentence", columns="question", values="expected_rating")
    z = (ratings[FACTORS[:3]] - ratings[FACTORS[:3]].mean()) / ratings[FACTORS[:3]].std()
    directions = table("marts.directions", "layer = 1 and fitted_to = 'expected'").set_index(
        "factor"
    )
    pushed = states(plain, "acceptability", z.index)
    vectors = {}
    for factor in z:
        fitted = sm.OLS(states(plain, factor, z.index), sm.add_constant(z)).fit()
        vectors[factor] = fitted.params.loc[factor] / np.linalg.norm(fitted.params.loc[factor])
        assert directions.loc[factor, "vector"] == pytest.approx(list(vectors[factor]), abs=1e-4)
        distance = np.linalg.norm(pushed - pushed.mean(0), axis=1).mean()
        assert directions.loc[factor, "typical_distance"] == pytest.approx(distance, rel=1e-5)
    pair = (
        "layer = 1 and other_fitted_to = 'expected' and (factor, other_factor) = ('danger', 'luck')"
    )
    [cosine] = table("marts.direction_cosines", pair)["cosine"]
    assert cosine == pytest.approx(vectors["danger"] @ vectors["luck"], abs=1e-4)


def test_steered_ratings_equal_a_plain_hook_and_dose_zero_changes_nothing(table, plain):
    rows = table("marts.steered_judgments", "true").merge(table("marts.directions", "true"))
    assert rows["sentence"].nunique() == 32
    assert "Dogs are mammals." not in set(rows["sentence"])
    for row in rows.query("layer == 1").sample(20, random_state=0).itertuples():
        shift = row.dose * row.typical_distance * np.array(row.vector)
        wanted = rating_after(plain, row.sentence, row.layer, shift)
        assert row.expected_rating == pytest.approx(wanted, abs=0.01)
    unpushed = rows.query("dose == 0")
    assert list(unpushed["expected_rating"]) == pytest.approx(
        list(unpushed["baseline_rating"]), abs=1e-5
    )


def by_kind(test, *groups):
    """A t test's p and interval, where sentences that differ only in case are of one kind."""
    signed = [sign * each for sign, each in zip((1, -1), groups, strict=False)]
    effect = sum(each.mean() for each in signed)
    parts = pd.concat((each - each.mean()) / len(each) for each in signed).groupby(str.casefold)
    error, freedom = abs(effect / test.statistic), test.df
    if parts.ngroups < 0.95 * parts.size().sum():
        kinds = parts.size().sum() ** 2 / (parts.size() ** 2).sum()
        error = max(error, np.sqrt((parts.sum() ** 2).sum() * kinds / (kinds - 1)))
        freedom = min(freedom, kinds - 1)
    ends = stats.t.interval(0.95, freedom, effect, error)
    return [2 * stats.t.sf(abs(effect) / error, freedom), *ends]


def test_effects_equal_a_plain_computation(table):
    here = "fitted_to = 'expected' and layer = 1"
    for source, published in [
        (table("marts.steered_judgments", here), "steering_effects"),
        (table("marts.held_out_judgments", "stage = 'held_out'"), "held_out_effects"),
    ]:
        rows = source.assign(change=source["expected_rating"] - source["baseline_rating"])
        slopes = rows.groupby(["factor", "sentence"]).apply(
            lambda g: np.polyfit(g["dose"], g["change"], 1)[0]
        )
        effects = table(f"report.{published}", f"{here} and status = 'ok'").set_index("factor")
        means = slopes.groupby("factor").mean()
        assert dict(effects["effect"]) == pytest.approx(dict(means))
        danger = effects.loc["danger"]
        wanted = by_kind(stats.ttest_1samp(slopes["danger"], 0), slopes["danger"])
        assert list(danger[["p_value", "ci_low", "ci_high"]]) == pytest.approx(wanted)
        assert danger["random_rms"] == pytest.approx(
            np.sqrt((means.filter(like="random") ** 2).mean())
        )
    rows = table("marts.steered_judgments", f"{here} and factor = 'factuality' and dose = -1")
    [found] = table(
        "marts.dose_responses", f"{here} and factor = 'factuality' and dose = -1"
    ).itertuples()
    assert found.mean_change == pytest.approx(
        (rows["expected_rating"] - rows["baseline_rating"]).mean()
    )
    assert found.mean_valid_mass == pytest.approx(rows["valid_mass"].mean())


def test_only_the_planted_factor_beats_its_shuffled_controls(table, module_engine, tmp_path):
    for name, fitted_on, items, layers in [
        ("steering_effects", "all", 40, 2),
        ("held_out_effects", "training", 20, 1),
    ]:
        effects = table(f"report.{name}", "fitted_to = 'expected' and shuffled_directions > 0")
        effects = effects.set_index("factor").sort_index()
        assert (list(effects.index), set(effects["layer"])) == (FACTORS[:3], {1})
        assert list(effects.query("p_shuffled_adjusted < 0.05").index) == ["factuality"]
        where = f"fitted_to = 'expected' and fitted_on = '{fitted_on}'"
        for factor, null in table("marts.shuffled_effects", where).groupby("factor"):
            found, unscaled = effects.loc[factor], null["effect"] * null["relative_length"]
            spreads = [np.sqrt(np.mean(each**2)) for each in (null["effect"], unscaled)]
            assert (found["shuffled_directions"], len(null)) == (20, 20)
            assert found["shuffled_rms"] == pytest.approx(spreads[0])
            t = stats.t(1 / (1 / 20 + 1 / (items - 4)))
            assert found["p_shuffled"] == pytest.approx(2 * t.sf(abs(found.effect) / max(spreads)))
        wanted = np.minimum(stats.false_discovery_control(effects["p_shuffled"]) * layers, 1)
        assert list(effects["p_shuffled_adjusted"]) == pytest.approx(list(wanted))
    page = write_report(module_engine, "ducks", tmp_path, report_sections()).read_text()
    said = "For tiny, a push along factuality at layer 1 raised the acceptability"
    assert re.search(rf"{said}: b = [\d.]+ points per typical distance, 95% CI", page)
    assert f"{said} of held-out items" in page


def test_a_shuffled_control_equals_a_plain_regression_and_a_plain_hook(
    module_lake, study, table, plain
):
    [progress, _] = progress_of(module_lake, study["path"])
    rows = table("marts.judgments", "generic_type = 'feature'")
    sentences = rows.set_index("prompt_id")["sentence"]
    order = [sentences[each["danger"].prompt_id] for each in progress.design.part("all")]
    ratings = rows.pivot(index="sentence", columns="question", values="expected_rating").loc[order]
    shuffled = np.random.default_rng([0, 3]).permutation(ratings["factuality"].to_numpy())
    terms = sm.add_constant(ratings[FACTORS[:3]].assign(shuffled=shuffled))
    weights = sm.OLS(states(plain, "factuality", order), terms).fit().params.loc["shuffled"]
    pushed = states(plain, "acceptability", order)
    step = np.linalg.norm(pushed - pushed.mean(0), axis=1).mean() / np.linalg.norm(weights)
    doses = np.array([-1, -0.5, 0.5, 1])
    after = [
        [rating_after(plain, sentence, 1, dose * step * weights.to_numpy()) for dose in doses]
        for sentence in order[3:32:4]
    ]
    where = "(fitted_on, fitted_to, control) = ('all', 'expected', 'factuality, shuffled 3')"
    [found] = table("marts.shuffled_effects", where).itertuples()
    wanted = np.mean(after @ doses) / (doses @ doses)
    assert (found.n, found.effect) == (8, pytest.approx(wanted, abs=0.003))


def test_shuffled_controls_stay_out_of_other_tables(table):
    marts = ["directions", "dose_responses", "held_out_judgments", "swapped_judgments"]
    reports = ["steering_effects", "held_out_effects", "swap_effects"]
    for name in [*(f"marts.{m}" for m in marts), *(f"report.{r}" for r in reports)]:
        assert not table(name, "true")["factor"].str.contains("shuffled").any()


def test_held_out_items_choose_neither_the_direction_nor_the_layer(
    module_lake, study, table, module_engine
):
    stages = table("marts.held_out_judgments").groupby("stage")["sentence"].agg(set)
    assert len(stages["selection"]) == len(stages["held_out"]) == 16
    [design, _] = (progress.design for progress in progress_of(module_lake, study["path"]))
    training = {each["acceptability"].prompt_id for each in design.part("training")}
    prompts = table("marts.judgments", "question = 'acceptability'").set_index("sentence")[
        "prompt_id"
    ]
    assert training >= set(prompts[list(stages["selection"])])
    assert not training & set(prompts[list(stages["held_out"])])
    sizes = "select distinct n from core.study_directions join core.directions on id = direction_id"
    assert query(
        module_engine, f"{sizes} where (dataset, fitted_on) = ('mine', 'training')"
    ).rows == [(20,)]


def test_a_swap_gives_an_item_its_donors_position_and_nothing_else(table, plain):
    swaps = table("marts.swapped_judgments", "factor = 'factuality'")
    [vector] = table(
        "marts.directions", "(factor, layer, fitted_to) = ('factuality', 1, 'expected')"
    )["vector"]
    ratings = table("marts.judgments", "question = 'factuality'").set_index("sentence")[
        "expected_rating"
    ]
    ranked = list(
        ratings[table("marts.steered_judgments")["sentence"].unique()].sort_values().index
    )
    for row in swaps.itertuples():
        low, high = (row.sentence, row.donor)[:: 1 if row.moved == "up" else -1]
        assert low in ranked[:8]
        assert high in ranked[-8:]
        own, donor = states(plain, "acceptability", [row.sentence, row.donor]) @ vector
        wanted = rating_after(plain, row.sentence, 1, (donor - own) * np.array(vector))
        assert row.expected_rating == pytest.approx(wanted, abs=0.01)
    swaps = swaps.set_index("sentence")
    changes = (swaps["expected_rating"] - swaps["baseline_rating"]).groupby(swaps["moved"])
    [found] = table("report.swap_effects", "factor = 'factuality'").itertuples()
    assert (found.n, found.effect) == (
        16,
        pytest.approx(changes.mean()["up"] - changes.mean()["down"]),
    )
    up, down = map(changes.get_group, ("up", "down"))
    wanted = by_kind(stats.ttest_ind(up, down, equal_var=False), up, down)
    assert [found.p_value, found.ci_low, found.ci_high] == pytest.approx(wanted)


def test_the_headline_is_where_the_effect_is_largest_in_either_sign(module_lake, study):
    [progress, _] = progress_of(module_lake, study["path"])
    design, sweep = progress.design, [trial for trial in progress.trials if trial.stage == "sweep"]
    steered = {trial.push_id: trial.dose * {1: 0.01, 2: -0.3}[trial.spec.layer] for trial in sweep}
    baselines = {asked.prompt_id: 0.0 for asked in design.prompts}
    assert {peak.layer for peak in design.peaks(sweep, baselines, steered)} == {2}


def test_a_swap_with_oneself_moves_nothing(module_lake, study):
    [progress, _] = progress_of(module_lake, study["path"])
    swap = next(trial for trial in progress.trials if trial.donor)
    with_itself = replace(progress, missing={swap.push_id: swap._replace(donor=swap.item)})
    assert [row["shift"] for row in push_rows(Job(module_lake, 0, "tiny"), with_itself)] == [0]


@pytest.mark.parametrize(
    "name",
    [
        "marts.directions",
        "report.steering_effects",
        "report.held_out_effects",
        "report.swap_effects",
    ],
)
def test_what_cannot_be_estimated_says_why(table, name):
    where = " in the training half" * ("held_out" in name)
    assert set(table(name, "factor = 'flat' and fitted_to = 'expected'")["status"]) == {
        f"constant ratings of flat{where}"
    }
    assert set(table(name, "factor = 'factuality'", "few")["status"]) == {
        f"too few items: needs 10{where}"
    }
    if name.startswith("report"):
        assert set(table(name, "factor = 'random'", "few")["status"]) == {
            "no factor has a direction"
        }


def test_the_results_stand_beside_the_papers_and_are_printed(table, module_lake):
    compared = table(
        "report.paper_comparison", "term = 'factuality' and analysis in ('steering', 'swap')"
    )
    effects = table("report.steering_effects", "factor = 'factuality' and is_headline").set_index(
        "fitted_to"
    )
    [swap] = table("report.swap_effects", "factor = 'factuality'")["effect"]
    assert dict(zip(compared["paper_table"], compared["estimate"], strict=True)) == {
        "1": effects.loc["expected", "effect"],
        "13": effects.loc["written", "effect"],
        "15": swap,
    }
    write_summary(module_lake, "ducks", out := io.StringIO(), report_sections())
    assert f"{swap:.3f}" in out.getvalue()


def test_a_stopped_run_goes_on_and_no_push_is_computed_twice(
    module_lake, study, module_engine, monkeypatch
):
    def steering(plan):
        return next(row for row in work_table(plan).records() if row["work"] == "steered prompts")

    [(stored,)] = query(module_engine, "select count(*) from core.steered_judgments").rows
    batches = study["batches"]
    assert sum(batches) - batches[2] == stored
    assert steering(study["before"])["missing"] >= stored
    assert "steered prompts to compute" in "\n".join(notes(study["before"]))
    assert steering(study["between"])["stored"] == sum(batches[:2])
    after = steering(make_plan(module_lake, study["path"]))
    assert (after["stored"], after["missing"]) == (stored, 0)

    published = "select * from report.steering_effects order by dataset, fitted_to, factor, layer"
    before = query(module_engine, published).rows
    monkeypatch.setattr("inference.local.loading.load_model", None)
    run_study(module_lake, study["path"])
    again = query(module_engine, published).rows
    assert again == [pytest.approx(row) for row in before]


def test_only_what_changes_a_push_makes_it_missing(module_lake, study, planted, tmp_path):
    def missing(**changes):
        return len(progress_of(module_lake, write(tmp_path, planted, **changes))[0].missing)

    assert missing(name="another") == 0
    assert missing(layers=[1]) == 0
    assert missing(factors=FACTORS[::-1]) == 0
    assert missing(layers=[1, 3]) > 0
    assert missing(more="seed = 1") > 0
    assert missing(more="shuffled_directions = 0") == 0
    [progress, _] = progress_of(module_lake, study["path"])
    first = [t for t in progress.trials if t.spec.factor.endswith("shuffled 1")]
    assert missing(more="shuffled_directions = 21") == len(first) > 0
    with pytest.raises(UserError, match="it has 3 layers, so none is 4"):
        make_plan(module_lake, write(tmp_path, planted, layers=[4])).check_someone_takes_part()
