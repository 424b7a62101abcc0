"""Batches as values: what a worker needs, what it sends back, and how SLURM's options are read."""

import logging
import pickle
import subprocess
import sys
from contextlib import nullcontext
from uuid import uuid4

import pytest
from hypothesis import given
from hypothesis import strategies as st

from engine.computing import Batch, BatchResult, Computed, compute_for_run
from engine.loaded_model import unload_model
from flows.runner.options import RunOptions
from flows.runner.plan import make_plan
from flows.runner.run import run_study
from flows.runner.summary import notes
from flows.runtime.slurm.batch_folder import BatchFolder
from flows.runtime.slurm.options import job_devices, sbatch_options
from flows.runtime.workers import Workers
from lake.errors import UserError
from lake.queries import query
from tests.inference.families import FAMILIES
from tests.studies import numbered, write_study
from tests.tiny_models import tiny_model, tiny_tokenizer

TOP = 'questions = ["acceptability"]'


class ByValue:
    """A pool that gets only pickles, and hands in each result twice, as a requeued job may."""

    def compute(self, batches):
        for batch in batches:
            result = compute_for_run(pickle.loads(pickle.dumps(batch)))
            result.accelerators = ["A GPU"]
            yield from [pickle.loads(pickle.dumps(result))] * 2

    def release(self):
        unload_model()


@pytest.mark.usefixtures("prefect_api")
def test_a_workers_results_notices_and_gpu_reach_the_run(lake, tmp_path, monkeypatch, caplog):
    tiny_model("lfm2", **FAMILIES["lfm2"]).save_pretrained(tmp_path / "model")
    tiny_tokenizer().save_pretrained(tmp_path / "model")
    models = [
        {"id": "model", "batch_tokens": 1},
        {"id": "model", "name": "small", "quantize": "int4"},
    ]
    path = write_study(tmp_path, items=numbered(3), top=TOP, models=models)
    monkeypatch.setattr("flows.runner.pipeline.pool_of", lambda *_: nullcontext(ByValue()))
    # Not through the root logger, whose handlers Prefect replaces at a process's first flow.
    monkeypatch.setattr(logging.getLogger("genlake"), "handlers", [caplog.handler])
    with caplog.at_level("INFO", "genlake"):
        run_study(lake, path)

    assert "tiny: 3 of 3 prompts" in caplog.text
    assert "tiny takes the forked path, which is slower: " in caplog.text
    assert "same weights" not in caplog.text
    assert query(lake.engine, "select hardware -> 'accelerators' from core.runs").rows == [
        (["A GPU"],)
    ]
    by_rater = """
        select rater, quantize, count(distinct expected_rating)
        from marts.raters join marts.judgments using (study, rater) group by 1, 2 order by 1
    """
    assert query(lake.engine, by_rater).rows == [("small", "int4", 3), ("tiny", None, 3)]
    assert query(
        lake.engine, "select count(distinct expected_rating) from core.judgments"
    ).rows == [(6,)]
    page = (lake.report_folder("ducks") / "index.html").read_text()
    assert page.count("were quantised to 4 bits") == 1


@pytest.mark.parametrize(
    ("text", "options", "device"),
    [
        (
            "partition=gpu gres=gpu:1 time=240",
            {"partition": "gpu", "gres": "gpu:1", "time": "240"},
            "cuda",
        ),
        (
            "--gpus-per-node=a100:2  --time=1-00:00",
            {"gpus-per-node": "a100:2", "time": "1-00:00"},
            "cuda",
        ),
        ("Partition=a,b, cpus_per_task=4", {"partition": "a,b", "cpus-per-task": "4"}, "cpu"),
        ("constraint='a100|h100' exclusive", {"constraint": "a100|h100", "exclusive": True}, "cpu"),
        ("gres=tmp:9G,gpu:v100:1", {"gres": "tmp:9G,gpu:v100:1"}, "cuda"),
        ("partition=gpu gres=gpu:0", {"partition": "gpu", "gres": "gpu:0"}, "cpu"),
        ("", {}, "cpu"),
    ],
)
def test_slurms_options_are_read_as_people_write_them(text, options, device):
    assert (sbatch_options(text), job_devices(text)[0]) == (options, device)


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"slurm": "-p gpu"}, "long name"),
        ({"slurm": "--partition gpu"}, "long name"),
        ({"slurm": "partition=gpu,time=240"}, "put spaces"),
        ({"slurm": "comment='a\nb'"}, "long name"),
        ({"slurm": "comment='a"}, "not closed"),
        ({"slurm": "time=1 time=2"}, "twice"),
        ({"slurm": "nodes=2"}, "leave out nodes"),
        ({"slurm": "time=1", "count": "gpus"}, "number of jobs"),
        ({"slurm": "time=1", "cluster": "tcp://127.0.0.1:1"}, "not both"),
    ],
)
def test_a_mistake_in_them_is_named(options, words):
    with pytest.raises(UserError, match=words):
        Workers(**options)


@given(st.lists(st.tuples(st.sampled_from(["take", "finish", "kill"]), st.sampled_from("123"))))
def test_no_batch_is_lost_or_finished_twice_however_jobs_die(tmp_path_factory, events):
    (folder := BatchFolder(tmp_path_factory.mktemp("queue"))).make()
    keys, held, finished = [folder.add(Batch(None, None, [n])) for n in range(4)], {}, []
    last = [*(("kill", job) for job in "123"), *[("take", "1"), ("finish", "1")] * 4]
    for event, job in [*events, *last]:
        if event == "take" and not held.get(job):
            held[job] = folder.take(job)
        elif event == "finish" and (taken := held.pop(job, None)):
            result = BatchResult([Computed({uuid4(): taken[1].requests}, 1, ("tree", None))])
            folder.finish(taken[0], job, result)
            finished.append(taken[0])
        elif event == "kill":
            held.pop(job, None)
            folder.put_back(job)
        assert sorted([*dict(folder.unfinished()), *dict(folder.results())]) == keys
    assert sorted(finished) == keys


def test_a_job_imports_neither_prefect_nor_dask():
    script = """
import sys
import flows.runtime.slurm.worker, flows.backends.local_batches, engine.stages.texts
import experiments.steering.stage.push_batches, experiments.steering.stage.states
print(*{"prefect", "distributed"} & sys.modules.keys())
"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == ""


@pytest.mark.usefixtures("prefect_api")
def test_a_plan_says_when_another_device_would_compute_published_results_anew(
    lake, tiny_folder, tmp_path, monkeypatch
):
    path = write_study(tmp_path, top=TOP, models=[{"id": tiny_folder}])
    run_study(lake, path)
    said = 'To keep those results, set dtype = "float32"'
    assert said in "".join(notes(make_plan(lake, path, devices=["cuda"])))
    assert said not in "".join(notes(make_plan(lake, path)))

    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(UserError, match="has no sbatch"):
        run_study(lake, path, options=RunOptions(workers=Workers(slurm="time=5")))


@pytest.mark.usefixtures("prefect_api")
def test_a_pool_is_told_at_once_that_a_model_has_failed(lake, tiny_folder, tmp_path, monkeypatch):
    class Failing(ByValue):
        def compute(self, batches):
            events.append("asked")
            try:
                yield BatchResult(error="the GPU fell out")
            finally:
                events.append("withdrawn")

    events, models = [], [{"id": tiny_folder}, {"id": tiny_folder, "name": "b", "dtype": "float16"}]
    monkeypatch.setattr("flows.runner.pipeline.pool_of", lambda *_: nullcontext(Failing()))
    with pytest.raises(UserError, match="the GPU fell out"):
        run_study(lake, write_study(tmp_path, top=TOP, models=models))
    assert events == ["asked", "withdrawn"] * 2
