"""Copy rows out of several of transformers' caches into one, so that one pass can go on from all.

A recurrent state has one size, however long its text is. Keys and values are padded on the left,
as they are when transformers generates for a batch.
"""

import copy
from collections.abc import Iterator, Sequence
from typing import Any

import torch
from torch import Tensor
from transformers import Cache

_GROWING = ("keys", "values")
"""The attributes of a cache's layers that are [row, head, position, width]."""


def stacked(caches: Sequence[Cache], rows: Sequence[Sequence[int]]) -> Cache:
    """Return a new cache with these rows of each cache, in order. The first must be the longest."""
    return _stacked(caches, [torch.tensor(some) for some in rows], "")


def _stacked(parts: Sequence[Any], rows: Sequence[Tensor], name: object) -> Any:
    first = parts[0]
    if isinstance(first, Tensor):
        if not (first.ndim and first.numel()):
            return first.clone()
        picked = [part[some] for part, some in zip(parts, rows, strict=True)]
        if name in _GROWING:
            lacking = [first.shape[-2] - each.shape[-2] for each in picked]
            pad = torch.nn.functional.pad
            picked = [pad(each, (0, 0, n, 0)) for each, n in zip(picked, lacking, strict=True)]
        return torch.cat(picked)
    if isinstance(first, dict):
        return {key: _stacked([part[key] for part in parts], rows, key) for key in first}
    if isinstance(first, list):
        return [_stacked(same, rows, name) for same in zip(*parts, strict=True)]
    if hasattr(first, "reorder_cache") and not isinstance(first, type):  # a cache, or a layer of it
        vars(made := copy.copy(first)).update(_stacked([*map(vars, parts)], rows, name))
        return made
    return first


def row_bytes(cache: Cache) -> int:
    """Return the memory that one row of a cache takes."""
    return sum(each[0].nbytes for each in _tensors(cache) if each.ndim and each.numel())


def _tensors(part: Any) -> Iterator[Tensor]:
    if isinstance(part, Tensor):
        yield part
    elif isinstance(part, dict | list):
        for each in part.values() if isinstance(part, dict) else part:
            yield from _tensors(each)
    elif hasattr(part, "reorder_cache") and not isinstance(part, type):
        yield from _tensors(vars(part))
