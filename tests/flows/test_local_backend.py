import subprocess
import sys
from pathlib import Path

from engine.study.models import ModelSection
from flows.backends.pinning import pin_model
from inference.local.text.spans import find_span
from lake.database import Lake
from tests.inference.fake_cuda import simulate_cuda_build

RELEASED = Path(__file__).parents[1] / "released/eae9f46"


def pin(home, **keys):
    section = ModelSection(name="m", id="causal", **keys)
    return pin_model(Lake(home), section, RELEASED, None)


def test_a_start_token_changes_the_texts_and_not_the_rater(tmp_path):
    usual, other = pin(tmp_path), pin(tmp_path, start_token="<|im_end|>")
    starts = [find_span(model.text, "Ducks", " swim").ids[0] for model in (usual, other)]
    assert usual.text.tokenizer.convert_ids_to_tokens(starts) == ["<s>", "<|im_end|>"]
    assert usual.rater.id == other.rater.id


def test_a_simulated_driver_that_does_not_fit_is_told_of(tmp_path, monkeypatch, caplog):
    simulate_cuda_build(monkeypatch, "The NVIDIA driver on your system is too old")
    pin(tmp_path, device="cpu")
    assert not caplog.text
    assert pin(tmp_path).device == "cpu"
    assert "m runs on the CPU, because torch is built for CUDA 13.0" in caplog.text


def test_pinning_a_model_imports_no_code_for_models(tmp_path):
    script = """
import sys
from pathlib import Path
from engine.study.models import ModelSection
from flows.backends.pinning import pin_model
from lake.database import Lake
pin_model(Lake(Path(sys.argv[1])), ModelSection(name="m", id="causal"), Path(sys.argv[2]), None)
print("transformers.modeling_utils" in sys.modules)
"""
    command = [sys.executable, "-c", script, tmp_path, RELEASED]
    assert subprocess.check_output(command, text=True) == "False\n"
