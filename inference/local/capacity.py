"""How many tokens a batch may hold in the memory that a model leaves free on its GPUs."""

import os
from typing import TYPE_CHECKING

import torch
from transformers import PreTrainedConfig

from inference.local.devices import free_memory

if TYPE_CHECKING:
    from transformers import PreTrainedModel

LOGIT_ROWS = 1024
"""Positions read in one forward pass, which bounds the memory that logits take."""
_FEWEST_TOKENS = 512
"""The lowest estimate that is given, since one that proves too high only costs a retry."""


def fitting_tokens(model: "PreTrainedModel", wanted: int) -> int:
    """Return `wanted` tokens a batch, or fewer if the model's fullest GPU lacks the memory."""
    if not (gpus := {weight.device for weight in model.parameters() if weight.is_cuda}):
        return wanted
    free_memory()
    free = min(torch.cuda.mem_get_info(gpu)[0] for gpu in gpus)
    return min(wanted, tokens_in(model, free, len(gpus)))


def default_cpu_tokens(config: PreTrainedConfig, wanted: int) -> int:
    """Return `wanted` tokens a batch, or down to half if keys and values would pass a gigabyte."""
    config = config.get_text_config()
    each = 2 * 4 * _key_width(config) * getattr(config, "num_hidden_layers", 1)
    return max(min(wanted, 2**30 // each), wanted // 2)


def tokens_in(model: "PreTrainedModel", free_bytes: int, gpus: int = 1) -> int:
    """Estimate the tokens of a batch that fits, with `free_bytes` on each of the model's GPUs."""
    config, size = model.config.get_text_config(), torch.float32.itemsize  # in any precision
    width, keys = config.hidden_size, _key_width(config)
    # Keys and values with room to grow, recorded states, and what one block holds meanwhile.
    per_token = (3 * keys + width) * config.num_hidden_layers // gpus + 24 * width
    logits = LOGIT_ROWS * config.vocab_size * 3 * size  # with two copies
    return max(int((0.8 * free_bytes - logits) / (per_token * size)), _FEWEST_TOKENS)


def reply_rows(model: "PreTrainedModel", tokens_each: int) -> int:
    """Return how many long replies to write at once: as many as gain speed, if their keys fit."""
    if model.device.type == "cuda":
        return max(fitting_tokens(model, 256 * tokens_each) // tokens_each, 1)
    config = model.config.get_text_config()
    spare = min(os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES") / 4, 4e9)
    each = 2 * _key_width(config) * config.num_hidden_layers * model.dtype.itemsize * tokens_each
    return int(min(max(spare // each, 4), 64))


def _key_width(config: PreTrainedConfig) -> int:
    """Return the numbers in one token's keys at one layer.

    The stored settings are read, since a model whose layers differ refuses to give these
    attributes.
    """
    given = {name: value for name, value in vars(config).items() if isinstance(value, int)}
    heads = given.get("num_attention_heads", 1)
    head = given.get("head_dim") or getattr(config, "hidden_size", 1) // heads
    return int(head * given.get("num_key_value_heads", heads)) or 1
