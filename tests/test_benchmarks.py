import os
import subprocess
import sys
from pathlib import Path

import pytest
from transformers import AutoConfig

ON_A_BARE_HOST = """
import runpy, sys
absent = "accelerate flows lake pandas prefect psutil psycopg pydantic scipy sklearn sqlalchemy"
sys.modules.update(dict.fromkeys(absent.split()))
runpy.run_module("benchmarks.inference", run_name="__main__")
"""


def test_the_inference_benchmark_needs_only_torch_and_transformers(tmp_path):
    sizes = {"hidden_size": 32, "intermediate_size": 64, "num_hidden_layers": 2, "vocab_size": 2000}
    config = AutoConfig.for_model("qwen2", num_attention_heads=4, num_key_value_heads=2, **sizes)
    config.save_pretrained(tmp_path)
    options = ["--items", "2", "--dtype", "float16"]
    shown = subprocess.check_output(
        [sys.executable, "-c", ON_A_BARE_HOST, tmp_path / "config.json", *options],
        cwd=Path(__file__).parents[1],
        env=os.environ | {"HF_HUB_OFFLINE": "1"},
        text=True,
    )
    for part in ("14 judgments", "multiply rate", "a hook", "the plain path", "in torch.float16"):
        assert part in shown


@pytest.mark.long
@pytest.mark.parametrize(
    ("arguments", "last_words"),
    [
        ("report --datasets 2", "With one data set changed"),
        ("analyses --items 30 --models 1", "the small study beside the others"),
    ],
)
def test_benchmarks_that_call_parts_of_a_run_still_reach_their_end(arguments, last_words):
    command = [sys.executable, "-m", *f"benchmarks.{arguments}".split()]
    shown = subprocess.check_output(command, cwd=Path(__file__).parents[1], text=True)
    assert shown.splitlines()[-1].startswith(last_words)
