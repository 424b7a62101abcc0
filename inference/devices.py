"""Where a model runs, and in what precision."""

import gc
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import torch

from inference.errors import ModelError, OutOfMemoryError

_NO_MEMORY = ("out of memory", "can't allocate memory", "not enough memory", "ALLOC_FAILED")


def present_devices() -> list[str]:
    """`cuda` for as many cards as a model needs, `cuda:N` for one, `mps` and `cpu`. Best first."""
    cards = torch.cuda.device_count() if torch.cuda.is_available() else 0
    return [
        *(["cuda"] if cards else []),
        *(f"cuda:{card}" for card in range(cards)),
        *(["mps"] if torch.backends.mps.is_available() else []),
        "cpu",
    ]


def choose_device(asked: str = "auto", present: Sequence[str] | None = None) -> str:
    present = present or present_devices()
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
    except (RuntimeError, MemoryError) as error:
        # Only CUDA's allocator has an error of its own.
        certain = isinstance(error, torch.OutOfMemoryError | MemoryError)
        if not (certain or any(words in str(error) for words in _NO_MEMORY)):
            raise
        raise OutOfMemoryError("it ran out of memory") from None


def free_memory() -> None:
    gc.collect()
    torch.cuda.empty_cache()


def accelerator_names() -> list[str]:
    if torch.cuda.is_available():
        return [torch.cuda.get_device_name(card) for card in range(torch.cuda.device_count())]
    return ["Apple MPS"] if torch.backends.mps.is_available() else []
