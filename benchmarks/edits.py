"""The researcher's edit loop against the import of the libraries, taking turns in scratch lakes.

python -m benchmarks.edits [ITEMS.csv] [--rounds N]

A new study has 24 prompts for a hosted model that answers at once. As a lake's first run, it also
installs Postgres from the download cache. A regression is added to the published `quick` study,
which has a local model. With ITEMS.csv, another new study has those items' human ratings alone.
Last, `lake.rate` is set against the inference that it does.
"""

import argparse
import json
import os
import shutil
import sys
import tempfile
from collections import defaultdict
from functools import partial
from pathlib import Path
from statistics import median
from unittest.mock import patch

import numpy as np

import genlake
from benchmarks.commands import IMPORT
from benchmarks.models import USUAL, open_model
from benchmarks.processes import GENLAKE, measure
from benchmarks.scratch import scratch_lake
from benchmarks.stand_in_server import stand_in_server
from benchmarks.workload import (
    STARTER,
    batches,
    expected_ratings,
    rate,
    read_items,
    rendered,
    timed,
)
from lake import settings
from lake.server import embedded

_REGRESSION = '\n[[regressions]]\nname = "own{}"\nterms = ["prevalence", "cue_validity"]\n'
_PEOPLE = 'name = "people{}"\ndatasets = [{{name = "items", path = {}}}]\n'
_HOSTED = """
name = "hosted{0}"
questions = ["acceptability", "prevalence", "cue_validity"]
limit = 8
datasets = [{{name = "starter", path = "starter.csv"}}]
models = [{{name = "far", backend = "openai", id = "m", base_url = "{1}", revision = "{0}"}}]
"""

Timings = dict[str, list[tuple[float, float]]]
"""For each kind of work, its seconds and those of its yardstick, round by round."""


def _first_run(study: Path) -> float:
    home = study.with_name("new lake")
    with patch.dict(os.environ, GENLAKE_HOME=str(home), PREFECT_HOME=str(home / "prefect")):
        try:
            return measure(GENLAKE, "run", study)[0]
        finally:
            embedded.stop(home)
            shutil.rmtree(home)


def time_runs(folder: Path, items: Path | None, rounds: int) -> Timings:
    """Time each kind of run beside the import, in the lake that the environment names."""
    quick, hosted, people = (folder / f"{name}.toml" for name in ("quick", "hosted", "people"))
    found: Timings = defaultdict(list)
    measure(GENLAKE, "run", quick)
    with stand_in_server() as url:
        for number in range(rounds):
            hosted.write_text(_HOSTED.format(number, url))
            quick.write_text(quick.read_text() + _REGRESSION.format(number))
            before = measure(sys.executable, "-c", IMPORT)[0]
            seconds = {
                "a new study of 24 hosted prompts": measure(GENLAKE, "run", hosted)[0],
                "adding a regression": measure(GENLAKE, "run", quick)[0],
            }
            if items:
                people.write_text(_PEOPLE.format(number, json.dumps(str(items.resolve()))))
                seconds["a new study of people's ratings"] = measure(GENLAKE, "run", people)[0]
            seconds["24 hosted prompts as a lake's first run"] = _first_run(hosted)
            imports = (before + measure(sys.executable, "-c", IMPORT)[0]) / 2
            for name, taken in seconds.items():
                found[name].append((taken, imports))
    return found


def time_ratings(rounds: int) -> Timings:
    """Time `lake.rate` on new sentences beside their inference here, each with the model loaded."""
    local, lake, pairs = open_model(USUAL, "cpu"), genlake.open(), []
    items = read_items(STARTER, 38 + 10 * rounds)[28:]  # `quick` has rated the first 28
    for start in range(0, len(items), 10):
        some = items[start : start + 10]
        sentences = [item["sentence"] for item in some]
        prompts = {"acceptability": rendered(local, some)["acceptability"]}
        alone, judged = timed(partial(rate, local, list(batches(local, prompts))))
        seconds, rated = timed(partial(lake.rate, {"id": USUAL, "device": "cpu"}, sentences))
        ours, theirs = sorted(rated["expected_rating"]), sorted(expected_ratings(judged.values()))
        np.testing.assert_allclose(ours, theirs, atol=0.02)
        pairs.append((seconds, alone))
    return {"a later `lake.rate` of ten sentences": pairs[1:]}


def show(timings: Timings, yardstick: str) -> None:
    """Print the median time of each kind of work, and its ratios to the yardstick."""
    for name, pairs in timings.items():
        taken, floor = map(median, zip(*pairs, strict=True))
        ratios = sorted(ours / theirs for ours, theirs in pairs)
        print(
            f"{name}: {taken:.1f} s, {median(ratios):.2f} times the {floor:.1f} s of {yardstick} "
            f"({ratios[0]:.2f} to {ratios[-1]:.2f})"
        )


def main() -> None:
    """Time each edit's run against the import, round by round."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("items", type=Path, nargs="?")
    parser.add_argument("--rounds", type=int, default=3)
    arguments = parser.parse_args()
    with scratch_lake(), tempfile.TemporaryDirectory() as folder:
        shutil.copytree(settings.bundled("studies"), folder, dirs_exist_ok=True)
        Path(folder).chmod(0o755)  # under root, a lake's server runs as another user
        show(time_runs(Path(folder), arguments.items, arguments.rounds), "the import")
        show(time_ratings(arguments.rounds), "their inference")


if __name__ == "__main__":
    main()
