"""Where a model runs, and in what precision."""

from collections.abc import Iterator
from contextlib import contextmanager

import torch

from inference.errors import ModelError


def choose_device(asked: str = "auto") -> str:
    """`cpu`, `mps`, `cuda:N` for one card, or `cuda` for as many cards as the model needs."""
    cards = torch.cuda.device_count() if torch.cuda.is_available() else 0
    present = [
        *(["cuda"] if cards else []),
        *(f"cuda:{card}" for card in range(cards)),
        *(["mps"] if torch.backends.mps.is_available() else []),
        "cpu",
    ]
    if asked == "auto":
        return present[0]
    if asked not in present:
        raise ModelError(f"this machine has no device {asked}; it has {', '.join(present)}")
    return asked


def choose_dtype(asked: str, device: str, *, masked: bool = False) -> str:
    """Masked models are small, and 16 bits move their log-probabilities by tenths."""
    if asked != "auto":
        return asked
    return "float32" if device == "cpu" or masked else "bfloat16"


def default_batch_tokens(device: str) -> int:
    return 16_384 if device.startswith("cuda") else 4_096


@contextmanager
def minding_memory() -> Iterator[None]:
    try:
        yield
    except torch.OutOfMemoryError:
        raise ModelError("it ran out of memory. Give it a lower `batch_tokens`") from None


def accelerator_names() -> list[str]:
    if torch.cuda.is_available():
        return [torch.cuda.get_device_name(card) for card in range(torch.cuda.device_count())]
    return ["Apple MPS"] if torch.backends.mps.is_available() else []
