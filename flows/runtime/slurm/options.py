"""Read the text of `--slurm`, which holds the options of sbatch for each job."""

import re
import shlex

from lake.errors import UserError

_EXAMPLE = '--slurm "partition=gpu gres=gpu:1 time=240"'
_SET_BY_GENLAKE = [
    *("job-name", "output", "error", "open-mode", "signal", "chdir", "export", "wrap", "wait"),
    *("array", "nodes", "ntasks", "ntasks-per-node", "ntasks-per-gpu", "clusters"),
]
_FLAGS = ["exclusive", "contiguous", "oversubscribe", "overcommit", "nice", "requeue"]
"""The options that may stand without a value."""


def sbatch_options(text: str) -> dict[str, str | bool]:
    """Return each option's value by its long name, or True for one that takes no value.

    Options are written as name=value, with or without the two hyphens that sbatch wants.
    """
    try:
        words = shlex.split(text)
    except ValueError:
        raise UserError(f"--slurm: a quotation mark is not closed. Write {_EXAMPLE}") from None
    options: dict[str, str | bool] = {}
    for word in words:
        name, _, value = word.removeprefix("--").removesuffix(",").partition("=")
        name = name.lower().replace("_", "-")
        is_whole = value.isprintable() if value else name in _FLAGS
        if not (re.fullmatch("[a-z][a-z-]+", name) and is_whole):
            raise UserError(
                f"--slurm: {word!r} is not an option's long name with its value. Write {_EXAMPLE}"
            )
        if re.search(",[a-z_-]+=", value):
            raise UserError(f"--slurm: put spaces between options, as in {_EXAMPLE}")
        if name in _SET_BY_GENLAKE:
            raise UserError(
                f"--slurm: leave out {name}. genlake sets up each job as one task on one node, and "
                "--workers is the number of jobs"
            )
        if name in options:
            raise UserError(f"--slurm: {name} is given twice")
        options[name] = value or True
    return options


def job_devices(text: str) -> list[str]:
    """Return the devices of a job with these options, best first. A login node cannot see them.

    Some partitions give GPUs unasked, so a model may name `cuda` in any job.
    """
    options = sbatch_options(text)
    asked = [str(value) for name, value in options.items() if name.startswith("gpus")]
    asked += re.findall(r"\b(?:gpu|shard|mps)\b[^,]*", str(options.get("gres", "")))
    has_gpu = any(not re.search("(^|:)0$", each) for each in asked)
    return ["cuda", "cuda:0", "cpu"] if has_gpu else ["cpu", "cuda", "cuda:0"]
