"""Whole runs of the paper's first three questions: their overhead, and ten times the items.

python -m benchmarks.pipeline ITEMS.csv [--items N] [--model ID]

Start-up is all that comes before the first batch. Overhead is all the rest that is not inference:
Prefect, storing, dbt, the analyses and the report.
"""

import argparse
import json
import sys
import tempfile
import time
from pathlib import Path
from typing import Any
from unittest.mock import patch

import pandas as pd

from benchmarks.models import USUAL
from benchmarks.processes import measure
from benchmarks.scratch import scratch_lake
from benchmarks.workload import read_items
from flows.run import run_study
from inference.ratings import LocalRater

_STUDY = """
name = "timed"
questions = ["acceptability", "prevalence", "cue_validity"]
datasets = [{{name = "items", path = "items.csv", build = false}}]
models = [{{name = "model", id = {}}}]
"""


def run_here(study: Path) -> None:
    rate, batches = LocalRater.rate, []

    def clocked(*arguments: Any) -> object:
        started = time.perf_counter()
        judgments = rate(*arguments)
        batches.append((started, time.perf_counter() - started, len(judgments)))
        return judgments

    with scratch_lake(), patch.object(LocalRater, "rate", clocked):
        run_study(study)
        whole = time.perf_counter() - batches[0][0]
    _, inference, count = map(sum, zip(*batches, strict=True))
    print(
        f"{count:,} judgments: {inference:.0f} s of inference and {whole - inference:.0f} s of "
        f"overhead, {whole / inference - 1:.1%}",
        file=sys.stderr,
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=Path)
    parser.add_argument("--items", type=int, default=48)
    parser.add_argument("--model", default=USUAL)
    arguments, found = parser.parse_args(), []
    if (
        arguments.file.suffix == ".toml"
    ):  # each size has a process, so that memory can be told apart
        run_here(arguments.file)
        return
    with tempfile.TemporaryDirectory() as folder:
        (study := Path(folder, "timed.toml")).write_text(_STUDY.format(json.dumps(arguments.model)))
        for count in (arguments.items, 10 * arguments.items):
            pd.DataFrame(read_items(arguments.file, count)).to_csv(
                Path(folder, "items.csv"), index=False
            )
            found.append(measure(sys.executable, "-m", "benchmarks.pipeline", study))
    (seconds, memory), (more_seconds, more_memory) = found
    print(
        f"ten times the items: {more_seconds / seconds:.1f} times the {seconds:.0f} s, and "
        f"{more_memory / memory:.2f} times the {memory:.1f} GB"
    )


if __name__ == "__main__":
    main()
