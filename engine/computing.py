"""A batch of a local model's work, as a value that any process can compute.

A batch holds its requests and the description of its model, and its result is a value too. So a
worker needs no database, no Prefect server and no network: only the run reads and writes the lake.
"""

import logging
import math
import socket
from collections.abc import Callable, Container, Generator, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Protocol
from uuid import UUID

from engine.loaded_model import LoadedModel, ModelToLoad, loaded_model
from inference.errors import MissingDeviceError, ModelError, OutOfMemoryError, summary

log = logging.getLogger("genlake")


class Computed(NamedTuple):
    """The results of some of a batch's requests, which are stored together."""

    results: Mapping[UUID, Any]
    """The result of each request, by its id."""
    tokens: int
    """The tokens that went through the model."""
    path: tuple[str, str | None]
    """The name of the way that the model was run, and any reason why that was not the tree."""


Compute = Callable[[LoadedModel, Sequence[Any]], Iterator[Computed]]
"""A function that yields the results of requests, each of which has an `id`."""


class Batch(NamedTuple):
    """Requests to one model, with the function that computes them."""

    model: ModelToLoad
    compute: Compute
    requests: Sequence[Any]


@dataclass
class BatchResult:
    """All that a worker sends back for one batch."""

    parts: list[Computed] = field(default_factory=list)
    error: str | None = None
    """Why the batch was not finished. Its finished `parts` still count."""
    suspects_worker: bool = False
    """Whether the error may be the worker's own, as with a broken GPU, and not the model's."""
    notices: list[tuple[int, str]] = field(default_factory=list)
    """The level and text of what was logged meanwhile."""
    accelerators: list[str] = field(default_factory=list)
    """The names of the worker's GPUs."""


Results = Generator[BatchResult, None, None]


class WorkerPool(Protocol):
    """Workers that compute batches in other processes."""

    def compute(self, batches: Iterable[Batch]) -> Results:
        """Yield the results as they arrive. They may hold more than the batches ask for."""

    def release(self) -> None:
        """Give back the workers, or their memory, once the run has nothing more to compute."""


def compute_batch(batch: Batch) -> Iterator[Computed]:
    """Compute a batch in this process, and yield its results as they come.

    Once memory has run out, this batch and all later ones are taken in smaller parts.
    """
    from inference.local.devices import free_memory, trim_mps_cache

    loaded, whole, left = loaded_model(batch.model), len(batch.requests), batch.requests
    while part := left[: math.ceil(loaded.share * whole)]:
        try:
            for computed in batch.compute(loaded, part):
                left = _without(left, computed.results)
                yield computed
            trim_mps_cache()
            left = _without(left, {each.id for each in part})
            continue
        except OutOfMemoryError:
            if len(part) == 1:
                raise ModelError("it ran out of memory, even on one prompt at a time") from None
        free_memory()  # only here are the failed pass's tensors let go
        loaded.share = len(part) // 2 / whole
        notice = "%s ran out of memory, so its batches shrink to %.0f%%"
        log.warning(notice, loaded.name, 100 * loaded.share)


def _without(requests: Sequence[Any], ids: Container[UUID]) -> list[Any]:
    return [each for each in requests if each.id not in ids]


class _Notices(logging.Handler):
    def __init__(self, result: BatchResult) -> None:
        super().__init__()
        self._result = result

    def emit(self, record: logging.LogRecord) -> None:
        self._result.notices.append((record.levelno, self.format(record)))


def compute_for_run(batch: Batch) -> BatchResult:
    """Compute a batch on a worker, and return its results, notices and any error as one value."""
    from inference.local.devices import accelerator_names

    result, host = BatchResult(), socket.gethostname()
    log.setLevel(logging.INFO)
    log.addHandler(notices := _Notices(result))
    try:
        result.parts.extend(compute_batch(batch))
        result.accelerators = accelerator_names()
    except MissingDeviceError as error:
        result.error, result.suspects_worker = f"on {host}, {error}", True
    except ModelError as error:
        result.error = str(error)
    except Exception as error:
        log.exception("A worker on %s failed", host)
        result.error, result.suspects_worker = f"on {host}, {summary(error)}", True
    finally:
        log.removeHandler(notices)
    return result
