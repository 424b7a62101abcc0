"""The local model that a process holds from batch to batch, in a run or on a worker."""

import logging
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar, cast

from inference.errors import ModelError
from lake import settings

if TYPE_CHECKING:
    from inference.local.checkpoints import Checkpoint
    from inference.local.model import LocalModel

log = logging.getLogger("genlake")

T = TypeVar("T")

ONLY_STORED = (
    "inference_version = 1 only reads stored results, and this study asks for new ones. Remove "
    "that key, and version 2 computes them"
)


@dataclass(frozen=True)
class ModelToLoad:
    """All that a process needs to know in order to load a model. It needs no database."""

    name: str
    """The model's name in the study, for messages."""
    source: str
    revision: str
    device: str
    dtype: str
    quantize: str | None
    inference_version: int | None
    batch_tokens: int
    hash_cache: Path
    """The folder in which the run has remembered the hashes of the model's files."""

    def checkpoint(self) -> "Checkpoint":
        """Find the very files that the run has pinned, or raise ModelError."""
        from inference.local.checkpoints import pinned

        is_shared = self.hash_cache.parent.is_dir()  # a worker may not see the lake's folder
        hashes = self.hash_cache if is_shared else settings.downloads() / "hashes"
        return pinned(self.source, self.revision, hashes)


@dataclass
class LoadedModel:
    """A model in this process's memory."""

    local: "LocalModel"
    name: str
    share: float
    """The fraction of a batch that fits in memory."""
    _kept: dict[object, object] = field(default_factory=dict)

    def keep(self, make: "Callable[[LoadedModel], T]") -> T:
        """Call `make` on first use, and keep its result for as long as the model is loaded."""
        if make not in self._kept:
            self._kept[make] = make(self)
        return cast(T, self._kept[make])


_held: dict[ModelToLoad, LoadedModel] = {}


def loaded_model(wanted: ModelToLoad) -> LoadedModel:
    """Return the model, and load it first, in place of any other, unless this process holds it."""
    if not (loaded := _held.get(wanted)):
        unload_model()
        loaded = _held[wanted] = _load(wanted)
    return loaded


def unload_model() -> None:
    """Free the memory of the model that this process holds, if it holds one."""
    if _held:
        from inference.local.devices import free_memory

        _held.clear()
        free_memory()


def _load(wanted: ModelToLoad) -> LoadedModel:
    from inference.local.capacity import fitting_tokens
    from inference.local.devices import choose_device, is_mixed, return_large_blocks
    from inference.local.loading import load_model

    return_large_blocks()
    checkpoint, device = wanted.checkpoint(), choose_device(wanted.device)
    is_first_version = wanted.inference_version == 1
    if is_first_version and is_mixed(wanted.dtype, masked=checkpoint.text_format().is_masked):
        raise ModelError(ONLY_STORED)
    weights = f", with weights in {wanted.quantize}" if wanted.quantize else ""
    log.info("%s: loading %s in %s%s", wanted.name, wanted.source, wanted.dtype, weights)
    local = load_model(checkpoint, device, wanted.dtype, wanted.quantize)
    if reason := local.plain_because:
        cost = "slower" if local.forks else "much slower"
        log.warning(
            "%s takes the %s path, which is %s: %s", wanted.name, local.path[0], cost, reason
        )
    share = fitting_tokens(local.model, wanted.batch_tokens) / wanted.batch_tokens
    return LoadedModel(local, wanted.name, share)
