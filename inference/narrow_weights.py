"""Compute in float32 with weights that stay in the 16 bits that they were saved in.

A layer's weights are widened only while it multiplies. That halves the memory, at no loss.
"""

import copy
from pathlib import Path
from typing import Any, cast

import torch
from safetensors import safe_open
from torch import Tensor, nn
from torch.nn.modules.module import register_module_parameter_registration_hook
from transformers import PreTrainedModel

from inference.cpu_kernels import multiply_widening

STORED_AS = {torch.bfloat16: "BF16", torch.float16: "F16"}


class NarrowLinear(nn.Linear):
    @property
    def weight(self) -> Tensor:  # type: ignore[override]
        """Some models read a layer's weights themselves, or round their states to its dtype."""
        return self._stored.float()

    @property
    def _stored(self) -> Tensor:
        return cast(Tensor, self._parameters["weight"])

    def forward(self, input: Tensor) -> Tensor:
        return multiply_widening(input, self._stored, self.bias)


def is_all_saved_in(folder: Path, dtype: torch.dtype) -> bool:
    """A configuration may name 16 bits for weights that have 32."""
    kinds = set()
    for path in folder.glob("*.safetensors"):
        with safe_open(path, "pt") as file:
            kinds |= {file.get_slice(name).get_dtype() for name in file.keys()}  # noqa: SIM118
    return {kind for kind in kinds if "F" in kind} == {STORED_AS[dtype]}


def compute_in_float32(model: PreTrainedModel) -> None:
    """Makes a model that was loaded in 16 bits equal to one that was loaded in 32."""
    tied = model.get_input_embeddings().weight
    kept = set()
    for layer in model.modules():
        if type(layer) is nn.Linear and layer.weight is not tied:
            kept.add(id(layer.weight))
            layer.__class__ = NarrowLinear
    for weight in model.parameters():
        if id(weight) not in kept and weight.is_floating_point():
            weight.data = weight.data.float()
    for part in model.modules():
        if hasattr(getattr(part, "config", None), "dtype"):
            part.config.dtype = torch.float32
    if rounded := [name for name, each in model.named_buffers() if each.dtype in STORED_AS]:
        saved, exact = model.state_dict(), _weightless(model)
        for name in rounded:
            source = model if name in saved else exact
            model.get_buffer(name).data = source.get_buffer(name).float()


def _weightless(model: PreTrainedModel) -> Any:
    """For the constants that a model works out as it is built, such as Gemma's scale."""

    def without_memory(_module: nn.Module, _name: str, weight: nn.Parameter) -> nn.Parameter:
        return nn.Parameter(weight.to("meta"), requires_grad=False)

    with register_module_parameter_registration_hook(without_memory):
        return type(model)(copy.deepcopy(model.config))
