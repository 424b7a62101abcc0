"""How many tokens a batch may hold in the memory that a model leaves free on its cards."""

import torch
from transformers import PreTrainedModel

from inference.devices import free_memory
from inference.scorers import LOGIT_ROWS

_FEWEST_TOKENS = 512
"""A guess that proves too high only costs a retry, so none goes below this."""


def fitting_tokens(model: PreTrainedModel, wanted: int) -> int:
    if not (cards := {weight.device for weight in model.parameters() if weight.is_cuda}):
        return wanted
    free_memory()
    free = min(torch.cuda.mem_get_info(card)[0] for card in cards)
    return min(wanted, tokens_in(model, free, len(cards)))


def tokens_in(model: PreTrainedModel, free_bytes: int, cards: int = 1) -> int:
    config, size = model.config.get_text_config(), model.dtype.itemsize
    width, heads = config.hidden_size, getattr(config, "num_attention_heads", 1)
    keys = width * (getattr(config, "num_key_value_heads", None) or heads) // heads
    # Keys and values with room to grow, recorded states, and what one block holds meanwhile.
    per_token = (3 * keys + width) * config.num_hidden_layers // cards + 24 * width
    logits = LOGIT_ROWS * config.vocab_size * (size + 8)  # and two copies in float32
    return max(int((0.8 * free_bytes - logits) / (per_token * size)), _FEWEST_TOKENS)
