"""Where a model runs, and in what precision."""

import ctypes
import gc
import platform
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING

import torch

from inference.errors import MissingDeviceError, OutOfMemoryError, summary

if TYPE_CHECKING:
    from inference.local.text.text_format import TextFormat

_NO_MEMORY = ("out of memory", "can't allocate memory", "not enough memory", "ALLOC_FAILED")
_NO_GPU = ("Found no NVIDIA driver", "No CUDA GPUs are available")
_GLIBC = ctypes.CDLL(None) if platform.libc_ver()[0] == "glibc" else None


def present_devices() -> list[str]:
    """List this machine's devices, best first.

    `cuda` stands for as many GPUs as a model needs, and `cuda:N` for one. Then come `mps` and
    `cpu`.
    """
    gpus = torch.cuda.device_count() if torch.cuda.is_available() else 0
    return [
        *(["cuda"] if gpus else []),
        *(f"cuda:{gpu}" for gpu in range(gpus)),
        *(["mps"] if torch.backends.mps.is_available() else []),
        "cpu",
    ]


def choose_device(asked: str = "auto", present: Sequence[str] | None = None) -> str:
    """Return the device that is asked for, or the best for "auto". Raise if it is absent."""
    devices = present or present_devices()
    if asked == "auto":
        return devices[0]
    if asked not in devices:
        if asked.startswith("cuda") and not present and (problem := cuda_problem()):
            raise MissingDeviceError(problem)
        raise MissingDeviceError(f"this machine has no device {asked}; it has {', '.join(devices)}")
    return asked


def cuda_problem() -> str | None:
    """Return why a CUDA build of torch cannot use the GPU, or None if it can or there is none."""
    if not torch.version.cuda or torch.cuda.is_available():
        return None
    try:
        torch.cuda.init()
    except (RuntimeError, AssertionError) as error:
        if not any(words in str(error) for words in _NO_GPU):
            return (
                f"torch is built for CUDA {torch.version.cuda} and cannot use this machine's GPU. "
                "Update NVIDIA's driver, or install a torch for the CUDA version that `nvidia-smi` "
                f"shows, from https://pytorch.org/get-started/locally/ ({summary(error)})"
            )
    return None


def choose_dtype(asked: str, device: str, text: "TextFormat") -> str:
    """Return the dtype that is asked for, or for "auto" the one that suits the device and model.

    float16 rounds an eighth as much as bfloat16. Masked models get float32: they are small, and 16
    bits move their log-probabilities by tenths. A quantised checkpoint keeps its kernels' dtype.
    """
    if asked != "auto":
        return asked
    if device == "cpu" or text.is_masked:
        return "float32"
    return "bfloat16" if text.is_quantised and text.config.dtype != torch.float16 else "float16"


def is_mixed(dtype: str, *, masked: bool) -> bool:
    """Say whether a model runs in mixed precision, with only its products in 16 bits."""
    return dtype != "float32" and not masked


def default_batch_tokens(device: str) -> int:
    """Return the tokens of a batch on this device, before memory is taken into account."""
    return 16_384 if device.startswith("cuda") else 4_096


@contextmanager
def minding_memory() -> Iterator[None]:
    """Turn any device's failure to allocate into `OutOfMemoryError`."""
    try:
        yield
    except (RuntimeError, MemoryError) as error:
        # Only CUDA's allocator has an error of its own.
        certain = isinstance(error, torch.OutOfMemoryError | MemoryError)
        if not (certain or any(words in str(error) for words in _NO_MEMORY)):
            raise
        raise OutOfMemoryError("it ran out of memory") from None


def free_memory() -> None:
    """Collect garbage, and release the GPU memory that torch has cached."""
    gc.collect()
    torch.cuda.empty_cache()
    trim_mps_cache()


def trim_mps_cache() -> None:
    """Release what torch has cached on an Apple GPU, which takes it from all other programs."""
    if torch.backends.mps.is_available():
        torch.mps.empty_cache()


def return_large_blocks() -> None:
    """Make glibc give large freed blocks back to the system.

    It would keep blocks of up to 32 MB, which over a few batches come to gigabytes.
    """
    if _GLIBC:
        trim_above, map_above = -1, -3
        _GLIBC.mallopt(map_above, 12 * 2**20)
        _GLIBC.mallopt(trim_above, 128 * 2**20)


def return_free_pages() -> None:
    """Make glibc give back the free pages that lie between its smaller blocks."""
    if _GLIBC:
        _GLIBC.malloc_trim(0)


def accelerator_names() -> list[str]:
    """List the names of this machine's GPUs."""
    if torch.cuda.is_available():
        return [torch.cuda.get_device_name(gpu) for gpu in range(torch.cuda.device_count())]
    return ["Apple MPS"] if torch.backends.mps.is_available() else []
