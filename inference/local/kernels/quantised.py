"""Weights in 8 or 4 bits, which bitsandbytes packs and unpacks. States are never quantised.

int8 has a scale for each row of weights. int4 is NF4 (Dettmers et al., 2023), with a scale for each
64 weights. A layer unpacks its weights and multiplies as any other does. bitsandbytes' own int8
product would also round the states, in a way that depends on the other prompts of the batch.
"""

import logging
import sys
from importlib import import_module
from importlib.util import find_spec
from types import ModuleType
from typing import Any

from torch import Tensor, nn
from transformers import BitsAndBytesConfig

from inference.errors import ModelError
from inference.local.kernels.narrow_weights import NarrowLinear, change_class

BYTES_PER_WEIGHT = {"int8": 1.0, "int4": 0.5 + 4 / 64}


def import_bitsandbytes() -> None:
    """Import bitsandbytes, if it is installed, without letting it fetch a kernel from the Hub.

    It tries that on some processors, for a product that genlake does not use.
    """
    if "bitsandbytes" in sys.modules or not find_spec("bitsandbytes"):
        return
    logging.getLogger("bitsandbytes.backends.cpu").setLevel(logging.ERROR)
    kernels = sys.modules.get("kernels")
    sys.modules["kernels"] = ModuleType("kernels")
    try:
        import_module("bitsandbytes")
    finally:
        del sys.modules["kernels"]
        sys.modules.update({"kernels": kernels} if kernels else {})


def quantization_config(quantize: str) -> BitsAndBytesConfig:
    """Return the settings with which transformers quantises linear layers as it loads them."""
    if not (find_spec("bitsandbytes") and find_spec("accelerate")):
        raise ModelError("`quantize` needs `pip install bitsandbytes accelerate`")
    if quantize == "int8":
        return BitsAndBytesConfig(load_in_8bit=True)
    return BitsAndBytesConfig(load_in_4bit=True, bnb_4bit_quant_type="nf4")


class _QuantisedLinear(NarrowLinear):
    def forward(self, input: Tensor) -> Tensor:
        return super().forward(input).to(input.dtype)  # a masked model may be in 16 bits

    @property
    def _stored(self) -> Tensor:
        from bitsandbytes import functional

        packed: Any = self._parameters["weight"]
        weight: Tensor = (
            functional.dequantize_4bit(packed.data, state)
            if (state := getattr(packed, "quant_state", None))
            else functional.int8_vectorwise_dequant(packed.data, packed.SCB)
        )
        return weight


def unpack_to_multiply(model: nn.Module) -> None:
    """Make each of bitsandbytes' layers in a model unpack its weights for a plain product."""
    for layer in model.modules():
        if type(layer).__module__.startswith("bitsandbytes.") and isinstance(layer, nn.Linear):
            change_class(layer, _QuantisedLinear)
