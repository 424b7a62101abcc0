"""`genlake check` passes what is right, and fails on a fault in any one fast path."""

import io
import os
import subprocess
import sys
from pathlib import Path

import pytest
from typer.testing import CliRunner

from flows.cli import app
from inference.check.report import check_model
from inference.errors import ModelError
from inference.interventions import pushed_scorers
from inference.local import decoders, scorers
from tests.inference.fake_cuda import fake_gpus
from tests.tiny_models import save_tiny_masked

ON_A_BARE_HOST = """
import runpy, sys
absent = "accelerate bitsandbytes engine flows lake pandas peft prefect psutil pydantic scipy"
sys.modules.update(dict.fromkeys(absent.split()))
runpy.run_module("inference.check", run_name="__main__")
"""


def checked(name, dtype="auto", quantize=None):
    is_right = check_model(str(name), "auto", dtype, quantize, out := io.StringIO())
    return is_right, out.getvalue()


def test_it_needs_only_torch_and_transformers_for_random_weights():
    shown = subprocess.check_output(
        [sys.executable, "-c", ON_A_BARE_HOST, "tiny", "--dtype", "float16"],
        cwd=Path(__file__).parents[2],
        env=os.environ | {"HF_HUB_OFFLINE": "1"},
        text=True,
    )
    assert (shown.count(" ok "), "multiply rate" in shown) == (7, True)


def test_it_runs_on_a_fake_gpu(tiny_folder, monkeypatch):
    monkeypatch.setattr("inference.check.speed.multiply_rates", lambda *_: [1e12])
    monkeypatch.setattr("inference.check.speed._GPU_SENTENCES", 2)
    with fake_gpus(monkeypatch, [80e9]):
        is_right, shown = checked(tiny_folder, "float32")
    assert is_right, shown
    assert "on cuda (Fake GPU) in float32, takes the tree path" in shown


def off_by(function, factor):
    return lambda *given, **named: function(*given, **named) * factor


@pytest.mark.parametrize(
    ("owner", "name", "failing"),
    [
        (decoders.RowDecoder, "extend", {"long replies"}),
        (scorers.TreeScorer, "start", {"ratings of 1 to 7", "second turns"}),
        (pushed_scorers.ResumedScorer, "start", {"steered ratings"}),
    ],
)
def test_it_names_a_path_that_is_wrong(tiny_folder, monkeypatch, owner, name, failing):
    """The fault is one that the self-check lets pass."""
    monkeypatch.setattr(owner, name, off_by(getattr(owner, name), 1.3))
    for module in ("inference.local.model", "inference.interventions.steering"):
        monkeypatch.setattr(f"{module}.mismatch", lambda *_: None)
    monkeypatch.setattr("inference.check.report.describe_speed", lambda _: "")
    result = CliRunner().invoke(app, ["check", str(tiny_folder)])
    found = {line[:23].strip() for line in result.output.splitlines() if "TOO FAR  " in line}
    assert result.exit_code == 1
    assert failing <= found
    assert "scores" not in found


def test_it_says_how_far_quantising_moves_a_model(tmp_path):
    is_right, shown = checked(save_tiny_masked(tmp_path), quantize="int4")
    assert is_right, shown
    assert "Quantising moves its masked words by 0." in shown


@pytest.mark.parametrize(
    ("name", "words"),
    [("qwen2.5-14b", "qwen2.5-7b, "), ("gone.json", "no such file"), ("t5.json", "a causal model")],
)
def test_a_name_that_stands_for_no_model_is_one_message(tmp_path, monkeypatch, name, words):
    monkeypatch.chdir(tmp_path)
    Path("t5.json").write_text('{"model_type": "t5"}')
    with pytest.raises(ModelError, match=words):
        checked(name)
