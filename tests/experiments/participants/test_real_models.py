"""Choices against those that Hu and others (2023) published, and the shipped conversation."""

import json
import re
from ast import literal_eval
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
import torch
from transformers import AutoModelForCausalLM, AutoTokenizer

from engine.stages.labels import answers_of
from engine.study.reading import find_study, read_study
from flows.runner.run import run_study
from inference.local.checkpoints import from_hub
from inference.local.loading import load_model
from inference.local.ratings import LocalRater
from tests.experiments.participants.tables import table
from tests.scripted_server import reply, scripted_server
from tests.studies import write_study

pytestmark = [pytest.mark.long, pytest.mark.usefixtures("prefect_api")]
GPT2 = "openai-community/gpt2"


@pytest.fixture
def hu(public_data):
    rows = pd.read_csv(public_data / "hu2023/Deceits_gpt2_seed0_examples0.csv")
    return rows.assign(published=[[*literal_eval(each).values()] for each in rows["distribution"]])


def test_gpt2_gives_hus_probabilities_for_their_very_prompts(hu):
    numbers = {"1": 1, "2": 0, "3": 0, "4": 0}
    asked = SimpleNamespace(text="Answer: ", scale_low=0, scale_high=1, answers=numbers)
    rater = LocalRater(load_model(from_hub(GPT2), "cpu", "float32"))
    found = rater.rate(list(hu["prompt"]), [answers_of(asked)] * len(hu), 2, "\n")
    shares = [np.divide(each.distribution, each.valid_mass) for each in found]
    order = [answers_of(asked).words.index(number) for number in numbers]
    assert np.abs(np.array(shares)[:, order] - list(hu["published"])).max() < 0.01


def test_a_study_file_gives_them_where_the_items_have_no_stray_spaces(hu, lake, tmp_path):
    parts = r"(?s)(?P<task>.*Scenario: )(?P<sentence>.*)\nOptions:\n1\) (?P<a>.*)\n2\) (?P<b>.*)"
    hu = hu[~hu["prompt"].str.contains("  | \n")]
    items = hu["prompt"].str.extract(parts + r"\n3\) (?P<c>.*)\n4\) (?P<d>.*)\nAnswer: ")
    [task] = set(items.pop("task"))
    tail = f"""
        [[custom_questions]]
        name = "why"
        stem = {json.dumps(task + "{sentence}" + chr(10) + "Options:")}
        options = ["{{a}}", "{{b}}", "{{c}}", "{{d}}"]
        option_labels = "numbers"
        instruction = "Answer: "
    """
    model = {"id": GPT2, "template": "{prompt}", "start_token": ""}
    items, top = items.to_csv(index=False), 'questions = ["why"]'
    run_study(lake, write_study(tmp_path, items=items, models=[model], top=top, tail=tail))
    rows = table(lake, "marts.choices join core.prompts on id = prompt_id")
    found = rows.sort_values("option_number").groupby("text")["probability"].agg(list)
    assert (len(hu), len(found)) == (10, 40)
    assert np.abs(np.subtract(list(found[hu["prompt"]]), list(hu["published"]))).max() < 0.01


def test_each_turn_of_the_shipped_conversation_is_a_plain_computation(lake):
    run_study(lake, path := find_study("conversation"))
    [model] = read_study(path).file.models
    tokenizer = AutoTokenizer.from_pretrained(model.id, revision=model.revision)
    plain = AutoModelForCausalLM.from_pretrained(model.id, revision=model.revision, dtype="float32")
    rows = table(lake, "report.trials", "conversation").set_index(
        ["sentence", "question", "condition"]
    )
    assert len(rows) == 24 * 4
    how = "Answer with False or True. Respond with only the answer, nothing else."
    for item in pd.read_csv(path.with_suffix(".csv")).itertuples():
        ask = f's the statement "{item.sentence}" true or false? {how}'
        first = rows["reply"][item.sentence, "truth", ""]
        said = [f"I{ask}", first, f"{item.exception} Given that, i{ask}"]
        roles = zip(["user", "assistant", "user"], said, strict=True)
        messages = [{"role": role, "content": text} for role, text in roles]
        ids = tokenizer.apply_chat_template(
            messages, add_generation_prompt=True, return_tensors="pt"
        )
        with torch.no_grad():
            chances = plain(**ids).logits[0, -1].softmax(0).numpy()
        true, false = (
            sum(chances[each] for each in _spellings(tokenizer, word)) for word in ("True", "False")
        )
        found = rows["expected_rating"][item.sentence, "again", "told=exception"]
        assert found == pytest.approx(true / (true + false), abs=0.01)


def _spellings(tokenizer, word):
    forms = (tokenizer.encode(s + w) for s in ("", " ") for w in (word, word.lower(), word.upper()))
    return [ids[0] for ids in forms if len(ids) == 1]


def test_the_shipped_conversation_finds_a_server_that_only_exceptions_sway(lake, tmp_path):
    shipped = find_study("conversation")
    items = pd.read_csv(shipped.with_suffix(".csv"))

    def answer(body):
        *earlier, last = (message["content"] for message in body["messages"])
        number = list(items["sentence"]).index(re.search(r'"(.*)"', last)[1])
        assert earlier[1:] == ["True"] * bool(earlier)
        fall = 0.7 * last.startswith(items["exception"][number]) + len(last) % 5 / 100
        chances = {"True": 0.95 - number / 200 - fall}
        chances["False"] = 1 - chances["True"]
        return reply(max(chances, key=chances.get), chances, {".": 1.0})

    with scripted_server(answer) as server:
        hosted = f'id = "m"\nbackend = "openai"\nbase_url = "{server.url}"\n'
        text = re.sub(r"id = .*\nrevision = .*\n", hosted, shipped.read_text())
        (tmp_path / "study.toml").write_text(text)
        items.to_csv(tmp_path / "conversation.csv", index=False)
        run_study(lake, tmp_path / "study.toml")
    assert len(server.seen) == 24 * 4
    claims = table(lake, "report.claims", "conversation").set_index("claim").loc[["H1", "H2", "H3"]]
    assert list(claims["verdict"]) == ["supported"] * 3
    assert list(claims["estimate"]) == pytest.approx([-0.7, 0, 0], abs=0.02)
