"""Where a run's batches are computed: in its own process, on Dask workers, or in SLURM jobs."""

from dataclasses import dataclass

from flows.runtime.slurm.options import sbatch_options
from lake.errors import UserError

MOST_WORKERS = 256


@dataclass(frozen=True)
class Workers:
    """The options `--workers`, `--cluster` and `--slurm`. With none, a run computes by itself."""

    count: str | None = None
    """The number of local workers or of SLURM jobs, or `gpus` for one on each GPU."""
    cluster: str | None = None
    """The address of a Dask scheduler."""
    slurm: str | None = None
    """The options of each SLURM job, as in "partition=gpu gres=gpu:1 time=240"."""

    def __post_init__(self) -> None:
        if self.count and self.cluster:
            raise UserError("give --workers or --cluster, not both")
        if self.count not in (None, "gpus", *map(str, range(1, MOST_WORKERS + 1))):
            raise UserError(f"--workers must be gpus, or a number from 1 to {MOST_WORKERS}")
        if self.slurm is not None:
            sbatch_options(self.slurm)
            if self.cluster:
                raise UserError("give --slurm or --cluster, not both")
            if self.count == "gpus":
                raise UserError("with --slurm, --workers is the number of jobs")

    @property
    def wanted(self) -> bool:
        """Whether batches are to be computed on Dask workers."""
        return bool(self.count or self.cluster)
