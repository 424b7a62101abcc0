"""Attention for a token tree, plugged in through transformers' `AttentionInterface`.

The model sees a step's new tokens as one packed sequence, so its linear layers run once per
distinct token and never on padding. Here the tokens are regrouped by prompt, and each group attends
to its own keys alone: the cost grows with the number of prompts, not with its square.
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn
from torch.nn.attention import SDPBackend, sdpa_kernel
from transformers import AttentionInterface, PreTrainedConfig

from inference.local.devices import return_free_pages

NAME = "genlake_tree"
_LARGE_BYTES = 4 * 2**20
_KERNELS = [SDPBackend.FLASH_ATTENTION, SDPBackend.EFFICIENT_ATTENTION, SDPBackend.MATH]
"""The attention kernels to use. cuDNN's plans for each new shape, and most passes have one."""


class UnsupportedAttentionError(RuntimeError):
    """The model's attention does something that the token tree does not."""


class KeyValueStore:
    """The keys and values of each layer, as [node, key head, width]."""

    def __init__(self) -> None:
        self.layers: dict[nn.Module, list[Tensor]] = {}

    def first(self, nodes: int) -> "KeyValueStore":
        """Return a store that shares the first `nodes` rows. It is full, so a write copies it."""
        store = KeyValueStore()
        store.layers = {k: [each[:nodes] for each in both] for k, both in self.layers.items()}
        return store

    def write(self, layer: nn.Module, start: int, *new: Tensor) -> list[Tensor]:
        """Store a layer's keys and values from the node `start` on, and return all that it has.

        Keys and values may differ in width. Rows past the last one written are spare room.
        """
        end = start + len(new[0])
        stored = self.layers.get(layer)
        if stored is None or len(stored[0]) < end:
            grown = [each.new_empty(end + end // 2, *each.shape[1:]) for each in new]
            for larger, old in zip(grown, stored or [], strict=False):
                larger[:start] = old[:start]
            stored = self.layers[layer] = grown
            if grown[0].is_cpu and grown[0].nbytes > _LARGE_BYTES:
                return_free_pages()  # the old ones are too small for the next layer to use
        for whole, each in zip(stored, new, strict=True):
            whole[start:end] = each
        return stored


class Gathered(NamedTuple):
    """A layer's states as [group, key head, token, width].

    Heads that share their keys are stacked as further queries, which saves copying the keys.
    """

    query: Tensor
    key: Tensor
    value: Tensor
    mask: Tensor
    unpack: Callable[[Tensor], Tensor]
    """A function that puts attention's output back as [packed position, head, width]."""


@dataclass
class TreeStep:
    """The layout of one forward pass. Groups are padded by repeating their last entry."""

    store: KeyValueStore
    first_node: int
    queries: Tensor
    """[group, query]: position in the packed sequence."""
    keys: Tensor
    """[group, key]: node."""
    distance: Tensor
    """[group, query, key]: how far back the key lies, or -1 if the query may not see it."""
    unpack: Tensor
    """[packed position]: index into the flattened `queries`."""
    layers_seen: list[tuple[nn.Module, int | None]] = field(default_factory=list, kw_only=True)
    """The attention layers that ran, each with its sliding window."""
    _layouts: dict[tuple[Any, ...], tuple[Tensor, ...]] = field(default_factory=dict, kw_only=True)

    def layout(self, query: Tensor, window: int | None, repeats: int) -> tuple[Tensor, ...]:
        """Return the indices and additive mask on a layer's device, made once for like layers.

        Queries are picked, and results put back, with a row for each head of each token.
        """
        heads, length = query.shape[1], self.queries.shape[1]
        kind = (query.device, query.dtype, heads, window, repeats)
        if kind not in self._layouts:
            parts = (self.queries, self.keys, self.unpack, self.distance, torch.arange(heads))
            queries, keys, unpack, distance, head = (part.to(query.device) for part in parts)
            queries = queries[:, None] * heads + head[:, None]
            unpack = (unpack[:, None] // length * heads + head) * length + unpack[:, None] % length
            mask = additive_mask(query, distance, window)
            self._layouts[kind] = queries, keys, unpack, mask.repeat(1, repeats, 1)[:, None]
        return self._layouts[kind]

    def gather(
        self, layer: nn.Module, query: Tensor, key: Tensor, value: Tensor, window: int | None
    ) -> Gathered:
        """Store a layer's new keys and values, and regroup its packed states by prompt.

        `query`, `key` and `value` are [1, head, packed position, width].
        """
        heads, kv_heads, width = query.shape[1], key.shape[1], query.shape[3]
        queries, keys, unpack, mask = self.layout(query, window, heads // kv_heads)
        query, key, value = (states[0].transpose(0, 1) for states in (query, key, value))
        stored = self.store.write(layer, self.first_node, key, value)
        key, value = (_rows(states, keys).transpose(1, 2) for states in stored)
        query = _rows(query.flatten(0, 1), queries).view(len(keys), kv_heads, -1, width)
        return Gathered(query, key, value, mask, lambda mixed: _rows(mixed.flatten(0, 2), unpack))


def additive_mask(query: Tensor, distance: Tensor, window: int | None) -> Tensor:
    """Return 0 where a key is visible and -inf elsewhere, with the dtype and device of `query`.

    `distance` is how far each key lies behind its query, and gives the mask its shape.
    """
    hidden = (distance < 0) | (distance >= window) if window else distance < 0
    return query.new_zeros(hidden.shape).masked_fill_(hidden, -torch.inf)


def check_layers(step: TreeStep, config: PreTrainedConfig, skipped: int) -> None:
    """Raise unless each layer above `skipped` ran once, with the window that its config gives."""
    calls, distinct = len(step.layers_seen), len(dict(step.layers_seen))
    if not calls == distinct == config.num_hidden_layers - skipped:
        raise UnsupportedAttentionError("not all of its layers are standard attention layers")
    if getattr(config, "attn_temperature_tuning", False):  # Llama 4
        raise UnsupportedAttentionError("its attention counts positions in its own way")
    kinds = getattr(config, "layer_types", None) or ["sliding_attention"] * config.num_hidden_layers
    windows = {"full_attention": None, "sliding_attention": getattr(config, "sliding_window", None)}
    for kind, (_, window) in zip(kinds[skipped:], step.layers_seen, strict=False):
        if kind not in windows or (windows[kind] or None) != (window or None):
            raise UnsupportedAttentionError(
                "its mask limits attention in a way that its layers do not state"
            )


def _attend(
    module: nn.Module,
    query: Tensor,
    key: Tensor,
    value: Tensor,
    attention_mask: Tensor | None,
    *,
    tree_step: TreeStep | None = None,
    scaling: float | None = None,
    sliding_window: int | None = None,
    softcap: float | None = None,
    s_aux: Tensor | None = None,
    **_: Any,
) -> tuple[Tensor, None]:
    """Attend within each group of the tree, and return [1, packed position, head, width].

    `s_aux` is each head's sink: a score that takes part in the softmax, and has no value.
    """
    if tree_step is None:
        raise UnsupportedAttentionError("it does not pass arguments on to its attention")
    if attention_mask is not None or key.shape[:-1] != value.shape[:-1]:
        raise UnsupportedAttentionError("its attention is not of the standard form")
    tree_step.layers_seen.append((module, sliding_window))

    heads, kv_heads, width = query.shape[1], key.shape[1], query.shape[3]
    query, key, value, mask, unpack = tree_step.gather(module, query, key, value, sliding_window)

    scaling = width**-0.5 if scaling is None else scaling
    if softcap is None and s_aux is None:
        with sdpa_kernel(_KERNELS):
            mixed = nn.functional.scaled_dot_product_attention(
                query, key, value, mask, scale=scaling
            )
    else:
        scores = query @ key.mT * scaling
        scores = (torch.tanh(scores / softcap) * softcap if softcap else scores) + mask
        if s_aux is not None:
            repeats = query.shape[2] * kv_heads // heads
            sinks = s_aux.repeat_interleave(repeats).view(kv_heads, -1, 1)
            scores = torch.cat([scores, sinks.to(scores).expand(len(key), -1, -1, -1)], -1)
        mixed = scores.softmax(-1)[..., : key.shape[2]] @ value
    return unpack(mixed)[None], None


def _rows(states: Tensor, index: Tensor) -> Tensor:
    """Return `states[index]` by whole rows, which a CPU would copy number by number."""
    return torch.unflatten(states.index_select(0, index.flatten()), 0, index.shape)


AttentionInterface.register(NAME, _attend)
