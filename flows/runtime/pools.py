"""Choose the pool that a run's options ask for. Only that one's library is imported."""

import shutil
from contextlib import AbstractContextManager, nullcontext

from engine.computing import WorkerPool
from engine.study.design import Study
from flows.runtime.slurm.options import job_devices
from flows.runtime.workers import Workers
from lake.database import Lake
from lake.errors import UserError


def shared_devices(workers: Workers) -> list[str] | None:
    """Return the devices that every worker has, best first, or None if they are this machine's."""
    if workers.slurm is not None:
        if not all(map(shutil.which, ["sbatch", "srun", "squeue", "scancel"])):
            raise UserError("--slurm: this machine has no sbatch. Run genlake on a login node")
        return job_devices(workers.slurm)
    if not workers.wanted:
        return None
    from flows.runtime import dask_pool

    return dask_pool.shared_devices(workers)


def pool_of(
    lake: Lake, study: Study, workers: Workers
) -> AbstractContextManager[WorkerPool | None]:
    """Open a pool of the workers, if any are wanted. They start at the first batch."""
    if workers.slurm is not None:
        from flows.runtime.slurm.jobs import SlurmJobs
        from flows.runtime.slurm.pool import SlurmPool

        keys = [model.key_variable for model in study.file.models if model.key_variable]
        jobs = SlurmJobs(lake.queue_folder(study.name), workers.slurm, keys)
        return SlurmPool(jobs, int(workers.count or 1))
    if not workers.wanted:
        return nullcontext()
    from flows.runtime.dask_pool import DaskPool

    return DaskPool(workers)
