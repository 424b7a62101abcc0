"""Rough figures to give before a model is downloaded or loaded."""

import copy
import timeit
from time import thread_time

import torch
from transformers import PreTrainedConfig, PreTrainedModel

from inference.local.kernels.cpu import choose_multiplication
from inference.local.text.text_format import TextFormat


def weightless_model(text: TextFormat) -> PreTrainedModel | None:
    """Build a model on the meta device, which takes no memory. Return None if that fails."""
    try:
        with torch.device("meta"):
            return text.model_class.from_config(copy.deepcopy(text.config))
    except (ValueError, ImportError, RuntimeError):
        return None


def count_weights(text: TextFormat) -> int | None:
    """Count a model's parameters without loading them. Return None if it cannot be built."""
    return None if (model := weightless_model(text)) is None else int(model.num_parameters())


def stored_bytes(config: PreTrainedConfig, weights: int) -> int:
    """Estimate the size on disk of this many parameters, in the configuration's dtype."""
    dtype = config.dtype if isinstance(config.dtype, torch.dtype) else torch.float32
    return weights * dtype.itemsize


def cpu_seconds(weights: int, tokens: int) -> float:
    """Estimate the seconds that the tokens take, at this machine's float32 multiply rate.

    Only multiplications are counted: the tokens that prompts share make up for the other work.
    """
    size, threads = 1024, torch.get_num_threads()
    choose_multiplication(layer := torch.nn.Linear(size, size))
    # On one thread and by its own clock, as a run's other processes are starting meanwhile.
    torch.set_num_threads(1)
    try:
        with torch.inference_mode():
            timings = timeit.repeat(
                lambda: layer(layer.weight), timer=thread_time, number=1, repeat=5
            )
    finally:
        torch.set_num_threads(threads)
    return weights * tokens * min(timings) / threads / size**3
