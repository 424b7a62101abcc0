"""Every kind of work on one and on two fake GPUs, against the plain path on the CPU."""

import pytest
import torch
from safetensors.torch import load_file, save_file

from inference.check.measures import measures_of
from inference.errors import ModelError
from inference.local.devices import choose_device, choose_dtype, free_memory
from inference.local.loading import load_model
from inference.local.model import LocalModel
from inference.local.placement import weight_bytes
from tests.inference.fake_cuda import fake_gpus
from tests.inference.families import FAMILIES
from tests.tiny_models import (
    checkpoint_of,
    give_large_keys,
    tiny_masked,
    tiny_masked_tokenizer,
    tiny_model,
    tiny_tokenizer,
)

OF_THE_PAPER = ["qwen2", "llama", "mistral", "olmo3", "gemma2", "qwen3"]
ROOMY = 80e9


def causal(family, folder):
    layers = {"num_hidden_layers": 4, "initializer_range": 0.1}
    if family in ("qwen2", "gemma2", "olmo3"):
        layers["layer_types"] = ["sliding_attention", "full_attention"] * 2
    settings = FAMILIES.get(family, {}) | layers
    settings |= {"layer_types": settings["layer_types"] * 2} if family == "lfm2" else {}
    model = tiny_model(family, **settings)
    if family == "qwen2":
        give_large_keys(model)
    return model.bfloat16().float(), checkpoint_of(model.bfloat16(), tiny_tokenizer(), folder)


def gpus_of(local):
    return {weight.device for weight in local.model.parameters()}


def assert_agrees(found, model, text, times=1):
    reference = LocalModel(model.float(), text, "it is the reference")
    for measure, numbers in zip(measures_of(is_masked=text.is_masked), found, strict=True):
        errors = (numbers - measure.compute(reference)).abs().sum(-1)
        assert errors.mean() < times * measure.bound, measure.name


def measured(local):
    return [measure.compute(local) for measure in measures_of(is_masked=local.text.is_masked)]


@pytest.mark.parametrize("family", [*OF_THE_PAPER, "lfm2", "gpt_oss"])
def test_a_family_gives_the_cpus_numbers_on_one_gpu_and_on_two(tmp_path, monkeypatch, family):
    _, checkpoint = causal(family, tmp_path)
    text, found = checkpoint.text_format(), []
    exact = text.model_class.from_pretrained(
        checkpoint.folder, dtype=torch.float32, attn_implementation="eager"
    )
    too_small = weight_bytes(exact, torch.float16, None)
    for free, used in (([ROOMY], 1), ([too_small] * 2, 2)):
        with fake_gpus(monkeypatch, free, capability=7) as gpus:
            device = choose_device()
            local = load_model(checkpoint, device, choose_dtype("auto", device, text))
            assert gpus_of(local) == {torch.device("cuda", gpu) for gpu in range(used)}
            assert local.path[0] == ("forked" if family == "lfm2" else "tree")
            found.append(measured(local))
        assert gpus.products == {torch.float16}
    for one, two in zip(*found, strict=True):
        torch.testing.assert_close(one, two)
    assert_agrees(found[0], exact, text)


@pytest.mark.parametrize(
    ("dtype", "capability", "products"),
    [("bfloat16", 8, {torch.bfloat16}), ("bfloat16", 7, set()), ("float32", 7, set())],
)
def test_a_t4_takes_every_dtype(tmp_path, monkeypatch, dtype, capability, products):
    model, checkpoint = causal("llama", tmp_path)
    ids = torch.arange(12)[None]
    with fake_gpus(monkeypatch, [ROOMY], capability) as gpus, torch.inference_mode():
        local = load_model(checkpoint, "cuda", dtype)
        found = local.answer_scorer(ids.tolist()).start().cpu()
    assert (local.path[0], gpus.products) == ("tree", products)
    torch.testing.assert_close(found, model.float()(ids).logits[:, -1], atol=0.05, rtol=0)


@pytest.mark.parametrize("family", ["bert", "roberta", "albert", "distilbert"])
def test_a_model_that_fits_takes_the_emptier_of_two_gpus(tmp_path, monkeypatch, family):
    checkpoint = checkpoint_of(model := tiny_masked(family), tiny_masked_tokenizer(), tmp_path)
    with fake_gpus(monkeypatch, [ROOMY / 2, ROOMY]):
        local = load_model(checkpoint, "cuda", "float32")
        assert gpus_of(local) == {torch.device("cuda:1")}
        found = measured(local)
    assert_agrees(found, model, local.text, 0.01)


def test_a_model_that_does_not_fit_says_so_and_still_answers(tmp_path, monkeypatch, caplog):
    model, checkpoint = causal("llama", tmp_path)
    ids = torch.arange(12)[None]
    with fake_gpus(monkeypatch, [weight_bytes(model, torch.float16, None) * 0.8]):
        found = load_model(checkpoint, "cuda", "float16").answer_scorer(ids.tolist()).start().cpu()
    assert "% of its weights stay with the CPU" in caplog.text
    torch.testing.assert_close(found, model.float()(ids).logits[:, -1], atol=0.01, rtol=0)


def test_the_fake_refuses_what_cuda_does(monkeypatch):
    with fake_gpus(monkeypatch, [ROOMY] * 2, capability=7):
        first, second = (torch.ones(2, 2, device=f"cuda:{gpu}") for gpu in range(2))
        for other in (second, torch.ones(2, 2)):
            with pytest.raises(RuntimeError, match="same device"):
                first[:1].T + other
        with pytest.raises(RuntimeError, match="compute capability"):
            torch.mm(first.bfloat16(), first.bfloat16(), out_dtype=torch.float32)
        with pytest.raises(TypeError):
            first.numpy()
        assert (first + second.to(first)).cpu().numpy().sum() == 8


def test_the_cache_of_an_apple_gpu_is_emptied(monkeypatch):
    emptied = []
    monkeypatch.setattr(torch.backends.mps, "is_available", lambda: True)
    monkeypatch.setattr(torch.mps, "empty_cache", lambda: emptied.append(True))
    free_memory()
    assert emptied


def test_a_quantised_model_fills_the_only_gpu_or_says_that_it_does_not_fit(tmp_path, monkeypatch):
    model, checkpoint = causal("llama", tmp_path)
    needed = weight_bytes(model, torch.float16, "int8")
    with fake_gpus(monkeypatch, [needed / 0.9]):
        assert gpus_of(load_model(checkpoint, "cuda", "float16", "int8")) == {
            torch.device("cuda:0")
        }
    with fake_gpus(monkeypatch, [needed * 0.9]), pytest.raises(ModelError, match="even quantised"):
        load_model(checkpoint, "cuda", "float16", "int8")


def test_an_mxfp4_checkpoint_loads_with_no_network(tmp_path, monkeypatch, caplog):
    model = tiny_model("gpt_oss", **FAMILIES["gpt_oss"], intermediate_size=32).bfloat16()
    model.config.quantization_config = {"quant_method": "mxfp4"}
    checkpoint = checkpoint_of(model, tiny_tokenizer(), tmp_path)
    weights = load_file(file := checkpoint.folder / "model.safetensors")
    for name in [name for name in weights if name.endswith(("gate_up_proj", "down_proj"))]:
        experts, _, outputs = weights.pop(name).shape
        weights[f"{name}_blocks"] = torch.randint(256, (experts, outputs, 1, 16), dtype=torch.uint8)
        weights[f"{name}_scales"] = torch.full((experts, outputs, 1), 122, dtype=torch.uint8)
    save_file(weights, file, {"format": "pt"})
    with fake_gpus(monkeypatch, [ROOMY]):
        local = load_model(checkpoint, "cuda", "bfloat16")
    assert (local.path[0], "offline its weights take 16 bits" in caplog.text) == ("tree", True)
