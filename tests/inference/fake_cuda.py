"""Stand-ins for torch's CUDA build, and for GPUs, on a machine that has neither.

A fake GPU's tensors are a CPU's, whose storage is marked with the GPU. So they give real numbers,
and they refuse what CUDA refuses: an operation across devices, numpy, and a kernel that the GPU
lacks. They show nothing of CUDA's own kernels, memory or speed.
"""

from contextlib import contextmanager, nullcontext
from types import SimpleNamespace

import torch
from torch.overrides import TorchFunctionMode
from torch.utils._pytree import tree_leaves, tree_map_only

from inference.local.kernels.quantised import import_bitsandbytes

PROPERTIES = SimpleNamespace(memory_clock_rate=5_001_000, memory_bus_width=256)
CPU = torch.device("cpu")
ACROSS_DEVICES = {"copy_", "__set__", "_has_compatible_shallow_copy_type", "view_as", "expand_as"}
INDEXING = {"__getitem__", "__setitem__"}


def simulate_cuda_build(monkeypatch, failure):
    def init():
        raise RuntimeError(failure)

    monkeypatch.setattr(torch.version, "cuda", "13.0")
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    monkeypatch.setattr(torch.cuda, "init", init)
    monkeypatch.setattr(torch.backends.mps, "is_available", lambda: False)


def place_of(tensor):
    return getattr(tensor.untyped_storage(), "gpu", None) or tensor.device


def as_device(given):
    device = torch.device("cuda", given) if isinstance(given, int) else torch.device(given)
    return torch.device("cuda", device.index or 0) if device.type == "cuda" else device


def on(device, result):
    def mark(tensor):
        if not tensor.is_meta:
            tensor.untyped_storage().gpu = device

    if device.type == "cuda":
        tree_map_only(torch.Tensor, mark, result)
    return result


class FakeGpus(TorchFunctionMode):
    def __init__(self, capability):
        super().__init__()
        self.capability, self.products = capability, set()

    def __torch_function__(self, function, types, args=(), kwargs=None):
        name, kwargs = getattr(function, "__name__", ""), dict(kwargs or {})
        if name == "__get__":
            asked = function.__self__.__name__
            if asked in ("device", "is_cuda", "is_cpu"):
                place = place_of(args[0])
                return place if asked == "device" else place.type == asked[3:]
        if name in ("to", "cpu"):
            return self.moved(*args, **kwargs) if name == "to" else self.moved(args[0], CPU)
        if function is torch.device and isinstance(args[0], int):
            return as_device(args[0])
        if name == "_parse_to":
            return function(*args, **kwargs)
        tensors = [t for t in tree_leaves((args, kwargs)) if isinstance(t, torch.Tensor)]
        if kwargs.get("device") is not None:
            device = as_device(kwargs["device"])
            made = function(*args, **kwargs | {"device": CPU if device.type == "cuda" else device})
            return on(device, made.clone() if tensors and device.type == "cuda" else made)
        gpu = next((place for place in map(place_of, tensors) if place.type == "cuda"), None)
        if not gpu or name in ACROSS_DEVICES:
            return function(*args, **kwargs)
        self.check(function, name, args, tensors)
        if kwargs.pop("out_dtype", None):
            self.products.add(args[0].dtype)
            if args[0].dtype == torch.bfloat16 and self.capability < 8:
                raise RuntimeError("only supported for CUDA devices with compute capability 8.0")
            args = [each.float() for each in args]
        return on(gpu, function(*args, **kwargs))

    def check(self, function, name, args, tensors):
        if name in ("numpy", "__array__") or "mkldnn" in str(function):
            raise TypeError(f"{name} takes no CUDA tensor")
        if name in INDEXING:  # indices may be on the host, and so may a value that is assigned
            indices = [t for t in tree_leaves(args[1]) if isinstance(t, torch.Tensor)]
            is_plain = all(isinstance(i, int | slice | type(...)) for i in tree_leaves(args[1]))
            values = [] if is_plain else [t for t in args[2:] if isinstance(t, torch.Tensor)]
            tensors = [args[0], *(t for t in indices if place_of(t) != CPU), *values]
        places = {place_of(t) for t in tensors if t.ndim or place_of(t) != CPU}
        if len(places) > 1:
            raise RuntimeError(f"{name}: Expected all tensors to be on the same device: {places}")

    def moved(self, tensor, *given, device=None, dtype=None, copy=False, **_):
        for each in given:
            if isinstance(each, torch.Tensor):
                device, dtype = place_of(each), each.dtype
            elif isinstance(each, torch.dtype):
                dtype = each
            elif each is not None and not isinstance(each, bool):
                device = each
        device = place_of(tensor) if device is None else as_device(device)
        real = CPU if device.type == "cuda" else device
        return on(device, tensor.to(real, dtype, copy=copy or device != place_of(tensor)))


@contextmanager
def fake_gpus(monkeypatch, free_bytes, capability=8):
    """A GPU for each number in `free_bytes`."""
    import_bitsandbytes()  # which would take them for real, and fail for the rest of the process

    def memory(device=0):
        return (free := int(free_bytes[as_device(device).index])), free

    answers = {
        "is_available": lambda: True,
        "device_count": lambda: len(free_bytes),
        "current_device": lambda: 0,
        "get_device_capability": lambda device=0: (capability, 0),
        "get_device_name": lambda device=0: "Fake GPU",
        "get_device_properties": lambda device=0: PROPERTIES,
        "mem_get_info": memory,
        "device": lambda _: nullcontext(),
        "is_current_stream_capturing": lambda: False,
        **dict.fromkeys(["memory_reserved", "memory_allocated"], lambda device=0: 0),
        **dict.fromkeys(["_lazy_init", "synchronize", "empty_cache"], lambda *_, **__: None),
    }
    with monkeypatch.context() as patch, FakeGpus(capability) as gpus:
        for name, answer in answers.items():
            patch.setattr(torch.cuda, name, answer)
        patch.setattr(torch.accelerator, "current_accelerator", lambda *_, **__: as_device("cuda"))
        patch.setattr(torch.accelerator, "current_device_index", lambda: 0)
        patch.setattr(torch.accelerator, "set_device_index", lambda _: None)
        patch.setattr(torch.accelerator, "device_index", lambda _: nullcontext())
        patch.setattr(torch.accelerator, "get_memory_info", memory)
        patch.setattr(torch.accelerator, "device_count", answers["device_count"])
        patch.setenv("HF_DEACTIVATE_ASYNC_LOAD", "1")  # the fake holds for this thread alone
        patch.setattr("transformers.modeling_utils.caching_allocator_warmup", lambda *_: None)
        patch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)  # as on a cluster's node
        yield gpus
