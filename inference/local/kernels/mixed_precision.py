"""Sixteen bits for the factors of matrix products alone. All else is computed in float32.

A model's code sees only float32: its queries and keys, its attention scores, its residual stream
and its logits. That matters most where keys carry large biases, as in Qwen2, whose attention is
far off in 16 bits. Each row of states is scaled to at most 1 before it is rounded to float16, so
no model overflows it.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from typing import Any

import torch
from torch import Tensor, nn
from transformers import PreTrainedModel

from inference.local.kernels.cpu import has_instructions_for, multiply_widening
from inference.local.kernels.narrow_weights import (
    NarrowLinear,
    compute_in_float32,
    replace_forward,
)

_FLOATS = (torch.float32, torch.float16, torch.bfloat16)
_BFLOAT16_CAPABILITY = 8
"""The compute capability from which CUDA multiplies bfloat16. A T4 and an RTX 20xx have 7."""


@dataclass
class _Mixing:
    """How one model in mixed precision multiplies."""

    narrow: torch.dtype
    has_packed_kernels: bool
    """Whether it is a quantised checkpoint whose kernels take nothing but 16 bits."""
    is_exact: bool = False
    """Whether its products are in float32 for now."""

    def multiply(
        self, states: Tensor, weight: Tensor, bias: Tensor | None, *, is_output: bool
    ) -> Tensor:
        if self.is_exact:
            return multiply_widening(states, weight, bias)
        return multiply_rounding(self.narrow, states, weight, bias, is_output=is_output)

    def in_16_bits(
        self,
        experts: nn.Module | None,
        forward: Callable[..., Tensor],
        states: Tensor,
        *others: Any,
        **named: Any,
    ) -> Tensor:
        """Call a layer's `forward` on 16-bit states, and return float32.

        If the layer is given as `experts`, it goes again in float32 when it overflows.
        """
        handed = states.to(self.narrow) if states.is_floating_point() else states
        output = forward(handed, *others, **named)
        if experts is not None:
            may_overflow = self.narrow == torch.float16
            if self.is_exact or (may_overflow and not output.isfinite().all()):
                # A self-check makes do with 16 bits if the GPU has no room for more.
                with suppress(*[torch.OutOfMemoryError] * self.is_exact), _widened(experts):
                    output = forward(states, *others, **named)
        return output.float()


def mix_precision(model: PreTrainedModel) -> None:
    """Switch a causal model that was loaded in 16 bits to mixed precision, in place."""
    apart = [layer for layer in model.modules() if _stays_narrow(layer)]
    mixing = model.mixing = _Mixing(model.dtype, any(map(_is_packed, apart)))
    compute_in_float32(model, apart)
    for layer in apart:
        experts = layer if has_experts(layer) and not _is_packed(layer) else None
        replace_forward(layer, partial(mixing.in_16_bits, experts))
    output = set(model.get_output_embeddings().modules())  # an adapter may wrap it
    for layer in model.modules():
        # An adapter's weights are in float32, and so are those that a model asks to keep there.
        if isinstance(layer, NarrowLinear) and next(layer.parameters()).dtype != torch.float32:
            layer.multiply = partial(mixing.multiply, is_output=layer in output)


def product_dtype(model: PreTrainedModel) -> torch.dtype:
    """Return the narrowest dtype in which a model multiplies now. Its own `dtype` hides that."""
    mixing = getattr(model, "mixing", None)
    is_narrow = mixing and (mixing.has_packed_kernels or not mixing.is_exact)
    dtype: torch.dtype = mixing.narrow if mixing and is_narrow else model.dtype
    return dtype


@contextmanager
def exact_products(model: PreTrainedModel) -> Iterator[None]:
    """Have a model multiply in float32 for a while, so that rounding cannot hide a fault."""
    mixing = getattr(model, "mixing", None) or _Mixing(model.dtype, False)
    mixing.is_exact = True
    try:
        yield
    finally:
        mixing.is_exact = False


def multiply_rounding(
    narrow: torch.dtype, states: Tensor, weight: Tensor, bias: Tensor | None, *, is_output: bool
) -> Tensor:
    """Apply a linear layer to float32 states, with both factors rounded to `narrow`.

    `states` is [..., in], `weight` is [out, in], and the result is [..., out], in float32. The
    output layer's states keep their precision, since their rounding would reach the logits whole.
    """
    rows, scale = states.reshape(-1, states.shape[-1]), None
    if narrow == torch.float16:
        scale = torch.linalg.vector_norm(rows, torch.inf, -1, keepdim=True).clamp_(min=1e-30)
        rows = rows / scale
    weight, is_native = weight.to(narrow), _multiplies(rows.device, narrow)
    if rows.is_cuda and is_native:
        product = torch.mm(rounded := rows.to(narrow), weight.T, out_dtype=torch.float32)
        if is_output:
            product += torch.mm((rows - rounded).to(narrow), weight.T, out_dtype=torch.float32)
    elif is_native and not is_output:
        product = nn.functional.linear(rows.to(narrow), weight).float()  # which rounds once more
    else:
        product = multiply_widening(rows if is_output else rows.to(narrow), weight, None)
    product = product if scale is None else product.mul_(scale)
    product = product if bias is None else product.add_(bias)
    return product.view(*states.shape[:-1], len(weight))


def _multiplies(device: torch.device, narrow: torch.dtype) -> bool:
    """Say whether a device has instructions for products in this dtype."""
    if device.type == "cuda" and narrow == torch.bfloat16:
        return torch.cuda.get_device_capability(device)[0] >= _BFLOAT16_CAPABILITY
    return device.type != "cpu" or has_instructions_for(narrow)


def has_experts(layer: nn.Module) -> bool:
    """Say whether a layer holds the weights of several experts, stacked in one tensor."""
    is_stacked = any(weight.ndim == 3 for weight in layer.parameters(recurse=False))
    return is_stacked and "Experts" in type(layer).__name__


def _stays_narrow(layer: nn.Module) -> bool:
    """Say whether a layer has its own way to use large weights, which must stay as they are.

    Those are embeddings, stacked experts, and the kernels of a quantised checkpoint.
    """
    if isinstance(layer, NarrowLinear) or any(list(c.parameters()) for c in layer.children()):
        return False
    return _is_packed(layer) or has_experts(layer) or isinstance(layer, nn.Embedding)


def _is_packed(layer: nn.Module) -> bool:
    """Say whether a layer holds quantised weights, for a kernel of its own."""
    own = [*layer.parameters(recurse=False), *layer.buffers(recurse=False)]
    if own and type(layer).__module__.startswith("transformers.integrations."):
        return True  # MXFP4's experts keep their weights in objects that torch does not know
    plain = (*_FLOATS, torch.bool, torch.int64)
    return any(each.dtype not in plain or type(each.data) is not Tensor for each in own)


@contextmanager
def _widened(layer: nn.Module) -> Iterator[None]:
    narrow = dict(layer.named_parameters(recurse=False))
    try:
        for name, weight in narrow.items():
            layer.register_parameter(name, nn.Parameter(weight.float(), requires_grad=False))
        yield
    finally:
        for name, weight in narrow.items():
            layer.register_parameter(name, weight)
