"""Where a run's batches are computed: in its own process, or on Dask workers."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from typing import TYPE_CHECKING

from lake.errors import UserError

if TYPE_CHECKING:
    from flows.dask_pool import Pool

MOST_WORKERS = 256

pool: "ContextVar[Pool | None]" = ContextVar("pool", default=None)


@dataclass(frozen=True)
class Workers:
    count: str | None = None
    """A number, or `gpus` for one on each card."""
    cluster: str | None = None
    """The address of a Dask scheduler."""

    def __post_init__(self) -> None:
        if self.count and self.cluster:
            raise UserError("give --workers or --cluster, not both")
        if self.count not in (None, "gpus", *map(str, range(1, MOST_WORKERS + 1))):
            raise UserError(f"--workers must be gpus, or a number from 1 to {MOST_WORKERS}")

    def devices(self) -> list[str] | None:
        """What every worker has. None if that is what this machine has."""
        if not (self.count or self.cluster):
            return None
        from flows import dask_pool

        return dask_pool.shared_devices(self)

    @contextmanager
    def started(self) -> Iterator[None]:
        """Local workers start only when there is a batch for them."""
        if not (self.count or self.cluster):
            yield
            return
        from flows import dask_pool

        with dask_pool.opened(self) as opened:
            token = pool.set(opened)
            try:
                yield
            finally:
                pool.reset(token)
