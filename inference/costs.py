"""Rough figures to give before a model is downloaded or loaded."""

import copy
import timeit

import torch
from transformers import PreTrainedConfig

from inference.cpu_kernels import choose_multiplication
from inference.text_format import TextFormat


def count_weights(text: TextFormat) -> int | None:
    try:
        with torch.device("meta"):
            return int(text.model_class.from_config(copy.deepcopy(text.config)).num_parameters())
    except (ValueError, ImportError, RuntimeError):
        return None


def stored_bytes(config: PreTrainedConfig, weights: int) -> int:
    return (
        weights
        * (config.dtype if isinstance(config.dtype, torch.dtype) else torch.float32).itemsize
    )


def cpu_seconds(weights: int, tokens: int) -> float:
    """At this machine's float32 multiply rate. Tokens that are shared make up for other work."""
    size = 1024
    choose_multiplication(layer := torch.nn.Linear(size, size))
    with torch.inference_mode():
        seconds = min(timeit.repeat(lambda: layer(layer.weight), number=1, repeat=5))
    return weights * tokens * seconds / size**3
