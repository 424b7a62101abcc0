import gc
import io
import shutil
import weakref
from dataclasses import replace

import numpy as np
import psycopg
import pytest
import torch

from flows.runner.freshness import fingerprint
from flows.runner.plan import make_plan
from flows.runner.run import run_study
from flows.runner.summary import notes, work_table
from inference.answers.scales import Scale
from inference.errors import ModelError
from inference.local.ratings import LocalRater
from inference.local.reasoning import Reasoner
from inference.local.scorers import TreeScorer
from lake.database import libpq_url
from lake.errors import UserError
from lake.locks import lock_study
from lake.queries import query
from lake.records.runs import record_run
from lake.writes import driver
from reporting.terminal.status import write_status
from tests.inference import oracle
from tests.studies import ITEMS, write_study
from tests.tiny_models import TEMPLATE, reference, save_tiny, tiny_tokenizer, token_texts

pytestmark = pytest.mark.usefixtures("prefect_api")

TOP = 'questions = ["acceptability", "cue_validity", "danger"]'
DANGER = '[[custom_questions]]\nname = "danger"\nstem = "Is {category} risky?"\nscale = [1, 7]\n'
ODD_ITEMS = """"Sets hold {x}, ""y"" and '); drop table z; --.",a set,is odd,a thing,feature
Chats end in <|im_end|>.,a chat,ends,a text,feature
"""


def study(folder, model, **changes):
    settings = {"items": ITEMS + ODD_ITEMS, "top": TOP, "tail": DANGER, "models": [{"id": model}]}
    return write_study(folder, **{**settings, **changes})


def forbid_loading(patch):
    def fail(*_, **__):
        raise AssertionError("weights were loaded")

    patch.setattr("transformers.AutoModelForCausalLM.from_pretrained", fail)


@pytest.fixture(scope="module")
def ran(module_lake, prefect_api, tiny_folder, tmp_path_factory):
    path = study(tmp_path_factory.mktemp("study"), tiny_folder)
    run_study(module_lake, path)
    return path


def test_each_published_judgment_is_the_models_answer_to_its_stored_prompt(ran, module_engine):
    rows = query(
        module_engine,
        "select j.*, text from marts.judgments j join core.prompts on id = prompt_id",
    ).records()
    assert len(rows) == 10
    tokenizer = tiny_tokenizer()
    for row in rows:
        ids = tokenizer.encode(row["text"], add_special_tokens=False)
        scale = Scale(1, 7) if row["question"] == "danger" else Scale(-3, 3)
        totals = oracle.exhaustive_distribution(
            reference(), ids, token_texts("single_digit"), *scale
        )
        assert row["expected_rating"] == pytest.approx(oracle.mean(totals), abs=0.01)
        assert row["reply"] == oracle.greedy_reply(reference(), tokenizer, ids, 2).replace(
            "\0", "\ufffd"
        )
        assert row["question"] != "acceptability" or f'"{row["sentence"]}"' in row["text"]


def test_what_cannot_be_asked_is_a_row_with_its_reason_and_is_counted(
    module_lake, ran, module_engine
):
    skipped = (
        "select sentence, question, written_reason from marts.judgments where prompt_id is null"
    )
    assert sorted(query(module_engine, skipped).rows) == [
        (
            "Chats end in <|im_end|>.",
            "acceptability",
            "prompt holds the model's control token <|im_end|>",
        ),
        ("Dogs are mammals.", "cue_validity", "item has no comparison"),
    ]
    plan = make_plan(module_lake, ran)
    assert "tiny: skips cue_validity for 1 item(s): item has no comparison" in notes(plan)
    [work] = work_table(plan).records()
    assert (work["stored"], work["missing"], work["skipped"]) == (10, 0, 2)


def test_a_run_records_its_versions_hardware_and_settings(ran, module_engine):
    [run] = query(
        module_engine, "select * from core.runs join core.run_raters on id = run_id where id = 1"
    ).records()
    assert (run["status"], run["engine"], run["prompts_missing"]) == ("completed", "tree", 10)
    assert {"genlake", "torch", "transformers", "postgres"} <= set(run["versions"])
    assert run["hardware"]["cores"] >= 1
    assert run["settings"]["models"][0]["dtype"] == "auto"
    assert run["tokens_computed"] > 0


def test_a_rerun_loads_no_weights_and_keeps_a_users_views(
    module_lake, ran, module_engine, monkeypatch
):
    def published_by():
        return query(module_engine, "select run_id from core.publications").rows

    with psycopg.connect(libpq_url(module_engine)) as db:
        db.execute("create view marts.mine as select * from marts.judgments")
        db.execute("create view public.terms as select * from report.regression_terms")
        db.execute("create view public.means as select * from report.question_summaries")
    views = ["select * from marts.mine order by 3, 8", "select count(*) from terms, means"]
    before, first = [query(module_engine, view) for view in views], published_by()
    forbid_loading(monkeypatch)
    run_study(module_lake, ran)
    assert published_by() == first

    with psycopg.connect(libpq_url(module_engine)) as db:
        db.execute("delete from marts.judgments where question = 'danger'")
    run_study(module_lake, ran)
    assert published_by() != first
    assert [query(module_engine, view) for view in views] == before
    assert not query(module_engine, "select from pg_namespace where nspname like '%build%'").rows


def test_any_change_that_needs_no_model_still_outdates_the_results(
    module_lake, ran, tiny_folder, tmp_path
):
    def inputs(versions=(), **changes):
        return fingerprint(
            make_plan(module_lake, study(tmp_path, tiny_folder, **changes)), dict(versions)
        )

    def rated(rating):
        return f"sentence,acceptability,label\nDucks lay eggs.,{rating}\n"

    changed = [
        inputs(),
        inputs(versions={"statsmodels": "99"}),
        inputs(models=[{"id": tiny_folder, "group": "g"}]),
        inputs(items=ITEMS),
        *(inputs(items=rated(cells)) for cells in ("1,a", "2,a", "2,b")),
    ]
    assert len(set(changed)) == len(changed)
    assert inputs() == changed[0]


def test_only_what_decides_an_answer_makes_it_missing(
    module_lake, ran, tiny_folder, tmp_path, monkeypatch
):
    def missing(model=tiny_folder, **changes):
        return len(make_plan(module_lake, study(tmp_path, model, **changes)).models[0].missing)

    assert missing(name="another") == 0
    assert missing(shutil.copytree(tiny_folder, tmp_path / "moved")) == 0
    assert missing(models=[{"id": tiny_folder, "name": "x", "group": "g", "batch_tokens": 9}]) == 0
    assert missing(items=ITEMS + "Owls hoot.,an owl,hoots,a bird,feature\n") == 3
    assert missing(items=ITEMS.replace("a bird", "an animal")) == 1
    assert missing(tail=DANGER.replace("risky", "safe")) == 4
    assert missing(save_tiny(tmp_path / "moved", seed=1)) == 10
    assert missing(save_tiny(tmp_path / "other", template="Hi" + TEMPLATE)) == 10
    assert missing(models=[{"id": tiny_folder, "dtype": "bfloat16"}]) == 10
    assert missing(models=[{"id": tiny_folder, "max_reply_tokens": 3}]) == 10
    monkeypatch.setattr("flows.backends.local.MEASURE_VERSION", 99)
    assert missing() == 10


@pytest.mark.long
def test_a_failed_run_keeps_its_batches_and_the_next_does_the_rest(
    lake, engine, tiny_folder, tmp_path, monkeypatch, caplog
):
    path = study(tmp_path, None, models=[{"id": tiny_folder, "batch_tokens": 1}])
    rate, asked = LocalRater.rate, []

    def fail_once(self, prompts, *rest):
        asked.extend(prompts)
        if len(asked) == 4:
            raise ModelError("the card fell out")
        return rate(self, prompts, *rest)

    monkeypatch.setattr(LocalRater, "rate", fail_once)
    with pytest.raises(UserError, match="model tiny: the card fell out"):
        run_study(lake, path)
    write_status(engine, out := io.StringIO())
    assert ["ducks", "tiny", "3", "7", "2"] in [
        line.split() for line in out.getvalue().splitlines()
    ]
    assert "the card fell out" in out.getvalue()

    with caplog.at_level("INFO", "genlake"):
        run_study(lake, path)
    assert (len(asked), len(set(asked))) == (11, 10)
    assert "tiny: 7 of 7 prompts, 0:00:00 left" in caplog.text
    assert query(engine, "select status from core.runs order by id").rows == [
        ("failed",),
        ("completed",),
    ]


def test_ctrl_c_lets_the_model_go(lake, tiny_folder, tmp_path, monkeypatch):
    def interrupted(self, *_):
        models.append(weakref.ref(self.local))
        raise KeyboardInterrupt

    models = []
    monkeypatch.setattr(LocalRater, "rate", interrupted)
    with pytest.raises(KeyboardInterrupt):
        run_study(lake, study(tmp_path, tiny_folder))
    gc.collect()
    assert [model() for model in models] == [None]


def test_ctrl_c_in_the_middle_of_a_query_is_no_failure(lake, tiny_folder, tmp_path, monkeypatch):
    def interrupted(*_):
        with lake.engine.begin() as connection:
            connection.exec_driver_sql("select 1")
            driver(connection).pgconn.send_query(b"select 2")  # sent, and not yet waited for
            raise KeyboardInterrupt

    monkeypatch.setattr(LocalRater, "rate", interrupted)
    with pytest.raises(KeyboardInterrupt):
        run_study(lake, study(tmp_path, tiny_folder))
    assert query(lake.engine, "select status, error from core.runs").rows == [("interrupted", None)]


def test_batches_shrink_until_they_fit_in_memory(lake, ran, engine, module_engine, monkeypatch):
    forward, sizes = TreeScorer.extend, []

    def small_card(self, requests):
        sizes.append(len(self._prompts))
        if len(self._prompts) > 3:
            raise torch.OutOfMemoryError
        return forward(self, requests)

    monkeypatch.setattr(TreeScorer, "extend", small_card)
    run_study(lake, ran)
    assert [size for size in sizes if size > 3] == [10, 5]
    stored = "select expected_rating from core.judgments order by prompt_id"
    shrunk, whole = (np.array(query(each, stored).rows) for each in (engine, module_engine))
    assert shrunk == pytest.approx(whole, abs=1e-4)


def test_a_run_whose_process_is_gone_does_not_show_as_running(ran, module_engine):
    def latest():
        write_status(module_engine, out := io.StringIO())
        return out.getvalue().partition("Latest runs")[2].splitlines()[3].split()[2]

    details = {"settings": {}, "versions": {}, "hardware": {}}
    with lock_study(module_engine, "ducks") as lock, record_run(lock, "ducks", **details):
        assert latest() == "running"
        lock.exec_driver_sql("select pg_advisory_unlock_all()")
        assert latest() == "interrupted"


def test_explanations_are_stored_whole_and_their_words_are_scored(
    lake, engine, tiny_folder, tmp_path, monkeypatch
):
    reason = Reasoner.judgments

    def with_verdicts(self, prompts, *rest):
        """A random model gives no ratings, so each reply gets an ending."""
        for index, real in reason(self, prompts, *rest):
            words, rating = ("Too broad", -2) if "Ducks" in prompts[index] else ("Quite true", 3)
            reply = f"{real.reply}\n{words}.\nRating: {rating}"
            yield index, replace(real, reply=reply, written_rating=rating, written_reason=None)

    monkeypatch.setattr(Reasoner, "judgments", with_verdicts)
    top = 'experiments = ["ratings", "explanations"]\nquestions = ["acceptability"]'
    tail = "[explanations]\nmax_reply_tokens = 20\nmin_explanations = 3"
    run_study(lake, write_study(tmp_path, top=top, tail=tail, models=[{"id": tiny_folder}]))
    rows = query(
        engine, "select * from marts.explanations join core.prompts on id = prompt_id"
    ).records()
    assert len({(row["sentence"], row["prompt"]) for row in rows}) == 6
    tokenizer = tiny_tokenizer()
    for row in rows:
        ids = tokenizer.encode(row["text"], add_special_tokens=False)
        wanted = oracle.greedy_reply(reference(), tokenizer, ids, 20).replace("\0", "\ufffd")
        assert row["explanation"].startswith(f"{wanted}\n")
    assert len(query(engine, "select from marts.judgments").rows) == 2
    scored = "select term, sign(z) from report.explanation_terms where rater = '(all models)'"
    assert {("too broad", 1), ("true", -1)} <= set(query(engine, scored).rows)
