"""Weights in 8 and 4 bits, against a plain float32 model whose weights are rounded by hand."""

import subprocess
import sys

import pytest
import torch
from peft import LoraConfig, get_peft_model
from transformers import AutoModelForCausalLM

from inference.check.measures import measures_of
from inference.errors import ModelError
from inference.local.checkpoints import from_folder
from inference.local.kernels.quantised import import_bitsandbytes, quantization_config
from inference.local.loading import load_model
from inference.local.model import LocalModel
from inference.local.placement import weight_bytes
from tests.tiny_models import (
    checkpoint_of,
    tiny_masked,
    tiny_masked_tokenizer,
    tiny_model,
    tiny_tokenizer,
)

SIZES = {"hidden_size": 64, "intermediate_size": 128, "head_dim": 16, "initializer_range": 0.1}
# The levels of NF4, from appendix E of Dettmers et al. (2023).
NF4 = [-1, -0.6961928, -0.5250731, -0.3949175, -0.2844414, -0.1847734, -0.0910500, 0]
NF4 += [0.0795803, 0.1609302, 0.2461123, 0.3379152, 0.4407098, 0.5626170, 0.7229568, 1]


def rounded(weight, quantize):
    if quantize == "int8":
        top = weight.abs().amax(1, keepdim=True)
        return (weight * (127 / top)).round() * top / 127
    blocks, levels = weight.view(-1, 64), torch.tensor(NF4)
    top = blocks.abs().amax(1, keepdim=True)
    return (levels[((blocks / top)[..., None] - levels).abs().argmin(-1)] * top).view_as(weight)


@pytest.mark.parametrize("dtype", ["float32", "float16"])
@pytest.mark.parametrize("quantize", ["int8", "int4"])
def test_ratings_scores_and_steering_are_those_of_the_rounded_weights(tmp_path, quantize, dtype):
    model = tiny_model("qwen2", **SIZES)
    for weight in model.parameters():
        weight.data = weight.data.half().float()
    local = load_model(checkpoint_of(model, tiny_tokenizer(), tmp_path), "cpu", dtype, quantize)
    assert local.path[0] == "tree"
    stored = sum(weight.nbytes for weight in local.model.parameters())
    assert stored == pytest.approx(weight_bytes(model, getattr(torch, dtype), quantize), rel=0.05)

    measures, plain = measures_of(is_masked=False), LocalModel(model, local.text, "a test")
    unrounded = measures[0].compute(plain)
    for layer in model.model.layers.modules():
        if isinstance(layer, torch.nn.Linear):
            layer.weight.data = rounded(layer.weight.data, quantize)
    errors = [(m.compute(local) - m.compute(plain)).abs().sum(-1).mean() for m in measures]
    assert [m.name for m, error in zip(measures, errors, strict=True) if error > m.bound] == []
    assert errors[0] < (unrounded - measures[0].compute(local)).abs().mean() / 3


@pytest.mark.parametrize("dtype", ["float32", "float16"])
@pytest.mark.parametrize("quantize", ["int8", "int4"])
def test_an_adapter_goes_on_the_rounded_weights(tmp_path, quantize, dtype):
    import_bitsandbytes()
    base = checkpoint_of(tiny_model(**SIZES).half(), tiny_tokenizer(), tmp_path)
    model = AutoModelForCausalLM.from_pretrained(base.folder, dtype=torch.float32)
    for layer in model.model.layers.modules():
        if isinstance(layer, torch.nn.Linear):
            layer.weight.data = rounded(layer.weight.data, quantize)
    settings = LoraConfig(target_modules=["q_proj", "down_proj"], init_lora_weights=False)
    (adapted := get_peft_model(model, settings)).save_pretrained(tmp_path / "adapter")
    local = load_model(from_folder(tmp_path / "adapter", tmp_path), "cpu", dtype, quantize)
    wanted = adapted(torch.tensor([[1, 2, 3]])).logits[:, -1]
    torch.testing.assert_close(local.answer_scorer([[1, 2, 3]]).start(), wanted, atol=0.02, rtol=0)


def test_a_prompts_logits_do_not_depend_on_its_batch(tmp_path):
    model = tiny_model(**SIZES)
    model.model.layers[0].input_layernorm.weight.data[:8] = 4  # outliers, in some prompts
    local = load_model(checkpoint_of(model, tiny_tokenizer(), tmp_path), "cpu", "float32", "int8")
    prompts = torch.randint(256, (16, 6), generator=torch.Generator().manual_seed(0)).tolist()
    alone = torch.cat([local.answer_scorer([prompt]).start() for prompt in prompts])
    torch.testing.assert_close(local.answer_scorer(prompts).start(), alone, atol=1e-4, rtol=0)


@pytest.mark.parametrize("quantize", ["int8", "int4"])
def test_a_checkpoint_that_bitsandbytes_saved_is_read_and_not_quantised_twice(tmp_path, quantize):
    whole = checkpoint_of(tiny_model(**SIZES), tiny_tokenizer(), tmp_path)
    import_bitsandbytes()
    packed = AutoModelForCausalLM.from_pretrained(
        whole.folder, quantization_config=quantization_config(quantize), device_map="cpu"
    )
    (tmp_path / "packed").mkdir()
    checkpoint = checkpoint_of(packed, tiny_tokenizer(), tmp_path / "packed")
    models = load_model(checkpoint, "cpu", "float32"), load_model(whole, "cpu", "float32", quantize)
    torch.testing.assert_close(*(each.answer_scorer([[1, 2, 3]]).start() for each in models))
    with pytest.raises(ModelError, match="quantised already"):
        load_model(checkpoint, "cpu", "float32", "int8")


@pytest.mark.parametrize("dtype", ["float32", "bfloat16"])
def test_a_masked_model_can_be_quantised(tmp_path, dtype):
    checkpoint, [words] = (
        checkpoint_of(tiny_masked(), tiny_masked_tokenizer(), tmp_path),
        measures_of(is_masked=True),
    )
    whole, small = (words.compute(load_model(checkpoint, "cpu", dtype, q)) for q in (None, "int8"))
    assert 0 < (whole - small).abs().mean() < 0.2


def test_bitsandbytes_is_kept_from_fetching_a_kernel():
    script = """
import kernels, sys
from inference.local.kernels.quantised import import_bitsandbytes
kernels.get_kernel = lambda *_, **__: sys.exit("it asked the Hub")
import_bitsandbytes()
assert sys.modules["kernels"] is kernels and "bitsandbytes" in sys.modules
"""
    result = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert (result.returncode, result.stderr) == (0, "")
