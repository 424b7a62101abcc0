"""Time a model's ratings, as a share of the rate at which its device can multiply."""

import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from statistics import median
from typing import Any

import torch
from torch import nn
from transformers.pytorch_utils import Conv1D

from inference.check.prompts import QUESTIONS, rendered
from inference.local.capacity import fitting_tokens
from inference.local.devices import default_batch_tokens
from inference.local.kernels import cpu
from inference.local.kernels.mixed_precision import product_dtype
from inference.local.model import LocalModel
from inference.local.ratings import LocalRater

_GPU_SENTENCES, _CPU_SENTENCES = 256, 12
_REPLY_TOKENS = 3
"""A rating's usual length. Random weights would never end a reply."""


@torch.inference_mode()
def multiply_rates(device: torch.device, dtype: torch.dtype) -> list[float]:
    """Measure FLOPs a second on large square matrices, a few times, with the better kernel."""
    if device.type == "cpu" and dtype != torch.float32 and not cpu.has_instructions_for(dtype):
        dtype = torch.float32
    size, repeats = (8192, 20) if device.type == "cuda" else (2048, 1)
    weight = nn.Linear(size, size, bias=False, device=device, dtype=dtype).weight

    def rate(linear: Callable[..., torch.Tensor]) -> float:
        started = time.perf_counter()
        float([linear(weight, weight, None)[0, 0].clone() for _ in range(repeats)][-1])  # waits
        return 2 * size**3 * repeats / (time.perf_counter() - started)

    kernels: list[Callable[..., torch.Tensor]] = [nn.functional.linear]
    if device.type == "cpu" and dtype == torch.float32 and cpu.is_onednn_usable():
        kernels.append(cpu.onednn_linear)
    return max(([rate(each) for _ in range(6)][1:] for each in kernels), key=median)


@contextmanager
def counting_flops(model: nn.Module) -> Iterator[list[int]]:
    """Yield a list that gains the FLOPs of each call of a linear layer within the block."""
    flops: list[int] = []

    def count(layer: Any, inputs: Any) -> None:
        flops.append(
            2 * inputs[0].numel() * (layer.nf if isinstance(layer, Conv1D) else layer.out_features)
        )

    with ExitStack() as hooks:
        for layer in model.modules():
            if isinstance(layer, nn.Linear | Conv1D):
                hooks.enter_context(layer.register_forward_pre_hook(count))
        yield flops


def describe_speed(local: LocalModel) -> str:
    """Rate batches of the default size, and say how fast that went."""
    device, rater = local.model.device, LocalRater(local)
    count = _GPU_SENTENCES if device.type == "cuda" else _CPU_SENTENCES
    scales = {text: scale for scale in QUESTIONS for text in sorted(rendered(local, scale, count))}
    work = list(scales)
    longest = max(map(len, local.text.encode(work)))
    tokens = fitting_tokens(local.model, default_batch_tokens(device.type))
    size = max(tokens // (longest + 50), 1)  # with room for the answers' branches

    def rate(texts: list[str]) -> None:
        rater.rate(texts, [scales[text] for text in texts], _REPLY_TOKENS)

    rate(work[:2])  # warms up
    with counting_flops(local.model) as flops:
        started = time.perf_counter()
        for first in range(0, len(work), size):
            rate(work[first : first + size])
        seconds = time.perf_counter() - started
    best = median(multiply_rates(device, product_dtype(local.model)))
    return (
        f"{len(work)} ratings took {seconds:.1f} s. Their linear layers ran at "
        f"{sum(flops) / seconds / 1e9:,.0f} GFLOP/s, which is {sum(flops) / seconds / best:.0%} of "
        f"this device's multiply rate"
    )
