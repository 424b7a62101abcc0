"""`--slurm` on a real SLURM, whose jobs have no network: the rows must be those of a local run."""

import os
import re
import shutil
import signal
import subprocess
import sys

import pytest

from lake.queries import query
from tests.processes import started, until
from tests.scripted_server import reply, scripted_server
from tests.slurm import job_processes, single_node, slurm, submitted, wait_for
from tests.studies import genlake, write_study

pytestmark = pytest.mark.long

OPTIONS = ["--slurm", "partition=lab time=30 cpus-per-task=1", "--workers", 2]
ITEMS = "sentence,generic_type\n" + "".join(f"Things do {n}.,feature\n" for n in range(40))
TOP = """
experiments = ["ratings", "steering", "explanations", "scores"]
questions = ["acceptability", "factuality", "again"]
"""
TAIL = """
[[custom_questions]]
name = "again"
after = "factuality"
stem = "Sure?"
answers = { No = 0, Yes = 1 }
[[scores]]
name = "likely"
text = "{sentence}"
[explanations]
max_reply_tokens = 16
[steering]
items = 8
layers = [1]
factors = ["factuality"]
shuffled_directions = 1
"""
STATEMENTS = [
    "select prompt_id, reply, expected_rating from core.judgments",
    "select push_id, expected_rating from core.steered_judgments",
    "select probe_id, log_prob from core.readings",
    "select id, status, typical_distance from core.directions",
    "select sentence, question, expected_rating from marts.judgments",
    "select factor, layer, status, effect from report.steering_effects",
]


@pytest.fixture
def cluster(tmp_path_factory, monkeypatch):
    with single_node(tmp_path_factory.mktemp("slurm"), monkeypatch):
        yield


@pytest.fixture(scope="module")
def study(tiny_folder, tmp_path_factory):
    models = [{"id": tiny_folder, "batch_tokens": 1}]
    folder = tmp_path_factory.mktemp("study")
    return write_study(folder, items=ITEMS, top=TOP, models=models, tail=TAIL)


def tables(engine):
    return [sorted(query(engine, statement).rows, key=str) for statement in STATEMENTS]


def count(engine, table):
    return query(engine, f"select count(*) from core.{table}").rows[0][0]


def tokens(engine):
    return query(engine, "select sum(tokens_computed) from core.run_raters").rows[0][0]


def batches_computed(lake):
    logs = (lake.queue_folder("ducks") / "logs").glob("*.out")
    return [line for log in logs for line in log.read_text().split("\n") if line[:5] == "Batch"]


@pytest.mark.usefixtures("cluster")
def test_a_study_with_steering_gives_the_same_rows_after_a_job_and_the_run_are_killed(
    lake, other_lake, study
):
    result = genlake(other_lake, "run", study, "--workers", 1)
    assert result.returncode == 0, result.stderr
    engine = lake.engine
    reach = f"import socket; socket.create_connection(('127.0.0.1', {engine.url.port}))"
    in_a_job = ["sbatch", "--wait", "--output=/dev/null", f'--wrap={sys.executable} -c "{reach}"']
    assert subprocess.call(in_a_job) == 1

    with started(lake, "run", study, *OPTIONS) as run:
        until(lambda: count(engine, "judgments") and len(job_processes()) == 2, run)
        killed, process = min(job_processes().items())
        process.kill()
        until(lambda: count(engine, "steered_judgments"), run)
        run.kill()
        run.wait()
        stored, jobs = count(engine, "steered_judgments"), submitted()
        wait_for(lambda: not list((lake.queue_folder("ducks") / "waiting").iterdir()))
        assert list((lake.queue_folder("ducks") / "done").iterdir())
        assert (killed in job_processes(), count(engine, "steered_judgments")) == (False, stored)
        alive = len(job_processes())
        rerun = genlake(lake, "run", study, *OPTIONS)
    assert (rerun.returncode, "Traceback" in rerun.stderr) == (0, False), rerun.stderr
    assert len(submitted()) == len(jobs) + 2 - alive

    for ours, theirs in zip(tables(engine), tables(other_lake.engine), strict=True):
        assert len(ours) == len(theirs) > 0
        for one, other in zip(ours, theirs, strict=True):
            assert one == pytest.approx(other, abs=1e-4)
    assert len(set(done := batches_computed(lake))) == len(done)
    assert not list(lake.queue_folder("ducks").glob("done/*"))


@pytest.mark.usefixtures("cluster")
def test_a_job_is_requeued_before_its_time_is_up_and_ctrl_c_cancels_it(lake, engine, study):
    with started(lake, "run", study, "--slurm", "time=30") as run:
        until(lambda: count(engine, "judgments"), run)
        [job] = submitted()
        slurm("scancel", "--signal=USR2", job)  # as SLURM does, and on many clusters to pre-empt
        until(lambda: slurm("squeue", "--noheader", "--format=%T") == "PENDING", run)
        before = count(engine, "judgments") + count(engine, "readings")
        slurm("scontrol", "update", f"job={job}", "StartTime=now")
        until(lambda: count(engine, "judgments") + count(engine, "readings") > before + 5, run)
        assert submitted() == [job]
        os.killpg(run.pid, signal.SIGINT)
        errors = run.communicate(timeout=60)[1]
        wait_for(lambda: not slurm("squeue", "--noheader"))
    assert (run.returncode, "Traceback" in errors) == (130, False), errors


@pytest.mark.usefixtures("cluster")
def test_a_job_that_is_refused_or_has_no_gpu_is_one_message(lake, tiny_folder, tmp_path):
    models = [{"id": tiny_folder, "device": "cuda", "batch_tokens": 1}]
    path = write_study(tmp_path, items=ITEMS, models=models)
    no_gpu = "its SLURM jobs keep failing, the last on .*, this machine has no device cuda"
    for options, words in (("partition=gpus", "invalid partition"), ("time=5", no_gpu)):
        result = genlake(lake, "run", path, "--slurm", options)
        assert (result.returncode, "Traceback" in result.stderr) == (2, False), result.stderr
        assert re.search(words, result.stderr), result.stderr
    assert len(submitted()) == 3  # the first node may have been at fault
    wait_for(lambda: not slurm("squeue", "--noheader"))


BROKEN_ONCE = """
import os, pathlib
mark = pathlib.Path(__file__).with_name("mark")
if "SLURM_STEP_ID" in os.environ and not mark.exists():
    mark.touch()
    from inference.local.ratings import LocalRater
    LocalRater.rate = lambda *_: (_ for _ in ()).throw(RuntimeError("CUDA error: ECC"))
"""


@pytest.mark.usefixtures("cluster")
def test_neither_a_broken_job_nor_a_broken_model_holds_up_the_rest(
    lake, engine, tiny_folder, tmp_path, monkeypatch
):
    shutil.copytree(tiny_folder, tmp_path / "bad")
    (tmp_path / "bad/model.safetensors").write_bytes(b"cut off")
    models = [{"id": "bad", "name": "bad", "batch_tokens": 1}, {"id": tiny_folder}]
    path = write_study(tmp_path, items=ITEMS, top='questions = ["acceptability"]', models=models)
    (tmp_path / "site").mkdir()
    (tmp_path / "site/sitecustomize.py").write_text(BROKEN_ONCE)
    monkeypatch.setenv("PYTHONPATH", str(tmp_path / "site"), prepend=os.pathsep)
    result = genlake(lake, "run", path, "--slurm", "time=5")
    assert "model bad: its weights cannot be loaded" in result.stderr
    assert "CUDA error: ECC. Its batch goes to another" in result.stderr
    assert (count(engine, "judgments"), len(submitted())) == (40, 2)


@pytest.mark.usefixtures("cluster")
def test_after_a_kill_other_options_and_another_device_take_effect(lake, tiny_folder, tmp_path):
    model = {"id": tiny_folder, "dtype": "float32"}
    path = write_study(tmp_path, models=[model | {"device": "cuda"}])
    with started(lake, "run", path, "--slurm", "begin=now+3600") as run:
        until(submitted, run)
        run.kill()
    result = genlake(lake, "run", write_study(tmp_path, models=[model]), "--slurm", "time=5")
    assert result.returncode == 0, result.stderr
    wait_for(lambda: not slurm("squeue", "--noheader"))


@pytest.mark.usefixtures("cluster")
def test_a_job_gets_the_environment_but_no_key(lake, tiny_folder, tmp_path, monkeypatch):
    secrets = ["LAB_ACCESS", "OPENAI_API_KEY", "HF_TOKEN", "PGPASSWORD", "AWS_SECRET_ACCESS_KEY"]
    for name in secrets:
        monkeypatch.setenv(name, "hunter2")
    monkeypatch.setenv("TOKENIZERS_PARALLELISM", "false")
    with scripted_server(lambda *_: reply("5")) as server:
        hosted = {"backend": "openai", "base_url": server.url, "api_key_env": "LAB_ACCESS"}
        models = [{"id": tiny_folder}, {"name": "hosted", "id": "m", **hosted}]
        path = write_study(tmp_path, models=models)
        with started(lake, "run", path, "--slurm", "time=5") as run:
            until(job_processes, run)
            [inherited] = (process.environ() for process in job_processes().values())
            errors = run.communicate(timeout=300)[1]
    assert run.returncode == 0, errors
    assert inherited["TOKENIZERS_PARALLELISM"] == "false"
    assert not {*secrets, "GENLAKE_DATABASE_URL"} & inherited.keys()
