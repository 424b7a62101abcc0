"""After `genlake fetch`, a study runs on a machine that has no network."""

import shlex
import shutil
import subprocess

import pytest

from tests.slurm import PATH
from tests.studies import GENLAKE, environment, genlake, write_study

pytestmark = pytest.mark.long

ITEMS = "sentence\nDucks lay eggs.\nTicks carry Lyme disease.\n"
MODELS = [{"id": "HuggingFaceTB/SmolLM2-135M-Instruct"}]


def test_a_fetched_study_runs_with_no_network(new_lake, tmp_path, monkeypatch):
    if not (ip := shutil.which("ip", path=PATH)) or subprocess.call(["unshare", "--net", "true"]):
        pytest.skip("needs root, for a network namespace")
    for name in ("HF_HOME", "HF_HUB_CACHE", "XDG_CACHE_HOME"):
        monkeypatch.setenv(name, str(tmp_path / name))
    top = 'experiments = ["ratings", "discovery"]'
    path = write_study(tmp_path, items=ITEMS, dataset="", top=top, models=MODELS)
    fetched = genlake(new_lake, "fetch", path)
    assert (fetched.returncode, "needs no more downloads" in fetched.stdout) == (0, True), fetched
    assert "loading" not in fetched.stderr.replace("ownloading", "")
    assert genlake(new_lake, "db", "stop").returncode == 0

    script = f"""
        {ip} link set lo up; trap '{GENLAKE} db stop' EXIT
        {GENLAKE} run {shlex.quote(str(path))} &&
        {GENLAKE} sql --format csv 'select count(expected_rating) > 0 as has from marts.judgments'
    """
    command = ["unshare", "--net", "sh", "-c", script]
    ran = subprocess.run(command, env=environment(new_lake), capture_output=True, text=True)
    assert (ran.returncode, "Traceback" in ran.stderr) == (0, False), ran.stderr
    assert "Retrying" not in ran.stderr
    assert "has\ntrue" in ran.stdout.lower()


def test_a_model_that_cannot_be_fetched_is_named_after_the_others(lake, tiny_folder, tmp_path):
    models = [{"id": "./gone", "name": "lost"}, {"id": tiny_folder, "device": "cuda"}]
    path = write_study(tmp_path, models=models)
    result = genlake(lake, "fetch", path)
    assert (result.returncode, result.stdout) == (2, "tiny is on this machine\n")
    assert "model lost: there is no folder" in result.stderr
