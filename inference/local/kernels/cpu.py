"""Faster ways through a model's layers on a CPU, which leave its weights' values as they are."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache, partial
from typing import Any

import torch
from torch import Tensor, nn
from transformers import PreTrainedModel
from transformers.activations import NewGELUActivation
from transformers.pytorch_utils import Conv1D

_MANY_ROWS = 192
_CACHED_NUMBERS = 2_700_000
_BLOCK = 64
"""The outputs that a kernel computes together. A part that is no multiple of it is slower."""
_INSTRUCTIONS = {
    torch.bfloat16: ("avx512_bf16", "amx_bf16"),
    torch.float16: ("avx512_fp16", "amx_fp16"),
}


def multiply(states: Tensor, weight: Tensor, bias: Tensor | None) -> Tensor:
    """Apply a linear layer, by the faster of torch's libraries for this processor and size.

    `states` is [..., in], `weight` is [out, in], and the result is [..., out].
    """
    suits = states.is_cpu and states.dtype == torch.float32 and not torch.is_grad_enabled()
    if suits and states.shape[:-1].numel() < _onednn_rows():
        return onednn_linear(states, weight, bias)
    return nn.functional.linear(states, weight, bias)


def multiply_widening(states: Tensor, weight: Tensor, bias: Tensor | None) -> Tensor:
    """Apply a linear layer with 16-bit weights in float32, widening a part of them at a time.

    On a CPU, each part is widened into the same memory, which stays in the processor's cache.
    """
    numbers = _CACHED_NUMBERS * (1 if weight.is_cpu else 16)
    parts = weight.split(max(numbers // weight.shape[1] // _BLOCK, 1) * _BLOCK)
    states, wide = states.float(), torch.empty_like(parts[0], dtype=torch.float32)
    products = [multiply(states, wide[: len(part)].copy_(part), None) for part in parts]
    product = products[0] if len(products) == 1 else torch.cat(products, -1)
    return product if bias is None else product.add_(bias)


@cache
def _onednn_rows() -> float:
    """Return the number of rows below which oneDNN is the faster on this processor.

    torch's default on x86, MKL, is the faster on Intel's processors. On AMD's it has no AVX-512,
    and is slow on a few rows.
    """
    processor = torch.cpu.get_capabilities()
    if "Intel" in processor.get("cpu_name", "") or not is_onednn_usable():
        return 0
    return math.inf if processor.get("avx512_f") else _MANY_ROWS


def onednn_linear(states: Tensor, weight: Tensor, bias: Tensor | None) -> Tensor:
    """Apply a float32 linear layer with oneDNN. Check `is_onednn_usable` first."""
    product: Tensor = torch.ops.mkldnn._linear_pointwise(states, weight, bias, "none", [], "")
    return product


class _ChosenLinear(nn.Linear):
    def forward(self, input: Tensor) -> Tensor:
        return multiply(input, self.weight, self.bias)


class _ChosenConv1D(Conv1D):  # type: ignore[misc]
    """GPT-2's linear layer, whose weight is [in, out]."""

    def forward(self, x: Tensor) -> Tensor:
        return multiply(x, self.weight.T, self.bias)


class _FusedGelu(NewGELUActivation):  # type: ignore[misc]
    """GPT-2's activation in one step, where transformers takes eight."""

    def forward(self, input: Tensor) -> Tensor:
        if not (input.is_cpu and input.dtype == torch.float32):
            unfused: Tensor = super().forward(input)
            return unfused
        return nn.functional.gelu(input, approximate="tanh")


class _RoundingLinear(nn.Linear):
    """A masked model's 16-bit layer on a CPU without such instructions: it sums in float32."""

    def forward(self, input: Tensor) -> Tensor:
        if not input.is_cpu:
            return super().forward(input)
        narrow = self.weight.dtype
        return multiply_widening(input.to(narrow), self.weight, self.bias).to(narrow)


def choose_multiplication(model: nn.Module) -> None:
    """Switch a model's linear layers on the CPU to the kernels that suit this processor."""
    for layer in model.modules():
        if type(layer) is nn.Linear and layer.weight.is_cpu:
            if layer.weight.dtype not in _INSTRUCTIONS:
                layer.__class__ = _ChosenLinear
            elif not has_instructions_for(layer.weight.dtype):
                layer.__class__ = _RoundingLinear
        elif type(layer) is Conv1D and layer.weight.is_cpu and layer.weight.dtype == torch.float32:
            layer.weight.data = layer.weight.data.T.contiguous().T  # or each product would copy it
            layer.__class__ = _ChosenConv1D
        elif type(layer) is NewGELUActivation:
            layer.__class__ = _FusedGelu


def has_instructions_for(narrow: torch.dtype) -> bool:
    """Say whether this processor multiplies in a 16-bit dtype. Any but an x86 is taken to."""
    processor = torch.cpu.get_capabilities()
    return not processor.get("avx2") or any(map(processor.get, _INSTRUCTIONS[narrow]))


def is_onednn_usable() -> bool:
    """Say whether torch's private oneDNN operator runs here, and gives the right answer."""
    if not torch.backends.cpu.get_cpu_capability().startswith("AVX"):
        return False
    square = torch.arange(4.0).view(2, 2)
    try:
        return onednn_linear(square, square, square[0]).equal(square @ square.T + square[0])
    except (AttributeError, RuntimeError):
        return False


def _gate(layer: Any, states: Tensor) -> Any:
    gate = nn.functional.silu(layer.gate_proj(states), inplace=True)
    return layer.down_proj(gate.mul_(layer.up_proj(states)))


def _normalise(layer: Any, states: Tensor) -> Any:
    squares = torch.linalg.vector_norm(states, dim=-1, keepdim=True) ** 2
    scale = (squares / states.shape[-1] + layer.variance_epsilon).rsqrt()
    return (states * scale).mul_(layer.weight)


_IN_PLACE = {
    family + kind: forward
    for family in ("Llama", "Mistral", "Qwen2", "Qwen3", "SmolLM3")
    for kind, forward in (("MLP", _gate), ("RMSNorm", _normalise))
}


@contextmanager
def in_place(model: PreTrainedModel) -> Iterator[None]:
    """Make the commonest layers skip their temporary tensors on a CPU, whose memory is slow."""
    kind = model.device.type, model.dtype, getattr(model.config, "hidden_act", None)
    layers = [
        layer
        for layer in (model.modules() if kind == ("cpu", torch.float32, "silu") else ())
        if type(layer).__name__ in _IN_PLACE and "forward" not in vars(layer)  # not accelerate's
    ]
    try:
        for layer in layers:
            vars(layer)["forward"] = partial(_IN_PLACE[type(layer).__name__], layer)
        yield
    finally:
        for layer in layers:
            vars(layer).pop("forward", None)
