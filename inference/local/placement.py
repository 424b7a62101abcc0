"""Choose the GPUs for a model: one if it fits there, and otherwise all."""

import torch
from torch import nn

from inference.local.kernels.quantised import BYTES_PER_WEIGHT

_MOST_FILLED = 0.85
"""The share of a GPU's free memory that weights may take. Batches need the rest."""
_MOST_FILLED_ALONE = 0.95
"""The share of free memory that weights may take on a machine's only GPU.

It leaves room for small batches alone, which are still faster than weights on the CPU.
"""


def choose_gpus(weightless: nn.Module | None, dtype: torch.dtype, quantize: str | None) -> str:
    """Return the emptiest GPU if the model fits in it, or "auto" to have accelerate spread it.

    Spreading is slower, and cuts some architectures, such as ALBERT's, inside a layer.
    `weightless` is the model on the meta device, or None if its size is not known.
    """
    free = {gpu: torch.cuda.mem_get_info(gpu)[0] for gpu in range(torch.cuda.device_count())}
    emptiest = max(free, key=free.__getitem__)
    room = free[emptiest] * (_MOST_FILLED if len(free) > 1 else _MOST_FILLED_ALONE)
    if weightless and weight_bytes(weightless, dtype, quantize) <= room:
        return f"cuda:{emptiest}"
    return "auto"


def weight_bytes(weightless: nn.Module, dtype: torch.dtype, quantize: str | None) -> float:
    """Estimate the memory that a model's weights take once they are loaded."""
    size: dict[torch.Tensor, float] = dict.fromkeys(weightless.parameters(), dtype.itemsize)
    if quantize:
        output = weightless.get_output_embeddings()  # type: ignore[operator]
        linear = (m for m in weightless.modules() if isinstance(m, nn.Linear) and m is not output)
        size |= {layer.weight: BYTES_PER_WEIGHT[quantize] for layer in linear}
    return sum(weight.numel() * each for weight, each in size.items())


def offloaded_share(model: nn.Module) -> float:
    """Return the share of a model's weights that is in main memory or on disk."""
    weights = list(model.parameters())
    off = sum(weight.numel() for weight in weights if weight.device.type in ("cpu", "meta"))
    return off / sum(weight.numel() for weight in weights)
