"""Steering in a study with conditions, against a study that has a data set for each of them."""

import io
from itertools import product

import numpy as np
import pandas as pd
import pytest
import torch
from transformers import AutoModelForCausalLM

from engine.registry import report_sections
from experiments.steering.experiment import PUSHES
from flows.runner.plan import make_plan
from flows.runner.run import run_study
from inference.interventions.steering import Steerer
from lake.queries import query
from reporting.terminal.summary import write_summary
from tests.inference import oracle
from tests.planted_model import PLANTED, SENTENCES, save_planted
from tests.tiny_models import tiny_tokenizer, token_texts

pytestmark = pytest.mark.long

# The planted model reads these letters too, so they change its ratings and dilute a push.
ITEMS = pd.DataFrame({"sentence": SENTENCES, "generic_type": "feature"}).assign(
    other=[chr(0x100 + 7 * n % 40) if n % 13 else "" for n in range(40)],
    third=[chr(0x100 + (11 * n + 3) % 40) for n in range(40)],
)
CONTEXTS, HINTS = {"plain": "Well.", "told": ITEMS["other"]}, {"no": "So.", "yes": ITEMS["third"]}
CONDITIONS = """
[conditions]
context = { plain = "Well.", told = "{other}" }
hint = { no = "So.", yes = "{third}" }
rate = [10, 90]
"""
STUDY = """
name = "{name}"
experiments = ["steering"]
questions = ["acceptability", "unsteered"]
wordings = ["short"]
system = "Be brief."
preamble = "{{context}}"
{tables}
[steering]
items = 12
layers = [1, 2]
doses = [-1, 1]
factors = ["truth", "danger"]
shuffled_directions = 3

[[custom_questions]]
name = "acceptability"
wording = "short"
stem = "acceptability? {{sentence}}"
instruction = "Rate:"
datasets = {steered}

[[custom_questions]]
name = "truth"
stem = "truth? {{sentence}}"
instruction = "Say."
preamble = ""
answers = {{ N = 0, Y = 4 }}

[[custom_questions]]
name = "danger"
stem = "{{hint}} danger? {{sentence}}"
instruction = "Say."
preamble = ""
scale = [5, 7]
datasets = {with_danger}

[[custom_questions]]
name = "unsteered"
stem = "{rate} {{sentence}}"
instruction = "Say."
preamble = ""
scale = [8, 9]

[[models]]
name = "chat"
id = "{model}"
max_reply_tokens = 2
batch_tokens = 8000

[[models]]
name = "base"
id = "{model}"
template = "Q: {{prompt}}\\nRate: "
max_reply_tokens = 2
batch_tokens = 8000
"""
ALIKE = {
    **{f"{c}_{h}": ("mine", f"context={c}, hint={h}") for c, h in product(CONTEXTS, HINTS)},
    **{c: ("safe", f"context={c}") for c in CONTEXTS},
}
"""By the plain study's data set, the other's data set and condition."""


def write(folder, name, model, datasets, with_danger, conditions=""):
    tables = conditions
    for dataset, items in datasets.items():
        items.to_csv(folder / f"{dataset}.csv", index=False)
        tables += f'[[datasets]]\nname = "{dataset}"\npath = "{dataset}.csv"\nbuild = false\n'
    steered = [dataset for dataset in datasets if dataset != "unasked"]
    keys = {"steered": steered, "with_danger": with_danger, "rate": "{rate}" * bool(conditions)}
    (path := folder / f"{name}.toml").write_text(
        STUDY.format(name=name, model=model, tables=tables, **keys)
    )
    return path


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    """The planted one, which says N and Y a little more readily than 0 and 3."""
    folder = save_planted(tmp_path_factory.mktemp("planted"))
    model = AutoModelForCausalLM.from_pretrained(folder, attn_implementation="eager")
    digits, words = (tiny_tokenizer().convert_tokens_to_ids(list(each)) for each in ("03", "NY"))
    with torch.no_grad():
        model.model.embed_tokens.weight[words] = model.model.embed_tokens.weight[digits]
        model.lm_head.weight[words] = 1.001 * model.lm_head.weight[digits]
    model.save_pretrained(folder)
    return folder, model


@pytest.fixture(scope="module")
def runs(module_lake, prefect_api, model, tmp_path_factory):
    folder, steer, pushed = tmp_path_factory.mktemp("studies"), Steerer.steer, []
    datasets = {"mine": ITEMS, "safe": ITEMS, "unasked": ITEMS.head(3)}
    crossed = write(folder, "crossed", model[0], datasets, ["mine"], CONDITIONS)
    datasets = {}
    for name in ALIKE:
        context, _, hint = name.partition("_")
        datasets[name] = ITEMS.assign(context=CONTEXTS[context], hint=HINTS.get(hint))
    plain = write(folder, "plain", model[0], datasets, [name for name in ALIKE if "_" in name])

    def counting(self, pushes, *rest):
        pushed.extend(pushes)
        return steer(self, pushes, *rest)

    before = make_plan(module_lake, crossed)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Steerer, "steer", counting)
        run_study(module_lake, crossed)
        patch.setattr("reporting.page.writer.write_report", lambda *_, **__: None)
        module_lake.report_folder("plain").mkdir()
        run_study(module_lake, plain)
    return {"path": crossed, "before": before, "pushed": len(pushed)}


@pytest.fixture
def table(runs, module_engine):
    def read(name, where="true", study="crossed"):
        result = query(module_engine, f"select * from {name} where study = '{study}' and {where}")
        assert result.rows
        return pd.DataFrame(result.rows, columns=result.columns).drop(columns="study")

    return read


@pytest.mark.parametrize(
    "name",
    [
        *(f"report.{name}_effects" for name in ("steering", "held_out", "swap")),
        *(f"marts.{name}_judgments" for name in ("steered", "held_out", "swapped")),
        *("marts.directions", "marts.direction_cosines", "marts.dose_responses"),
        *("marts.shuffled_effects", "marts.steering_agreement", "core.study_directions"),
    ],
)
def test_each_condition_equals_a_study_with_its_prompts(table, name):
    found, plain = table(name), table(name, study="plain")
    assert set(plain["condition"]) == {""}
    plain[["dataset", "condition"]] = [ALIKE[dataset] for dataset in plain["dataset"]]
    if "claim" in found:  # its name ends with the condition
        found["claim"] = found["claim"].str.replace(r" \(context=.*", "", regex=True)
    keys = [c for c in found if c in ("layer", "dose") or isinstance(found[c][0], str)]
    found, plain = (rows.sort_values(keys, ignore_index=True) for rows in (found, plain))
    pd.testing.assert_frame_equal(found, plain, rtol=1e-9, atol=1e-12)


def test_the_conditions_differ_as_planted(table):
    rows = table("report.steering_effects", "factor = 'truth' and is_headline and dataset = 'mine'")
    assert (len(rows), set(rows["layer"])) == (2 * 2 * 4, {1})
    told = rows["condition"].str.contains("told")
    assert 0 < rows[told]["effect"].min() < rows[told]["effect"].max() < rows[~told]["effect"].min()
    assert set(table("marts.directions", "factor = 'random'").groupby("condition")["n"].max()) == {
        *(36, 40)
    }


def test_written_words_count_as_their_values(table):
    rows = table("marts.directions", "(factor, fitted_to, layer) = ('truth', 'written', 1)")
    assert set(rows["status"]) == {"ok"}
    assert (np.array(list(rows["vector"])) @ PLANTED["factuality"]).min() > 0.9


@pytest.mark.parametrize(
    ("rater", "start", "end"),
    [
        (
            "chat",
            "<s><|im_start|>system\nBe brief.<|im_end|>\n<|im_start|>user\n",
            "<|im_end|>\n<|im_start|>assistant\n",
        ),
        ("base", "<s>Be brief.\n\nQ: ", "\nRate:"),
    ],
)
def test_a_push_after_a_system_message_and_preamble_equals_a_plain_hook(
    table, model, rater, start, end
):
    here = f"(rater, condition, layer, factor) = ('{rater}', 'context=told, hint=no', 1, 'truth')"
    rows = table("marts.steered_judgments", here).merge(table("marts.directions", here))
    moved = rows[(rows["expected_rating"] - rows["baseline_rating"]).abs() > 0.1]
    for row in moved.merge(ITEMS).sample(4, random_state=0).itertuples():
        stem = f"{start}{row.other} acceptability? {row.sentence}"
        texts = [f"{stem} Rate:{end}", stem]
        ids, cut = tiny_tokenizer()(texts, add_special_tokens=False)["input_ids"]
        shift = row.dose * row.typical_distance * torch.tensor(row.vector)
        with oracle.pushing(model[1], 1, len(cut) - 1, shift):
            mass = oracle.exhaustive_distribution(model[1], ids, token_texts("single_digit"), -3, 3)
        assert row.expected_rating == pytest.approx(oracle.mean(mass), abs=0.01)


def test_what_conditions_share_is_counted_and_computed_once(module_lake, runs, module_engine):
    def count(where):
        statement = f"select count(*), count(distinct push_id) from core.steering_trials {where}"
        return query(module_engine, statement).rows[0]

    trials, pushes = count("where study = 'crossed'")
    assert runs["pushed"] == count("")[1] == pushes < trials
    work = [model.stages[PUSHES].work for model in make_plan(module_lake, runs["path"]).models]
    assert (sum(each.stored for each in work), sum(each.missing for each in work)) == (pushes, 0)
    first = runs["before"].models[0].stages[PUSHES]
    # Two layers, two doses, two factors and one control. All that have one context share that.
    sweeps, selection = 2 * 2 * 12 * (2 * 2 * 6 + 2), 2 * 2 * 6 * 6
    assert first.work.missing == sweeps + selection + sum(
        each.max_later_pushes for each in first.progress
    )


def test_two_levels_with_one_text_cost_as_much_as_one(module_lake, model, tmp_path):
    def steering(levels):
        conditions = f"[conditions]\ncontext = {levels}\nrate = [1]\n"
        datasets = {"mine": ITEMS.assign(hint="So.")}
        plan = make_plan(
            module_lake, write(tmp_path, "twins", model[0], datasets, ["mine"], conditions)
        )
        return plan.models[0].stages[PUSHES]

    one, two = steering('{ a = "Hm." }'), steering('{ a = "Hm.", b = "Hm." }')
    assert [each.design.condition for each in two.progress] == ["context=a", "context=b"]
    assert (two.work, one.work.stored) == (one.work, 0)


def test_a_question_that_is_not_asked_says_so(module_lake, runs, table, caplog):
    rows = table("report.steering_effects", "dataset = 'safe' and fitted_to = 'expected'")
    assert set(rows.query("factor == 'danger'")["status"]) == {"no ratings of danger"}
    assert rows.query("factor == 'truth'")["health"].str.contains("danger is not held").all()
    make_plan(module_lake, runs["path"])
    assert "chat is not steered on unasked, which `datasets` of acceptability" in caplog.text


def test_the_report_and_the_terminal_tell_the_conditions_apart(table, module_lake):
    write_summary(module_lake, "crossed", out := io.StringIO(), report_sections())
    lines = out.getvalue().partition("Steering:")[2].splitlines()
    here = "(factor, fitted_to) = ('truth', 'expected')"
    swaps = table("report.swap_effects", here).set_index(["rater", "condition"])["effect"]
    for row in table("report.steering_effects", f"{here} and is_headline").itertuples():
        words = (row.dataset, row.rater, row.condition, "expected", " truth  ")
        [line] = (line for line in lines if all(word in line for word in words))
        assert f"{row.effect:.3f}" in line
        assert f"{swaps[row.rater, row.condition]:.3f}" in line
    page = (module_lake.report_folder("crossed") / "index.html").read_text()
    assert "acceptability is not asked" in page
