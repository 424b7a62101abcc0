"""Compute in float32 with weights that stay in the 16 bits that they were saved in.

A layer's weights are widened only while it multiplies. That halves the memory, at no loss.
"""

import copy
from collections.abc import Callable, Collection
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any, cast

import torch
from safetensors import SafetensorError, safe_open
from torch import Tensor, nn
from torch.nn.modules.module import register_module_parameter_registration_hook
from transformers import PreTrainedModel

from inference.local.kernels.cpu import multiply_widening

STORED_AS = {torch.bfloat16: "BF16", torch.float16: "F16"}


class _Narrow(nn.Module):
    @property
    def weight(self) -> Tensor:
        """The weights in float32, since some models read them, or round states to their dtype."""
        return self._stored.float()

    @property
    def _stored(self) -> Tensor:
        return cast(Tensor, self._parameters["weight"])


class NarrowLinear(_Narrow, nn.Linear):  # type: ignore[override]
    """A linear layer that stores 16 bits and computes in 32."""

    multiply: Callable[[Tensor, Tensor, Tensor | None], Tensor] = staticmethod(multiply_widening)

    def forward(self, input: Tensor) -> Tensor:
        """Map [..., in] to [..., out], in float32."""
        return self.multiply(input, self._stored, self.bias)


class NarrowEmbedding(_Narrow, nn.Embedding):  # type: ignore[override]
    """An embedding that stores 16 bits and returns 32."""

    def forward(self, input: Tensor) -> Tensor:
        """Map token ids [...] to states [..., width], in float32."""
        return nn.functional.embedding(input, self._stored).float()


_NARROW: dict[type, type[nn.Module]] = {nn.Linear: NarrowLinear, nn.Embedding: NarrowEmbedding}


def is_all_saved_in(folder: Path, dtype: torch.dtype) -> bool:
    """Say whether every saved float has this dtype. A configuration may name 16 bits for 32."""
    kinds = set()
    for path in folder.glob("*.safetensors"):
        # A damaged file is reported when it is loaded.
        with suppress(SafetensorError), safe_open(path, "pt") as file:
            kinds |= {file.get_slice(name).get_dtype() for name in file.keys()}  # noqa: SIM118
    return {kind for kind in kinds if "F" in kind} == {STORED_AS[dtype]}


def replace_forward(layer: nn.Module, wrapper: Callable[..., Any]) -> None:
    """Have a layer call `wrapper` with its own forward function, followed by its arguments."""
    name = "_old_forward" if hasattr(layer, "_old_forward") else "forward"  # accelerate's calls it
    setattr(layer, name, partial(wrapper, getattr(layer, name)))


def change_class(layer: nn.Module, kind: type[nn.Module]) -> None:
    """Give a layer another class and its forward function, even if accelerate has placed it."""
    layer.__class__ = kind
    if hasattr(layer, "_old_forward"):
        vars(layer)["_old_forward"] = partial(kind.forward, layer)


def compute_in_float32(model: PreTrainedModel, apart: Collection[nn.Module] = ()) -> None:
    """Make a model that was loaded in 16 bits compute as one that was loaded in 32, in place.

    The layers `apart` are left as they are.
    """
    for layer in set(model.modules()) - set(apart):
        if narrow := _NARROW.get(type(layer)):
            change_class(layer, narrow)
        for name, weight in layer.named_parameters(recurse=False):
            if weight.is_floating_point() and not (isinstance(layer, _Narrow) and name == "weight"):
                weight.data = weight.data.float()
    # transformers takes a model's dtype and device from its first parameter.
    first = nn.Parameter(torch.empty(0, device=model.device), requires_grad=False)
    model.register_parameter("computes_in", first)
    for part in model.modules():
        if hasattr(getattr(part, "config", None), "dtype"):
            part.config.dtype = torch.float32
    untouched = {id(each) for layer in apart for each in layer.buffers()}
    buffers = (pair for pair in model.named_buffers() if id(pair[1]) not in untouched)
    if rounded := {name: each for name, each in buffers if each.dtype in STORED_AS}:
        saved, exact = model.state_dict(), _weightless(model)
        for name, buffer in rounded.items():
            source = buffer if name in saved else exact.get_buffer(name)
            buffer.data = source.to(buffer.device, torch.float32)


def _weightless(model: PreTrainedModel) -> Any:
    """Build the model anew without weights, for the constants it works out, like Gemma's scale."""

    def without_memory(_module: nn.Module, _name: str, weight: nn.Parameter) -> Any:
        return nn.Parameter(weight.to("meta"), requires_grad=False)

    with register_module_parameter_registration_hook(without_memory):
        return type(model)(copy.deepcopy(model.config))
