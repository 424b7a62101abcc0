"""What a SLURM job does: compute the batches that wait in its folder, until none comes."""

import os
import signal
import time
from dataclasses import dataclass
from pathlib import Path
from threading import Thread

from submitit.helpers import Checkpointable

from engine.computing import compute_for_run
from flows.runtime.logs import start_logging
from flows.runtime.slurm.batch_folder import BatchFolder

IDLE_SECONDS = 120
"""How long a job waits for more. Between steps the run fits or plans, and queueing takes longer."""
_SECONDS_BETWEEN_LOOKS = 0.5


@dataclass
class SlurmWorker(Checkpointable):
    """The program of one job. Being `Checkpointable`, it is requeued just before its time is up."""

    folder: Path

    def __call__(self) -> None:
        """Compute batches until none has come for a while."""
        signal.signal(signal.SIGTERM, signal.SIG_DFL)  # submitit would ignore scancel
        # submitit's signal handler needs the main thread at once, and may raise an error in it.
        (thread := Thread(target=self._work, daemon=True)).start()
        thread.join()

    def _work(self) -> None:
        log, job, batches = start_logging(), os.environ["SLURM_JOB_ID"], BatchFolder(self.folder)
        batches.put_back(job)  # a job that is requeued keeps its id
        busy_until = time.monotonic()
        while time.monotonic() - busy_until < IDLE_SECONDS:
            if not (taken := batches.take(job)):
                time.sleep(_SECONDS_BETWEEN_LOOKS)
                continue
            key, batch = taken
            batches.finish(key, job, result := compute_for_run(batch))
            log.info("Batch %s: %s", key, result.error or "done")
            if result.suspects_worker:
                return  # without a GPU, or after a CUDA error, it could compute nothing more
            busy_until = time.monotonic()
