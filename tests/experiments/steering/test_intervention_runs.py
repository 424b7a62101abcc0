"""Pairs, mediation and erasure, from a study file to the report, on a known circuit."""

import io
import re

import pandas as pd
import pytest
import statsmodels.formula.api as smf
from bs4 import BeautifulSoup
from scipy.special import logit
from transformers import AutoModelForCausalLM

from engine.registry import report_sections
from engine.study.reading import read_study
from flows.admin.pack import pack_study
from flows.admin.unpack import unpack
from flows.runner.plan import make_plan
from flows.runner.run import run_study
from inference.errors import ModelError
from inference.interventions.steering import Steerer
from lake.errors import UserError
from lake.queries import query
from reporting.terminal.status import write_status
from reporting.terminal.summary import write_summary
from tests.experiments.steering.by_hand import TOP, rating_after
from tests.planted_circuit import SCALES, save_circuit
from tests.planted_model import SENTENCES
from tests.studies import write_study

QUESTIONS = "".join(
    f'[[custom_questions]]\nname = "{name}"\nwording = "short"\nstem = "{name}? {{sentence}}"\n'
    f'instruction = "Rate."\nscale = {scale}\n'
    for name, scale in SCALES.items()
)
STEERING = """[steering]
items = 24
layers = [1]
doses = [-1, 1]
factors = ["truth", "cause", "direct"]
fitted_to = ["expected"]
shuffled_directions = 12
held_out = false
"""
FURTHER = 'pairs = [["truth", "direct"], ["cause", "direct"]]\nmediator = "truth"\nerase = true'


def write(folder, model, further=FURTHER):
    items = "sentence,generic_type\n" + "".join(f"{s},feature\n" for s in SENTENCES)
    models = [{"id": model, "batch_tokens": 8000}]
    return write_study(
        folder, items=items, top=TOP, models=models, tail=QUESTIONS + STEERING + further
    )


@pytest.fixture(scope="module")
def circuit(tmp_path_factory):
    return save_circuit(tmp_path_factory.mktemp("circuit"))


@pytest.fixture(scope="module")
def study(module_lake, module_engine, prefect_api, circuit, tmp_path_factory):
    """The first run is stopped among the interventions."""
    path = write(tmp_path_factory.mktemp("study"), circuit)
    before, steer, batches = make_plan(module_lake, path), Steerer.steer, []

    def fail_once(self, pushes, *rest):
        is_further = any(push.clamps for push in pushes)
        if is_further and sum(further for further, _ in batches) == 2:
            batches.append((True, 0))
            raise ModelError("the card fell out")
        batches.append((is_further, len(pushes)))
        return steer(self, pushes, *rest)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Steerer, "steer", fail_once)
        with pytest.raises(UserError, match="the card fell out"):
            run_study(module_lake, path)
        stopped = query(module_engine, "select distinct status from report.mediation_effects").rows
        run_study(module_lake, path)
    return {"path": path, "before": before, "stopped": stopped, "batches": batches}


@pytest.fixture
def table(study, module_engine):
    return lambda name: pd.DataFrame(query(module_engine, f"select * from {name}").records())


@pytest.mark.long
def test_a_planted_interaction_is_found_and_pushes_that_add_up_show_none(table):
    rows = table("report.joint_effects").set_index("factor")
    planted, additive = rows.loc["truth"], rows.loc["cause"]
    assert max(planted["ci_high"], planted["log_odds_high"]) < 0
    assert planted["p_shuffled_adjusted"] < 0.05 < additive["p_shuffled_adjusted"]
    assert abs(planted["estimate"]) > 4 * planted["random_rms"]
    assert rows.loc["random", "second_factor"] == "random_2"

    grid = table("marts.joint_judgments").query("factor == 'truth'")
    assert len(grid) == 24 * 9
    grid["log_odds"] = logit((grid["expected_rating"] + 3) / 6)
    for outcome, column in (("expected_rating", "estimate"), ("log_odds", "log_odds")):
        fit = smf.ols(f"{outcome} ~ dose * second_dose + sentence", grid).fit()
        assert planted[column] == pytest.approx(fit.params["dose:second_dose"])


@pytest.mark.long
def test_a_stored_pair_equals_a_plain_hook(table, circuit):
    model = AutoModelForCausalLM.from_pretrained(circuit, attn_implementation="eager")
    directions = table("marts.directions").set_index("factor")
    truth, direct = (
        pd.Series(directions.loc[name, "vector"]) * directions.loc[name, "typical_distance"]
        for name in ("truth", "direct")
    )
    grid = table("marts.joint_judgments").query("factor == 'truth'")
    for row in grid[grid["sentence"] == grid["sentence"].min()].itertuples():
        shift = (row.dose * truth + row.second_dose * direct).to_numpy()
        wanted = rating_after(model, row.sentence, 1, shift)
        assert row.expected_rating == pytest.approx(wanted, abs=0.01)


@pytest.mark.long
def test_full_mediation_and_none_come_back_as_such(table):
    rows = table("report.mediation_effects").set_index("factor")
    shares = rows["estimate"].to_dict()
    assert shares == pytest.approx({"truth": 1, "cause": 1, "direct": 0}, abs=0.15)
    assert rows["random_share"].abs().max() < 0.3
    held = table("marts.mediated_judgments").query("factor == 'cause'").fillna({"held": ""})
    slopes = (held["expected_rating"] * held["dose"]).groupby(held["held"]).mean()
    assert list(rows.loc["cause", ["total", "remaining", "random_remaining"]]) == pytest.approx(
        list(slopes[["", "truth", "random"]])
    )


@pytest.mark.long
def test_an_erased_factor_loses_its_weight_on_items_that_the_eraser_never_saw(table):
    row = table("report.erasure_effects").set_index("factor").loc["direct"]
    assert abs(row["weight_after"]) < 0.3 * row["weight_before"]
    assert row["p_shuffled_adjusted"] < 0.05
    assert abs(row["shuffled_fall"]) < 0.3 * row["estimate"]
    assert row["erased_valid_mass"] == pytest.approx(row["baseline_valid_mass"], abs=0.03)
    assert (row["n"], set(table("core.erasers")["n"])) == (20, {20})

    erased = table("marts.erased_judgments").query("factor == 'direct' and control.isna()")
    ratings = table("marts.judgments").pivot(
        index="sentence", columns="question", values="expected_rating"
    )
    rows = erased.join(ratings, on="sentence")
    for outcome, column in (
        ("baseline_rating", "weight_before"),
        ("expected_rating", "weight_after"),
    ):
        fit = smf.ols(f"{outcome} ~ truth + cause + direct", rows).fit()
        assert row[column] == pytest.approx(fit.params["direct"] * rows["direct"].std())


@pytest.mark.long
def test_the_plan_counts_them_and_a_stopped_run_computes_none_twice(module_lake, study, table):
    done = sum(count for _, count in study["batches"])
    assert done == len(table("core.steered_judgments"))
    assert done <= study["before"].models[0].work[-1].missing < 1.1 * done
    assert study["stopped"] == [("the model did not finish",)]
    assert make_plan(module_lake, study["path"]).is_complete


@pytest.mark.long
def test_the_status_counts_them(study, table, module_engine):
    kinds = {"trials": "prompt_id", "steering_trials": "push_id", "intervention_trials": "push_id"}
    stored = [table(f"core.{name}")[key].count() for name, key in kinds.items()]
    write_status(module_engine, out := io.StringIO())
    assert all(stored)
    assert str(sum(stored)) in re.findall(r"\d+", out.getvalue().replace(",", ""))


@pytest.mark.long
def test_the_report_and_the_terminal_tell_them(study, module_lake):
    folder = module_lake.report_folder("ducks")
    text = BeautifulSoup((folder / "index.html").read_text(), "html.parser").text
    for topic, numbers in {
        "the interaction of pushes along truth and direct": r"b = −0\.1",
        "the part that truth has in the effect of cause": r"share mediated = (0\.9|1\.[01])",
        "the effect of erasing direct on its weight in acceptability": r"fall = 0\.1",
    }.items():  # this model puts little probability on the scale
        assert re.search(rf"{topic} is inconclusive: [^)]*low valid mass\); {numbers}", text)
    assert "LEACE" in text
    for name in ("pairs-of-pushes", "mediation", "erasure"):
        assert (folder / f"figures/mine.{name}.pdf").exists()
    write_summary(module_lake, "ducks", out := io.StringIO(), report_sections())
    assert all(title in out.getvalue() for title in ("Pairs of", "Mediation:", "Erasure:"))


@pytest.mark.long
def test_a_pack_carries_them(module_lake, study, other_lake, tmp_path):
    pack_study(module_lake, "ducks", tmp_path / "pack.zip")
    unpack(other_lake, tmp_path / "pack.zip", tmp_path / "out")
    assert make_plan(other_lake, tmp_path / "out/study.toml").is_complete


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ('pairs = ["truth", "cause"]', "must be a list of pairs"),
        ('pairs = [["truth", "truth"]]', "paired with itself"),
        ('pairs = [["truth", "cause"], ["cause", "truth"]]', "cause with truth"),
        ('mediator = "factuality"', "factuality has no direction"),
    ],
)
def test_a_mistake_is_named(tmp_path, keys, message):
    with pytest.raises(UserError, match=message):
        read_study(write(tmp_path, "a/model", keys))
