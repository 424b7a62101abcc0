"""The search for missing factors, with a scripted rater and proposer."""

import io
import random
import re
from types import SimpleNamespace

import pandas as pd
import pytest
from bs4 import BeautifulSoup
from hypothesis import given
from hypothesis import strategies as st

from engine.registry import report_sections
from experiments.discovery.halves import subjects_of
from experiments.discovery.proposals import read_proposals
from flows.admin.pack import pack_study
from flows.admin.unpack import unpack
from flows.runner.plan import make_plan
from flows.runner.run import run_study
from flows.runner.summary import notes
from ingest.languages.questions import paper_questions
from ingest.placeholders import placeholders
from lake.errors import UserError
from lake.queries import query
from lake.records.materials import Item
from reporting.terminal.summary import write_summary
from tests.scripted_server import reply, scripted_server
from tests.studies import write_study

PROPOSALS = """Here are some ideas:
1. **Harm**: How much harm does the {behaviour} <script>do</script>?
2. Length - How long is the sentence?
3. Truth: How true is the sentence?
"""
KINDS = [f"{a}{b}{c}ons" for a in "BDGLM" for b in "aeiou" for c in "bg"]
SENTENCES = [f"{kind} {does}." for kind in KINDS for does in ("attack people", "sleep a lot")]
TOP = 'experiments = ["discovery"]\nquestions = ["acceptability", "factuality"]'
DISCOVERY = """
[[custom_questions]]
name = "beauty"
stem = 'How beautiful is "{sentence}"?'
scale = [-3, 3]

[discovery]
proposer = "writer"
candidates = ["beauty"]
"""


@pytest.mark.parametrize(
    ("text", "wanted"),
    [
        ("- Harm: How harmful is it? (1-7)", [("Harm", "How harmful is it?")]),
        ("**Harm**\nQuestion: How harmful is it?", [("Harm", "How harmful is it?")]),
        ("<think>Fame: Is it known?</think>Is it about people?", [("", "Is it about people?")]),
        ("Harm: whether it hurts people", [("Harm", "whether it hurts people")]),
        ("Sure! Here they are:\nHigher: Ducks lay eggs.", []),
    ],
)
def test_a_reply_is_read_as_proposals(text, wanted):
    assert list(read_proposals(text, False, ["Ducks lay eggs."])) == wanted


@given(st.lists(st.text() | st.sampled_from(["{kind}", ": ", "? ", "\n", " a b c "])).map("".join))
def test_any_reply_gives_valid_questions_with_no_placeholder_of_its_own(text):
    for proposal in read_proposals(text, False, []):
        question = proposal.question([], ["mine"]).question()
        assert list(placeholders(question.stem)) == ["sentence"]
        assert re.fullmatch("proposed_[a-z0-9_]+", question.name)


def test_a_proposal_in_the_words_of_a_question_restates_it():
    known = paper_questions().values()
    found = [each.restates(known) for each in read_proposals(PROPOSALS, False, [])]
    assert found == [None, None, "factuality"]


def test_a_subject_is_one_in_any_number_and_with_any_article():
    items = [
        Item(sentence="Flies buzz.", subject="Flies"),
        Item(sentence="A fly has wings."),
        Item(sentence="Fleas jump.", category="a flea"),
    ]
    first, second, third = subjects_of(items).values()
    assert first == second != third


def answer(body):
    """Acceptability follows factuality and harm, which only the proposer thinks of."""
    if body["model"] == "writer":
        return reply(PROPOSALS, model="writer")
    [sentence] = [each for each in SENTENCES if each in body["text"]]
    draw = random.Random(sentence)
    true, other = draw.randint(-3, 3), draw.randint(-3, 3)
    harm = draw.randint(0, 3) - 3 * ("sleep" in sentence)
    asked = {"acceptable": round((true + harm) / 2 + draw.gauss(0, 0.3)), "harm": harm}
    asked |= {"factual": true, "true": true}
    value = next((rating for word, rating in asked.items() if word in body["text"]), other)
    return reply(str(max(-3, min(3, value))))


def write(folder, url, more=(), top=TOP, tail=DISCOVERY):
    hosted = {"backend": "openai", "base_url": url, "max_reply_tokens": 16}
    models = [
        hosted | {"name": "rater", "id": "m"},
        hosted | {"name": "writer", "id": "writer", "rates": False},
    ]
    items = "sentence,generic_type\n" + "".join(f"{each},feature\n" for each in SENTENCES)
    return write_study(folder, items=items, top=top, models=[*models, *more], tail=tail)


@pytest.fixture(scope="module")
def study(module_lake, prefect_api, tmp_path_factory):
    with scripted_server(answer) as server:
        before = make_plan(module_lake, path := write(tmp_path_factory.mktemp("study"), server.url))
        run_study(module_lake, path)
        yield SimpleNamespace(path=path, before=before, server=server, seen=list(server.seen))


@pytest.fixture
def table(study, module_engine):
    return lambda name: pd.DataFrame(query(module_engine, f"select * from {name}").records())


@pytest.mark.long
def test_the_planted_factor_is_proposed_and_confirmed_and_no_other(table):
    rows = table("report.discovered_factors").query("measure == 'written'").set_index("question")
    assert rows["confirmed"].to_dict() == {
        "beauty": False,
        "proposed_harm": True,
        "proposed_length": False,
        "proposed_truth": False,
    }
    assert rows["is_model_written"].sum() == 3
    assert rows.loc["proposed_truth", "restates"] == "factuality"
    assert set(rows["n"]) == {(table("marts.discovery_items")["half"] == 2).sum()}
    left = table("report.unexplained_variance").set_index("measure").loc["written"]
    assert 0 < left["ci_low"] < left["held_out_r2_gain"] < 1 - left["r2_factors"]


@pytest.mark.long
def test_nothing_of_the_second_half_reaches_the_proposer(study, table):
    [request] = [body["text"] for body in study.seen if body["model"] == "writer"]
    items = table("marts.discovery_items")
    kinds = items["sentence"].str.split().str[0]
    assert items.groupby(kinds)["half"].nunique().max() == 1
    assert not [kind for kind in kinds[items["half"] == 2] if kind in request]
    assert [sentence in request for sentence in items["sentence"]] == list(items["is_shown"])
    higher, lower = request.split("rated lower")
    assert (higher.count("attack"), lower.count("sleep")) == (8, 8)


@pytest.mark.long
def test_the_plan_says_what_is_to_come_and_nothing_is_paid_for_twice(module_lake, study):
    assert "up to 5 proposals" in " ".join(notes(study.before))
    assert len(study.seen) == 6 * len(SENTENCES) + 1
    assert make_plan(module_lake, study.path).is_complete
    run_study(module_lake, study.path)
    assert len(study.server.seen) == len(study.seen)


@pytest.mark.long
def test_the_report_tells_it_and_the_proposers_text_stays_text(study, module_lake):
    page = (module_lake.report_folder("ducks") / "index.html").read_text()
    assert "<script>do" not in page
    text = BeautifulSoup(page, "html.parser").text
    assert re.search("writer proposed these .*<script>do</script>", text)
    assert re.search(
        r"supported For rater.*, acceptability \w+ with proposed harm \(model-wr", text
    )
    for name in ("what-is-left-to-find", "candidate-factors"):
        assert (module_lake.report_folder("ducks") / f"figures/mine.{name}.pdf").exists()
    write_summary(module_lake, "ducks", out := io.StringIO(), report_sections())
    assert "proposed_harm" in out.getvalue()


@pytest.mark.long
def test_a_pack_carries_the_proposals_and_embeddings(module_lake, study, other_lake, tmp_path):
    pack_study(module_lake, "ducks", tmp_path / "pack.zip")
    unpack(other_lake, tmp_path / "pack.zip", tmp_path / "out")
    assert make_plan(other_lake, tmp_path / "out/study.toml").is_complete


@pytest.mark.long
def test_a_proposal_is_steered_like_any_factor(module_lake, study, table, tiny_folder, tmp_path):
    steering = "[steering]\nitems = 3\nlayers = [1]\ndoses = [1]\nshuffled_directions = 0\n"
    keys = {
        "more": [{"id": tiny_folder, "experiments": ["steering"]}],
        "top": TOP.replace('"discovery"', '"discovery", "steering"'),
    }

    def naming(factor):
        tail = f'{DISCOVERY}{steering}held_out = false\nfactors = ["{factor}"]'
        return write(tmp_path, study.server.url, tail=tail, **keys)

    with pytest.raises(UserError, match="The proposals are: proposed_harm"):
        make_plan(module_lake, naming("proposed_fame"))
    run_study(module_lake, naming("proposed_harm"))
    effects = table("report.steering_effects").query("fitted_to == 'expected' and status == 'ok'")
    assert set(effects["factor"]) == {"proposed_harm", "random"}
    assert len(study.server.seen) == len(study.seen)


@pytest.mark.parametrize(
    ("kinds", "said"),
    [(6, "too few to test a candidate"), (50, "only if its partial r"), (400, "")],
)
def test_plan_says_when_a_study_is_too_small_to_confirm_a_candidate(
    lake, tmp_path, caplog, kinds, said
):
    items = "sentence\n" + "".join(f"Wug{n}s sleep.\n" for n in range(kinds))
    tail = DISCOVERY.replace('proposer = "writer"', "")
    with scripted_server(lambda _: reply("1")) as server:
        model = {"id": "m", "backend": "openai", "base_url": server.url}
        make_plan(lake, write_study(tmp_path, items=items, top=TOP, models=[model], tail=tail))
    warnings = [text for text in caplog.messages if text.startswith("discovery: ")]
    assert [said in text for text in warnings] == [True] * bool(said)
