"""Submit, list and cancel the SLURM jobs that work on one folder of batches.

submitit writes and submits each job, and requeues it. The jobs share a name, by which a later run
finds them. They are listed with squeue, since not every cluster has the accounts for sacct.
"""

import io
import json
import os
import re
import shlex
import subprocess
import sys
import zlib
from collections.abc import Collection, Iterator
from contextlib import contextmanager, redirect_stderr
from pathlib import Path

import submitit
from submitit.core.utils import FailedJobError, FailedSubmissionError

from flows.runtime.slurm.options import sbatch_options
from flows.runtime.slurm.worker import SlurmWorker
from genlake._code import FOLDER
from lake.errors import UserError

_DEFAULTS = {"time": "60", "requeue": True}
_WARNING_SECONDS = 15
"""How long before its time is up a job is requeued. It has nothing to save."""
_COMMAND_SECONDS = 120
_SECRET = re.compile(r"(^|_)(KEY|TOKEN|SECRET|AUTH_STRING|DATABASE_URL)(_|$)|PASSWORD")
"""Variables that jobs do not get. A cluster may keep each job's environment in its accounts."""


class SlurmJobs:
    """The jobs of one study, all with the options of `--slurm`.

    They get the run's environment, but for the study's `key_variables` and other secrets.
    """

    def __init__(self, folder: Path, options: str, key_variables: Collection[str]) -> None:
        self.folder, self._options = folder, sbatch_options(options)
        self._key_variables = key_variables
        self._name = f"genlake-{folder.name}-{zlib.crc32(bytes(folder)):08x}"
        self.logs = folder / "logs"

    def submit(self) -> str:
        """Submit one more job, and return its id."""
        executor = submitit.SlurmExecutor(self.logs, python=f"{shlex.quote(sys.executable)} -P")
        cores = self._options.get("cpus-per-task")
        executor.update_parameters(
            job_name=self._name,
            wckey=None,
            signal_delay_s=_WARNING_SECONDS,
            stderr_to_stdout=True,
            setup=[
                f"export PYTHONPATH={shlex.quote(str(FOLDER))}${{PYTHONPATH:+:$PYTHONPATH}}",
                "export HF_HUB_OFFLINE=1",
            ],
            srun_args=[f"--cpus-per-task={cores}"] if cores else [],  # srun does not inherit it
            additional_parameters=_DEFAULTS | self._options,
        )
        try:
            # submitit prints sbatch's words, which its error repeats.
            with _environment_for_jobs(self._key_variables), redirect_stderr(io.StringIO()):
                return str(executor.submit(SlurmWorker(self.folder)).job_id)
        except (FailedJobError, FailedSubmissionError) as error:
            said = "; ".join(line for line in str(error).splitlines() if line.strip())
            raise UserError(f"--slurm: SLURM refuses the job: {said}") from None

    def listed(self) -> dict[str, str] | None:
        """Return why each job waits, or "" if it does not. Return None if SLURM does not answer."""
        if (lines := self._ask("squeue", "--noheader", "--all", "--format=%i %T %r")) is None:
            return None
        rows = (line.split(maxsplit=2) for line in lines.splitlines())
        return {
            job: {"PENDING": why, "SUSPENDED": "Suspended"}.get(state, "")
            for job, state, why in rows
        }

    def cancel(self) -> None:
        """Cancel all of them."""
        self._ask("scancel")

    def cancel_others(self) -> None:
        """Cancel the jobs that an earlier run has submitted, if it gave them other options."""
        file, options = self.folder / "options.json", json.dumps(self._options, sort_keys=True)
        if not file.exists() or file.read_text() != options:
            self.cancel()
            file.write_text(options)

    def last_words(self) -> str:
        """Return the end of the latest job's log, or say why there may be none."""
        if not (logs := sorted(self.logs.glob("*_log.out"), key=lambda log: log.stat().st_mtime)):
            return f"They left no log, so the nodes may not be able to write to {self.folder}"
        lines = logs[-1].read_text(errors="replace").splitlines()[-6:]
        return "\n".join([f"The end of {logs[-1]} is:", *lines])

    def _ask(self, program: str, *arguments: str) -> str | None:
        # A user's defaults for these programs, such as one partition, would hide some jobs.
        plain = {k: v for k, v in os.environ.items() if not k.startswith(("SQUEUE_", "SCANCEL_"))}
        command = [program, f"--user={os.getuid()}", f"--name={self._name}", *arguments]
        try:
            return subprocess.check_output(
                command, env=plain, text=True, stderr=subprocess.DEVNULL, timeout=_COMMAND_SECONDS
            )
        except subprocess.SubprocessError:
            return None


@contextmanager
def _environment_for_jobs(key_variables: Collection[str]) -> Iterator[None]:
    """Hide what new jobs must not inherit: secrets, and the variables of the run's own job."""
    cluster = {
        k: v for k, v in os.environ.items() if k.startswith(("SLURM_CONF", "SLURM_CLUSTERS"))
    }
    with submitit.helpers.clean_env([*key_variables, *filter(_SECRET.search, os.environ)]):
        os.environ.update(cluster)
        yield
