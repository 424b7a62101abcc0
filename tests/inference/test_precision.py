"""Weights that stay in 16 bits, and arithmetic in 16 bits, against float32."""

import copy
import json

import pytest
import torch
from transformers import AutoModelForCausalLM

from inference.answers.scales import Scale
from inference.interventions.steering import Steerer
from inference.local.checkpoints import from_folder
from inference.local.devices import choose_dtype
from inference.local.forking import ForkedScorer
from inference.local.kernels import cpu
from inference.local.loading import load_model
from inference.local.model import prepare
from inference.local.reasoning import Reasoner
from inference.local.scorers import AnswerScorer, PlainScorer, TreeScorer
from tests.inference.families import FAMILIES
from tests.tiny_models import (
    ARCHITECTURES,
    give_large_keys,
    tiny_chat,
    tiny_local,
    tiny_masked,
    tiny_masked_tokenizer,
    tiny_model,
    tiny_tokenizer,
)

PROMPTS = torch.randint(256, (24, 12), generator=torch.Generator().manual_seed(0)).tolist()
EVERY = [*ARCHITECTURES, *FAMILIES, "gemma3_text", "mamba"]


def saved(folder, architecture="llama", dtype=torch.bfloat16, change=lambda _: None, **settings):
    model = tiny_model(architecture, **FAMILIES.get(architecture, {}), **settings)
    with torch.no_grad():
        change(model)
    model.to(dtype).save_pretrained(folder / "model")
    tiny_tokenizer().save_pretrained(folder / "model")
    return from_folder(folder / "model", folder)


@torch.inference_mode()
def plain(checkpoint):
    model = AutoModelForCausalLM.from_pretrained(
        checkpoint.folder, dtype=torch.float32, attn_implementation="eager"
    )
    return model(torch.tensor(PROMPTS), use_cache=False).logits[:, -1]


def logits(checkpoint, *how):
    return load_model(checkpoint, "cpu", *how).answer_scorer(PROMPTS).start()


@pytest.mark.parametrize("architecture", EVERY)
def test_weights_that_stay_in_16_bits_give_the_numbers_of_float32(tmp_path, architecture):
    checkpoint = saved(tmp_path, architecture, tie_word_embeddings=len(architecture) % 2 == 1)
    local = load_model(checkpoint, "cpu", "float32")
    kinds = {weight.dtype for weight in local.model.parameters()}
    assert (local.model.dtype, torch.bfloat16 in kinds) == (torch.float32, True)
    found = local.answer_scorer(PROMPTS).start()
    torch.testing.assert_close(found, plain(checkpoint), atol=5e-4, rtol=0)


@pytest.mark.parametrize("architecture", ["bert", "roberta", "deberta-v2"])
def test_so_do_a_masked_models(tmp_path, architecture):
    exact = tiny_masked(architecture).half()
    exact.save_pretrained(tmp_path / "model")
    tiny_masked_tokenizer().save_pretrained(tmp_path / "model")
    local = load_model(from_folder(tmp_path / "model", tmp_path), "cpu", "float32")
    with torch.inference_mode():
        ids = torch.tensor([[2, 11, 4, 3]])
        torch.testing.assert_close(
            local.model(ids).logits, exact.float()(ids).logits, atol=1e-4, rtol=0
        )


def test_weights_are_not_rounded_because_the_configuration_names_16_bits(tmp_path):
    folder = saved(tmp_path, dtype=torch.float32).folder
    config = json.loads((folder / "config.json").read_text())
    (folder / "config.json").write_text(json.dumps(config | {"dtype": "bfloat16"}))
    checkpoint = from_folder(folder, tmp_path)
    torch.testing.assert_close(logits(checkpoint, "float32"), plain(checkpoint), atol=5e-4, rtol=0)


def test_each_step_of_precision_brings_the_logits_nearer(tmp_path, monkeypatch):
    checkpoint = saved(tmp_path, num_hidden_layers=6, initializer_range=0.1)
    with monkeypatch.context() as patch:
        patch.setattr("inference.local.model.mix_precision", lambda _: None)
        found = [logits(checkpoint, "bfloat16")]
    found += [logits(checkpoint, dtype) for dtype in ("bfloat16", "float16")]
    unmixed, mixed, half = ((each - plain(checkpoint)).abs().mean() for each in found)
    assert unmixed > mixed > 5 * half > 0


@pytest.mark.parametrize("architecture", EVERY)
def test_mixed_precision_keeps_each_familys_path_and_gives_logits_in_32_bits(
    tmp_path, architecture
):
    checkpoint = saved(tmp_path, architecture, initializer_range=0.1)
    exact, local = (load_model(checkpoint, "cpu", dtype) for dtype in ("float32", "bfloat16"))
    found = local.answer_scorer(PROMPTS).start()
    assert (local.path[0], local.pads, found.dtype) == (exact.path[0], exact.pads, torch.float32)
    assert not found.equal(found.bfloat16().float())
    assert (found - plain(checkpoint)).abs().median() < 0.02
    prompts = [local.chat.render("Why?")]
    assert dict(Reasoner(local, 3).judgments(prompts, [Scale(-3, 3)], 1))[0].finish_reason


@pytest.mark.parametrize(
    ("architecture", "names"),
    [("llama", ["gate_proj", "up_proj"]), ("deepseek_v3", ["experts.gate_up_proj"])],
)
def test_states_beyond_the_range_of_float16_give_the_right_logits(tmp_path, architecture, names):
    def enlarge(model):
        for name, weight in model.model.layers[1].mlp.named_parameters():
            weight.mul_(1000 if name.startswith(tuple(names)) else 1)

    checkpoint = saved(tmp_path, architecture, change=enlarge)
    unguarded = AutoModelForCausalLM.from_pretrained(checkpoint.folder, dtype=torch.float16)
    assert not unguarded(torch.tensor(PROMPTS)).logits.isfinite().all()
    assert (logits(checkpoint, "float16") - plain(checkpoint)).abs().median() < 0.005


@pytest.mark.parametrize(("dtype", "bound"), [("bfloat16", 0.1), ("float16", 0.015)])
def test_large_keys_keep_the_tree_and_every_fallback_is_as_exact(tmp_path, dtype, bound):
    checkpoint = saved(tmp_path, "qwen2", change=give_large_keys)
    exact, local = plain(checkpoint).softmax(-1), load_model(checkpoint, "cpu", dtype)
    assert (local.path, Steerer(local).hooked_because) == (("tree", None), None)
    found = [local.answer_scorer(PROMPTS).start()]
    with local.eagerly():
        found += [scorer(local.model, PROMPTS).start() for scorer in (ForkedScorer, PlainScorer)]
    eager = AutoModelForCausalLM.from_pretrained(
        checkpoint.folder, dtype=dtype, attn_implementation="eager"
    )
    found.append(PlainScorer(eager, PROMPTS).start().float())
    *ours, unmixed = ((each.softmax(-1) - exact).abs().sum(-1).max() / 2 for each in found)
    assert max(ours) < bound < unmixed / 2


class PackedLinear(torch.nn.Module):
    """Like GPTQ's layer: integers and scales in buffers, and a kernel that takes 16 bits alone."""

    def __init__(self, layer):
        super().__init__()
        self.register_buffer("scales", layer.weight.detach().abs().amax(1, keepdim=True) / 127)
        self.register_buffer("qweight", (layer.weight / self.scales).round().to(torch.int8))

    def forward(self, states):
        return states @ (self.qweight * self.scales).T


def test_the_kernels_of_a_quantised_checkpoint_are_handed_16_bits():
    model = tiny_model().half()
    for block in model.model.layers:
        block.self_attn.q_proj = PackedLinear(block.self_attn.q_proj)
        block.mlp.down_proj = PackedLinear(block.mlp.down_proj)
    exact = PlainScorer(copy.deepcopy(model).float(), PROMPTS).start()
    local = prepare(model, tiny_chat())
    assert (local.path[0], model.model.layers[0].mlp.down_proj.scales.dtype) == ("tree", torch.half)
    assert (local.answer_scorer(PROMPTS).start() - exact).abs().median() < 0.005


def test_mxfp4s_experts_are_handed_16_bits(monkeypatch):
    from transformers.integrations.mxfp4 import Mxfp4GptOssExperts

    model = tiny_model("gpt_oss", **FAMILIES["gpt_oss"], intermediate_size=32).bfloat16()
    monkeypatch.setattr(
        Mxfp4GptOssExperts, "forward", lambda _, x, *__: handed.append(x.dtype) or x
    )
    handed, model.model.layers[0].mlp.experts = [], Mxfp4GptOssExperts(model.config)
    prepare(model, tiny_chat())
    assert set(handed) == {torch.bfloat16}


@pytest.mark.parametrize(
    ("device", "settings", "dtype"),
    [
        ("cpu", {}, "float32"),
        ("mps", {}, "float16"),
        ("cuda", {}, "float16"),
        ("cuda", {"quantization_config": {"quant_method": "mxfp4"}}, "bfloat16"),
        ("cuda", {"quantization_config": {"quant_method": "gptq"}, "dtype": torch.half}, "float16"),
    ],
)
def test_auto_is_float16_on_a_gpu_unless_a_checkpoints_kernels_differ(device, settings, dtype):
    (text := tiny_chat("gemma2")).config.update(settings)
    assert choose_dtype("auto", device, text) == dtype


@pytest.mark.parametrize("dtype", [torch.bfloat16, torch.float16])
def test_a_cpu_without_16_bit_instructions_multiplies_as_one_with_them(monkeypatch, dtype):
    monkeypatch.setattr(torch.cpu, "get_capabilities", lambda: {"avx2": True})
    torch.manual_seed(0)
    layer, states = torch.nn.Linear(48, 20, dtype=dtype), torch.randn(5, 48, dtype=dtype)
    with torch.inference_mode():
        own = layer(states)
        cpu.choose_multiplication(layer)
        assert type(layer) is not torch.nn.Linear
        torch.testing.assert_close(layer(states), own)


@pytest.mark.parametrize("family", ["llama", "mistral", "qwen2", "qwen3", "smollm3"])
def test_finishing_only_the_tokens_that_are_read_changes_no_logit(family):
    model, prompts = tiny_local(family).model, [[1, 2, 3], [1, 2], [1, 2, 3], [4]]
    short, whole = AnswerScorer(model, prompts), TreeScorer(model, prompts)
    for step in (lambda scorer: scorer.start(), lambda scorer: scorer.extend([(1, (7,))])):
        torch.testing.assert_close(step(short), step(whole), atol=1e-5, rtol=0)
