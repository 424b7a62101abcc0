"""Hand batches to Dask. Placing them, and replacing a worker that dies, is left to Dask."""

import logging
import os
import tempfile
from collections.abc import Iterable
from contextlib import ExitStack
from functools import cached_property, partial
from importlib.metadata import version
from itertools import islice
from threading import Lock
from typing import Any

import dask
import distributed

from engine.computing import Batch, BatchResult, Results, compute_for_run
from engine.loaded_model import unload_model
from flows.runtime.workers import Workers
from genlake._code import NameTakenError
from genlake._dask import share_code
from inference.errors import ModelError
from lake.errors import UserError

_HOST = "127.0.0.1"
_CONNECT_SECONDS = 15
_SETTINGS = {
    # A model is most of a worker's memory and a batch keeps it busy: neither is a fault.
    "distributed.scheduler.worker-ttl": None,
    "distributed.worker.profile.enabled": False,
}
_TURN = Lock()
"""A worker's threads take turns, since it holds one model."""


class DaskPool(ExitStack):
    """A `WorkerPool` on the user's Dask cluster, or on one that starts with the first batch."""

    def __init__(self, workers: Workers) -> None:
        super().__init__()
        self._workers, self._is_used = workers, False

    @cached_property
    def _client(self) -> distributed.Client:
        logging.getLogger("distributed").setLevel(logging.CRITICAL)
        self.enter_context(dask.config.set(_SETTINGS))
        cluster: Any = self._workers.cluster
        if not cluster:
            folder = self.enter_context(tempfile.TemporaryDirectory(prefix="genlake-dask-"))
            cluster = self.enter_context(_own_cluster(self._workers.count, folder))
        client: distributed.Client = self.enter_context(
            distributed.Client(cluster, set_as_default=False)
        )
        self._is_used = True
        self.callback(self.release)
        return client

    def compute(self, batches: Iterable[Batch]) -> Results:
        """Yield results as they arrive. Few batches wait, so that a failure ends the work soon."""
        client, waiting, running = self._client, iter(batches), set[Any]()
        try:
            while True:
                room = 2 * max(len(client.nthreads()), 1) - len(running)
                for batch in islice(waiting, max(room, 0)):
                    # In a partial, or Dask would search the batch's requests for other tasks.
                    running.add(client.submit(partial(_compute_in_turn, batch), pure=False))
                if not running:
                    return
                running.remove(ended := next(distributed.as_completed(running, loop=client.loop)))
                yield ended.result()
        except distributed.KilledWorker:
            raise ModelError("its workers keep dying, perhaps for lack of memory") from None
        finally:
            client.cancel(list(running))

    def release(self) -> None:
        """Have every idle worker free the memory of its model."""
        if self._is_used:
            self._client.run(_unload_if_idle, on_error="ignore")


def _compute_in_turn(batch: Batch) -> BatchResult:
    with _TURN:
        return compute_for_run(batch)


def _unload_if_idle() -> None:
    if not _TURN.locked():
        unload_model()


def shared_devices(workers: Workers) -> list[str] | None:
    """Return the devices that every worker has, and make a user's cluster ready for genlake."""
    if not workers.cluster:
        gpus = _gpus()
        if workers.count == "gpus" and not gpus:
            raise UserError("--workers gpus: this machine has no CUDA GPU")
        return ["cuda", "cpu"] if gpus else None
    try:
        with distributed.Client(
            workers.cluster, timeout=_CONNECT_SECONDS, set_as_default=False
        ) as client:
            share_code(client)
            found = list(client.run(_describe).values())
    except NameTakenError as error:
        raise UserError(f"--cluster: {error}") from None
    except (OSError, ValueError):
        raise UserError(f"--cluster: no Dask scheduler answers at {workers.cluster}") from None
    except (ImportError, RuntimeError):
        raise UserError(
            "--cluster: genlake must be installed on every worker and the scheduler"
        ) from None
    if not found:
        raise UserError(f"--cluster: the scheduler at {workers.cluster} has no workers")
    if any(theirs != version("genlake") for theirs, _ in found):
        raise UserError(f"--cluster: every worker needs genlake {version('genlake')}")
    return [device for device in found[0][1] if all(device in theirs for _, theirs in found)]


def _describe() -> tuple[str, list[str]]:
    from inference.local.devices import present_devices

    return version("genlake"), present_devices()


def _gpus() -> list[str]:
    """Return this machine's GPUs, as CUDA_VISIBLE_DEVICES names them."""
    from inference.local.devices import present_devices

    count = sum(device.startswith("cuda:") for device in present_devices())
    named = os.environ.get("CUDA_VISIBLE_DEVICES")
    return named.split(",")[:count] if named else [str(gpu) for gpu in range(count)]


def _own_cluster(count: str | None, folder: str) -> distributed.SpecCluster:
    import torch

    gpus = _gpus()
    size = len(gpus) if count == "gpus" else int(count or 1)
    threads = str(max(torch.get_num_threads() // size, 1))
    # Dask runs what it is sent, so its ports take only the keys that are made here.
    shared = {"host": _HOST, "protocol": "tls", "security": distributed.Security.temporary()}
    shared |= {"dashboard": False, "dashboard_address": f"{_HOST}:0"}

    def worker(number: int) -> dict[str, Any]:
        own = dict.fromkeys(["OMP_NUM_THREADS", "MKL_NUM_THREADS"], threads)
        if gpus:
            # Fewer workers than GPUs get several each, over which a large model is spread.
            own["CUDA_VISIBLE_DEVICES"] = ",".join(gpus[number % len(gpus) :: size])
        options = {"nthreads": 1, "memory_limit": 0, "local_directory": folder, "env": own}
        options |= {"preload": [__name__], "silence_logs": logging.CRITICAL}
        return {"cls": distributed.Nanny, "options": shared | options}

    return distributed.SpecCluster(
        {number: worker(number) for number in range(size)},
        {"cls": distributed.Scheduler, "options": shared | {"port": 0}},
        security=shared["security"],
        silence_logs=logging.CRITICAL,
    )


def dask_setup(_worker: distributed.Worker) -> None:
    """Dask calls this in each of our own workers."""
    os.setpgid(0, 0)  # Ctrl-C is for the run, which then stops its workers
    logging.getLogger("genlake").propagate = False  # the run passes on what its workers log
