import pytest
import torch
from torch.overrides import TorchFunctionMode
from transformers import AutoConfig, AutoModelForCausalLM

from inference.answers.scales import Scale
from inference.errors import ModelError
from inference.interventions.pushed_scorers import Baseline, Push
from inference.interventions.steering import Steerer
from inference.local.capacity import default_cpu_tokens, fitting_tokens, tokens_in
from inference.local.devices import choose_device, choose_dtype, cuda_problem
from inference.local.kernels import cpu
from inference.local.model import prepare
from inference.local.ratings import LocalRater
from inference.local.text.text_format import TextFormat
from tests.inference.fake_cuda import simulate_cuda_build
from tests.tiny_models import (
    tiny_chat,
    tiny_local,
    tiny_masked,
    tiny_masked_tokenizer,
    tiny_model,
)


@pytest.mark.parametrize(
    ("gpus", "mps", "device"), [(0, False, "cpu"), (0, True, "mps"), (2, False, "cuda")]
)
def test_auto_prefers_an_accelerator(monkeypatch, gpus, mps, device):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: gpus > 0)
    monkeypatch.setattr(torch.cuda, "device_count", lambda: gpus)
    monkeypatch.setattr(torch.backends.mps, "is_available", lambda: mps)
    assert choose_device("auto") == device
    with pytest.raises(ModelError, match="no device cuda:2"):
        choose_device("cuda:2")


def expected(model):
    local = prepare(model, tiny_chat())
    assert local.plain_because is None
    prompts = [local.chat.render(message) for message in ("Rate: a", "Rate: bc")]
    return [j.expected_rating for j in LocalRater(local).rate(prompts, [Scale(-3, 3)] * 2, 3)]


@pytest.mark.parametrize(("dtype", "bound"), [(torch.float32, 1e-5), (torch.float16, 0.01)])
def test_the_tree_works_through_a_device_map(tmp_path, dtype, bound):
    from accelerate import dispatch_model

    places = dict.fromkeys(["model.embed_tokens", "model.rotary_emb", "model.layers.0"], "cpu")
    places |= dict.fromkeys(["model.layers.1", "model.norm", "lm_head"], "disk")
    spread = dispatch_model(tiny_model().to(dtype), places, offload_dir=tmp_path)
    assert expected(spread) == pytest.approx(expected(tiny_model()), abs=bound)


def test_bfloat16_keeps_the_tree():
    assert prepare(tiny_model().to(torch.bfloat16), tiny_local().chat).plain_because is None


@pytest.mark.skipif(choose_device() == "cpu", reason="needs CUDA or MPS")
def test_an_accelerator_agrees_with_the_cpu():
    moved = tiny_model().to(choose_device())
    assert expected(moved) == pytest.approx(expected(tiny_model()), abs=0.01)


def test_a_masked_model_keeps_full_precision_on_a_gpu():
    text = TextFormat(tiny_masked_tokenizer(), tiny_masked().config)
    assert choose_dtype("auto", "cuda", text) == "float32"
    assert choose_dtype("float16", "cuda", text) == "float16"


def test_a_batch_is_sized_to_hold_its_keys_and_logits_in_the_memory_that_is_free():
    with torch.device("meta"):
        config = AutoConfig.for_model("llama", vocab_size=128_256, num_key_value_heads=8)
        model = AutoModelForCausalLM.from_config(config, dtype="bfloat16")
    keys_and_values, logits = 2 * 32 * 1024 * 4, 1024 * 128_256 * 4
    for free in (4e9, 60e9):
        assert free / 20 < tokens_in(model, free) * keys_and_values < free - logits
    assert tokens_in(model, 4e9, gpus=2) > tokens_in(model, 4e9) > tokens_in(model, 0) > 0
    assert fitting_tokens(model, 4096) == 4096


def test_a_cpus_batch_is_smaller_only_for_a_model_with_many_keys():
    wide = AutoConfig.for_model("llama", hidden_size=2048, num_hidden_layers=24)
    assert default_cpu_tokens(wide, 4096) == 2**30 // (24 * 2 * 2048 * 4)
    for family in ("gpt2", "gemma4", "mamba"):
        assert default_cpu_tokens(AutoConfig.for_model(family), 4096) > 3000


@pytest.mark.skipif(not cpu.is_onednn_usable(), reason="oneDNN does not run on this processor")
@pytest.mark.parametrize("bias", [True, False])
def test_onednn_multiplies_as_torch_does(bias):
    torch.manual_seed(0)
    layer, states = torch.nn.Linear(48, 20, bias), torch.randn(3, 48, 5).mT
    with torch.inference_mode():
        found = cpu.onednn_linear(states, layer.weight, layer.bias)
        torch.testing.assert_close(found, layer(states))
        assert cpu.onednn_linear(states[:, :0], layer.weight, layer.bias).shape == (3, 0, 20)


@pytest.mark.parametrize(
    ("processor", "rows"),
    [
        ({"cpu_name": "Intel Xeon", "avx512_f": True}, []),
        ({"cpu_name": "AMD EPYC"}, [4]),
        ({"cpu_name": "AMD EPYC", "avx512_f": True}, [4, 400]),
    ],
)
def test_onednn_multiplies_only_where_it_is_the_faster(monkeypatch, processor, rows):
    taken = []
    monkeypatch.setattr(torch.cpu, "get_capabilities", lambda: processor)
    monkeypatch.setattr(cpu, "_onednn_rows", cpu._onednn_rows.__wrapped__)
    monkeypatch.setattr(cpu, "is_onednn_usable", lambda: True)
    monkeypatch.setattr(cpu, "onednn_linear", lambda states, *_: taken.append(len(states)))
    cpu.choose_multiplication(layer := torch.nn.Linear(1, 1))
    with torch.inference_mode():
        layer(torch.ones(4, 1)), layer(torch.ones(400, 1))
    assert taken == rows


class HostReads(TorchFunctionMode):
    """Counts the calls that would make the host wait for a GPU."""

    count = 0

    def __torch_function__(self, function, types, args=(), kwargs=None):
        waits = {"cpu", "item", "tolist", "numpy", "__bool__", "__float__", "__int__", "__index__"}
        self.count += function.__name__ in waits
        return function(*args, **(kwargs or {}))


def test_the_host_waits_no_more_often_for_many_prompts_than_for_one():
    local, scale = tiny_local(), Scale(-3, 3)
    text = local.chat.render("Rate: a")
    push = Push(tuple(local.chat.encode([text])[0]), 3, 1, torch.ones(32))

    def waits(copies):
        steerer = Steerer(local)
        with HostReads() as reads:
            LocalRater(local).rate([text] * copies, [scale] * copies, 3)
            steerer.steer([push] * copies, scale, 3)
        return reads.count

    assert 0 < waits(1) == waits(8)


def test_a_simulated_driver_that_is_too_old_is_named_with_the_remedy(monkeypatch):
    simulate_cuda_build(monkeypatch, "The NVIDIA driver on your system is too old")
    with pytest.raises(ModelError, match=r"built for CUDA 13\.0.*Update NVIDIA's driver.*too old"):
        choose_device("cuda")


def test_a_simulated_cuda_build_with_no_gpu_is_no_problem(monkeypatch):
    simulate_cuda_build(monkeypatch, "Found no NVIDIA driver on your system.")
    assert cuda_problem() is None


def test_the_estimate_of_memory_covers_what_steering_keeps_in_16_bits():
    local = prepare(tiny_model(num_hidden_layers=64, num_key_value_heads=1).half(), tiny_chat())
    baseline = Baseline(local.model, [tuple(range(200))])
    kept = [each for both in baseline.store.layers.values() for each in both]
    kept += [baseline.recording.states(layer) for layer in range(1, 65)]
    each = sum(tensor.nbytes for tensor in kept) / 200
    assert 0.5e9 < tokens_in(local.model, 1e9) * each < 0.8e9
