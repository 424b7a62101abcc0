"""Multiply with oneDNN on x86. torch's own choice there, MKL, is slow on AMD's processors."""

import torch
from torch import Tensor, nn


class _OneDnnLinear(nn.Linear):
    def forward(self, input: Tensor) -> Tensor:
        suits = input.is_cpu and input.dtype == torch.float32 and not torch.is_grad_enabled()
        return _linear(input, self.weight, self.bias) if suits else super().forward(input)


def _linear(states: Tensor, weight: Tensor, bias: Tensor | None) -> Tensor:
    product: Tensor = torch.ops.mkldnn._linear_pointwise(states, weight, bias, "none", [], "")
    return product


def use_onednn(model: nn.Module) -> None:
    """The weights stay as they are."""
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
