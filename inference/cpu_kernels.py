"""Faster ways through a model's layers on a CPU, which leave its weights as they are."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

import torch
from torch import Tensor, nn
from transformers import PreTrainedModel


class _OneDnnLinear(nn.Linear):
    def forward(self, input: Tensor) -> Tensor:
        suits = input.is_cpu and input.dtype == torch.float32 and not torch.is_grad_enabled()
        return _linear(input, self.weight, self.bias) if suits else super().forward(input)


def _linear(states: Tensor, weight: Tensor, bias: Tensor | None) -> Tensor:
    product: Tensor = torch.ops.mkldnn._linear_pointwise(states, weight, bias, "none", [], "")
    return product


def choose_multiplication(model: nn.Module) -> None:
    """torch's own choice on x86, MKL, is the faster on Intel's processors and slow on AMD's."""
    if "Intel" not in torch.cpu.get_capabilities().get("cpu_name", ""):
        use_onednn(model)


def use_onednn(model: nn.Module) -> None:
    if _is_usable():
        for layer in model.modules():
            if type(layer) is nn.Linear:
                layer.__class__ = _OneDnnLinear


def _is_usable() -> bool:
    """The operator is torch's own, but private, so it must first give the right answer."""
    if not torch.backends.cpu.get_cpu_capability().startswith("AVX"):
        return False
    square = torch.arange(4.0).view(2, 2)
    try:
        return _linear(square, square, square[0]).equal(square @ square.T + square[0])
    except (AttributeError, RuntimeError):
        return False


def _gate(layer: Any, states: Tensor) -> Any:
    gate = nn.functional.silu(layer.gate_proj(states), inplace=True)
    return layer.down_proj(gate.mul_(layer.up_proj(states)))


def _normalise(layer: Any, states: Tensor) -> Any:
    squares = torch.linalg.vector_norm(states, dim=-1, keepdim=True) ** 2
    return (states * (squares / states.shape[-1] + layer.variance_epsilon).rsqrt()).mul_(
        layer.weight
    )


_IN_PLACE = {
    family + kind: forward
    for family in ("Llama", "Mistral", "Qwen2", "Qwen3")
    for kind, forward in (("MLP", _gate), ("RMSNorm", _normalise))
}


@contextmanager
def in_place(model: PreTrainedModel) -> Iterator[None]:
    """Spares the commonest layers their temporary tensors, as a CPU's memory is slow."""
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
